#include "baselines/raw_launch.hpp"

#include <array>
#include <stdexcept>

#include "baselines/cuda.hpp"
#include "baselines/gcc.hpp"

namespace pp::bench {
namespace {

class CudaLauncher : public Launcher {
 public:
  CudaLauncher(int ordinal, Source source) : card_(ordinal) {
    const CudaCard::Current current(card_);
    function_ = card_.function(card_.load_module(source), "empty");
    for (void*& buffer : buffers_) {
      buffer = card_.allocate(sizeof(int));
      card_.poison(buffer, sizeof(int));
    }
  }

  const char* name() const override { return "cuLaunchKernel"; }

  double time(Wait wait, int mark) override {
    const CudaCard::Current current(card_);
    const auto launch = [&](int scalar) {
      void* arguments[] = {&buffers_[0], &buffers_[1], &buffers_[2], &scalar};
      card_.launch(function_, 1, 1, arguments);
    };
    return time_batch(wait, mark, launch, [&] { card_.wait(); });
  }

  int read_mark() override {
    const CudaCard::Current current(card_);
    int mark = 0;
    card_.download(buffers_.back(), std::as_writable_bytes(std::span(&mark, 1)));
    return mark;
  }

 private:
  CudaCard card_;
  void* function_;
  std::array<void*, 3> buffers_{};
};

// One group needs no second thread, so the least that a CPU launch can cost is a call.
class DirectLauncher : public Launcher {
 public:
  explicit DirectLauncher(Source source) : entry_(build_with_gcc(source)["empty"]) {}

  const char* name() const override { return "direct call"; }

  double time(Wait wait, int mark) override {
    void* const bindings[] = {&buffers_[0], &buffers_[1], &buffers_[2]};
    const auto launch = [&](int scalar) { entry_(bindings, &scalar, 0, 1); };
    return time_batch(wait, mark, launch, [] {});
  }

  int read_mark() override { return buffers_.back(); }

 private:
  pp_c_entry entry_;
  std::array<int, 3> buffers_{};
};

}  // namespace

Source empty_kernel(const Device& device) {
  if (device.dialect == PP_DIALECT_CUDA) {
    return embedded_source("kernels/empty.cu");
  }
  if (device.dialect == PP_DIALECT_OPENCL) {
    return embedded_source("kernels/empty.cl");
  }
  if (device.dialect == PP_DIALECT_C) {
    return embedded_source("kernels/empty.c");
  }
  throw std::runtime_error("there is no raw launch for the dialect " + device.dialect);
}

apps::Kernel create_empty_kernel(pp_context* context) {
  const std::array<pp_access, 3> parameters = {PP_ACCESS_READ, PP_ACCESS_READ,
                                               PP_ACCESS_READ_WRITE};
  const pp_kernel_desc desc{.struct_size = sizeof desc,
                            .name = "empty",
                            .parameters = parameters.data(),
                            .parameter_count = parameters.size()};
  return apps::create<apps::Kernel>(pp_kernel_create, context, &desc);
}

std::unique_ptr<Launcher> make_raw_launcher(const Device& device) {
  if (device.dialect == PP_DIALECT_OPENCL) {
    return make_opencl_launcher(device);
  }
  if (device.cuda_ordinal) {
    return std::make_unique<CudaLauncher>(*device.cuda_ordinal, empty_kernel(device));
  }
  return std::make_unique<DirectLauncher>(empty_kernel(device));
}

}  // namespace pp::bench
