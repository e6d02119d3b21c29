#include "exec/recorder.hpp"

#include <algorithm>
#include <utility>

#include "exec/explain.hpp"

namespace pp::compiler {
namespace {

// Only for comparing launches of one loop.
double work_of(const Shape& shape) {
  const pp_work& work = shape.facts.work;
  return work.bytes + work.operations + work.fp64_operations;
}

std::vector<Position> positions_of(const Loop& loop) {
  std::vector<Position> positions{loop.source.position};
  for (size_t i = 1; i < loop.members.size(); i++) {
    positions.push_back(loop.members[i]->source.position);
  }
  return positions;
}

void collect_candidate(void* list, const pp_candidate* given) {
  static_cast<std::vector<Candidate>*>(list)->push_back({given->device, given->reason, *given});
}

void add_notes(LoopReport& entry, const Loop& loop, const Nest& nest, const Shape& shape,
               const std::string& why_serial) {
  Lines& notes = entry.notes;
  if (!nest.is_parallel) {
    notes.add("serial because " + (loop.is_sequential() ? "no directive covers it" : why_serial));
  }
  for (const auto& [position, obstacle] : loop.serial_around) {
    notes.add(explain_serial_around(position, obstacle));
  }
  Facts facts = shape.facts;
  for (size_t site = 0; shape.arranged && site < nest.loops.size(); site++) {
    if (nest.loops[site].counter == shape.arranged->arrangement->freed) {
      facts.loops[site].is_parallel = true;
    }
  }
  for (const std::string& note : explain_analysis(nest, facts)) {
    notes.add(note);
  }
  if (const std::string advice = explain_fp64(nest); !advice.empty()) {
    notes.add(advice);
  }
}

void read_schedule(LoopReport& entry, Provider& kernel, const Shape& shape, pp_device* device) {
  struct Variants {
    uint32_t count = 0;
    uint32_t waiting = 0;
    double first_seconds = 0;
    double used_seconds = 0;
    pp_resources resources{};
  } variants;
  const auto visit = [](void* user, const pp_variant_info* info) {
    Variants& all = *static_cast<Variants*>(user);
    all.count++;
    all.waiting += info->state == PP_VARIANT_WAITING ? 1 : 0;
    if (info->index == 0) {
      all.first_seconds = info->median_seconds;
    }
    if (info->state == PP_VARIANT_IN_USE) {
      all.used_seconds = info->median_seconds;
      all.resources = *info->resources;
    }
  };
  kernel.list_variants(shape, device, visit, &variants);
  if (variants.count == 0 && !entry.schedule.empty()) {
    return;  // the core has forgotten this size
  }
  const std::string line = kernel.describe(shape, device);
  entry.schedules.add(line);
  entry.schedule = line.substr(line.find(' ') + 1);
  entry.resources = variants.resources;
  entry.figures.variants = variants.count;
  entry.figures.variants_waiting = variants.waiting;
  entry.figures.tuning_gain =
      variants.used_seconds > 0 ? variants.first_seconds / variants.used_seconds : 0;
}

}  // namespace

void find_ceiling(LoopReport& entry, pp_device* device) {
  pp_device_rates rates = PP_INIT(pp_device_rates);
  check(pp_device_get_rates(device, &rates));
  pp_loop_report& figures = entry.figures;
  const auto time = [](double amount, double rate) { return rate > 0 ? amount / rate : 0; };
  const std::pair<double, pp_ceiling> ceilings[] = {
      {time(figures.bytes, rates.bytes_per_second), PP_CEILING_MEMORY},
      {time(figures.operations, rates.fp32_per_second), PP_CEILING_FP32},
      {time(figures.fp64_operations, rates.fp64_per_second), PP_CEILING_FP64},
      {static_cast<double>(entry.launches - figures.fused_launches) * rates.launch_seconds,
       PP_CEILING_LAUNCH}};
  std::tie(figures.roofline_seconds, figures.ceiling) = *std::ranges::max_element(ceilings);
}

pp_status launch_recorded(const Loop& loop, Kernel& kernel, const Shape& shape,
                          const std::string& why_serial, Recorder& recorder, pp_launch_desc& launch,
                          pp_device*& device) {
  if (!loop.is_scalar) {
    recorder.before(loop, shape, launch);
  }
  const pp_status status = pp_launch(kernel.prepare(shape, launch), &launch, &device);
  if (status == PP_OK && !loop.is_scalar) {
    recorder.after(loop, kernel, shape, device, why_serial);
  }
  return status;
}

void Recorder::before_piece(pp_launch_desc& launch) {
  launch.flags |= (flags_ & PP_CALL_TIME_LOOPS) != 0 ? PP_LAUNCH_TIMED : 0;
  if (explains()) {
    candidates_.clear();
    moved_before_ = count_bytes_moved(context_);
  }
}

void Recorder::before(const Loop& loop, const Shape& shape, pp_launch_desc& launch) {
  before_piece(launch);
  if (!explains()) {
    return;
  }
  // Explaining costs placement a full evaluation.
  const Story& story = report_->story(loop.source.position);
  const bool is_news =
      story.latest == nullptr || story.has_moved || work_of(shape) > story.latest->placed_work;
  launch.explain = is_news && !loop.is_sequential() ? collect_candidate : nullptr;
  launch.explain_user = &candidates_;
}

void Recorder::after(const Loop& loop, Kernel& kernel, const Shape& shape, pp_device* device,
                     const std::string& why_serial, uint64_t launches) {
  if (LoopReport* entry = record(loop, kernel, shape, device, launches)) {
    if (!loop.members.empty()) {
      note(loop, device, explain_fusion(positions_of(loop)));
    }
    add_notes(*entry, loop, kernel.nest(), shape, why_serial);
  }
}

void Recorder::after_steps(const Loop& loop, Provider& kernel, const Shape& shape,
                           pp_device* device) {
  if (record(loop, kernel, shape, device, 1) != nullptr && loop.members.size() > 1) {
    note(loop, device, explain_fusion(positions_of(loop)));
  }
}

LoopReport* Recorder::record(const Loop& loop, Provider& kernel, const Shape& shape,
                             pp_device* device, uint64_t launches) {
  if (report_ == nullptr) {
    return nullptr;
  }
  LoopReport& entry = count(loop, device, launches);
  const auto times = static_cast<double>(launches);
  const pp_work& each = shape.facts.work;
  entry.figures.bytes += times * each.bytes;
  entry.figures.operations += times * each.operations;
  entry.figures.fp64_operations += times * each.fp64_operations;
  if (flags_ == 0) {
    return nullptr;
  }
  Pending& later = pending(entry, kernel, device);
  if (!explains()) {
    return nullptr;
  }
  const uint64_t moved = count_bytes_moved(context_);
  entry.figures.bytes_moved += moved - std::exchange(moved_before_, moved);
  const double work = work_of(shape);
  const bool is_first = entry.noted_shape == 0;
  entry.least_work = is_first ? work : std::min(entry.least_work, work);
  const bool is_new = std::exchange(entry.noted_shape, shape.id) != shape.id;
  if (is_new) {
    entry.schedules.add(kernel.describe(shape, device));
  }
  if (work > entry.most_work || (work == entry.most_work && !later.largest)) {
    entry.most_work = work;
    later.largest = shape;
    read_schedule(entry, kernel, shape, device);
  }
  keep_candidates(entry, work, entry.story.launches - launches);
  return is_new ? &entry : nullptr;
}

void Recorder::note(const Loop& loop, pp_device* device, const std::string& line) {
  if (!explains()) {
    return;
  }
  for (const Position& position : positions_of(loop)) {
    if (device == nullptr) {
      report_->story(position).notes.add(line);
    } else {
      report_->entry(position, describe_device(device).id, loop.is_sequential()).notes.add(line);
    }
  }
}

void Recorder::note_declined(const Loop& loop, const Nest& nest, const Facts& facts) {
  if (!explains()) {
    return;
  }
  const std::string line = explain_serial_around(loop.source.position, explain_serial(nest, facts));
  for_each_stmt(loop.source.body, [&](const Stmt& inner) {
    if (inner.marking != Marking::None) {
      report_->story(inner.position).notes.add(line);
    }
  });
}

void Recorder::finish() {
  for (const auto& [entry, kernel, device, largest] : pending_) {
    if ((flags_ & PP_CALL_TIME_LOOPS) != 0) {
      entry->seconds += kernel->take_seconds(device);
      find_ceiling(*entry, device);
    }
    // Tuning may have moved on since.
    if (largest && work_of(*largest) == entry->most_work) {
      read_schedule(*entry, *kernel, *largest, device);
    }
  }
}

// Gives the entry that bears the launches' costs.
LoopReport& Recorder::count(const Loop& loop, pp_device* device, uint64_t launches) {
  const auto count_at = [&](const Position& position) -> LoopReport& {
    LoopReport& entry = report_->entry(position, describe_device(device).id, loop.is_sequential());
    Story& story = entry.story;
    entry.launches += launches;
    story.launches += launches;
    story.has_moved = std::exchange(story.latest, &entry) != &entry || story.has_moved;
    return entry;
  };
  for (size_t i = 1; i < loop.members.size(); i++) {
    pp_loop_report& figures = count_at(loop.members[i]->source.position).figures;
    figures.fused_launches += launches;
    figures.fused_line = loop.source.position.line;
  }
  return count_at(loop.source.position);
}

Recorder::Pending& Recorder::pending(LoopReport& entry, Provider& kernel, pp_device* device) {
  const auto found = std::ranges::find_if(pending_, [&](const Pending& each) {
    return each.entry == &entry && each.kernel == &kernel;
  });
  return found != pending_.end() ? *found : pending_.emplace_back(Pending{&entry, &kernel, device});
}

void Recorder::keep_candidates(LoopReport& entry, double work, uint64_t launch) {
  if (candidates_.empty()) {
    return;
  }
  entry.story.has_moved = false;
  if (work >= entry.placed_work) {
    entry.placed_work = work;
    entry.figures.explained_launch = launch;
    entry.candidates = std::move(candidates_);
  }
  candidates_.clear();
}

uint64_t count_bytes_moved(pp_context* context) {
  pp_statistics statistics = PP_INIT(pp_statistics);
  check(pp_context_get_statistics(context, &statistics));
  return statistics.bytes_moved;
}

}  // namespace pp::compiler
