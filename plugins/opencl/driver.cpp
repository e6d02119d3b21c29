#include "driver.hpp"

#include <CL/cl_ext.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <mutex>
#include <perfport/sdk/host.hpp>

#include "pocl.hpp"

namespace pp::opencl {
namespace {

struct KnownError {
  cl_int code;
  pp_status status;
  const char* text;
};

constexpr const char* kInstallDriver =
    "install the GPU's OpenCL driver; the tbb plugin serves the CPU";

constexpr const char* kCheckDriver =
    "find the failing driver with clinfo, and reinstall it or remove it from /etc/OpenCL/vendors";

// Any other error means that the device is lost.
constexpr KnownError kKnownErrors[] = {
    {CL_MEM_OBJECT_ALLOCATION_FAILURE, PP_ERROR_OUT_OF_MEMORY, "out of device memory"},
    {CL_OUT_OF_HOST_MEMORY, PP_ERROR_OUT_OF_MEMORY, "out of host memory"},
    {CL_INVALID_BUFFER_SIZE, PP_ERROR_OUT_OF_MEMORY, "larger than the device's largest buffer"},
    {CL_OUT_OF_RESOURCES, PP_ERROR_DEVICE, "out of resources, or a kernel made a bad access"},
    {CL_DEVICE_NOT_AVAILABLE, PP_ERROR_DEVICE, "the device is not available"},
    {CL_COMPILER_NOT_AVAILABLE, PP_ERROR_UNSUPPORTED, "the driver has no compiler"},
    {CL_BUILD_PROGRAM_FAILURE, PP_ERROR_COMPILE, "the program does not build"},
    {CL_INVALID_BUILD_OPTIONS, PP_ERROR_COMPILE, "the compiler refuses an option"},
    {CL_INVALID_BINARY, PP_ERROR_COMPILE, "the binary is not for this device"},
    {CL_INVALID_KERNEL_NAME, PP_ERROR_NOT_FOUND, "the program has no such entry point"},
    {CL_INVALID_VALUE, PP_ERROR_INVALID_ARGUMENT, "a value is out of range"},
    {CL_MEM_COPY_OVERLAP, PP_ERROR_INVALID_ARGUMENT, "source and destination overlap"},
    {CL_INVALID_ARG_SIZE, PP_ERROR_INVALID_ARGUMENT, "the parameter has another size"},
    {CL_INVALID_ARG_VALUE, PP_ERROR_INVALID_ARGUMENT, "the parameter has another type"},
    {CL_INVALID_MEM_OBJECT, PP_ERROR_INVALID_ARGUMENT, "a buffer was expected"},
    {CL_INVALID_KERNEL_ARGS, PP_ERROR_INVALID_ARGUMENT, "a parameter has no argument"},
    {CL_PROFILING_INFO_NOT_AVAILABLE, PP_ERROR_INVALID_ARGUMENT, "the event was not reached"},
    {CL_INVALID_WORK_GROUP_SIZE, PP_ERROR_UNSUPPORTED, "the kernel cannot have this group size"},
    {CL_INVALID_WORK_ITEM_SIZE, PP_ERROR_UNSUPPORTED, "the group is too large for the device"},
    {CL_INVALID_GLOBAL_WORK_SIZE, PP_ERROR_UNSUPPORTED, "there are too many groups"},
};

// Some releases of the Khronos loader, CUDA's among them, split a list of libraries inside the
// environment itself. Left so, it would give every child process only the first library.
class PreservedVariable {
 public:
  explicit PreservedVariable(const char* name)
      : name_(name), place_(std::getenv(name)), value_(place_ != nullptr ? place_ : "") {}
  PreservedVariable(const PreservedVariable&) = delete;
  PreservedVariable& operator=(const PreservedVariable&) = delete;

  // In place, since setenv is not safe while other threads read the environment.
  ~PreservedVariable() {
    if (place_ != nullptr && std::getenv(name_) == place_ && value_ != place_) {
      std::ranges::copy(value_, place_);
    }
  }

 private:
  const char* name_;
  char* place_;
  std::string value_;
};

std::vector<cl_device_id> devices_of(cl_platform_id platform) {
  cl_uint count = 0;
  // A platform that is installed without its hardware must not hide the others.
  if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS ||
      count == 0) {
    return {};
  }
  std::vector<cl_device_id> devices(count);
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr),
        "listing devices");
  return devices;
}

