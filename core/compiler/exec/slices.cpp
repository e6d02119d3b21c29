#include "exec/slices.hpp"

#include <deque>
#include <tuple>

#include "ir/build.hpp"

namespace pp::compiler::split {
namespace {

// Accesses further apart are taken for separate arrays, and not for a halo.
constexpr int64_t kMostReach = 32;

constexpr int kMostHalvings = 128;

Range to_bytes(const Nest& nest, const std::vector<ArrayArgument>& arrays, int array,
               const Interval& indices) {
  const int64_t size = size_of(nest.arrays[array].pointer->type);
  const int64_t start = arrays[array].byte_offset;
  return {start + static_cast<int64_t>(indices.low) * size,
          start + static_cast<int64_t>(indices.high + 1) * size};
}

bool is_argument(const Nest& nest, int array) {
  return nest.arrays[array].binding < nest.results_binding;
}

void coalesce(std::vector<pp_piece_touch>& touches) {
  std::ranges::sort(touches, {}, [](const pp_piece_touch& each) {
    return std::tuple(each.argument, each.touch.access, each.touch.offset);
  });
  std::vector<pp_piece_touch> kept;
  for (const pp_piece_touch& next : touches) {
    pp_touch* last =
        !kept.empty() && kept.back().argument == next.argument ? &kept.back().touch : nullptr;
    if (last != nullptr && last->access == next.touch.access &&
        next.touch.offset <= last->offset + last->size) {
      last->size = std::max(last->size, next.touch.offset + next.touch.size - last->offset);
    } else {
      kept.push_back(next);
    }
  }
  touches = std::move(kept);
}

}  // namespace

Nest make_slice(const Nest& nest) {
  Nest slice = nest;
  const Variable first = make_variable("first_trip", Type::I64);
  const Variable count = make_variable("trips", Type::I64);
  slice.inputs.push_back({first, read(first)});
  slice.inputs.push_back({count, read(count)});

  Stmt outer = nest.body[0];
  const Variable counter = make_variable(outer.variable->name, Type::I64, outer.variable->position);
  outer.body = substitute(std::move(outer.body), {{outer.variable, read(counter) + read(first)}});
  outer.variable = counter;
  outer.end = read(count);
  return with_body(std::move(slice), std::move(outer));
}

Slices::Slices(const Nest& slice, std::vector<Scalar> inputs,
               const std::vector<ArrayArgument>& arrays, int64_t trips)
    : nest_(slice), inputs_(std::move(inputs)), arrays_(arrays), trips_(trips) {
  probe();
}

std::vector<Scalar> Slices::inputs_for(const Range& trips) const {
  std::vector<Scalar> inputs = inputs_;
  inputs.push_back({.i = trips.begin});
  inputs.push_back({.i = trips.size()});
  return inputs;
}

Facts Slices::analyse(const Range& trips) const {
  const std::vector<Scalar> inputs = inputs_for(trips);
  Arguments arguments{.arrays = arrays_};
  for (size_t i = 0; i < inputs.size(); i++) {
    if (nest_.shape_inputs.contains(nest_.inputs[i].variable)) {
      arguments.scalars[nest_.inputs[i].variable.get()] = inputs[i];
    }
  }
  return find_facts(nest_, arguments);
}

// Two trips in the middle show how indices move where no edge bends them.
void Slices::probe() {
  const int64_t middle = (trips_ - 1) / 2;
  const Facts here = analyse({middle, middle + 1});
  const Facts next = trips_ > 1 ? analyse({middle + 1, middle + 2}) : here;
  for (int array = 0; array < std::ssize(nest_.arrays); array++) {
    if (!is_argument(nest_, array) || here.touched[array].empty() || next.touched[array].empty()) {
      continue;
    }
    const Range bytes = to_bytes(nest_, arrays_, array, here.touched[array]);
    const int64_t stride = to_bytes(nest_, arrays_, array, next.touched[array]).begin - bytes.begin;
    const int64_t reach = stride != 0 ? (bytes.size() - 1) / std::abs(stride) : INT64_MAX;
    if (reach <= kMostReach) {
      reach_ = std::max(reach_, reach);
      drifts_.push_back({nest_.arrays[array].binding, stride,
                         bytes.begin + bytes.size() / 2 - middle * stride,
                         !nest_.arrays[array].is_constant, array, bytes.size()});
    }
  }
  std::ranges::stable_sort(drifts_, std::greater(), [](const Drift& drift) {
    return std::pair(drift.is_written, std::abs(drift.stride));
  });
}

bool Slices::is_straight(const Facts& facts, const Range& trips) const {
  return std::ranges::all_of(drifts_, [&](const Drift& drift) {
    const int64_t usual = std::abs(drift.stride) * (trips.size() + 1) + drift.width;
    return to_bytes(nest_, arrays_, drift.array, facts.touched[drift.array]).size() <= usual;
  });
}

void Slices::add_touches(const Facts& facts, std::vector<pp_piece_touch>& touches) const {
  for (size_t site = 0; site < nest_.accesses.size(); site++) {
    const Access& access = nest_.accesses[site];
    if (!facts.accesses[site].is_reached || !is_argument(nest_, access.array)) {
      continue;
    }
    // A schedule may gather atomics in a copy of all that the array has touched.
    const bool is_atomic = access.kind == AccessKind::Atomic;
    const Range bytes =
        to_bytes(nest_, arrays_, access.array,
                 is_atomic ? facts.touched[access.array] : facts.accesses[site].range);
    const int binding = nest_.arrays[access.array].binding;
    const bool writes = access.kind != AccessKind::Read && access.value;
    touches.push_back({static_cast<size_t>(binding),
                       {static_cast<uint64_t>(bytes.begin), static_cast<uint64_t>(bytes.size()),
                        writes ? facts.bindings[binding].access : PP_ACCESS_READ}});
  }
}

// An index that wraps around seems to touch all between the array's ends, until the trips on either
// side of the wrap are taken apart.
std::vector<pp_piece_touch> Slices::find_touches(const Range& trips) const {
  std::vector<pp_piece_touch> touches;
  int halvings = 0;
  for (std::deque<Range> parts = {trips}; !parts.empty(); parts.pop_front()) {
    const Range part = parts.front();
    const Facts facts = analyse(part);
    if (part.size() > 1 && !is_straight(facts, part) && halvings++ < kMostHalvings) {
      const int64_t middle = part.begin + part.size() / 2;
      parts.insert(parts.end(), {{part.begin, middle}, {middle, part.end}});
    } else {
      add_touches(facts, touches);
    }
  }
  coalesce(touches);
  return touches;
}

}  // namespace pp::compiler::split
