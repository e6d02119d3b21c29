// The C API of launching and placement.

#include "boundary.hpp"
#include "placement/placement.hpp"
#include "placement/placer.hpp"

using namespace pp::runtime;

pp_status pp_launch(pp_kernel* kernel, const pp_launch_desc* launch, pp_device** ran_on) {
  return guarded([&] {
    const bool is_whole = launch != nullptr && launch->struct_size >= sizeof *launch;
    const Placed placed = is_whole
                              ? launch_kernel(object(kernel), *launch)
                              : launch_kernel(object(kernel), read_sized(launch, "pp_launch_desc"));
    if (ran_on != nullptr) {
      *ran_on = placed.device;
    }
  });
}

pp_status pp_kernel_avoid(pp_kernel* kernel, const char* capability, const char* reason) {
  return guarded([&] { object(kernel).avoid(capability, reason); });
}

pp_status pp_context_set_tuning(pp_context* context, pp_tuning tuning) {
  return guarded([&] { object(context).set_tuning(tuning); });
}

pp_status pp_device_get_rates(pp_device* device, pp_device_rates* rates) {
  constexpr double kLargeTransfer = 1 << 30;
  return guarded([&] {
    const Profile profile = object(device).context().placement().profile_of(object(device));
    const auto rate = [](double seconds) { return seconds > 0 ? kLargeTransfer / seconds : 0; };
    write_sized(rates,
                {.bytes_per_second = profile.bytes_per_second(),
                 .fp32_per_second = profile.model.fp32_per_second,
                 .fp64_per_second = profile.model.fp64_per_second,
                 .upload_bytes_per_second = rate(profile.upload(kLargeTransfer)),
                 .download_bytes_per_second = rate(profile.download(kLargeTransfer)),
                 .launch_seconds = profile.launch(),
                 .round_trip_seconds = profile.round_trip()},
                "pp_device_rates");
  });
}
