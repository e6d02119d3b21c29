#include "fixture.hpp"

#include <algorithm>
#include <cstring>
#include <random>

#include "support/devices.hpp"
#include "support/files.hpp"

namespace pp::test {
namespace {

class HostApplication final : public Application {
 public:
  void* allocate(uint64_t size) override { return memory_.emplace_back(size).data(); }
  Bytes read(const pp_native_span& span) override { return {at(span), at(span) + span.size}; }
  void hold(std::function<void()>) override {}

 private:
  static uint8_t* at(const pp_native_span& span) {
    return static_cast<uint8_t*>(span.memory) + span.offset;
  }

  void enqueue_write(const pp_native_span& span, const uint8_t* bytes) override {
    std::memcpy(at(span), bytes, span.size);
  }

  std::list<Bytes> memory_;
};

std::unique_ptr<Application> make_application([[maybe_unused]] const std::string& id,
                                              [[maybe_unused]] pp_device* device) {
#ifdef PP_WITH_CUDA
  if (id.starts_with("cuda:")) {
    return make_cuda_application(device);
  }
#endif
#ifdef PP_WITH_OPENCL
  if (id.starts_with("opencl:")) {
    return make_opencl_application(device);
  }
#endif
  return id.starts_with("tbb:") ? std::make_unique<HostApplication>() : nullptr;
}

}  // namespace

testing::AssertionResult is_refused(pp_status status, const std::string& part) {
  const std::string message = pp_last_error();
  return testing::AssertionResult(status == PP_ERROR_INVALID_ARGUMENT &&
                                  message.find(part) != std::string::npos)
         << "status " << status << ": " << message;
}

Bytes random_bytes(size_t size) {
  static std::minstd_rand random(1);
  Bytes bytes(size);
  std::ranges::generate(bytes, [] { return static_cast<uint8_t>(random() >> 8); });
  return bytes;
}

Bytes mixed(Bytes out, const Bytes& in) {
  for (size_t i = 0; i < out.size(); ++i) {
    out[i] = static_cast<uint8_t>(3 * out[i] + in[i]);
  }
  return out;
}

bool driver_is_fake() {
  return std::getenv("FAKE_CUDA_VERSION") != nullptr;
}

void Sharing::start(const std::string& id, uint64_t memory_limit) {
  if (!is_present(id)) {
    GTEST_SKIP() << "there is no " << id;
  }
  const pp_context_desc desc{.struct_size = sizeof desc, .memory_limit = memory_limit};
  check(pp_context_create(&desc, &context_));
  home_ = device(id);
  app_ = make_application(id, home_);
  if (!app_) {
    GTEST_SKIP() << "these tests cannot allocate on " << id;
  }
  const pp_access parameters[] = {PP_ACCESS_READ_WRITE, PP_ACCESS_READ};
  const pp_kernel_desc kernel{
      .struct_size = sizeof kernel, .name = "mix", .parameters = parameters, .parameter_count = 2};
  check(pp_kernel_create(context_, &kernel, &kernel_));
  for (const auto& [dialect, file] : {std::pair{PP_DIALECT_C, "mix.c"},
                                      {PP_DIALECT_OPENCL, "mix.cl"},
                                      {PP_DIALECT_CUDA, "mix.cu"}}) {
    const std::string source = read_file(source_dir() / "tests/interop/kernels" / file);
    check(pp_kernel_add_source(kernel_, dialect, source.c_str(), "mix_bytes", 64));
  }
}

void Sharing::TearDown() {
  for (pp_buffer* buffer : buffers_) {
    EXPECT_OK(pp_buffer_release(buffer));
  }
  app_.reset();
  pp_kernel_release(kernel_);
  pp_context_release(context_);
}

pp_device* Sharing::device(const std::string& id) {
  pp_device* found = nullptr;
  check(pp_context_find_device(context_, id.c_str(), &found));
  return found;
}

uint64_t Sharing::bytes_moved() {
  pp_statistics statistics = PP_INIT(pp_statistics);
  check(pp_context_get_statistics(context_, &statistics));
  return statistics.bytes_moved;
}

pp_native_span Sharing::allocate(uint64_t size) {
  const pp_native_span span{app_->allocate(size), 0, size};
  scramble(span);
  return span;
}

Bytes Sharing::scramble(const pp_native_span& span) {
  Bytes bytes = random_bytes(span.size);
  check(pp_device_signal_stream(home_, app_->stream));
  app_->write(span, bytes);
  check(pp_device_wait_stream(home_, app_->stream));
  return bytes;
}

Bytes Sharing::contents(const pp_native_span& span) {
  check(pp_device_signal_stream(home_, app_->stream));
  return app_->read(span);
}

pp_view Sharing::import(const pp_native_span& span) {
  pp_view view{};
  check(pp_buffer_import(home_, &span, 1, &view));
  buffers_.push_back(view.buffer);
  return view;
}

pp_view Sharing::create(const Bytes& bytes) {
  pp_view view{.size = bytes.size()};
  check(pp_buffer_create(context_, view.size, &view.buffer));
  buffers_.push_back(view.buffer);
  check(pp_buffer_write(view, bytes.data()));
  return view;
}

pp_status Sharing::mix(pp_view out, pp_view in, pp_device* on) {
  const pp_view arguments[] = {out, in};
  const pp_launch_desc launch{.struct_size = sizeof launch,
                              .arguments = arguments,
                              .argument_count = 2,
                              .scalars = &out.size,
                              .scalars_size = sizeof out.size,
                              .extent = {out.size},
                              .device = on};
  return pp_launch(kernel_, &launch, nullptr);
}

}  // namespace pp::test
