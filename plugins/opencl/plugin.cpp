#include "compiler.hpp"
#include "device.hpp"
#include "discovery.hpp"

namespace pp::opencl {
namespace {

constexpr const char* kEnvironment[] = {"OCL_ICD_VENDORS",
                                        "OCL_ICD_FILENAMES",
                                        "OPENCL_LAYERS",
                                        "OPENCL_VENDOR_PATH",
                                        "LD_LIBRARY_PATH",
                                        "LD_PRELOAD",
                                        "PATH",
                                        "COMPILER_PATH",
                                        "CUDA_VISIBLE_DEVICES",
                                        "CUDA_DEVICE_ORDER",
                                        "ROCR_VISIBLE_DEVICES",
                                        "GPU_DEVICE_ORDINAL",
                                        "ZE_AFFINITY_MASK",
                                        "RUSTICL_ENABLE",
                                        "POCL_DEVICES",
                                        "POCL_MEMORY_LIMIT",
                                        "POCL_MAX_PTHREAD_COUNT",
                                        "POCL_CPU_MAX_CU_COUNT",
                                        "OCLGRIND_COMPUTE_UNITS",
                                        "OCLGRIND_GLOBAL_MEM_SIZE",
                                        "OCLGRIND_LOCAL_MEM_SIZE",
                                        "OCLGRIND_MAX_WGSIZE",
                                        nullptr};

constexpr sdk::Backend kBackend = {
    .name = "opencl",
    .environment = kEnvironment,
    .enumerate = describe_devices,
    .open = open_device,
    .compiler_identity = compiler_identity,
    .compile = compile,
    .interop = true,
};

}  // namespace
}  // namespace pp::opencl

const pp_plugin* pp_plugin_entry(const pp_services* services) {
  return pp::sdk::publish(pp::opencl::kBackend, services);
}
