// The OpenCL API with owning handles and exceptions.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <perfport/sdk/backend.hpp>

namespace pp::opencl {

[[noreturn]] void fail(cl_int error, const std::string& action);

inline void check(cl_int error, const char* action) {
  if (error != CL_SUCCESS) {
    fail(error, action);
  }
}

struct Release {
  void operator()(cl_command_queue queue) const { clReleaseCommandQueue(queue); }
  void operator()(cl_context context) const { clReleaseContext(context); }
  void operator()(cl_event event) const { clReleaseEvent(event); }
  void operator()(cl_kernel kernel) const { clReleaseKernel(kernel); }
  void operator()(cl_mem memory) const { clReleaseMemObject(memory); }
  void operator()(cl_program program) const { clReleaseProgram(program); }
};

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

// Calls one of the clCreate functions, which all report through their last parameter.
template <typename Create, typename... Arguments>
auto create(const char* action, Create function, Arguments... arguments) {
  cl_int error = CL_SUCCESS;
  const auto handle = function(arguments..., &error);
  check(error, action);
  return Owned<decltype(function(arguments..., &error))>(handle);
}

// Calls one of the clGetInfo functions for a string.
template <typename Query, typename... Arguments>
std::string query_text(Query query, Arguments... arguments) {
  size_t size = 0;
  check(query(arguments..., 0, nullptr, &size), "querying the driver");
  std::string text(size + 1, '\0');
  check(query(arguments..., text.size(), text.data(), nullptr), "querying the driver");
  text.resize(text.find('\0'));
  text.resize(text.find_last_not_of(' ') + 1);
  return text;
}

template <typename T>
T device_info(cl_device_id device, cl_device_info name) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): some values are handles
  check(clGetDeviceInfo(device, name, sizeof(T), &value, nullptr), "querying a device");
  return value;
}

std::string device_text(cl_device_id device, cl_device_info name);
std::string platform_text(cl_device_id device, cl_platform_info name);

// The implementations whose behaviour, beyond the standard, matters here.
bool is_nvidia(cl_device_id device);
bool is_pocl(cl_device_id device);
bool is_pocl_on_cpu(cl_device_id device);
bool is_oclgrind(cl_device_id device);

// The usable devices of every platform. Throws if there are none.
std::vector<cl_device_id> list_devices();

// A context is slow to make, so all that use a device at one time share one.
struct Context {
  cl_device_id device;
  Owned<cl_context> handle;
};
std::shared_ptr<const Context> context_of(cl_device_id device);

}  // namespace pp::opencl
