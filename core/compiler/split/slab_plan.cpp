#include "split/slab_plan.hpp"

#include <cmath>

#include "split/slab_run.hpp"

namespace pp::compiler::split {

using namespace stencil;

namespace {

// Progress is reported between stretches. Most depths make an even count of passes of these.
constexpr int64_t kStretch = 240;
constexpr int64_t kShortStretch = 48;

// Unlike members are timed over a few short stretches first.
constexpr int kTrialStretches = 3;
constexpr int64_t kTrialPasses = 4;

// What launching a piece and its copy takes the host, with the events between them.
constexpr double kPieceSeconds = 2.5e-5;
constexpr double kLeastGain = 0.95;  // of moving planes

}  // namespace

SlabPlan::SlabPlan(SlabKernel& kernel, const Team& team)
    : kernel_(kernel), team_(team), planes_(kernel.job().chain().grid.extents[kZ]) {
  const Chain& chain = kernel.job().chain();
  require_planes(chain);
  if (const std::string lack = team.find_lack(kernel.requirements()); !lack.empty()) {
    throw Obstacle(lack);
  }
  const Prepared& step = kernel.job().pass(0, 1, false);
  for (const Field& field : chain.fields) {
    bytes_ += field.pointer->is_scratch
                  ? 0
                  : static_cast<double>(field.bytes().size()) * (field.written.is_empty() ? 1 : 2);
  }
  for (const Output& output : step.pass.outputs) {
    halo_bytes_ +=
        static_cast<double>(plane_bytes(chain.fields[step.pass.slots[output.slot].field]) *
                            (step.pipeline.halo.low[kZ] + step.pipeline.halo.high[kZ]));
  }

  seconds_ = team.estimate(kernel.work_of(1, planes_));
  cuts_ = team.cut(planes_, seconds_, bytes_);
  const std::vector<double> costs = team.collect([&](int member) { return rate_depths(member); });
  std::vector<std::pair<double, int>> ranked;
  for (size_t i = 0; i < kDepths.size(); i++) {
    double speed = 0;
    bool suits_all = true;
    for (int member = 0; member < team.size(); member++) {
      const double cost = costs[member * kDepths.size() + i];
      suits_all = suits_all && cost > 0;
      speed += suits_all ? 1 / cost : 0;
    }
    if (suits_all) {
      ranked.emplace_back(-speed, kDepths[i]);
    }
  }
  if (ranked.empty()) {
    throw Obstacle("no tiling of its slabs fits every device");
  }
  std::ranges::sort(ranked);
  std::ranges::transform(ranked, std::back_inserter(depths_), &std::pair<double, int>::second);
}

// The seconds of one plane's step at each depth, or 0 from the first that the member cannot take.
std::vector<double> SlabPlan::rate_depths(int member) const {
  const Job& job = kernel_.job();
  const int64_t planes = typical_planes(part_of(cuts_, member).size());
  const Margins& halo = job.pass(0, 1, false).pipeline.halo;
  const double launching = 3 * kPieceSeconds * static_cast<double>(team_.own().size());
  std::vector<double> costs(kDepths.size());
  for (size_t i = 0; i < (job.single != nullptr ? 1 : kDepths.size()); i++) {
    const int depth = kDepths[i];
    const double seconds =
        kernel_.find_tilings({job.single, job.rounds, 0, depth, planes}, team_.device(member))
            .seconds;
    if (seconds == 0) {
      break;
    }
    // Each end takes its own time to warm up.
    const double ends =
        seconds * depth * (halo.low[kZ] + halo.high[kZ]) / static_cast<double>(planes);
    costs[i] = (std::max({seconds, team_.link_seconds(halo_bytes_ * depth), launching}) + ends) /
               depth / static_cast<double>(planes);
  }
  return costs;
}

bool SlabPlan::gains(int64_t steps, double repeats) const {
  const int depth = depths_[0];
  const pp_work work = kernel_.work_of(depth, planes_);
  const std::vector<double> measured = team_.measure(kernel_.handle(), work);
  // Only what the interior does not hide of the exchange counts.
  const std::vector<double> seconds = measured.empty() ? team_.estimate(work) : measured;
  const bool is_hidden =
      team_.link_seconds(halo_bytes_ * depth) < std::ranges::min(seconds) / team_.size();
  return !team_.fits_one(bytes_) ||
         team_.gains(seconds, {bytes_, is_hidden ? 0 : halo_bytes_ * depth,
                               repeats * static_cast<double>(steps) / depth, !measured.empty()});
}

int64_t SlabPlan::find_stretch(int first_step, int64_t steps) const {
  bool has_cpu = false;
  for (int member = 0; member < team_.size(); member++) {
    has_cpu = has_cpu || team_.traits(member).is_cpu;
  }
  const bool is_trial = !team_.is_uniform() && stretches_ < kTrialStretches;
  const int64_t stretch = is_trial ? kTrialPasses * depths_[0] : has_cpu ? kShortStretch : kStretch;
  if (steps < stretch * 3 / 2) {
    return steps;
  }
  // A grid with gaps has no route for some counts of steps.
  try {
    find_route(first_step, stretch);
    find_route(static_cast<int>((first_step + stretch) % kernel_.job().rounds->steps_per_round()),
               steps - stretch);
    return stretch;
  } catch (const Obstacle&) {
    return steps;
  }
}

// Single steps may do without the scratch, and without deep halos.
void SlabPlan::require_room(const SlabRoute& route) const {
  const std::vector<Field>& fields = kernel_.job().chain().fields;
  for (int member = 0; member < team_.size(); member++) {
    const Range planes = {0, std::min(part_of(cuts_, member).size() + 2 * route.halo, planes_)};
    int64_t bytes = 0;
    for (const Field& field : fields) {
      bytes += field.pointer->is_scratch ? 0 : bytes_of_planes(field, 0, planes).size();
    }
    for (const int field : route.areas) {
      bytes += bytes_of_planes(fields[field], 0, planes).size();
    }
    if (static_cast<double>(bytes) > team_.traits(member).capacity) {
      throw Obstacle(team_.name(member) + " has no room for another copy of its slab");
    }
  }
}

SlabRoute SlabPlan::find_route(int first_step, int64_t steps) const {
  const Job job{kernel_.job().single, kernel_.job().rounds, first_step, steps, planes_};
  for (size_t i = 0;; i++) {
    try {
      SlabRoute route(job, depths_[i]);
      // Once planes have moved, steps are under way that must have a route.
      if (!has_moved_) {
        require_room(route);
      }
      return route;
    } catch (const Obstacle&) {
      if (i + 1 == depths_.size()) {
        throw;
      }
    }
  }
}

const Cuts& SlabPlan::rebalance() {
  if (team_.is_uniform()) {
    return cuts_;
  }
  stretches_++;
  const std::vector<double> seconds =
      team_.measure(kernel_.handle(), kernel_.work_of(depths_[0], planes_));
  if (seconds.empty()) {
    return cuts_;
  }
  const auto longest = [&](const Cuts& cuts) {
    double most = 0;
    for (int member = 0; member < team_.size(); member++) {
      most = std::max(most, seconds[member] * static_cast<double>(part_of(cuts, member).size()));
    }
    return most;
  };
  if (Cuts better = team_.cut(planes_, seconds, bytes_);
      longest(better) < kLeastGain * longest(cuts_)) {
    cuts_ = std::move(better);
    has_moved_ = true;
  }
  return cuts_;
}

}  // namespace pp::compiler::split
