#include "listing.hpp"

#include <algorithm>
#include <ranges>
#include <span>

#include "analysis/typical.hpp"
#include "emit/unit.hpp"
#include "fusion/legality.hpp"
#include "ir/print.hpp"
#include "restructure/course.hpp"
#include "schedule/entry_name.hpp"
#include "schedule/typical_targets.hpp"
#include "stencil/candidates.hpp"
#include "stencil/foresee.hpp"

namespace pp::compiler {
namespace {

// One for each leg.
std::vector<Schedule> typical_schedules(const Loop& loop, pp_fp_mode fp, const Target& target,
                                        bool is_parallel) {
  Nest nest = make_nest(loop, is_parallel ? *loop.parallel : loop.serial, no_sharing(loop), fp);
  // A made-up divisor may be zero, and made-up extents may make rows overlap.
  nest.divisions.clear();
  const Arguments arguments = typical_arguments(nest);
  const Facts facts = find_facts(nest, arguments);
  if (is_parallel && !facts.loops[0].is_parallel && loop.source.marking != Marking::Parallel) {
    return typical_schedules(loop, fp, target, false);
  }
  const std::vector<Arrangement> arrangements = list_arrangements(nest);
  const auto arranged = prove_arrangement(arrangements, nest, arguments, facts);
  std::vector<Schedule> schedules;
  for (const Leg& leg : choose_course({nest, arguments, facts, target}, arranged).legs) {
    schedules.push_back(make_schedule(leg));
  }
  return schedules;
}

// The passes of the program's stencils, with their lines.
std::vector<std::pair<uint32_t, Schedule>> stencil_schedules(const Program& program,
                                                             const Target& target) {
  std::vector<std::pair<uint32_t, Schedule>> schedules;
  for (const stencil::TimeLoop& loop : stencil::foresee_time_loops(program)) {
    const stencil::Job job{nullptr, &loop.rounds(), 0, stencil::kTypicalSteps};
    for (const stencil::Tiling& tiling : list_tilings(job, target) | std::views::take(1)) {
      const stencil::Stop stop = plan_itinerary(job, tiling).stops[0];
      const stencil::Fit fit =
          find_fit(stop.prepared->pass, tiling, find_layout(job.chain(), stop), false);
      schedules.emplace_back(loop.position().line,
                             make_schedule(*stop.prepared, tiling, fit, target));
      schedules.back().second.name = name_tiling(tiling);
    }
  }
  return schedules;
}

}  // namespace

std::string make_listing(const std::vector<const Program*>& programs, std::string_view dialect) {
  const bool is_ir = dialect == "ir";
  const Dialect* language = find_dialect(is_ir ? PP_DIALECT_CUDA : dialect);
  if (language == nullptr) {
    throw Error(PP_ERROR_NOT_FOUND,
                cat("unknown dialect '", dialect, "'; choose c, cuda, hip, opencl-c, wgsl or ir"));
  }
  Target target = language->has_groups ? kTypicalGpu : kTypicalCpu;
  target.shuffle_width = language->shuffle.empty() ? 0 : 32;
  Unit unit(*language);
  std::string ir;
  int number = 0;
  for (const Program* program : programs) {
    const auto add = [&](const Schedule& schedule, const char* kind, uint32_t line) {
      const std::string name =
          cat("loop", number++, '_', sanitised(program->source.name), kind, line);
      unit.add(name, schedule);
      for (const Stage& stage : is_ir ? std::span(schedule.stages) : std::span<const Stage>()) {
        ir += cat('\n', entry_name(name, stage.name), ": ", schedule.description, '\n',
                  to_text(stage.body, 1));
      }
    };
    ir += to_text(program->source);
    std::vector<Loop> loops;
    std::ranges::remove_copy_if(program->loops, std::back_inserter(loops), &Loop::is_scalar);
    for (auto& [unused, fused] : foresee_fused_loops(*program)) {
      loops.push_back(std::move(fused));
    }
    for (const Loop& loop : loops) {
      for (const Schedule& schedule :
           typical_schedules(loop, program->fp, target, loop.parallel.has_value())) {
        add(schedule, loop.members.empty() ? "_line" : "_fused_from_line",
            loop.source.position.line);
      }
    }
    for (const auto& [line, schedule] : stencil_schedules(*program, target)) {
      add(schedule, "_steps_from_line", line);
    }
  }
  return is_ir ? ir : unit.text();
}

}  // namespace pp::compiler
