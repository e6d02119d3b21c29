// Stencils, from .stencil files and from C, against tuned CUDA, the memory roof, gcc, PyTorch, JAX
// and Devito.
#include <algorithm>
#include <optional>

#include "suites/stencil/cuda_sides.hpp"
#include "suites/stencil/rows.hpp"

namespace pp::bench {
namespace {

using namespace stencil;

// The routes to one card take turns with each other and with the same baselines.
std::vector<std::vector<Device>> group_by_hardware(const std::vector<Device>& devices) {
  std::vector<std::vector<Device>> groups;
  for (const Device& device : devices) {
    const auto group = std::ranges::find_if(groups, [&](const std::vector<Device>& routes) {
      return device.cuda_ordinal && device.cuda_ordinal == routes.front().cuda_ordinal;
    });
    (group != groups.end() ? *group : groups.emplace_back()).push_back(device);
  }
  return groups;
}

std::vector<Device> routes_for(const Run& run, const Case& job, std::vector<Device> routes) {
  std::erase_if(routes, [&](const Device& route) { return !runs_on(run, job.kind, route); });
  // For one step, our own CUDA is the baseline of a card's other routes.
  if (job.kind == Kind::OneStep && !routes.empty() && routes.front().cuda_ordinal &&
      std::ranges::none_of(routes, is_cuda)) {
    const std::string id = "cuda:" + std::to_string(*routes.front().cuda_ordinal);
    routes.insert(routes.begin(), select_devices(routes.front().context, {id}).front());
  }
  return routes;
}

void run_on(const Run& run, const std::vector<Device>& routes, Python& python) {
  std::vector<Case> cases;
  for (const Case& job : wanted_cases(run, routes.front())) {
    if (!routes_for(run, job, routes).empty()) {
      cases.push_back(job);
    }
  }
  if (cases.empty()) {
    return;
  }
  // It also keeps the card's context alive between cases.
  std::optional<CudaCard> card;
  if (routes.front().cuda_ordinal) {
    card.emplace(*routes.front().cuda_ordinal);
  }
  Workshop workshop{Builds(card ? card->architecture() : ""), python};
  for (const Case& job : cases) {
    workshop.builds.by_gcc(job, false);
    if (card) {
      plan_cuda_builds(job, workshop.builds);
    } else {
      workshop.builds.by_gcc(job, true);
    }
  }
  workshop.builds.finish();

  Rows rows(run);
  for (const Case& job : cases) {
    if (is_cut_short) {
      break;
    }
    run.attempt(job.name + " on " + routes.front().id,
                [&] { rows.add(job, compare(run, job, routes_for(run, job, routes), workshop)); });
  }
  rows.add_means();
}

}  // namespace

void run_stencil(const Run& run) {
  if (std::ranges::all_of(
          run.devices, [&](const Device& device) { return wanted_cases(run, device).empty(); })) {
    return;
  }
  // Tuning is timed, so it starts from an empty cache.
  const TemporaryDirectory cache;
  const pp_context_desc desc{.struct_size = sizeof desc,
                             .cache_dir = tune_seconds_of(run) > 0 ? cache.path().c_str() : nullptr,
                             .tuning = PP_TUNING_FROZEN};
  const auto context = apps::create<apps::Context>(pp_context_create, &desc);
  std::vector<std::string> ids;
  for (const Device& device : run.devices) {
    ids.push_back(device.id);
  }
  Python python(run);
  for (const std::vector<Device>& routes : group_by_hardware(select_devices(context.get(), ids))) {
    run.attempt("on " + routes.front().id, [&] { run_on(run, routes, python); });
  }
}

}  // namespace pp::bench
