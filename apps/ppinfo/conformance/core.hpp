// The fixture of the checks that use a device as programs do, through core.h.
#pragma once

#include <memory>

#include "common/handles.hpp"
#include "ppinfo/conformance/check.hpp"
#include "ppinfo/conformance/data.hpp"

namespace pp::conformance {

// What is made here lasts to the end of the check.
class Core {
 public:
  explicit Core(const Subject& subject);

 protected:
  static void check(pp_status status) { apps::check(status); }

  // One context for all checks, so that the driver starts once.
  static pp_context* context();

  // Makes `device` the one that the other functions use.
  void select(pp_device* device);

  int64_t capability(const char* name) const { return pp_device_capability(device_, name); }

  template <typename T>
  pp_view upload(const std::vector<T>& values) {
    pp_view view{nullptr, 0, values.size() * sizeof(T)};
    check(pp_buffer_create(context(), view.size, &view.buffer));
    owned_.emplace_back(view.buffer, pp_buffer_release);
    if (!values.empty()) {
      check(pp_buffer_write(view, values.data()));
    }
    return view;
  }

  template <typename T>
  static std::vector<T> read(pp_view view) {
    std::vector<T> values(view.size / sizeof(T));
    check(pp_buffer_read(view, values.data()));
    return values;
  }

  pp_program* program(const std::string& source, uint32_t flags = 0);

  // Of a conformance kernel. Skips the check if the device cannot run those.
  pp_step dispatch(const char* entry, uint32_t flags = 0);

  static pp_step on_slots(pp_step step, const Words& slots);

  // The kernel updates its first argument, and reads the others.
  pp_kernel* kernel(size_t arguments, const std::vector<pp_step>& steps,
                    const std::vector<uint64_t>& scratch = {});

  // Over scalars.n lanes.
  pp_status try_launch(pp_kernel* kernel, const std::vector<pp_view>& arguments, Scalars scalars,
                       size_t scalars_size = sizeof(Scalars), uint32_t flags = 0);

  void launch(pp_kernel* kernel, const std::vector<pp_view>& arguments, Scalars scalars) {
    check(try_launch(kernel, arguments, scalars));
  }

  pp_device* device_ = nullptr;
  std::string id_;
  std::string dialect_;
  std::string no_compiler_;
  std::vector<std::shared_ptr<void>> owned_;
};

}  // namespace pp::conformance
