// A CUDA application, and what is particular to its pointers and streams.
#include <cuda.h>
#include <dlfcn.h>

#include <cstring>

#include "fixture.hpp"
#include "support/devices.hpp"
#include "support/environment.hpp"

// The driver is not linked, so that the tests load without it. cuda.h gives the versioned name.
#define NAME_OF(function) #function
#define DRIVER(function, ...)                                                             \
  EXPECT_EQ(reinterpret_cast<decltype(&(function))>(                                      \
                dlsym(dlopen("libcuda.so.1", RTLD_NOW), NAME_OF(function)))(__VA_ARGS__), \
            CUDA_SUCCESS)

namespace pp::test {
namespace {

CUdeviceptr address(const pp_native_span& span) {
  return reinterpret_cast<CUdeviceptr>(span.memory) + span.offset;
}

// Its context is current for as long as it lives.
class CudaApplication final : public Application {
 public:
  explicit CudaApplication(CUcontext context) {
    DRIVER(cuCtxPushCurrent, context);
    DRIVER(cuStreamCreate, &own_, CU_STREAM_NON_BLOCKING);
    DRIVER(cuMemHostAlloc, &pinned, kPinnedBytes, 0);
    stream = own_;
  }

  ~CudaApplication() override {
    DRIVER(cuStreamSynchronize, queue());
    DRIVER(cuStreamDestroy, own_);
    DRIVER(cuMemFreeHost, pinned);
    for (const CUdeviceptr pointer : pointers) {
      DRIVER(cuMemFree, pointer);
    }
    CUcontext context = nullptr;
    DRIVER(cuCtxPopCurrent, &context);
  }

  void* allocate(uint64_t size) override {
    DRIVER(cuMemAlloc, &pointers.emplace_back(), size);
    return reinterpret_cast<void*>(pointers.back());
  }

  Bytes read(const pp_native_span& span) override {
    Bytes bytes(span.size, 0xee);
    DRIVER(cuMemcpyDtoHAsync, bytes.data(), address(span), span.size, queue());
    DRIVER(cuStreamSynchronize, queue());
    return bytes;
  }

  void hold(std::function<void()> wait) override {
    wait_ = std::move(wait);
    const CUhostFn call = [](void* self) { static_cast<CudaApplication*>(self)->wait_(); };
    DRIVER(cuLaunchHostFunc, queue(), call, this);
  }

  CUstream queue() const { return static_cast<CUstream>(stream); }

  void* pinned = nullptr;
  std::vector<CUdeviceptr> pointers;

 private:
  static constexpr size_t kPinnedBytes = 4 << 20;

  // From ordinary memory, the driver might wait for the stream.
  void enqueue_write(const pp_native_span& span, const uint8_t* bytes) override {
    ASSERT_LE(pinned_used_ + span.size, kPinnedBytes);
    void* source = std::memcpy(static_cast<char*>(pinned) + pinned_used_, bytes, span.size);
    pinned_used_ += span.size;
    DRIVER(cuMemcpyHtoDAsync, address(span), source, span.size, queue());
  }

  CUstream own_ = nullptr;
  size_t pinned_used_ = 0;
  std::function<void()> wait_;
};

class Cuda : public Sharing {
 protected:
  void SetUp() override { start("cuda:0"); }
  CudaApplication& app() { return static_cast<CudaApplication&>(*app_); }

  pp_status try_import(void* memory, uint64_t size = 1) {
    const pp_native_span span{memory, 0, size};
    pp_view view{};
    return pp_buffer_import(home_, &span, 1, &view);
  }

