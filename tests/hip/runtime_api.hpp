// HIP's header, with the symbol hipGetDeviceProperties as every release's library has it.
#pragma once

#include <hip/hip_version.h>

#if HIP_VERSION_MAJOR == 5
#define hipGetDeviceProperties pp_declared_by_rocm
#endif
#pragma GCC visibility push(default)
#include <hip/hip_runtime_api.h>
#pragma GCC visibility pop
#undef hipGetDeviceProperties

#include "../../plugins/hip/driver.hpp"

extern "C" __attribute__((visibility("default"))) hipError_t hipGetDeviceProperties(
    pp::hip::Properties* card, int device);
