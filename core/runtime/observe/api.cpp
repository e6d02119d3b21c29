// The C API of timing and watching.
#include "boundary.hpp"

using namespace pp::runtime;

pp_status pp_kernel_get_seconds(pp_kernel* kernel, pp_device* device, double* seconds) {
  return guarded([&] {
    object(kernel).context().check_owns(object(device));
    object(device).timer().flush();
    output(seconds) = object(kernel).times()->total(object(device));
  });
}
