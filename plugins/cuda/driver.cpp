#include "driver.hpp"

namespace pp::cuda {
namespace {

// PP_ERROR_DEVICE is kept for errors after which the context is unusable.
pp_status status_of(CUresult result) {
  switch (result) {
  case CUDA_ERROR_OUT_OF_MEMORY:
    return PP_ERROR_OUT_OF_MEMORY;
  case CUDA_ERROR_INVALID_VALUE:
  case CUDA_ERROR_INVALID_HANDLE:
  case CUDA_ERROR_NOT_READY:
    return PP_ERROR_INVALID_ARGUMENT;
  case CUDA_ERROR_NOT_FOUND:
  case CUDA_ERROR_INVALID_DEVICE:
    return PP_ERROR_NOT_FOUND;
  case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES:
  case CUDA_ERROR_NOT_SUPPORTED:
    return PP_ERROR_UNSUPPORTED;
  case CUDA_ERROR_NO_DEVICE:
  case CUDA_ERROR_STUB_LIBRARY:
  case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
    return PP_ERROR_NO_DEVICE;
  case CUDA_ERROR_INVALID_IMAGE:
  case CUDA_ERROR_INVALID_SOURCE:
  case CUDA_ERROR_INVALID_PTX:
  case CUDA_ERROR_NO_BINARY_FOR_GPU:
  case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
  case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
    return PP_ERROR_COMPILE;
  default:
    return PP_ERROR_DEVICE;
  }
}

const char* remedy_for(CUresult result) {
  switch (result) {
  case CUDA_ERROR_NO_DEVICE:
    return "check that nvidia-smi lists a GPU, and that CUDA_VISIBLE_DEVICES does not hide it";
  case CUDA_ERROR_STUB_LIBRARY:
    return "take the CUDA toolkit's stubs folder off LD_LIBRARY_PATH";
  case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
    return "the driver's library and kernel module differ, as after an update: reboot";
  default:
    return "check that nvidia-smi works; if it does not, reinstall the NVIDIA driver";
  }
}

}  // namespace

Library open_driver_library() {
  try {
    return Library({"libcuda.so.1"});
  } catch (const sdk::Error& error) {
    throw sdk::Error(PP_ERROR_NO_DEVICE,
                     std::string("the NVIDIA driver is not installed (") + error.what() + ")",
                     "if this machine has an NVIDIA GPU, install its driver; a container must also "
                     "be started with access to the GPU");
  }
}

std::string format_version(int number) {
  return std::to_string(number / 1000) + '.' + std::to_string(number % 1000 / 10);
}

void Driver::fail(CUresult result, const std::string& action) const {
  const char* name = nullptr;
  const char* text = nullptr;
  const bool known =
      error_name(result, &name) == CUDA_SUCCESS && error_text(result, &text) == CUDA_SUCCESS;
  const std::string cause =
      known ? std::string(text) + " (" + name + ")" : "CUDA error " + std::to_string(result);
  throw sdk::Error(status_of(result), action + ": " + cause, remedy_for(result));
}

int Driver::attribute(CUdevice device, CUdevice_attribute name) const {
  int value = 0;
  check(device_attribute(&value, name, device), "querying a device");
  return value;
}

std::string Driver::version() const {
  int number = 0;
  check(driver_version(&number), "querying the driver");
  return format_version(number);
}

const Driver& driver() {
  static const Driver instance = [] {
    const Driver loaded;
    const CUresult result = loaded.init(0);
    if (result != CUDA_SUCCESS) {
      loaded.fail(result, "starting " + loaded.library.path());
    }
    return loaded;
  }();
  return instance;
}

Context::Context(int ordinal) : ordinal_(ordinal) {
  api_.check(api_.device_get(&device_, ordinal), "opening the device");
  api_.check(api_.context_retain(&handle_, device_), "opening the device");
}

Context::~Context() {
  api_.context_release(device_);
}

}  // namespace pp::cuda