  void expect_a_right_launch(const pp_native_span& out) {
    const pp_native_span in = allocate(out.size);
    const Bytes expected = mixed(scramble(out), scramble(in));
    EXPECT_OK(mix(import(out), import(in), home_));
    EXPECT_EQ(contents(out), expected);
  }
};

TEST_F(Cuda, OrdersWithTheDefaultStreams) {
  for (CUstream stream : {CUstream{}, CU_STREAM_LEGACY, CU_STREAM_PER_THREAD}) {
    app_->stream = stream;
    expect_a_right_launch(allocate(100'003));
  }
}

TEST_F(Cuda, ImportsPooledAndManagedMemory) {
  if (driver_is_fake()) {
    GTEST_SKIP() << "the driver has neither";
  }
  DRIVER(cuMemAllocAsync, &app().pointers.emplace_back(), 5000, app().queue());
  DRIVER(cuMemAllocManaged, &app().pointers.emplace_back(), 5000, CU_MEM_ATTACH_GLOBAL);
  for (const CUdeviceptr pointer : std::vector(app().pointers)) {
    expect_a_right_launch({reinterpret_cast<void*>(pointer), 1, 4999});
    EXPECT_TRUE(is_refused(try_import(reinterpret_cast<void*>(pointer), 1ULL << 40), "the end"));
  }
}

TEST_F(Cuda, RefusesHostMemory) {
  Bytes ordinary(16);
  EXPECT_TRUE(is_refused(try_import(ordinary.data()), "not to device memory"));
  EXPECT_TRUE(is_refused(try_import(app().pinned), "not to device memory"));
  expect_a_right_launch(allocate(99));
}

TEST_F(Cuda, RefusesAStreamThatIsCapturing) {
  CUgraph graph = nullptr;
  DRIVER(cuStreamBeginCapture, app().queue(), CU_STREAM_CAPTURE_MODE_GLOBAL);
  EXPECT_TRUE(is_refused(pp_device_wait_stream(home_, app_->stream), "capturing"));
  EXPECT_TRUE(is_refused(pp_device_signal_stream(home_, app_->stream), "capturing"));
  DRIVER(cuStreamEndCapture, app().queue(), &graph);
  DRIVER(cuGraphDestroy, graph);
  expect_a_right_launch(allocate(99));
}

TEST_F(Cuda, RefusesAnotherCardsMemoryAndStream) {
  if (!is_present("cuda:1")) {
    GTEST_SKIP() << "there is only one card";
  }
  const auto other = make_cuda_application(device("cuda:1"));
  EXPECT_TRUE(is_refused(try_import(other->allocate(16)), "belongs to cuda:1"));
  EXPECT_TRUE(is_refused(pp_device_wait_stream(home_, other->stream), "another card"));
}

class CudaFault : public Sharing {
 protected:
  void SetUp() override {
    if (!driver_is_fake()) {
      GTEST_SKIP() << "a real fault would last for the whole process";
    }
  }

  static ScopedEnv fault() {
    return {"FAKE_CUDA_FAULT", std::to_string(CUDA_ERROR_ILLEGAL_ADDRESS)};
  }
};

TEST_F(CudaFault, AwayFromHomeFailsTheLaunchAndLeavesTheBufferUsable) {
  start("tbb:0");
  const pp_native_span out = allocate(999);
  const Bytes input = random_bytes(999);
  const pp_view view = import(out);
  {
    const ScopedEnv lost = fault();
    EXPECT_EQ(mix(view, create(input), device("cuda:0")), PP_ERROR_DEVICE);
  }
  const Bytes expected = mixed(scramble(out), input);
  EXPECT_OK(mix(view, create(input), device("cuda:1")));
  EXPECT_EQ(contents(out), expected);
}

TEST_F(CudaFault, AtHomeLosesTheDataThoughOthersHadCopies) {
  start("cuda:0");
  const pp_native_span span = allocate(999);
  Bytes bytes(span.size);
  pp_view view{};
  EXPECT_OK(pp_buffer_import(home_, &span, 1, &view));
  EXPECT_OK(mix(create(bytes), view, device("tbb:0")));
  {
    const ScopedEnv lost = fault();
    EXPECT_OK(pp_device_wait_stream(home_, app_->stream));
    EXPECT_EQ(pp_context_finish(context_), PP_ERROR_DEVICE);
  }
  EXPECT_EQ(pp_buffer_read(view, bytes.data()), PP_ERROR_DATA_LOST);
  EXPECT_EQ(mix(create(bytes), view, device("tbb:0")), PP_ERROR_DATA_LOST);
  EXPECT_EQ(pp_device_signal_stream(home_, app_->stream), PP_ERROR_DEVICE);
  EXPECT_EQ(pp_buffer_release(view.buffer), PP_ERROR_DEVICE);
}

}  // namespace

std::unique_ptr<Application> make_cuda_application(pp_device* device) {
  void* context = nullptr;
  check(pp_device_get_driver_context(device, &context));
  return std::make_unique<CudaApplication>(static_cast<CUcontext>(context));
}

}  // namespace pp::test
