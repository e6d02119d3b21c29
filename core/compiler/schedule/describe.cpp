#include "schedule/describe.hpp"

#include <algorithm>

#include "schedule/band.hpp"
#include "schedule/private_arrays.hpp"

namespace pp::compiler {

std::string name_choice(const Choice& choice) {
  constexpr std::string_view kNames[] = {"serial", "points", "rows",  "ranges",
                                         "tiles",  "blocks", "ragged"};
  const Mapping& mapping = choice.mapping;
  std::string name(kNames[static_cast<int>(choice.strategy)]);
  if (choice.strategy == Strategy::Points || choice.strategy == Strategy::Rows) {
    name += cat('-', mapping.group_size / mapping.lanes, 'x', mapping.lanes, "-w", mapping.width);
  }
  if (const Tiling& tiling = choice.tiling; choice.strategy == Strategy::Blocks) {
    name +=
        cat('-', tiling.rows, 'x', tiling.columns, tiling.depth > 0 ? cat('x', tiling.depth) : "");
  } else if (choice.strategy == Strategy::Ranges && mapping.width > 1) {
    name += cat("-w", mapping.width);
  }
  if (const Tiling& tiling = choice.tiling; choice.strategy == Strategy::Tiles) {
    name += cat('-', tiling.rows, 'x', tiling.columns,
                tiling.depth > 0 ? cat('x', tiling.depth) : "", "-r", tiling.lane_rows, 'x',
                tiling.lane_columns, tiling.staging.empty() ? "" : "-shared");
  }
  if (choice.strategy == Strategy::Ragged) {
    name += cat('-', mapping.group_size);
  }
  return cat(name, mapping.unroll > 1 ? cat("-u", mapping.unroll) : "",
             choice.is_lockstep ? "-simd" : "", choice.split_loop >= 0 ? "-split" : "",
             choice.streams.empty() ? "" : "-stream",
             std::ranges::count(choice.tallies, TallyPlace::Staged) > 0 ? "-staged" : "");
}

std::string describe_choice(const Nest& nest, const Choice& choice) {
  if (choice.strategy == Strategy::Serial) {
    return "serial, on one lane";
  }
  auto name = [&](int loop) { return cat('\'', nest.loops[loop].counter->name, '\''); };
  const std::vector<const Stmt*> band = perfect_loops(nest, nest.body[0]);
  std::vector<std::string> outer;
  for (int i = 0; i < choice.depth; i++) {
    outer.push_back(name(band[i]->site));
  }
  std::vector<std::string> inner;
  std::ranges::transform(choice.vector_loops, std::back_inserter(inner), name);
  const std::string along = name(band[choice.lane_dimension]->site);
  const Mapping& mapping = choice.mapping;

  std::vector<std::string> parts = {"parallel over " + join(outer, ", ")};
  if (choice.strategy == Strategy::Blocks) {
    const std::string down = name(band[choice.tiling.row_dimension]->site);
    parts.push_back(cat("cache blocks of ", down, " by ", along));
    if (choice.tiling.depth > 0) {
      parts.push_back("packed operands; register tiles with SIMD along " + along);
    }
  }
  if (choice.strategy == Strategy::Points) {
    parts.push_back("lanes along " + along);
  } else if (const Tiling& tiling = choice.tiling; choice.strategy == Strategy::Tiles) {
    const bool has_rows = tiling.row_dimension >= 0;
    parts.push_back(cat("tiles of ", has_rows ? cat(tiling.rows, " x ") : "", tiling.columns,
                        " over ", has_rows ? name(band[tiling.row_dimension]->site) + ", " : "",
                        along, tiling.staging.empty() ? "" : " through shared memory"));
    parts.push_back(cat(tiling.lane_rows * tiling.lane_columns, " points in each lane"));
  } else if (choice.strategy == Strategy::Rows) {
    parts.push_back(cat("teams of ", mapping.lanes, " lanes along ", join(inner, ", ")));
  } else if (choice.is_lockstep || !inner.empty()) {
    parts.push_back("SIMD along " + (choice.is_lockstep ? along : join(inner, ", ")));
  }
  if (choice.strategy == Strategy::Ragged) {
    parts.emplace_back("groups load runs of uneven rows, and a lane takes each row in order");
  }
  if (mapping.width > 1) {
    parts.push_back(cat("vectors of ", mapping.width));
  }
  for (const auto& [input, value] : choice.fixed_inputs) {
    parts.push_back(cat(input->name, " = ", value, " compiled in"));
  }
  if (choice.split_loop >= 0) {
    parts.push_back(cat("the reduction over ", name(choice.split_loop), " split into pieces"));
  }
  if (!choice.streams.empty()) {
    parts.emplace_back("streaming stores");
  }
  for (size_t i = 0; i < choice.tallies.size(); i++) {
    if (const TallyPlace place = choice.tallies[i]; place != TallyPlace::Atomics) {
      parts.push_back(cat(place == TallyPlace::Cached   ? "a cache"
                          : place == TallyPlace::Staged ? "staged updates"
                                                        : "private copies",
                          " of '", nest.tallies[i].array->name, '\''));
    }
  }
  if (!choice.aligned_arrays.empty()) {
    parts.emplace_back("a point's adjacent elements as vectors");
  }
  const VariableSet of_teams = choice.strategy == Strategy::Rows
                                   ? declared_outside(nest.body, choice.vector_loops)
                                   : VariableSet();
  for (const Variable& array : declared_outside(nest.body, {})) {
    const std::string part =
        cat("each ", of_teams.contains(array) ? "team shares" : "iteration has", " its own '",
            array->name, '\'');
    if (std::ranges::count(parts, part) == 0) {
      parts.push_back(part);
    }
  }
  return join(parts, "; ");
}

}  // namespace pp::compiler
