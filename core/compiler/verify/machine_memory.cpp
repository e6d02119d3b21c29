// The checking interpreter's accesses.
#include <algorithm>

#include "ir/arithmetic.hpp"
#include "verify/machine.hpp"
#include "verify/wording.hpp"

namespace pp::compiler::checking {
namespace {

// An index that rounding leaves in doubt by more than this stands for the whole array.
constexpr double kMostNeighbours = 32;

int64_t offset_of(const Place& place, int64_t index, Type type) {
  return Pointer{.offset = place.offset}.moved(index, size_of(type)).offset;
}

// The strides of `i * m + j`, as subscripts are lowered. Flat indices are mostly in `int`.
void find_strides(const Expr& index, const std::function<int64_t(const Expr&)>& value_of,
                  int64_t scale, std::vector<int64_t>& strides) {
  if (index->op == Op::Add) {
    find_strides(index->operands[0], value_of, scale, strides);
    find_strides(index->operands[1], value_of, scale, strides);
  } else if (index->op == Op::Multiply) {
    const int64_t stride = value_of(index->operands[1]);
    if (stride > 1 && stride < INT64_MAX / scale) {
      strides.push_back(stride * scale);
      find_strides(index->operands[0], value_of, stride * scale, strides);
    }
  }
}

}  // namespace

std::optional<Machine::Target> Machine::try_locate(Type type, const Place& place, int64_t index) {
  if (place.object < 0) {
    return std::nullopt;
  }
  const Object& object = objects_[place.object];
  const int64_t size = size_of(type);
  const int64_t offset = offset_of(place, index, type);
  if (offset < 0 || offset > object.size - size || ((object.start + offset) & (size - 1)) != 0) {
    return std::nullopt;
  }
  const int64_t at = object.start + offset;
  return Target{&shadows_[object.area], object.area, at / kPageBytes, at % kPageBytes};
}

Machine::Target Machine::locate(int site, const Place& place, int64_t index) {
  const Site& access = code_.sites()[site];
  if (const std::optional<Target> target = try_locate(access.type, place, index)) {
    return *target;
  }
  if (speculations_ > 0) {
    throw Abandon();
  }
  Sighting where = sight(site, place, index);
  const std::string& through = access.variable->name;
  if (place.object < 0) {
    throw Fault{where, cat('\'', through, "' is null: it has 0 elements"), access.position};
  }
  const Object& object = objects_[place.object];
  if (object.area < 0) {
    snapshot_.memory().refuse_dangling(object.origin, access.variable, access.position);
  }
  const int64_t offset = offset_of(place, index, access.type);
  const bool is_inside = offset >= 0 && offset <= object.size - size_of(access.type);
  throw Fault{where,
              is_inside
                  ? cat('\'', through, "' is not aligned to its elements")
                  : cat('\'', object.name, "' is too short: the code reaches ", where.element,
                        through == object.name ? "" : cat(" through '", through, '\''),
                        ", but it has ", object.size / element_size(object.layout), " elements"),
              access.position};
}

Stamp Machine::stamp(int site, const Place& place, int64_t index) {
  if (++time_ == sought_time_) {
    throw sight(site, place, index);
  }
  return {time_, site};
}

Sighting Machine::sight(int site, const Place& place, int64_t index) {
  Sighting sighting{.loop = frames_.empty() ? nullptr : frames_[0].loop};
  std::vector<std::string> counters;
  for (const Frame& frame : frames_) {
    const Variable counter = counter_of(*frame.loop);
    counters.push_back(
        counter ? describe_counter(counter, scalars_[code_.find_slot(counter)].scalar)
                : cat("trip ", frame.trip + 1, " of the loop at line ", frame.loop->position.line));
  }
  sighting.iteration = join(counters, ", ");
  if (site < 0) {
    return sighting;
  }
  const Site& access = code_.sites()[site];
  sighting.site = &access;
  if (!access.index || place.object < 0) {
    sighting.element = cat('\'', access.variable->name, '\'');
    return sighting;
  }
  Values values;
  for (size_t slot = 0; slot < scalars_.size(); slot++) {
    values[code_.variables()[slot].get()] = scalars_[slot].scalar;
  }
  std::vector<int64_t> strides;
  if (access.index->op == Op::Add && !is_constant(access.index->operands[1])) {
    const auto value_of = [&](const Expr& e) {
      return try_evaluate(e, values).value_or(Scalar()).i;
    };
    find_strides(access.index, value_of, size_of(access.type), strides);
  }
  sighting.element = describe_element(objects_[place.object], offset_of(place, index, access.type),
                                      size_of(access.type), strides);
  return sighting;
}

const std::byte* Machine::bytes_at(const Target& target) {
  static constexpr std::byte kUnset[sizeof(Scalar)] = {};
  const Page* page = target.shadow->pages[target.page].get();
  if (page != nullptr && !page->data.empty()) {
    return &page->data[target.offset];
  }
  return target.area < snapshot_.count_areas()
             ? &snapshot_.page(target.area, target.page)[target.offset]
             : kUnset;
}

Value Machine::fetch(const Target& target, Type type) {
  Value value{load_scalar(bytes_at(target), type)};
  if (!target.shadow->is_written) {
    return value;
  }
  Page& page = target.shadow->page(target.page);
  const Page::Cells cells = page.cells(target.offset, size_of(type));
  bool is_open = target.shadow->is_open;
  for (int64_t cell = cells.first; cell < cells.end && !is_open; cell++) {
    const Stamp last = page.stamp(Trace::Last, cell);
    if (!last) {
      is_open = target.area >= snapshot_.count_areas();  // a local array, not yet set
      continue;
    }
    const Value bound = page.bound(cell);
    const bool is_alike = code_.sites()[last.site()].type == type;
    is_open =
        page.stamp(Trace::Ticket, cell).time() == last.time() || (!is_alike && !is_exact(bound));
    value.error = std::max(value.error, bound.error);
    value.sum = bound.sum;
  }
  return is_open ? Value{value.scalar, kUnknown} : value;
}

bool Machine::is_reduced(int site, const Place& place) const {
  return code_.sites()[site].is_atomic || std::ranges::count(reduced_roots_, place.root) != 0;
}

Value Machine::load(int site, const Place& place, const Value& index) {
  const Site& access = code_.sites()[site];
  const Target target = locate(site, place, index.scalar.i);
  const Stamp now = stamp(site, place, index.scalar.i);
  Value value = fetch(target, access.type);
  if (target.shadow->is_written) {
    const bool is_shared = is_reduced(site, place);
    // An atomic update's store stands for its load too.
    if (races_.is_active() && speculations_ == 0 && !(access.is_atomic && access.stmt->value)) {
      Page& page = target.shadow->page(target.page);
      races_.read({now, place.root, is_shared}, page,
                  page.cells(target.offset, size_of(access.type)));
    }
    if (is_shared && !access.is_atomic && is_float(access.type)) {
      open_sum(value);
    } else if (!is_shared && fp_ != PP_FP_REORDER && value.sum.terms > 0) {
      close_sum(value, access.type);
    }
  }
  if (place.is_open || index.error > kMostNeighbours) {
    return {value.scalar, kUnknown};
  }
  const auto reach = static_cast<int64_t>(index.error);
  for (int64_t step = -reach; step <= reach && reach > 0; step++) {
    if (const std::optional<Target> other = try_locate(access.type, place, index.scalar.i + step)) {
      value = either(value, fetch(*other, access.type), access.type);
    }
  }
  return value;
}

void Machine::store(int site, const Place& place, const Value& index, Value value) {
  const Type type = code_.sites()[site].type;
  const Target target = locate(site, place, index.scalar.i);
  const Stamp now = stamp(site, place, index.scalar.i);
  const bool is_shared = is_reduced(site, place);
  if (!is_shared && fp_ != PP_FP_REORDER) {
    close_sum(value, type);
  }
  // The iterations fill the same elements in any order, if each takes its own from one counter,
  // and all make the same of it. In `m[i][slot]` they do not.
  bool is_ticket = index.is_ticket && doubt_ == 0;
  if (is_ticket) {
    const uint16_t route = extend_route(index.route, static_cast<uint64_t>(place.offset));
    is_ticket = ticket_routes_.try_emplace({site, index.counter}, route).first->second == route;
  }
  const bool is_anywhere = place.is_open || (index.error > kMostNeighbours && !is_ticket);
  target.shadow->is_open = target.shadow->is_open || is_anywhere;
  const auto reach = is_anywhere || is_ticket ? 0 : static_cast<int64_t>(index.error);
  value.error = doubt_ == kUnknown ? kUnknown : value.error;
  for (int64_t step = -reach; step <= reach && reach > 0; step++) {
    if (const std::optional<Target> other = try_locate(type, place, index.scalar.i + step)) {
      widen(*other, now, value);
    }
  }
  if (speculations_ > 0) {
    return widen(target, now, value);
  }
  if (doubt_ > 0 || reach > 0) {
    value = either(value, fetch(target, type), type);
  }

  Page& page = target.shadow->page(target.page);
  const Page::Cells cells = page.cells(target.offset, size_of(type));
  if (races_.is_active()) {
    const bool changes = load_scalar(bytes_at(target), type).u != value.scalar.u;
    races_.store({now, place.root, is_shared}, page, cells, value.scalar, changes);
  }
  if (page.data.empty()) {
    page.data = target.area < snapshot_.count_areas() ? snapshot_.page(target.area, target.page)
                                                      : Data(page.size());
  }
  store_scalar(&page.data[target.offset], type, value.scalar);
  for (int64_t cell = cells.first; cell < cells.end; cell++) {
    page.set_stamp(Trace::Last, cell, now);
    page.set_bound(cell, value);
    if (is_ticket) {
      page.set_stamp(Trace::Ticket, cell, now);
    }
  }
}

// The element keeps its value, though a correct device may have stored this one.
void Machine::widen(const Target& target, Stamp access, const Value& value) {
  const Type type = code_.sites()[access.site()].type;
  const Value bound = either(fetch(target, type), value, type);
  Page& page = target.shadow->page(target.page);
  const Page::Cells cells = page.cells(target.offset, size_of(type));
  for (int64_t cell = cells.first; cell < cells.end; cell++) {
    page.set_stamp(Trace::Last, cell, access);
    page.set_bound(cell, bound);
  }
}

// An access to a scalar that is under `atomic`: a read, unless `stored` is given.
void Machine::note_scalar(int site, int slot, const Value* stored) {
  const Site& access = code_.sites()[site];
  const Stamp now = stamp(site, {}, 0);
  if (!races_.is_active() || speculations_ > 0) {
    return;
  }
  Page& page = scalar_pages_.try_emplace(slot, sizeof(Scalar)).first->second;
  const RaceFinder::Access touch{now, slot, access.is_atomic};
  if (stored != nullptr) {
    races_.store(touch, page, {0, 1}, stored->scalar, stored->scalar.u != scalars_[slot].scalar.u);
    page.set_stamp(Trace::Last, 0, now);
  } else if (!access.is_atomic || !access.stmt->value) {
    races_.read(touch, page, {0, 1});
  }
}

// A store into the statement's target: by another iteration, if there is such a one.
Stamp Machine::latest_atomic(const Step& step, const Value& index) {
  const Type type = code_.sites()[step.site].type;
  Page* page = nullptr;
  int64_t cell = 0;
  if (step.stmt->index) {
    const Target target = locate(step.site, places_[step.slot], index.scalar.i);
    page = &target.shadow->page(target.page);
    cell = page->cells(target.offset, size_of(type)).first;
  } else {
    page = &scalar_pages_.try_emplace(step.slot, sizeof(Scalar)).first->second;
  }
  for (const Trace trace : {Trace::Last, Trace::AtomicChange, Trace::AtomicKeep}) {
    if (const Stamp stamp = page->stamp(trace, cell); races_.is_concurrent(stamp)) {
      return stamp;
    }
  }
  return {};
}

}  // namespace pp::compiler::checking
