#include "stencil/taps.hpp"

#include <algorithm>

namespace pp::compiler::stencil {
namespace {

[[noreturn]] void refuse(const Variable& pointer, std::string_view how) {
  throw Obstacle(cat("it accesses '", pointer->name, "' ", how));
}

Extents strides_of(const Variable& pointer, const Index& index) {
  Extents strides{};
  int64_t inner = 0;
  for (const int d : {kX, kY, kZ}) {
    strides[d] = static_cast<int64_t>(index.slopes[d]);
    if (d == kX ? strides[d] != 0 && strides[d] != 1 : strides[d] != 0 && strides[d] <= inner) {
      refuse(pointer, "with a stride, or in another order than it stores");
    }
    inner = std::max(inner, strides[d]);
  }
  return strides;
}

}  // namespace

Place Taps::make_place(const Variable& pointer, int64_t index, const Extents& strides) const {
  const int array = nest_.array_of(pointer);
  const auto& [byte_offset, low, high, alignment] = arguments_.arrays[array];
  const int64_t size = size_of(pointer->type);
  return {pointer, nest_.arrays[array].binding, byte_offset + index * size, index,
          strides, byte_offset + low * size,    byte_offset + high * size,  alignment};
}

std::pair<int, Offset> Taps::locate(const Variable& pointer, const Index& index) {
  if (pointer->is_punned) {
    refuse(pointer, "as more than one type");
  }
  Place place = make_place(pointer, static_cast<int64_t>(index.base), strides_of(pointer, index));
  for (int number = 0; number < std::ssize(sweep_.arrays); number++) {
    const Place& known = sweep_.arrays[number];
    if (known.binding != place.binding || known.pointer->type != pointer->type || known.is_table ||
        known.strides != place.strides) {
      continue;
    }
    if (const std::optional<Offset> offset =
            find_offset((place.origin - known.origin) / size_of(pointer->type), place.strides)) {
      return {number, *offset};
    }
  }
  const auto centre = static_cast<int64_t>(centre_.base);
  const std::optional<Offset> offset = index.slopes == centre_.slopes
                                           ? find_offset(place.index - centre, place.strides)
                                           : std::nullopt;
  if (offset) {
    place = make_place(pointer, centre, place.strides);
    place.is_centred = true;
  }
  sweep_.arrays.push_back(place);
  return {static_cast<int>(sweep_.arrays.size()) - 1, offset.value_or(Offset())};
}

int Taps::weight(const Variable& pointer, int64_t index) {
  auto table = std::ranges::find_if(sweep_.arrays, [&](const Place& place) {
    return place.is_table && place.pointer == pointer;
  });
  if (table == sweep_.arrays.end()) {
    table = sweep_.arrays.insert(table, make_place(pointer, 0, {0, 0, 1}));
    table->is_table = true;
  }
  table->touched = hull(table->touched, {{0, 0, index}, {1, 1, index + 1}});
  return sweep_.terms.add(
      {TermKind::Weight, pointer->type, static_cast<int>(table - sweep_.arrays.begin()), index});
}

// Changes `cells`, along the dimension, from those that run the access to those that it reaches.
std::vector<Taps::Exception> Taps::follow_axis(int array, const Index& index, int dimension,
                                               int offset, Box& cells) {
  const Place& place = sweep_.arrays[array];
  const int64_t stride = place.strides[dimension];
  const int64_t count = sweep_.counts[dimension];
  const int inner = axes_.edge(dimension);
  const auto is_active = [&](int64_t cell) {
    return cell >= cells.low[dimension] && cell < cells.high[dimension];
  };
  std::vector<int64_t> jumps(axes_.samples(dimension));
  Interval reached;
  int64_t period = 0;
  bool wraps = true;
  for (int sample = 0; sample < std::ssize(jumps); sample++) {
    const int64_t cell = axes_.cell(dimension, sample);
    const Wide bend = index.bends[dimension].empty() ? 0 : index.bends[dimension][sample];
    if (!is_active(cell)) {
      continue;
    }
    if (bend != 0 && (stride == 0 || bend % stride != 0)) {
      refuse(place.pointer, "in another row or plane at the edges");
    }
    const int64_t jump = jumps[sample] = bend == 0 ? 0 : static_cast<int64_t>(bend / stride);
    reached = hull(reached, Interval{cell + offset + jump, cell + offset + jump});
    wraps = wraps && (jump == 0 || period == 0 || std::abs(jump) == period);
    period = jump != 0 ? std::abs(jump) : period;
  }
  cells.low[dimension] = static_cast<int64_t>(reached.low);
  cells.high[dimension] = static_cast<int64_t>(reached.high) + 1;
  int64_t& known_period = sweep_.periods[dimension];
  if (period == 0 || (wraps && period >= count && (known_period == 0 || known_period == period))) {
    known_period = std::max(known_period, period);
    return {};
  }
  std::vector<Exception> exceptions;
  for (const int side : {1, -1}) {
    bool has_begun = false;
    for (int depth = inner; depth >= 1; depth--) {
      const int64_t jump = jumps[side > 0 ? depth - 1 : std::ssize(jumps) - depth];
      if (std::abs(offset + jump) > kMaxReach) {
        refuse(place.pointer, "far away at the edges, and not periodically");
      }
      has_begun = has_begun || jump != 0;
      if (has_begun) {
        exceptions.push_back({side * depth, offset + static_cast<int>(jump)});
      }
    }
  }
  return exceptions;
}

int Taps::choose_tap(int array, Offset offset, const Exceptions& exceptions, int dimension) {
  Terms& terms = sweep_.terms;
  if (dimension > kX) {
    return terms.tap(sweep_.arrays[array].pointer->type, array, offset);
  }
  int term = choose_tap(array, offset, exceptions, dimension + 1);
  for (const Exception& exception : exceptions[dimension]) {
    offset[dimension] = exception.offset;
    const int other = choose_tap(array, offset, exceptions, dimension + 1);
    term = terms.select(terms.edge(dimension, exception.edge), other, term);
  }
  return term;
}

int Taps::load(const Variable& pointer, const Index& index, const Box& active) {
  if (index.dimension() == Index::kNone) {
    return weight(pointer, static_cast<int64_t>(index.base));
  }
  const auto [array, offset] = locate(pointer, index);
  Box cells = active;
  Exceptions exceptions;
  for (const int d : kDimensions) {
    exceptions[d] = follow_axis(array, index, d, offset[d], cells);
  }
  sweep_.arrays[array].touched = hull(sweep_.arrays[array].touched, cells);
  return choose_tap(array, offset, exceptions, kZ);
}

int Taps::store(const Variable& pointer, const Index& index, const Box& active) {
  const auto [array, offset] = locate(pointer, index);
  Place& place = sweep_.arrays[array];
  const auto is_regular = [&](int d) {
    return index.bends[d].empty() && (index.slopes[d] != 0) == (centre_.slopes[d] != 0);
  };
  if (offset != Offset() || !std::ranges::all_of(kDimensions, is_regular)) {
    throw Obstacle(cat("it stores into '", pointer->name, "' elsewhere than in the cell itself"));
  }
  place.touched = hull(place.touched, active);
  place.is_centred = true;
  return array;
}

}  // namespace pp::compiler::stencil
