// Cutting two of a band's dimensions into blocks that fit a CPU's caches and registers.
#pragma once

#include <optional>

#include "schedule/builder.hpp"
#include "schedule/contraction.hpp"

namespace pp::compiler {

// A contraction, if that is what the band is and it is large enough to repay packing.
// Tiling::staging says for each operand whether it is read along the depth.
std::optional<Decision> choose_product(const Survey& survey, const Leaning& leaning);
Stage map_product(Builder& builder, const Band& band);

// A band without inner loops, some of whose accesses are contiguous across its lanes.
// Tiling::staging lists the loads that go through a buffer.
struct Transposition {
  int lane_dimension = 0;
  Tiling tiling;
};
std::optional<Transposition> choose_transposition(const Survey& survey, const Leaning& leaning);
Stage map_transposition(Builder& builder, const Band& band);

inline Stage map_blocks(Builder& builder, const Band& band) {
  return builder.choice.tiling.depth > 0 ? map_product(builder, band)
                                         : map_transposition(builder, band);
}

// Enough to even out their times. A guard leaves some blocks empty and others partly so.
inline int blocks_per_worker(const Contraction& contraction) {
  return is_constant(contraction.guard, 1) ? 2 : 8;
}

// The variables of a point that last beyond one part of a contraction.
struct PointState {
  std::vector<Variable> kept;
  std::vector<Variable> carried;  // those that the inner loop updates
};
PointState find_state(const Nest& nest, const Contraction& contraction);

// The bytes of accumulators that a sixth of the registers can hold, leaving room for operands. The
// C compiler knows it and we do not, so one choice serves every processor of a family.
const Variable& register_row_bytes();
constexpr int64_t kMaxRegisterRowBytes = 256;
constexpr int kRegisterRows = 6;

}  // namespace pp::compiler
