#include "driver.hpp"

#include <link.h>
#include <unistd.h>

#include <cstddef>

#include "helper.hpp"

namespace pp::hip {
namespace {

#if HIP_VERSION_MAJOR == 5
#define PP_SAME_PLACE(ours, theirs) \
  static_assert(offsetof(Properties, ours) == offsetof(hipDeviceProp_t, theirs))
PP_SAME_PLACE(memory_bytes, totalGlobalMem);
PP_SAME_PLACE(shared_bytes, sharedMemPerBlock);
PP_SAME_PLACE(wavefront, warpSize);
PP_SAME_PLACE(max_group_size, maxThreadsPerBlock);
PP_SAME_PLACE(kilohertz, clockRate);
PP_SAME_PLACE(compute_units, multiProcessorCount);
PP_SAME_PLACE(cache_bytes, l2CacheSize);
PP_SAME_PLACE(lanes_per_unit, maxThreadsPerMultiProcessor);
PP_SAME_PLACE(pci_domain, pciDomainID);
PP_SAME_PLACE(pci_bus, pciBusID);
PP_SAME_PLACE(pci_device, pciDeviceID);
PP_SAME_PLACE(target, gcnArchName);
static_assert(sizeof(Properties) >= sizeof(hipDeviceProp_t));
#endif

// PP_ERROR_DEVICE is kept for errors after which the device is unusable.
pp_status status_of(hipError_t result) {
  switch (result) {
  case hipErrorOutOfMemory:
    return PP_ERROR_OUT_OF_MEMORY;
  case hipErrorInvalidValue:
  case hipErrorInvalidPitchValue:
  case hipErrorInvalidDevicePointer:
  case hipErrorInvalidHandle:
  case hipErrorNotReady:
    return PP_ERROR_INVALID_ARGUMENT;
  case hipErrorNotFound:
  case hipErrorInvalidDevice:
    return PP_ERROR_NOT_FOUND;
  case hipErrorInvalidConfiguration:
  case hipErrorLaunchOutOfResources:
  case hipErrorNotSupported:
    return PP_ERROR_UNSUPPORTED;
  case hipErrorInvalidImage:
  case hipErrorInvalidKernelFile:
  case hipErrorNoBinaryForGpu:
  case hipErrorSharedObjectInitFailed:
  case hipErrorSharedObjectSymbolNotFound:
    return PP_ERROR_COMPILE;
  default:
    return PP_ERROR_DEVICE;
  }
}

const char* remedy_for_no_card() {
  if (access("/dev/kfd", F_OK) != 0) {
    return "if there is an AMD GPU, load the amdgpu kernel driver, which makes /dev/kfd; "
           "a container needs --device=/dev/kfd --device=/dev/dri";
  }
  if (access("/dev/kfd", R_OK | W_OK) != 0) {
    return "join the group that owns /dev/kfd (render or video), and log in again";
  }
  return "check HIP_VISIBLE_DEVICES, ROCR_VISIBLE_DEVICES and CUDA_VISIBLE_DEVICES, "
         "and that rocminfo lists the card";
}

// The runtime loads LLVM when it starts. A distribution's ROCm shares that LLVM with PoCL's and
// Mesa's clang, and it aborts when the second of them arrives. The helper finds out first.
void refuse_a_rival_clang() {
  std::string clang;
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* found) {
        if (std::string_view(library->dlpi_name).find("/libclang-cpp") != std::string_view::npos) {
          *static_cast<std::string*>(found) = library->dlpi_name;
        }
        return 0;
      },
      &clang);
  try {
    if (!clang.empty()) {
      ask_helper({"rehearse", clang});
    }
  } catch (const sdk::Error& error) {
    if (error.status() == PP_ERROR_COMPILE) {
      throw sdk::Error(
          PP_ERROR_NO_DEVICE,
          "this ROCm would abort a program that has loaded " + clang +
              ", as PoCL does; use only one of hip and opencl, or AMD's own build of ROCm",
          "keep PoCL out of the program with OCL_ICD_VENDORS");
    }
  }
}

Driver start() {
  Driver api;
  refuse_a_rival_clang();
  int count = 0;
  hipError_t result = api.init(0);
  result = result == hipSuccess ? api.device_count(&count) : result;
  if (result != hipSuccess || count == 0) {
    // With the kernel's driver there, the failure may pass, and is soon tried again.
    throw sdk::Error(access("/dev/kfd", F_OK) == 0 ? PP_ERROR_DEVICE : PP_ERROR_NO_DEVICE,
                     api.library.file().string() + " shows no GPU (" + api.error_name(result) + ')',
                     remedy_for_no_card());
  }
  return api;
}

}  // namespace

void Driver::fail(hipError_t result, const std::string& action) const {
  ignore(result);
  throw sdk::Error(status_of(result), action + ": " + error_name(result),
                   "check that rocminfo lists the card, and that this ROCm supports it");
}

const Driver& driver() {
  // Never destroyed, because static handles are released during exit.
  static const Driver* const instance = new Driver(start());
  return *instance;
}

}  // namespace pp::hip
