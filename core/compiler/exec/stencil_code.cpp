#include "exec/stencil_code.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include "bundle/stencils.hpp"
#include "exec/device_code.hpp"
#include "stencil/candidates.hpp"
#include "stencil/model.hpp"

namespace pp::compiler::stencil {
namespace {

// Past this many, grids get code that suits any size rather than yet another compilation.
constexpr size_t kMaxFixedGrids = 4;

const char* const kUnitName = "stencil";

std::vector<Tiling> list(const Job& job, pp_device* device) {
  const Target target = target_of(describe_device(device));
  // A single sweep does not pay a CPU for its copies.
  return job.single != nullptr && target.is_cpu ? std::vector<Tiling>() : list_tilings(job, target);
}

}  // namespace

std::string describe_job(const Job& job, const Tiling& tiling) {
  const int rank = job.chain().grid.rank;
  const size_t passes = plan_itinerary(job, tiling).stops.size();
  const std::string fused = std::cmp_less(passes, job.steps)
                                ? cat(", ", job.steps, " time steps fused into ", passes,
                                      passes == 1 ? " pass" : " passes")
                                : "";
  return cat("schedule ", name_tiling(tiling), ": a ", rank, "-D stencil", fused, "; ",
             describe_tiling(tiling, rank));
}

pp_step Code::make_step(const Entry& entry, const Dispatch& dispatch,
                        const std::vector<uint32_t>& slots) {
  return {.struct_size = sizeof(pp_step),
          .kind = PP_STEP_DISPATCH,
          .slots = slots.data(),
          .slot_count = slots.size(),
          .program = entry.program,
          .entry = entry.name.c_str(),
          .group_size = {static_cast<uint32_t>(dispatch.group_size)},
          .groups = {static_cast<uint64_t>(dispatch.groups)},
          .constants = dispatch.constants.data(),
          .constants_size = dispatch.constants.size() * kScalarSlot};
}

bool Code::compiles_extents_in(const Grid& grid) {
  const std::lock_guard lock(mutex_);
  if (is_large(grid) && fixed_.size() < kMaxFixedGrids) {
    fixed_.insert(grid.extents);
  }
  return fixed_.contains(grid.extents);
}

void Code::add_plan(const Job& job, const Tiling& tiling, bool regroups, pp_device* device,
                    const Finder& find, pp_plan_list* plans) const {
  struct Arguments {
    Entry entry;
    Dispatch dispatch;
    std::vector<uint32_t> slots;
  };
  const pp_device_info info = describe_device(device);
  const Chain& chain = job.chain();
  const Itinerary itinerary = plan_itinerary(job, tiling);
  const auto slot_of = [&](int field, int place) {
    return static_cast<uint32_t>(place == kHome ? chain.fields[field].binding : arguments_ + place);
  };
  std::vector<uint64_t> scratch;
  for (const int field : itinerary.scratch) {
    scratch.push_back(origin_in_scratch(chain.fields[field]) + chain.fields[field].bytes().size());
  }
  std::map<std::pair<const Prepared*, std::vector<int>>, Arguments> known;
  std::vector<pp_step> steps;
  for (const Stop& stop : itinerary.stops) {
    const auto [found, is_new] = known.try_emplace({stop.prepared, stop.places});
    auto& [entry, dispatch, slots] = found->second;
    if (is_new) {
      const Prepared& prepared = *stop.prepared;
      Layout layout = find_layout(chain, stop);
      layout.pieces =
          estimate(prepared, weigh(prepared), tiling, layout.extents, target_of(info)).pieces;
      entry = find(prepared, layout);
      dispatch = make_dispatch(prepared, tiling, layout);
      for (const Slot& slot : prepared.pass.slots) {
        slots.push_back(slot_of(slot.field, stop.places[slots.size()]));
      }
      if (dispatch.scratch_bytes > 0) {
        scratch.resize(itinerary.scratch.size() + 1);
        scratch.back() = std::max<uint64_t>(scratch.back(), dispatch.scratch_bytes);
        slots.push_back(arguments_ + itinerary.scratch.size());
      }
    }
    steps.push_back(make_step(entry, dispatch, slots));
  }
  std::deque<std::array<uint32_t, 2>> ends;
  for (const auto& [number, area] : itinerary.leftovers) {
    const Field& field = chain.fields[number];
    ends.push_back({slot_of(number, kHome), slot_of(number, area)});
    steps.push_back({.struct_size = sizeof(pp_step),
                     .kind = PP_STEP_COPY,
                     .slots = ends.back().data(),
                     .slot_count = ends.back().size(),
                     .size = static_cast<uint64_t>(field.bytes().size()),
                     .destination_offset = static_cast<uint64_t>(field.origin),
                     .source_offset = static_cast<uint64_t>(origin_in_scratch(field))});
  }
  const std::string name = name_tiling(tiling);
  const pp_plan plan{sizeof plan,    name.c_str(),
                     info.dialect,   scratch.data(),
                     scratch.size(), steps.data(),
                     steps.size(),   regroups ? uint32_t{PP_PLAN_ROUNDS_DIFFERENTLY} : 0};
  check(pp_plan_list_add(plans, &plan));
}

Code::Entry Code::find_entry(const Grid& grid, const Prepared& prepared, const Tiling& tiling,
                             const Layout& layout, pp_device* device) {
  const pp_device_info info = describe_device(device);
  Tiling shape = tiling;
  shape.depth = 1;
  shape.waves = 0;
  const Fit fit = find_fit(prepared.pass, tiling, layout, compiles_extents_in(grid));
  const std::string key = cat(info.id, ' ', name_tiling(shape), name_fit(fit), ' ', prepared.text);
  std::unique_lock lock(mutex_);
  if (!programs_.contains(key)) {
    // The source is written with no lock held, so that tuning never holds up a launch.
    lock.unlock();
    Unit unit(*find_dialect(info.dialect));
    unit.add(kUnitName, make_schedule(prepared, tiling, fit, target_of(info)));
    ProgramHandle program = make_program(context_, info.dialect, unit, fp_);
    lock.lock();
    programs_.try_emplace(key, std::move(program));
  }
  return {programs_.at(key).get(), entry_name(kUnitName)};
}

void Code::offer(const Job& job, const Tiling& tiling, bool regroups, pp_device* device,
                 pp_plan_list* plans) {
  const auto find = [&](const Prepared& prepared, const Layout& layout) {
    return find_entry(job.chain().grid, prepared, tiling, layout, device);
  };
  add_plan(job, tiling, regroups, device, find, plans);
}

bool Code::provide(const Job& job, pp_device* device, pp_plan_list* plans) {
  const std::vector<Tiling> tilings = list(job, device);
  if (!tilings.empty()) {
    offer(job, tilings[0], false, device, plans);
  }
  return !tilings.empty();
}

bool Code::propose(const Job& job, pp_device* device, std::string_view wanted,
                   pp_plan_list* plans) {
  const std::vector<Tiling> tilings = list(job, device);
  for (size_t i = 1; i < tilings.size(); i++) {
    if (wanted.empty() || wanted == name_tiling(tilings[i])) {
      const bool regroups =
          fp_ == PP_FP_REORDER && tilings[i].accumulates != tilings[0].accumulates;
      offer(job, tilings[i], regroups, device, plans);
    }
  }
  return !tilings.empty();
}

Tiling Code::provide_stored(const Job& job, const Binaries::Served& served,
                            pp_plan_list* plans) const {
  const Tiling tiling = choose_stored_tiling(job, *served.binary);
  const auto find = [&](const Prepared& prepared, const Layout& layout) {
    return Entry{served.program.get(), find_stored_entry(*served.binary, prepared, tiling, layout)};
  };
  add_plan(job, tiling, false, served.device, find, plans);
  return tiling;
}

std::optional<std::string> Code::describe(const Job& job, pp_device* device,
                                          std::string_view name) {
  const std::vector<Tiling> tilings = list(job, device);
  for (const Tiling& tiling : tilings) {
    if (name.empty() || name == name_tiling(tiling)) {
      return describe_job(job, tiling) +
             (name.empty() ? "" : "; tuned, in place of " + name_tiling(tilings[0]));
    }
  }
  return std::nullopt;
}

}  // namespace pp::compiler::stencil
