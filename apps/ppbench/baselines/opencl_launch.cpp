// OpenCL is declared here and opened at run time, so that ppbench needs neither it nor its headers.
#include <array>
#include <cstdint>
#include <stdexcept>
#include <string>

#include "baselines/raw_launch.hpp"
#include "harness/system.hpp"

namespace pp::bench {
namespace {

constexpr std::uint64_t kAllDeviceTypes = 0xffffffff;
constexpr unsigned kDeviceName = 0x102b;
constexpr std::uint64_t kReadWrite = 1;
constexpr unsigned kBlocking = 1;

using std::size_t;

// Handles, and the callbacks and event lists that are never given, are all void* here.
struct OpenCl {
  Library library{"libOpenCL.so.1"};
  int (*get_platforms)(unsigned, void**, unsigned*) = library["clGetPlatformIDs"];
  int (*get_devices)(void*, std::uint64_t, unsigned, void**, unsigned*) = library["clGetDeviceIDs"];
  int (*get_device_info)(void*, unsigned, size_t, void*, size_t*) = library["clGetDeviceInfo"];
  void* (*create_context)(void*, unsigned, void**, void*, void*, int*) = library["clCreateContext"];
  void* (*create_queue)(void*, void*, std::uint64_t, int*) = library["clCreateCommandQueue"];
  void* (*create_buffer)(void*, std::uint64_t, size_t, void*, int*) = library["clCreateBuffer"];
  void* (*create_program)(void*, unsigned, const char**, const size_t*,
                          int*) = library["clCreateProgramWithSource"];
  int (*build)(void*, unsigned, void**, const char*, void*, void*) = library["clBuildProgram"];
  void* (*create_kernel)(void*, const char*, int*) = library["clCreateKernel"];
  int (*set_argument)(void*, unsigned, size_t, const void*) = library["clSetKernelArg"];
  int (*enqueue)(void*, void*, unsigned, const size_t*, const size_t*, const size_t*, unsigned,
                 void*, void*) = library["clEnqueueNDRangeKernel"];
  int (*read)(void*, void*, unsigned, size_t, size_t, void*, unsigned, void*,
              void*) = library["clEnqueueReadBuffer"];
  int (*finish)(void*) = library["clFinish"];
};

void check_opencl(int status, const char* action) {
  if (status != 0) {
    throw std::runtime_error(std::string("OpenCL cannot ") + action + ": error " +
                             std::to_string(status));
  }
}

class OpenClLauncher : public Launcher {
 public:
  explicit OpenClLauncher(const Device& device) {
    void* id = find_device(device.name);
    context_ = create("clReleaseContext", cl_.create_context, nullptr, 1, &id, nullptr, nullptr);
    queue_ = create("clReleaseCommandQueue", cl_.create_queue, context_.get(), id, 0);
    const char* text = empty_kernel(device).text;
    program_ = create("clReleaseProgram", cl_.create_program, context_.get(), 1, &text, nullptr);
    check_opencl(cl_.build(program_.get(), 1, &id, "", nullptr, nullptr), "build the kernel");
    kernel_ = create("clReleaseKernel", cl_.create_kernel, program_.get(), "empty");
    for (Object& buffer : buffers_) {
      buffer = create("clReleaseMemObject", cl_.create_buffer, context_.get(), kReadWrite,
                      sizeof(int), nullptr);
    }
  }

  const char* name() const override { return "clSetKernelArg + clEnqueueNDRangeKernel"; }

  double time(Wait wait, int mark) override {
    const auto finish = [&] { check_opencl(cl_.finish(queue_.get()), "finish a kernel"); };
    return time_batch(
        wait, mark, [&](int scalar) { launch(scalar); }, finish);
  }

  int read_mark() override {
    int mark = 0;
    check_opencl(cl_.read(queue_.get(), buffers_.back().get(), kBlocking, 0, sizeof mark, &mark, 0,
                          nullptr, nullptr),
                 "read a buffer");
    return mark;
  }

 private:
  struct Release {
    int (*function)(void*);
    void operator()(void* object) const { function(object); }
  };
  using Object = std::unique_ptr<void, Release>;

  template <typename Create, typename... Arguments>
  Object create(const char* release, Create function, Arguments... arguments) const {
    int status = 0;
    Object object(function(arguments..., &status), Release{cl_.library[release]});
    check_opencl(status, "create an object");
    return object;
  }

  // The cost of a launch belongs to the driver and the model, so any device of that name will do.
  void* find_device(const std::string& wanted) const {
    constexpr unsigned kMost = 64;
    std::array<void*, kMost> platforms{};
    check_opencl(cl_.get_platforms(kMost, platforms.data(), nullptr), "list its platforms");
    for (void* platform : platforms) {
      std::array<void*, kMost> devices{};
      if (platform != nullptr) {
        cl_.get_devices(platform, kAllDeviceTypes, kMost, devices.data(), nullptr);
      }
      for (void* id : devices) {
        std::array<char, 1024> text{};
        if (id != nullptr &&
            cl_.get_device_info(id, kDeviceName, text.size(), text.data(), nullptr) == 0 &&
            std::string(text.data()).find(wanted) != std::string::npos) {
          return id;
        }
      }
    }
    throw std::runtime_error("OpenCL has no device named " + wanted);
  }

  void launch(int scalar) const {
    unsigned index = 0;
    const auto pass = [&](auto value) {
      check_opencl(cl_.set_argument(kernel_.get(), index++, sizeof value, &value),
                   "set an argument");
    };
    for (const Object& buffer : buffers_) {
      pass(buffer.get());
      pass(std::int64_t{0});
    }
    pass(scalar);
    const size_t lanes = 1;
    check_opencl(
        cl_.enqueue(queue_.get(), kernel_.get(), 1, nullptr, &lanes, &lanes, 0, nullptr, nullptr),
        "launch");
  }

  OpenCl cl_;
  Object context_;
  Object queue_;
  Object program_;
  Object kernel_;
  std::array<Object, 3> buffers_;
};

}  // namespace

std::unique_ptr<Launcher> make_opencl_launcher(const Device& device) {
  return std::make_unique<OpenClLauncher>(device);
}

}  // namespace pp::bench
