// The tools learn element types only at run time, so these are the wrapper's untyped counterparts.
#pragma once

#include <perfport/compiler.h>
#include <perfport/core.h>

#include <cstddef>
#include <memory>
#include <perfport/cpp/handle.hpp>

namespace pp::apps {

using pp::check;
using pp::Error;
using pp::query;

template <auto Release>
struct Releaser {
  template <typename T>
  void operator()(T* handle) const {
    Release(handle);
  }
};

using Context = std::unique_ptr<pp_context, Releaser<pp_context_release>>;
using Buffer = std::unique_ptr<pp_buffer, Releaser<pp_buffer_release>>;
using Program = std::unique_ptr<pp_program, Releaser<pp_program_release>>;
using Kernel = std::unique_ptr<pp_kernel, Releaser<pp_kernel_release>>;
using Module = std::unique_ptr<pp_module, Releaser<pp_module_release>>;
using Report = std::unique_ptr<pp_report, Releaser<pp_report_release>>;

// Owns what a function of the ABI returns through its last parameter:
//   auto buffer = create<Buffer>(pp_buffer_create, context.get(), size);
template <typename Handle, typename Function, typename... Arguments>
Handle create(Function function, Arguments... arguments) {
  typename Handle::pointer handle = nullptr;
  check(function(arguments..., &handle));
  return Handle(handle);
}

inline pp_view whole(const Buffer& buffer) {
  return {buffer.get(), 0, pp_buffer_size(buffer.get())};
}

// Host access to a view, for as long as this lives.
class Mapping {
 public:
  Mapping(pp_view view, pp_access access) : view_(view) {
    check(pp_buffer_map(view, access, &data_));
  }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() { pp_buffer_unmap(view_); }

  template <typename T = std::byte>
  T* data() const {
    return static_cast<T*>(data_);
  }

 private:
  pp_view view_;
  void* data_ = nullptr;
};

}  // namespace pp::apps
