#include "exec/recorder.hpp"

#include <algorithm>
#include <utility>

#include "exec/explain.hpp"

namespace pp::compiler {

void Recorder::before(pp_launch_desc& launch) {
  const uint32_t flags = call_.report != nullptr ? call_.flags : 0;
  launch.flags |= (flags & PP_CALL_TIME_LOOPS) != 0 ? PP_LAUNCH_TIMED : 0;
  is_pinned_ = launch.device != nullptr;
  candidates_.clear();
  if ((flags & PP_CALL_EXPLAIN) != 0 && !is_pinned_) {
    launch.explain_user = &candidates_;
    launch.explain = [](void* list, const pp_candidate* candidate) {
      static_cast<decltype(candidates_)*>(list)->emplace_back(
          *candidate, candidate->refusal != nullptr ? candidate->refusal : "");
    };
  }
}

void Recorder::after(const Loop& loop, Kernel& kernel, const Shape& shape, pp_device* device,
                     const std::string& why_serial, uint64_t launches) {
  if (call_.report == nullptr) {
    return;
  }
  LoopReport& entry =
      call_.report->entry(loop.source.position, describe_device(device).id, loop.is_sequential());
  entry.launches += launches;
  const auto count = static_cast<double>(launches);
  entry.bytes += count * shape.facts.work.bytes;
  entry.operations += count * (shape.facts.work.operations + shape.facts.work.fp64_operations);
  const Timed timed{&loop, &kernel, device};
  if ((call_.flags & PP_CALL_TIME_LOOPS) != 0 && std::ranges::count(timed_, timed) == 0) {
    timed_.push_back(timed);
  }
  if ((call_.flags & PP_CALL_EXPLAIN) == 0 ||
      std::exchange(entry.explained_shape, shape.id) == shape.id) {
    return;
  }
  Lines& lines = entry.explanation;
  lines.add(kernel.describe(shape, device));
  if (!kernel.nest().is_parallel) {
    lines.add("serial because " + (loop.is_sequential() ? "no directive covers it" : why_serial));
  }
  for (const std::string& note : explain_analysis(kernel.nest(), shape.facts)) {
    lines.add(note);
  }
  if (entry.launches > launches) {
    return;
  }
  if (is_pinned_ && !loop.is_sequential()) {
    lines.add(entry.device + " was asked for");
  }
  for (auto& [candidate, refusal] : candidates_) {
    candidate.refusal = refusal.empty() ? nullptr : refusal.c_str();
    lines.add(explain_candidate(candidate));
  }
  if (const std::string advice = explain_fp64(kernel.nest()); !advice.empty()) {
    lines.add(advice);
  }
}

void Recorder::finish() {
  for (const auto& [loop, kernel, device] : timed_) {
    call_.report->entry(loop->source.position, describe_device(device).id, loop->is_sequential())
        .seconds += kernel->take_seconds(device);
  }
}

}  // namespace pp::compiler
