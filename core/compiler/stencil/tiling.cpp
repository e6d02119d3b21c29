#include "stencil/tiling.hpp"

#include <algorithm>
#include <bit>

#include "schedule/entry_name.hpp"
#include "stencil/rings.hpp"
#include "stencil/schemes.hpp"

namespace pp::compiler::stencil {

std::string name_tiling(const Tiling& tiling) {
  const auto option = [](const char* name, int value, int usual) {
    return value == usual ? "" : cat('-', name, value);
  };
  const std::string steps = option("t", tiling.depth, 1);
  const std::string lanes = cat('-', tiling.down, 'x', tiling.across);
  if (tiling.scheme == Scheme::Caches) {
    return cat("caches", steps, lanes, "-r", tiling.planes, 'x', tiling.rows,
               option("waves", tiling.waves, 0), tiling.streams ? "-stream" : "");
  }
  const bool marches = tiling.scheme == Scheme::Planes;
  return cat(marches ? "planes" : "cells", steps, lanes, "-r",
             marches ? "" : cat(tiling.planes, 'x'), tiling.rows, 'x', tiling.width,
             option(tiling.fetches ? "f" : "a", tiling.ahead, 0), option("u", tiling.unroll, 1),
             option("m", tiling.resident, 0), option("waves", tiling.waves, 0),
             tiling.accumulates ? "-sums" : "", tiling.streams ? "-stream" : "",
             tiling.splits ? "-split" : "", tiling.patches ? "-patch" : "",
             tiling.skews ? "-skew" : "");
}

std::string describe_tiling(const Tiling& tiling, int rank) {
  const auto box = [&](int planes, int rows, int width) {
    return cat(planes > 1 ? cat(planes, " x ") : "", rank == 3 ? cat(rows, " x ") : "", width);
  };
  if (tiling.scheme == Scheme::Caches) {
    return cat("a thread takes tiles of up to ", box(1, tiling.down, tiling.across),
               " cells through the grid, with the steps between in its cache");
  }
  const char* const sums = tiling.accumulates ? "; each plane is added to running sums" : "";
  if (tiling.scheme == Scheme::Cells) {
    return cat("a lane keeps ", box(tiling.planes, tiling.rows, tiling.width),
               " cells and their neighbours in registers", sums);
  }
  return cat("tiles of ", box(1, tiling.down * tiling.rows, tiling.across * tiling.width),
             " cells march through the grid, ", box(1, tiling.rows, tiling.width),
             " in each lane's registers; neighbours come through ",
             !tiling.shuffles ? "shared memory"
             : rank == 3      ? "shuffles and shared memory"
                              : "shuffles",
             tiling.fetches ? "; loads are asynchronous" : "", sums);
}

Fit find_fit(const Pass& pass, const Tiling& tiling, const Layout& layout, bool is_fixed) {
  if (tiling.scheme == Scheme::Caches) {
    return {.is_slab = layout.slab.has_value()};
  }
  Fit fit{.residue = static_cast<int>(layout.extents[kX] % tiling.width),
          .is_slab = layout.slab.has_value()};
  for (size_t number = 0; number < pass.slots.size(); number++) {
    const auto& [origin, strides, alignment] = layout.slots[number];
    const int64_t size = size_of(pass.slots[number].type);
    const int64_t bytes = origin | alignment | kVectorBytes;
    const int64_t elements = bytes / size | strides[kZ] | strides[kY] | layout.extents[kX] |
                             tiling.width | (strides[kX] == 0 ? 1 : 0);
    fit.grains.push_back(1 << std::countr_zero(static_cast<uint64_t>(elements)));
  }
  if (tiling.skews) {
    const Layout::Array& array = layout.slots[pass.outputs[0].slot];
    const Extents numbers = {array.strides[kZ], array.strides[kY],
                             array.origin / size_of(pass.slots[pass.outputs[0].slot].type)};
    std::ranges::transform(numbers, fit.skew.begin(),
                           [&](int64_t number) { return static_cast<int>(number % tiling.width); });
  }
  if (is_fixed) {
    fit.fixed = {layout.extents};
    std::ranges::transform(layout.slots, std::back_inserter(fit.fixed), &Layout::Array::strides);
  }
  return fit;
}

std::string name_fit(const Fit& fit) {
  std::string key = cat(' ', fit.residue, ' ', fit.skew[kZ], fit.skew[kY], fit.skew[kX]);
  for (const int grain : fit.grains) {
    key += cat(' ', grain);
  }
  for (const Extents& numbers : fit.fixed) {
    key += cat(' ', numbers[kZ], ',', numbers[kY], ',', numbers[kX]);
  }
  return fit.is_slab ? key + " slab" : key;
}

Cut find_cut(const Prepared& prepared, const Tiling& tiling) {
  const Pass& pass = prepared.pass;
  const int stack = pass.rank == 3 ? tiling.down : 1;
  Cut cut;
  if (tiling.scheme == Scheme::Caches) {
    cut.pitch = {1, stack, tiling.across};
    return cut;
  }
  cut.pitch = {tiling.planes * (pass.rank == 2 ? tiling.down : 1), tiling.rows * stack,
               tiling.width * tiling.across};
  for (const int d : {kZ, kY}) {
    for (const auto side : {&Margins::low, &Margins::high}) {
      const auto depth = [&](const Output& output) { return (output.margins.*side)[d]; };
      const int least =
          tiling.scheme == Scheme::Cells ? depth(std::ranges::min(pass.outputs, {}, depth)) : 0;
      cut.start[d] += side == &Margins::low ? least : 0;
      cut.spare[d] += least;
    }
  }
  if (tiling.skews) {
    // Rows take no round count of lanes, so each lane is a tile. A row may start two vectors early.
    cut.pitch = {tiling.planes, tiling.rows, tiling.width};
    cut.spare[kX] = 2 - 2 * tiling.width;
  }
  if (tiling.scheme == Scheme::Cells) {
    return cut;
  }
  cut.halo = prepared.pipeline.halo;
  cut.halo.low[kX] = ceil_by(cut.halo.low[kX], tiling.width) * tiling.width;
  cut.halo.high[kX] = ceil_by(cut.halo.high[kX], tiling.width) * tiling.width;
  for (const int d : {kY, kX}) {
    // At an edge that does not wrap, nothing outside matters, so a tile's halo is of use there.
    const int halo = cut.halo.low[d] + cut.halo.high[d];
    cut.pitch[d] -= halo;
    cut.start[d] = pass.wraps[d] ? -cut.halo.low[d] : 0;
    cut.spare[d] = pass.wraps[d] ? 0 : halo;
  }
  return cut;
}

int64_t count_tiles(const Cut& cut, int dimension, int64_t extent) {
  return ceil_by<int64_t>(std::max<int64_t>(extent - cut.spare[dimension], 1),
                          cut.pitch[dimension]);
}

Dispatch make_dispatch(const Prepared& prepared, const Tiling& tiling, const Layout& layout) {
  const auto& [extents, pieces, slots, slab] = layout;
  Dispatch dispatch{.constants = {extents[kZ], extents[kY], extents[kX], pieces}};
  if (slab) {
    dispatch.constants.insert(dispatch.constants.end(), {slab->first, slab->second});
  }
  for (int number = 0; number < std::ssize(slots); number++) {
    dispatch.constants.push_back(slots[number].origin);
    if (prepared.pass.slots[number].layout == number) {
      dispatch.constants.push_back(slots[number].strides[kZ]);
      dispatch.constants.push_back(slots[number].strides[kY]);
    }
  }
  if (tiling.scheme == Scheme::Caches) {
    dispatch.groups = pieces;
    dispatch.scratch_bytes = pieces * Rings(prepared, tiling).bytes;
    return dispatch;
  }
  const Cut cut = find_cut(prepared, tiling);
  const bool marches = tiling.scheme == Scheme::Planes;
  const int64_t tiles = (marches ? pieces : count_tiles(cut, kZ, extents[kZ])) *
                        count_tiles(cut, kY, extents[kY]) * count_tiles(cut, kX, extents[kX]);
  dispatch.group_size = tiling.across * tiling.down;
  const int stack = tiling.skews                        ? dispatch.group_size
                    : marches && prepared.pass.rank < 3 ? tiling.down
                                                        : 1;
  dispatch.groups = ceil_by<int64_t>(tiles, stack);
  return dispatch;
}

std::string entry_name(const std::string& unit) {
  return compiler::entry_name(unit, kStageName);
}

Schedule make_schedule(const Prepared& prepared, const Tiling& tiling, const Fit& fit,
                       const Target& target) {
  Frame frame(prepared, tiling, fit);
  Block body = tiling.scheme == Scheme::Cells    ? map_cells(frame)
               : tiling.scheme == Scheme::Planes ? map_planes(frame)
                                                 : map_caches(frame);
  return frame.finish(std::move(body), target);
}

}  // namespace pp::compiler::stencil
