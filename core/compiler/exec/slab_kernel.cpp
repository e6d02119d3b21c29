#include "exec/slab_kernel.hpp"

#include <unistd.h>

#include "emit/unit.hpp"
#include "exec/device_code.hpp"
#include "stencil/model.hpp"

namespace pp::compiler::split {

using namespace stencil;

namespace {

// The places in a shape's key. The origins follow.
enum Key : uint8_t { kFirstStep, kDepth, kSlabPlanes, kFirstPlane, kEndPlane, kOrigins };

constexpr size_t kRememberedShapes = 4096;

// A rank with some of a machine's cores shares its cache and its memory with the ranks on the rest.
SlabTilings list_beside_others(Job pass, Target target) {
  const int64_t sharers =
      target.is_cpu ? std::max(sysconf(_SC_NPROCESSORS_ONLN) / target.compute_units, 1L) : 1;
  pass.slab_planes *= sharers;
  target.compute_units *= sharers;
  for (auto* rate : {&target.bytes_per_second, &target.fp32_per_second, &target.fp64_per_second}) {
    *rate *= static_cast<double>(sharers);
  }
  return list_slab_tilings(pass, target);
}

}  // namespace

SlabKernel::SlabKernel(pp_context* context, const std::string& name, const Job& job, pp_fp_mode fp,
                       const std::vector<pp_capability>& requirements, const pp_work& step)
    : job_{job.single, job.rounds},
      fp_(fp),
      requirements_(requirements),
      step_(step),
      code_(context, fp, 0) {
  const Extents& extents = job_.chain().grid.extents;
  open(context, name + ", in slabs", 2 * job_.chain().fields.size(), requirements,
       cat(kGenerator, " fp ", fp, " slabs of ", extents[kY], ' ', extents[kX], ' ',
           job_.pass(0, 1, false).text),
       false, true);
}

pp_work SlabKernel::work_of(int64_t depth, int64_t planes) const {
  const double share =
      static_cast<double>(planes) / static_cast<double>(job_.chain().grid.extents[kZ]);
  const double steps = share * static_cast<double>(depth);
  return {step_.bytes * share, step_.operations * steps, step_.fp64_operations * steps,
          step_.parallelism * share};
}

const SlabTilings& SlabKernel::find_tilings(const Job& pass, pp_device* device) {
  const std::tuple key(device, pass.first_step, pass.steps, pass.slab_planes);
  const std::lock_guard lock(mutex_);
  if (!tilings_.contains(key)) {
    tilings_[key] = list_beside_others(pass, target_of(describe_device(device)));
  }
  return tilings_.at(key);
}

Shape SlabKernel::make_shape(const Job& pass, const Range& planes,
                             const std::vector<int64_t>& origins) {
  Shape shape{.key = {pass.first_step, pass.steps, pass.slab_planes, planes.begin, planes.end}};
  shape.key.insert(shape.key.end(), origins.begin(), origins.end());
  shape.facts.work = work_of(pass.steps, planes.size());
  const std::lock_guard lock(mutex_);
  if (ids_.size() == kRememberedShapes) {
    ids_.clear();
  }
  uint64_t& id = ids_[shape.key];
  shape.id = id = id != 0 ? id : ++shapes_made_ | uint64_t{1} << 62;
  return shape;
}

Job SlabKernel::pass_of(const Shape& shape) const {
  return {job_.single, job_.rounds, static_cast<int>(shape.key[kFirstStep]), shape.key[kDepth],
          shape.key[kSlabPlanes]};
}

void SlabKernel::offer(const Shape& shape, const stencil::Tiling& tiling, bool regroups,
                       pp_device* device, pp_plan_list* plans) {
  const pp_device_info info = describe_device(device);
  const Target target = target_of(info);
  const Chain& chain = job_.chain();
  const Prepared& prepared = pass_of(shape).pass(0, tiling.depth, tiling.accumulates);

  stencil::Layout layout{.extents = chain.grid.extents,
                         .slab = {{shape.key[kFirstPlane], shape.key[kEndPlane]}}};
  Extents own = layout.extents;
  own[kZ] = shape.key[kEndPlane] - shape.key[kFirstPlane];
  layout.pieces = estimate(prepared, weigh(prepared), tiling, own, target).pieces;
  std::vector<uint32_t> slots;
  for (const Slot& slot : prepared.pass.slots) {
    const Field& field = chain.fields[slot.field];
    slots.push_back(argument_of(slot.field, slot.is_output));
    layout.slots.push_back({shape.key[kOrigins + slots.back()], field.strides, field.alignment});
  }
  const Code::Entry entry = code_.find_entry(chain.grid, prepared, tiling, layout, device);
  const Dispatch dispatch = make_dispatch(prepared, tiling, layout);

  // Thin and thick pieces ask for one size, so that they reuse one block.
  std::vector<uint64_t> scratch;
  if (dispatch.scratch_bytes > 0) {
    scratch = {static_cast<uint64_t>(dispatch.scratch_bytes / layout.pieces *
                                     std::max(layout.pieces, target.compute_units))};
    slots.push_back(2 * chain.fields.size());
  }
  const pp_step step = Code::make_step(entry, dispatch, slots);
  const std::string name = name_tiling(tiling);
  const pp_plan plan{sizeof plan,
                     name.c_str(),
                     info.dialect,
                     scratch.data(),
                     scratch.size(),
                     &step,
                     1,
                     regroups ? uint32_t{PP_PLAN_ROUNDS_DIFFERENTLY} : 0};
  check(pp_plan_list_add(plans, &plan));
}

void SlabKernel::provide_source(const Shape& shape, pp_device* device, pp_plan_list* plans) {
  const std::vector<stencil::Tiling>& tilings = find_tilings(pass_of(shape), device).tilings;
  if (tilings.empty()) {
    throw Obstacle("no tiling fits the device");
  }
  offer(shape, tilings[0], false, device, plans);
}

// The pieces at a slab's ends take too little time to repay trials.
void SlabKernel::propose(const Shape& shape, pp_device* device, std::string_view wanted,
                         pp_plan_list* plans) {
  const std::vector<stencil::Tiling>& tilings = find_tilings(pass_of(shape), device).tilings;
  const bool is_thick =
      2 * (shape.key[kEndPlane] - shape.key[kFirstPlane]) >= shape.key[kSlabPlanes];
  for (size_t i = 1; is_thick && i < tilings.size(); i++) {
    if (wanted.empty() || wanted == name_tiling(tilings[i])) {
      offer(shape, tilings[i],
            fp_ == PP_FP_REORDER && tilings[i].accumulates != tilings[0].accumulates, device,
            plans);
    }
  }
}

std::string SlabKernel::describe(const Shape& shape, pp_device* device) {
  const std::vector<stencil::Tiling>& tilings = find_tilings(pass_of(shape), device).tilings;
  const auto tuned = std::ranges::find(tilings, find_variant_in_use(shape, device), name_tiling);
  const stencil::Tiling& tiling = tuned != tilings.end() ? *tuned : tilings[0];
  const int rank = job_.chain().grid.rank;
  return cat("schedule ", name_tiling(tiling), ": a ", rank, "-D stencil",
             tiling.depth > 1 ? cat(", ", tiling.depth, " time steps fused into each pass") : "",
             "; ", describe_tiling(tiling, rank),
             tuned != tilings.end() ? "; tuned, in place of " + name_tiling(tilings[0]) : "");
}

}  // namespace pp::compiler::split
