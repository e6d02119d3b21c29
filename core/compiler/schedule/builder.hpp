// What the passes that make a schedule share.
#pragma once

#include "ir/build.hpp"
#include "schedule/band.hpp"
#include "schedule/schedule.hpp"

namespace pp::compiler {

constexpr int64_t kLineBytes = 64;  // of a cache

struct Builder {
  const Nest& nest;
  const Choice& choice;
  Schedule schedule;

  bool is_cpu() const {
    return choice.strategy == Strategy::Ranges || choice.strategy == Strategy::Blocks;
  }

  // A value that the host computes once for each shape.
  Expr on_host(const std::string& name, const Expr& value) {
    return let(schedule.setup, name, value);
  }

  Variable add_scratch(const std::string& name, Type type, const Expr& length) {
    schedule.arrays.push_back({make_pointer(name, type), schedule.binding_count++, integer(0)});
    schedule.scratch_bytes.push_back(maximum(length, integer(1)) * size_of(type));
    return schedule.arrays.back().pointer;
  }

  Variable add_local(const std::string& name, Type type, int64_t length, bool is_shared) {
    schedule.locals.push_back({make_pointer(name, type), length, is_shared});
    return schedule.locals.back().pointer;
  }
};

// An inner loop that lanes share, and what they then have to combine.
struct SharedLoop {
  int site = 0;
  std::vector<Accumulator> accumulators;
  bool is_ordered = false;
};

inline Expr lane() {
  return device_value(Op::Lane);
}
inline Expr group() {
  return device_value(Op::Group);
}

// Each runs the band's body once for every point, updating its accumulators but neither resetting
// nor combining them.
Stage map_points(Builder& builder, const Band& band, const Mapping& mapping);
Stage map_rows(Builder& builder, const Band& band, const Mapping& mapping,
               const std::vector<SharedLoop>& loops);
Stage map_ranges(Builder& builder, const Band& band, const std::vector<SharedLoop>& loops,
                 bool is_main);

}  // namespace pp::compiler
