#pragma once

#include <cuda.h>

#include <mutex>
#include <stdexcept>

#include "cuda/toolkit.hpp"

namespace pp::vendor {

// A handle of cuBLAS or cuSPARSE for one card, made when it is first used. It holds the stream of
// its next call, so threads take turns. Api has `get`, `check`, `create`, `destroy` and
// `set_stream`.
template <typename Api, typename Native>
class Handle {
 public:
  explicit Handle(void* context) : context_(context) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  ~Handle() {
    try {
      if (native_ != nullptr) {
        const CurrentContext current(context_);
        Api::get().destroy(native_);
      }
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the driver has shut down.
    }
  }

  // Calls body(api, handle).
  template <typename Body>
  void use(void* stream, const Body& body) {
    const Api& api = Api::get();
    const CurrentContext current(context_);
    const std::scoped_lock lock(mutex_);
    if (native_ == nullptr) {
      Native made = nullptr;
      api.check(api.create(&made));
      native_ = made;
    }
    api.check(api.set_stream(native_, static_cast<CUstream>(stream)));
    body(api, native_);
  }

 private:
  void* context_;
  std::mutex mutex_;
  Native native_ = nullptr;
};

}  // namespace pp::vendor
