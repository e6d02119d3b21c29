// The C API of tuning.
#include "boundary.hpp"
#include "tuning/tuner.hpp"

using namespace pp::runtime;

namespace {

void visit_table(const Table& table, const std::string& kernel, pp_device* device,
                 pp_variant_fn visit, void* user) {
  uint32_t index = 0;
  for (const Entrant& entrant : table) {
    const pp_variant_info info{.struct_size = sizeof info,
                               .kernel = kernel.c_str(),
                               .device = device,
                               .name = entrant.name.c_str(),
                               .index = index++,
                               .flags = entrant.flags,
                               .state = entrant.state,
                               .reason = entrant.reason.c_str(),
                               .samples = entrant.samples,
                               .median_seconds = entrant.median_seconds,
                               .resources = &entrant.resources};
    visit(user, &info);
  }
}

Table table_of(const Verdict& verdict, const pp_launch_desc& launch) {
  if (verdict.tuner) {
    return verdict.tuner->table(launch);
  }
  if (!verdict.loaded) {
    return {};
  }
  return {{verdict.loaded->plan->name, 0, PP_VARIANT_IN_USE, "the only variant", 0, 0,
           verdict.loaded->resources}};
}

}  // namespace

pp_status pp_context_get_tuning(pp_context* context, pp_tuning* tuning) {
  return guarded([&] { output(tuning) = object(context).tuning(); });
}

pp_status pp_kernel_list_variants(pp_kernel* kernel, pp_device* device,
                                  const pp_launch_desc* launch, pp_variant_fn visit, void* user) {
  return guarded([&] {
    require(visit != nullptr, "the function to call for each variant is NULL");
    object(kernel).context().check_owns(object(device));
    const pp_launch_desc desc = read_sized(launch, "pp_launch_desc");
    if (const SharedVerdict verdict = object(kernel).known_verdict(object(device), desc.key)) {
      visit_table(table_of(*verdict, desc), object(kernel).name(), device, visit, user);
    }
  });
}

pp_status pp_context_list_variants(pp_context* context, pp_variant_fn visit, void* user) {
  return guarded([&] {
    require(visit != nullptr, "the function to call for each variant is NULL");
    for (const std::shared_ptr<Ledger>& ledger : object(context).tuners().ledgers()) {
      for (const SharedFinding& finding : ledger->findings()) {
        visit_table(finding->table, ledger->kernel(), finding->device, visit, user);
      }
    }
  });
}
