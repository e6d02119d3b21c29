// The C API of tuning.
#include "boundary.hpp"

using namespace pp::runtime;

pp_status pp_kernel_list_variants(pp_kernel* kernel, pp_device* device,
                                  const pp_launch_desc* launch, pp_variant_fn visit, void* user) {
  return guarded([&] {
    require(visit != nullptr, "the function to call for each variant is NULL");
    object(kernel).context().check_owns(object(device));
    const SharedVerdict verdict =
        object(kernel).known_verdict(object(device), read_sized(launch, "pp_launch_desc").key);
    if (verdict && verdict->loaded) {
      const pp_variant_info info{.struct_size = sizeof info,
                                 .kernel = object(kernel).name().c_str(),
                                 .device = device,
                                 .name = verdict->loaded->plan->name.c_str(),
                                 .state = PP_VARIANT_IN_USE,
                                 .reason = "the first variant",
                                 .resources = &verdict->loaded->resources};
      visit(user, &info);
    }
  });
}

pp_status pp_context_list_variants(pp_context* context, pp_variant_fn visit, void* /*user*/) {
  return guarded([&] {
    object(context);
    require(visit != nullptr, "the function to call for each variant is NULL");
  });
}
