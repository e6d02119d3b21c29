#include "exec/stencil_loop.hpp"

#include <algorithm>

#include "exec/device_code.hpp"
#include "stencil/model.hpp"

namespace pp::compiler {
namespace {

constexpr size_t kRememberedLoops = 32;

// Placement weighs a launch before any device has chosen how many steps to fuse.
constexpr double kTypicalDepth = 4;

size_t count_bindings(const std::vector<stencil::Call>& calls) {
  int count = 0;
  for (const stencil::Call& call : calls) {
    count = std::max(count, std::ranges::max(call.bindings) + 1);
  }
  return count;
}

// A stencil file's scratch arrays and tables of weights never reach the device.
std::vector<pp_touch> find_touches(const stencil::Chain& chain, size_t bindings) {
  std::vector<Interval> bytes(bindings);
  std::vector<pp_touch> touches(bindings, {.access = PP_ACCESS_READ});
  for (const stencil::Field& field : chain.fields) {
    if (!field.is_table && !field.pointer->is_scratch) {
      const Interval& all = bytes[field.binding] = hull(bytes[field.binding], field.bytes());
      pp_touch& touch = touches[field.binding];
      touch = {static_cast<uint64_t>(all.low), static_cast<uint64_t>(all.size()),
               field.written.is_empty() ? touch.access : PP_ACCESS_READ_WRITE};
    }
  }
  return touches;
}

}  // namespace

StencilLoop::StencilLoop(pp_context* context, const std::string& function,
                         const std::vector<const Loop*>& loops,
                         const std::vector<stencil::Call>& calls,
                         std::span<const Binaries::Served> binaries)
    : context_(context),
      fp_(calls[0].nest->fp),
      time_loop_(calls),
      binaries_(binaries),
      touches_(find_touches(time_loop_.rounds().chain(), count_bindings(calls))),
      code_(context, calls[0].nest->fp, touches_.size()) {
  const stencil::Rounds& rounds = time_loop_.rounds();
  for (const Loop* launched : loops) {
    for (const Loop* member :
         launched->members.empty() ? std::vector{launched} : launched->members) {
      const auto is_there = [&](const Loop* known) {
        return known->source.position.text() == member->source.position.text();
      };
      if (std::ranges::none_of(loop_.members, is_there)) {
        loop_.members.push_back(member);
      }
    }
  }
  loop_.source.position = loop_.members[0]->source.position;
  loop_.source.marking = Marking::Parallel;

  std::vector<const Nest*> nests;
  for (const stencil::Call& call : calls) {
    nests.push_back(call.nest);
    work_.operations += call.facts->work.operations / rounds.steps_per_round();
    work_.fp64_operations += call.facts->work.fp64_operations / rounds.steps_per_round();
  }
  const stencil::Prepared& step = rounds.pass(0, 1, false);
  const stencil::Load load = weigh(step);
  work_.parallelism = rounds.chain().grid.cells();
  work_.bytes = work_.parallelism * (load.bytes_in + load.bytes_out);
  requirements_ = requirements_of(nests);
  const stencil::Extents& extents = rounds.chain().grid.extents;
  open(context, cat(function, ", line ", loop_.source.position.line, ", time steps"),
       touches_.size(), requirements_,
       cat(kGenerator, " fp ", calls[0].nest->fp, " steps of ", extents[stencil::kY], ' ',
           extents[stencil::kX], ' ', step.text),
       !binaries.empty(), true);
}

split::SlabKernel& StencilLoop::slabs() {
  const std::lock_guard lock(mutex_);
  if (!slabs_) {
    slabs_ = std::make_unique<split::SlabKernel>(
        context_, name(), stencil::Job{.rounds = &time_loop_.rounds()}, fp_, requirements_, work_);
  }
  return *slabs_;
}

Shape StencilLoop::make_shape(int first_step, int64_t steps) const {
  const auto times = static_cast<double>(steps);
  Shape shape{.key = {first_step, steps}, .touches = touches_};
  shape.id = static_cast<uint64_t>(steps * time_loop_.rounds().steps_per_round() + first_step) |
             uint64_t{1} << 63;
  shape.facts.work = {work_.bytes * std::max(1.0, times / kTypicalDepth), work_.operations * times,
                      work_.fp64_operations * times, work_.parallelism};
  return shape;
}

stencil::Job StencilLoop::job_of(const Shape& shape) const {
  return {nullptr, &time_loop_.rounds(), static_cast<int>(shape.key[0]), shape.key[1]};
}

void StencilLoop::provide_binary(const Shape& shape, pp_device* device, pp_plan_list* plans) {
  const auto served = std::ranges::find(binaries_, device, &Binaries::Served::device);
  if (served == binaries_.end()) {
    throw stencil::Obstacle("the bundle has no code for the device");
  }
  const stencil::Tiling tiling = code_.provide_stored(job_of(shape), *served, plans);
  const std::lock_guard lock(mutex_);
  stored_[{shape.id, device}] = tiling;
}

void StencilLoop::provide_source(const Shape& shape, pp_device* device, pp_plan_list* plans) {
  // The bundle's code of the single steps serves without a compiler.
  if (std::ranges::count(binaries_, device, &Binaries::Served::device) > 0) {
    throw stencil::Obstacle("the bundle has no fused code for these arguments");
  }
  if (const char* no_compiler = describe_device(device).no_compiler; *no_compiler != '\0') {
    throw stencil::Obstacle(no_compiler);
  }
  if (!code_.provide(job_of(shape), device, plans)) {
    plan_itinerary(job_of(shape), {});  // may know why
    throw stencil::Obstacle("no tiling fits the device");
  }
}

void StencilLoop::propose(const Shape& shape, pp_device* device, std::string_view wanted,
                          pp_plan_list* plans) {
  code_.propose(job_of(shape), device, wanted, plans);
}

std::string StencilLoop::describe(const Shape& shape, pp_device* device) {
  if (const std::lock_guard lock(mutex_); stored_.contains({shape.id, device})) {
    return describe_job(job_of(shape), stored_.at({shape.id, device})) + "; compiled ahead of time";
  }
  return stencil::Code::describe(job_of(shape), device, find_variant_in_use(shape, device))
      .value_or("schedule unknown");
}

StencilLoops::Verdict StencilLoops::find(const std::vector<uint64_t>& key,
                                         const std::function<Verdict()>& make) {
  const std::lock_guard lock(mutex_);
  const auto known = std::ranges::find(recent_, key, [](const auto& entry) { return entry.first; });
  if (known != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, known);
  } else {
    recent_.emplace_front(key, make());
    recent_.resize(std::min(recent_.size(), kRememberedLoops));
  }
  return recent_.front().second;
}

}  // namespace pp::compiler
