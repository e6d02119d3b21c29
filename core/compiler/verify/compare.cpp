#include "verify/compare.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "ir/arithmetic.hpp"
#include "verify/wording.hpp"

namespace pp::compiler::checking {
namespace {

// Copying and comparing this many bytes takes about as long as interpreting one access.
constexpr uint64_t kGuardBytesPerAccess = 256;
constexpr uint64_t kAlwaysGuardedBytes = 256 << 10;

}  // namespace

void Comparison::guard() {
  const uint64_t affordable = kAlwaysGuardedBytes + kGuardBytesPerAccess * reference_.accesses();
  for (int area = 0; area < snapshot_.count_areas(); area++) {
    const Shadow& shadow = reference_.shadow(area);
    const bool is_guarded = shadow.is_written && static_cast<uint64_t>(shadow.size) <= affordable;
    for (int64_t number = 0; is_guarded && number < std::ssize(shadow.pages); number++) {
      snapshot_.page(area, number);
    }
  }
}

void Comparison::compare_memory() {
  for (int area = 0; area < snapshot_.count_areas(); area++) {
    const Shadow& shadow = reference_.shadow(area);
    is_repeatable = is_repeatable && !shadow.is_open;
    for (int64_t number = 0; shadow.is_written && number < std::ssize(shadow.pages); number++) {
      if (snapshot_.has_page(area, number) && !snapshot_.is_left_out(area)) {
        progress_.poll(progress_.done());
        compare_page(area, number);
      }
    }
    for (auto& [type, elements] : unordered_) {
      compare_unordered(elements, type);
    }
    unordered_.clear();
  }
}

void Comparison::compare_page(int area, int64_t number) {
  const Shadow& shadow = reference_.shadow(area);
  const Page* page = shadow.pages[number].get();
  const Data& expected =
      page != nullptr && !page->data.empty() ? page->data : snapshot_.page(area, number);
  const Data actual = snapshot_.page_now(area, number);
  const int64_t size = std::ssize(actual);
  const int64_t step = page != nullptr ? page->cell_bytes() : size;
  for (int64_t offset = 0; offset < size;) {
    const int64_t cell = offset / step;
    const Stamp store = page != nullptr ? page->stamp(Trace::Last, cell) : Stamp();
    if (!store) {
      compare_unwritten(area, number * kPageBytes + offset, &expected[offset], &actual[offset],
                        std::min(step, size - offset));
      offset += step;
      continue;
    }
    // A narrower store may have covered a part of it since.
    const Type type = code_.sites()[store.site()].type;
    const int64_t start = offset & -size_of(type);
    const Scalar wanted = load_scalar(&expected[start], type);
    const Scalar found = load_scalar(&actual[start], type);
    double allowed = shadow.is_open ? kUnknown : tolerance(page->bound(cell), type);
    for (int64_t part = start; part < start + size_of(type); part += step) {
      if (page->stamp(Trace::Last, part / step).time() != store.time() &&
          !is_exact(page->bound(part / step))) {
        allowed = kUnknown;
      }
    }
    if (page->stamp(Trace::Ticket, cell).time() == store.time()) {
      unordered_[type].push_back({wanted, found, allowed, store});
    } else if (!admits(wanted, found, allowed, type)) {
      note({store.time(), type, wanted, found, allowed, store});
    }
    do {
      offset += step;
    } while (offset < start + size_of(type) &&
             page->stamp(Trace::Last, offset / step).time() == store.time());
  }
}

void Comparison::compare_unwritten(int area, int64_t offset, const std::byte* expected,
                                   const std::byte* actual, int64_t size) {
  if (std::memcmp(expected, actual, size) == 0 || reference_.shadow(area).is_open) {
    return;
  }
  const int64_t at = std::mismatch(expected, expected + size, actual).first - expected;
  for (const Object& object : snapshot_.objects) {
    const int64_t inside = offset + at - object.start;
    if (object.area == area && inside >= 0 && inside < object.size) {
      // Elements are aligned within their page, so all of this one is in it.
      const Type type = object.layout.record ? Type::U8 : object.layout.scalar;
      const int64_t start = at - (offset + at) % size_of(type);
      const bool is_whole = inside - (at - start) + size_of(type) <= object.size;
      const Type shown = is_whole ? type : Type::U8;
      return note({.time = UINT64_MAX,
                   .type = shown,
                   .expected = load_scalar(expected + (is_whole ? start : at), shown),
                   .actual = load_scalar(actual + (is_whole ? start : at), shown),
                   .name = describe_element(object, inside, 1)});
    }
  }
}

// Sorting pairs the two sides as closely as any order does.
void Comparison::compare_unordered(std::vector<Unordered>& elements, Type type) {
  const auto is_less = [&](Scalar left, Scalar right) {
    if (is_float(type)) {
      return std::isnan(right.f) ? !std::isnan(left.f) : left.f < right.f;
    }
    return is_signed(type) ? left.i < right.i : left.u < right.u;
  };
  std::vector<Scalar> actual;
  double allowed = 0;
  for (const Unordered& element : elements) {
    actual.push_back(element.actual);
    allowed = std::max(allowed, element.tolerance);
  }
  std::ranges::sort(actual, is_less);
  std::ranges::sort(elements, is_less, &Unordered::expected);
  is_repeatable = false;
  // One wrong value shifts those after it, so each expected value looks for its match.
  size_t next = 0;
  for (const Unordered& element : elements) {
    while (next < actual.size() && is_less(actual[next], element.expected) &&
           distance(actual[next], element.expected, type) > allowed) {
      next++;
    }
    const Scalar nearest = actual[std::min(next, actual.size() - 1)];
    if (admits(element.expected, nearest, allowed, type) && next < actual.size()) {
      next++;
    } else {
      note({element.store.time(), type, element.expected, nearest, allowed, element.store, nullptr,
            "", true});
    }
  }
}

void Comparison::compare_scalar(const Variable& variable, Scalar actual) {
  const int slot = code_.find_slot(variable);
  const Value& expected = reference_.scalar(slot);
  const double allowed = tolerance(expected, variable->type);
  if (!admits(expected.scalar, actual, allowed, variable->type)) {
    const auto [loop, time] = reference_.first_to_assign(slot);
    note({time,
          variable->type,
          expected.scalar,
          actual,
          allowed,
          {},
          loop,
          cat('\'', variable->name, '\'')});
  }
}

bool Comparison::admits(Scalar expected, Scalar actual, double tolerance, Type type) {
  is_repeatable = is_repeatable && tolerance == 0;
  // Also where the bound itself has overflowed into a NaN.
  const bool is_open = !(tolerance < kUnknown);
  (is_open ? open_values : values)++;
  return is_open || distance(expected, actual, type) <= tolerance;
}

void Comparison::note(const Difference& difference) {
  differences++;
  if (!first_ || difference.time < first_->time) {
    first_ = difference;
  }
}

}  // namespace pp::compiler::checking
