// An OpenCL application, and what is particular to its handles.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <thread>

#include "fixture.hpp"

namespace pp::test {
namespace {

class OpenclApplication final : public Application {
 public:
  explicit OpenclApplication(cl_context shared) : context(shared) {
    clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof(cl_device_id), &device, nullptr);
    stream = own_ = clCreateCommandQueue(context, device, 0, nullptr);
  }

  ~OpenclApplication() override {
    clFinish(own_);
    clReleaseCommandQueue(own_);
    for (cl_mem buffer : buffers) {
      clReleaseMemObject(buffer);
    }
  }

  void* allocate(uint64_t size) override {
    return buffers.emplace_back(clCreateBuffer(context, CL_MEM_READ_WRITE, size, nullptr, nullptr));
  }

  Bytes read(const pp_native_span& span) override {
    Bytes bytes(span.size, 0xee);
    EXPECT_EQ(clEnqueueReadBuffer(queue(), static_cast<cl_mem>(span.memory), CL_TRUE, span.offset,
                                  span.size, bytes.data(), 0, nullptr, nullptr),
              CL_SUCCESS);
    return bytes;
  }

  void hold(std::function<void()> wait) override {
    cl_event gate = clCreateUserEvent(context, nullptr);
    EXPECT_EQ(clEnqueueBarrierWithWaitList(queue(), 1, &gate, nullptr), CL_SUCCESS);
    holder_ = std::jthread([gate, wait = std::move(wait)] {
      wait();
      clSetUserEventStatus(gate, CL_COMPLETE);
      clReleaseEvent(gate);
    });
  }

  cl_context context;
  cl_device_id device = nullptr;
  std::vector<cl_mem> buffers;

 private:
  cl_command_queue queue() const { return static_cast<cl_command_queue>(stream); }

  void enqueue_write(const pp_native_span& span, const uint8_t* bytes) override {
    EXPECT_EQ(clEnqueueWriteBuffer(queue(), static_cast<cl_mem>(span.memory), CL_FALSE, span.offset,
                                   span.size, bytes, 0, nullptr, nullptr),
              CL_SUCCESS);
  }

  cl_command_queue own_;
  std::jthread holder_;
};

class Opencl : public Sharing {
 protected:
  void SetUp() override { start("opencl:0"); }
  OpenclApplication& app() { return static_cast<OpenclApplication&>(*app_); }

  pp_status try_import(void* memory) {
    const pp_native_span span{memory, 0, 1};
    pp_view view{};
    return pp_buffer_import(home_, &span, 1, &view);
  }
};

TEST_F(Opencl, ASubBufferIsAViewOfItsParent) {
  const pp_native_span parent = allocate(10'000);
  const cl_buffer_region region{4096, 1000};
  cl_mem part = app().buffers.emplace_back(clCreateSubBuffer(
      static_cast<cl_mem>(parent.memory), 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr));
  const pp_view whole = import(parent);
  const pp_view view = import({part, 7, 100});
  EXPECT_EQ(view.buffer, whole.buffer);
  EXPECT_EQ(view.offset, 4103);
}

TEST_F(Opencl, RefusesBuffersThatItCannotUse) {
  cl_mem constant = clCreateBuffer(app().context, CL_MEM_READ_ONLY, 16, nullptr, nullptr);
  app().buffers.push_back(constant);
  EXPECT_TRUE(is_refused(try_import(constant), "both read and write"));
  EXPECT_TRUE(is_refused(pp_device_wait_stream(home_, nullptr), "not a cl_command_queue"));

  cl_context context = clCreateContext(nullptr, 1, &app().device, nullptr, nullptr, nullptr);
  {
    OpenclApplication stranger(context);
    EXPECT_TRUE(is_refused(try_import(stranger.allocate(16)), "another cl_context"));
    EXPECT_OK(pp_device_wait_stream(home_, stranger.stream));
    EXPECT_OK(pp_device_signal_stream(home_, stranger.stream));
  }
  clReleaseContext(context);
}

TEST_F(Opencl, TimingDoesNotChangeTheStream) {
  void* before = nullptr;
  void* after = nullptr;
  EXPECT_OK(pp_device_get_stream(home_, &before));
  const pp_view views[] = {create(Bytes(1)), create(Bytes(1))};
  const pp_launch_desc launch{.struct_size = sizeof launch,
                              .arguments = views,
                              .argument_count = 2,
                              .scalars = &views[0].size,
                              .scalars_size = sizeof(uint64_t),
                              .extent = {1},
                              .device = home_,
                              .flags = PP_LAUNCH_TIMED};
  EXPECT_OK(pp_launch(kernel_, &launch, nullptr));
  EXPECT_OK(pp_device_get_stream(home_, &after));
  EXPECT_EQ(after, before);
}

}  // namespace

std::unique_ptr<Application> make_opencl_application(pp_device* device) {
  void* context = nullptr;
  check(pp_device_get_driver_context(device, &context));
  return std::make_unique<OpenclApplication>(static_cast<cl_context>(context));
}

}  // namespace pp::test
