#include "suites/stencil/cases.hpp"

#include <algorithm>
#include <sstream>

namespace pp::bench::stencil {
namespace {

constexpr int kSteps = 100;
// Even, but a multiple of no deeper fusion.
constexpr int kShrunkSteps = 22;
constexpr int kCallsInBatch = 20;

// On a CPU, what a step moves is at least this many times the last cache.
constexpr long kLeastCacheMultiple = 4;

// The tuned CUDA kernels need a warp of vectors.
constexpr long kLeastEdgeOnCard = 128;
constexpr long kLeastEdge = 17;

Stencil weighted(const std::string& shape, int points) {
  return {.name = std::to_string(points) + "-point",
          .function = shape + std::to_string(points),
          .rank = points == 5 ? 2 : 3,
          .radius = points == 13 ? 2 : 1,
          .points = points,
          .operations = 2 * points - 1,
          // Averaging damps old errors. A lost step changes the smoothed values by 1e-4.
          .tolerance = 32,
          .fields = {Field{}},
          .c_arrays = {0, 0}};
}

const std::vector<Stencil>& weighted_stencils() {
  static const std::vector<Stencil> stencils = {weighted("star", 7), weighted("star", 13),
                                                weighted("box", 19), weighted("box", 27),
                                                weighted("star", 5)};
  return stencils;
}

const std::vector<Stencil>& systems() {
  static const std::vector<Stencil> stencils = {
      // It starts at rest, and is stable while c is under 0.2.
      {.name = "wave",
       .function = "wave",
       .radius = 4,
       .operations = 33,
       .elements_moved = 4,
       .tolerance = 2048,
       .fields = {{1}, {1}, {.seed = 2, .low = 0.05, .high = 0.15, .is_updated = false}},
       .c_arrays = {0, 1, 2}},
      // It starts around a steady state in which neither chemical decays to subnormal numbers.
      {.name = "gray-scott",
       .function = "gray_scott",
       .rank = 2,
       .operations = 23,
       .elements_moved = 4,
       .tolerance = 256,
       .is_periodic = true,
       .fields = {{1, 0.1, 0.6}, {2, 0.1, 0.5}},
       .c_arrays = {0, 1, 0, 1}}};
  return stencils;
}

std::string name_of(Kind kind) {
  constexpr std::array kNames = {"fused", "one-step", "odd", "systems"};
  return kNames.at(static_cast<std::size_t>(kind));
}

bool has_word(const std::string& text, const std::string& word) {
  return (" " + text + " ").find(" " + word + " ") != std::string::npos;
}

// By whole words, so that "7-point" is not "27-point", and "fused f32" can skip the middle.
bool is_picked(const Run& run, const std::string& name) {
  const auto picks = [&](const std::string& filter) {
    std::istringstream words(filter);
    for (std::string word; words >> word;) {
      if (!has_word(name, word)) {
        return false;
      }
    }
    return true;
  };
  return run.settings.filters.empty() || std::ranges::any_of(run.settings.filters, picks);
}

Extents even_extents(int rank, long edge) {
  return {rank == 3 ? edge : 1, edge, edge};
}

// A CPU gets the smallest grid that is well past its cache, since its steps take long.
Extents full_extents(const Stencil& stencil, const Device& device) {
  if (!device.is_cpu) {
    return even_extents(stencil.rank, stencil.rank == 3 ? 512 : 8192);
  }
  const long cache = pp_device_capability(device.handle, PP_CAP_CACHE_BYTES);
  const long cell_bytes = stencil.elements_moved * long{sizeof(float)};
  long edge = stencil.rank == 3 ? 384 : 8192;
  while (count_cells(even_extents(stencil.rank, edge)) * cell_bytes < kLeastCacheMultiple * cache) {
    edge += stencil.rank == 3 ? 128 : 4096;
  }
  return even_extents(stencil.rank, edge);
}

Case make_case(const Run& run, const Device& device, Kind kind, const Stencil& stencil,
               pp_type type, Extents extents) {
  std::string name = name_of(kind) + " " + stencil.name + (type == PP_TYPE_F32 ? " f32" : " f64");
  if (kind == Kind::Odd) {
    name += " " + std::to_string(extents[0]) + "x" + std::to_string(extents[1]) + "x" +
            std::to_string(extents[2]);
  }
  const int shrink = run.settings.shrink;
  const long least = device.is_cpu || kind == Kind::Odd ? kLeastEdge : kLeastEdgeOnCard;
  for (long& extent : std::span(extents).last(stencil.rank)) {
    extent = std::max(least, extent >> (shrink / stencil.rank));
  }
  if (kind == Kind::OneStep || kind == Kind::Odd) {
    return {name, kind, stencil, type, extents, 1, device.is_cpu ? 1 : kCallsInBatch};
  }
  return {name, kind, stencil, type, extents, shrink > 0 ? kShrunkSteps : kSteps, 1};
}

}  // namespace

bool has_targets(Kind kind, const Device& device) {
  if (device.is_cpu) {
    return kind == Kind::Fused && device.dialect == PP_DIALECT_C;
  }
  return is_cuda(device) || kind == Kind::OneStep ||
         (kind == Kind::Fused && device.dialect != PP_DIALECT_WGSL);
}

bool runs_on(const Run& run, Kind kind, const Device& device) {
  const auto names_kind = [&](const std::string& text) { return has_word(text, name_of(kind)); };
  return kind == Kind::Fused || has_targets(kind, device) ||
         (run.settings.names_devices && std::ranges::any_of(run.settings.filters, names_kind));
}

// Fused cases come first, so that their tuning finds no kernel in the cache. Cases of one size are
// adjacent, so that they can use the same buffers.
std::vector<Case> wanted_cases(const Run& run, const Device& device) {
  std::vector<Case> cases;
  const auto add = [&](Kind kind, const Stencil& stencil, pp_type type, const Extents& extents) {
    const Case made = make_case(run, device, kind, stencil, type, extents);
    if (is_picked(run, made.name)) {
      cases.push_back(made);
    }
  };
  for (const Kind kind : {Kind::Fused, Kind::OneStep}) {
    for (const pp_type type : {PP_TYPE_F32, PP_TYPE_F64}) {
      for (const Stencil& stencil : weighted_stencils()) {
        add(kind, stencil, type, full_extents(stencil, device));
      }
    }
  }
  for (const Extents& extents : {Extents{509, 509, 509}, Extents{500, 300, 700}}) {
    for (const pp_type type : {PP_TYPE_F32, PP_TYPE_F64}) {
      for (const Stencil& stencil : weighted_stencils()) {
        if (stencil.rank == 3) {
          add(Kind::Odd, stencil, type, extents);
        }
      }
    }
  }
  for (const Stencil& stencil : systems()) {
    add(Kind::Systems, stencil, PP_TYPE_F32, full_extents(stencil, device));
  }
  return cases;
}

std::vector<Form> wanted_forms(const Run& run) {
  std::vector<Form> forms = {{"stencil", false, PP_FP_DEFAULT, true},
                             {"c", true, PP_FP_REORDER, true},
                             {"c-default", true, PP_FP_DEFAULT, false}};
  const std::vector<std::string>& named = run.settings.sides;
  std::erase_if(forms, [&](const Form& form) {
    return !named.empty() && std::ranges::count(named, form.name) == 0;
  });
  return forms;
}

}  // namespace pp::bench::stencil
