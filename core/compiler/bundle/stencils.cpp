#include "bundle/stencils.hpp"

#include <algorithm>

#include "stencil/candidates.hpp"
#include "stencil/foresee.hpp"

namespace pp::compiler::stencil {
namespace {

// Raise this when a tiling or a dispatch's constants change their meaning. Older bundles then run
// their steps one by one.
constexpr int kStencilVersion = 2;

// Any count of steps must be served, so every depth up to the deepest is stored.
constexpr int kDeepest = 4;

std::string interface_of(const Prepared& prepared) {
  return cat("stencil ", kStencilVersion, ' ', prepared.text);
}

// Every field, in the order of the declaration.
template <typename Visit>
void for_each_field(Tiling& tiling, Visit visit) {
  auto& [scheme, depth, width, rows, planes, across, down, ahead, unroll, resident, waves, shuffles,
         fetches, streams, splits, accumulates, patches, skews] = tiling;
  std::apply([&](auto&... fields) { (visit(fields), ...); },
             std::tie(scheme, depth, width, rows, planes, across, down, ahead, unroll, resident,
                      waves, shuffles, fetches, streams, splits, accumulates, patches, skews));
}

std::vector<Formula> encode(Tiling tiling) {
  std::vector<Formula> formulas;
  for_each_field(tiling, [&](auto field) {
    formulas.push_back(make_formula(integer(static_cast<int>(field)), {}));
  });
  return formulas;
}

Tiling decode(const std::vector<Formula>& formulas) {
  constexpr int64_t kGreatest = 4096;
  Tiling tiling;
  size_t next = 0;
  bool is_valid = true;
  for_each_field(tiling, [&]<typename Field>(Field& field) {
    const int64_t value = next < formulas.size() ? evaluate_formula(formulas[next++], {}).i : -1;
    is_valid = is_valid && value >= 0 && value <= kGreatest;
    field = static_cast<Field>(value);
  });
  if (!is_valid || tiling.scheme > Scheme::Caches || tiling.depth > kDeepest || tiling.skews ||
      std::min({tiling.depth, tiling.width, tiling.rows, tiling.planes, tiling.across, tiling.down,
                tiling.unroll}) < 1) {
    throw Obstacle("the bundle's tiling is damaged");
  }
  return tiling;
}

Fit fit_any(const Pass& pass, const Tiling& tiling) {
  return tiling.scheme == Scheme::Caches ? Fit() : Fit{-1, std::vector<int>(pass.slots.size(), 1)};
}

const StoredNest* find_nest(const std::vector<StoredNest>& nests, const Prepared& prepared) {
  const auto found = std::ranges::find(nests, interface_of(prepared), &StoredNest::interface);
  return found == nests.end() || found->variants.empty() ? nullptr : &*found;
}

const StoredVariant* find_variant(const StoredNest* nest, const Tiling& tiling, const Fit& fit) {
  if (nest == nullptr) {
    return nullptr;
  }
  const auto found = std::ranges::find(nest->variants, name_tiling(tiling) + name_fit(fit),
                                       &StoredVariant::choice);
  return found == nest->variants.end() || found->recipe.dispatches.empty() ? nullptr : &*found;
}

// The best may all be too deep to store. What fits a deep pass fits a shallow one too.
Tiling choose_tiling(const Rounds& rounds, const Target& target) {
  std::vector<Tiling> tilings = list_tilings({nullptr, &rounds, 0, kTypicalSteps}, target);
  std::erase_if(tilings, [](const Tiling& each) { return each.skews; });  // they fit one layout
  if (tilings.empty()) {
    throw Obstacle("no tiling fits the device");
  }
  const auto shallow = std::ranges::find_if(tilings, [&](const Tiling& each) {
    return each.depth <= kDeepest && (each.depth > 1 || tilings[0].depth == 1);
  });
  Tiling tiling = shallow != tilings.end() ? *shallow : tilings[0];
  tiling.depth = std::min(tiling.depth, kDeepest);
  tiling.splits = tiling.splits && tiling.scheme == Scheme::Cells;
  // It serves grids that fit a CPU's cache too.
  tiling.streams = tiling.streams && tiling.scheme != Scheme::Caches;
  return tiling;
}

void store(const Job& job, Tiling tiling, int depth, const Target& target, Unit& unit,
           std::vector<StoredNest>& nests) {
  const Prepared& prepared = job.pass(0, depth, tiling.accumulates);
  if (find_nest(nests, prepared) == nullptr) {
    nests.push_back({interface_of(prepared)});
  }
  StoredNest& nest = *std::ranges::find(nests, interface_of(prepared), &StoredNest::interface);
  const Stop stop{&prepared, std::vector<int>(prepared.pass.slots.size(), kHome)};
  for (const Fit& fit : {find_fit(prepared.pass, tiling, find_layout(job.chain(), stop), false),
                         fit_any(prepared.pass, tiling)}) {
    if (find_variant(&nest, tiling, fit) == nullptr) {
      const std::string name =
          cat("stencil", &nest - nests.data(), "_variant", nest.variants.size());
      unit.add(name, make_schedule(prepared, tiling, fit, target));
      nest.variants.push_back(
          {.choice = name_tiling(tiling) + name_fit(fit),
           .recipe = {.name = name_tiling(tiling),
                      .values = encode(tiling),
                      .dispatches = {{entry_name(name), 1, make_formula(integer(1), {})}}}});
    }
  }
}

}  // namespace

void foresee_stencils(const Program& program, const Target& target, Unit& unit,
                      std::vector<StoredNest>& nests) {
  for (const TimeLoop& time_loop : foresee_time_loops(program)) {
    const Rounds& rounds = time_loop.rounds();
    try {
      const Tiling tiling = choose_tiling(rounds, target);
      for (int step = 0; step < rounds.steps_per_round(); step++) {
        for (int depth = 1; depth <= tiling.depth; depth++) {
          store({nullptr, &rounds, step}, tiling, depth, target, unit, nests);
        }
      }
    } catch (const Obstacle&) {
      continue;  // Its loops are stored, and run one by one.
    }
  }
}

Tiling choose_stored_tiling(const Job& job, const Binary& binary) {
  for (const bool accumulates : {false, true}) {
    if (const StoredNest* nest = find_nest(binary.nests, job.pass(0, 1, accumulates))) {
      const Tiling tiling = decode(nest->variants[0].recipe.values);
      const Cut cut = find_cut(job.pass(0, tiling.depth, tiling.accumulates), tiling);
      if (std::ranges::min(cut.pitch) > 0) {
        return tiling;
      }
    }
  }
  throw Obstacle("the bundle has no fused code for these arguments");
}

std::string find_stored_entry(const Binary& binary, const Prepared& prepared, const Tiling& tiling,
                              const Layout& layout) {
  for (const Fit& fit :
       {find_fit(prepared.pass, tiling, layout, false), fit_any(prepared.pass, tiling)}) {
    if (const StoredVariant* variant =
            find_variant(find_nest(binary.nests, prepared), tiling, fit)) {
      return variant->recipe.dispatches[0].entry;
    }
  }
  throw Obstacle("the bundle has no fused code for these arguments");
}

}  // namespace pp::compiler::stencil