bool is_usable(cl_device_id device) {
  const std::string version = device_text(device, CL_DEVICE_VERSION);
  return !version.starts_with("OpenCL 1.0") && !version.starts_with("OpenCL 1.1") &&
         device_info<cl_bool>(device, CL_DEVICE_AVAILABLE) != CL_FALSE &&
         device_info<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE) != CL_FALSE;
}

}  // namespace

void fail(cl_int error, const std::string& action) {
  const std::string code = "OpenCL error " + std::to_string(error);
  for (const KnownError& known : kKnownErrors) {
    if (known.code == error) {
      throw sdk::Error(known.status, action + ": " + known.text + " (" + code + ")", kCheckDriver);
    }
  }
  throw sdk::Error(PP_ERROR_DEVICE, action + ": " + code, kCheckDriver);
}

std::string device_text(cl_device_id device, cl_device_info name) {
  return query_text(clGetDeviceInfo, device, name);
}

std::string platform_text(cl_device_id device, cl_platform_info name) {
  return query_text(clGetPlatformInfo, device_info<cl_platform_id>(device, CL_DEVICE_PLATFORM),
                    name);
}

bool is_nvidia(cl_device_id device) {
  return platform_text(device, CL_PLATFORM_NAME) == "NVIDIA CUDA";
}

bool is_pocl(cl_device_id device) {
  return platform_text(device, CL_PLATFORM_NAME) == "Portable Computing Language";
}

bool is_pocl_on_cpu(cl_device_id device) {
  return is_pocl(device) &&
         (device_info<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
}

bool is_oclgrind(cl_device_id device) {
  return platform_text(device, CL_PLATFORM_NAME) == "Oclgrind";
}

std::vector<cl_device_id> list_devices() {
  // Some loaders and drivers start unsafely if two threads make the first call.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  const PreservedVariable drivers("OCL_ICD_FILENAMES");
  const PreservedVariable layers("OPENCL_LAYERS");

  cl_uint count = 0;
  const cl_int error = clGetPlatformIDs(0, nullptr, &count);
  if (error != CL_PLATFORM_NOT_FOUND_KHR) {
    check(error, "listing platforms");
  }
  if (count == 0) {
    throw sdk::Error(PP_ERROR_NO_DEVICE,
                     "the OpenCL loader found no driver in /etc/OpenCL/vendors or "
                     "OCL_ICD_VENDORS",
                     kInstallDriver);
  }
  std::vector<cl_platform_id> platforms(count);
  check(clGetPlatformIDs(count, platforms.data(), nullptr), "listing platforms");

  std::vector<cl_device_id> devices;
  std::string tried;
  std::optional<Obstacle> obstacle;
  for (cl_platform_id platform : platforms) {
    for (cl_device_id device : devices_of(platform)) {
      if (std::optional<Obstacle> found = find_pocl_obstacle(device)) {
        obstacle = std::move(found);
      } else if (is_usable(device)) {
        devices.push_back(device);
      }
    }
    tried += tried.empty() ? "" : ", ";
    tried += query_text(clGetPlatformInfo, platform, CL_PLATFORM_NAME);
  }
  if (obstacle) {
    if (devices.empty()) {
      throw sdk::Error(PP_ERROR_NO_DEVICE, obstacle->reason, obstacle->remedy);
    }
    sdk::log(PP_LOG_INFO, obstacle->reason.c_str());
  }
  if (devices.empty()) {
    throw sdk::Error(PP_ERROR_NO_DEVICE, "no device with OpenCL 1.2 and a compiler in: " + tried,
                     kInstallDriver);
  }
  return devices;
}

std::shared_ptr<const Context> context_of(cl_device_id device) {
  static std::mutex mutex;
  // Never destroyed: a host's static objects may call in after ours have gone.
  static auto* const contexts = new std::map<cl_device_id, std::weak_ptr<const Context>>();
  const std::lock_guard lock(mutex);
  std::shared_ptr<const Context> context = (*contexts)[device].lock();
  if (!context) {
    const auto platform = device_info<cl_platform_id>(device, CL_DEVICE_PLATFORM);
    const cl_context_properties properties[] = {
        CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform), 0};
    context = std::make_shared<const Context>(Context{
        device,
        create("creating a context", clCreateContext, properties, 1, &device, nullptr, nullptr)});
    (*contexts)[device] = context;
  }
  return context;
}

}  // namespace pp::opencl
