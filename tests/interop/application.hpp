// The other side of the sharing: a program that uses a vendor's API directly.
#pragma once

#include <perfport/interop.h>

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <stdexcept>
#include <vector>

namespace pp::test {

using Bytes = std::vector<uint8_t>;

inline void check(pp_status status) {
  if (status != PP_OK) {
    throw std::runtime_error(pp_last_error());
  }
}

// All its work goes into `stream`, and it never waits for anything else.
class Application {
 public:
  virtual ~Application() = default;

  virtual void* allocate(uint64_t size) = 0;
  virtual Bytes read(const pp_native_span& span) = 0;
  // Later work in the stream starts once `wait` has returned, on another thread.
  virtual void hold(std::function<void()> wait) = 0;

  // Only enqueues.
  void write(const pp_native_span& span, const Bytes& bytes) {
    enqueue_write(span, written_.emplace_back(bytes).data());
  }

  void* stream = nullptr;

 private:
  virtual void enqueue_write(const pp_native_span& span, const uint8_t* bytes) = 0;

  std::list<Bytes> written_;
};

// Each exists only where its plugin is built.
std::unique_ptr<Application> make_cuda_application(pp_device* device);
std::unique_ptr<Application> make_opencl_application(pp_device* device);

}  // namespace pp::test
