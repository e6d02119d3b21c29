// Contexts and their devices.
#ifndef PERFPORT_CPP_CONTEXT_HPP
#define PERFPORT_CPP_CONTEXT_HPP

#include <perfport/cpp/handle.hpp>

namespace pp {

class Device;

class Context : public detail::Handle<pp_context, pp_context_retain, pp_context_release> {
 public:
  // Configured by the environment.
  Context() { check(pp_context_create(nullptr, &raw_)); }
  explicit Context(const pp_context_desc& desc) { check(pp_context_create(&desc, &raw_)); }

  // Adds a reference to a context from the C interface.
  explicit Context(pp_context* context) noexcept : Handle(context) {}

  size_t count_devices() const {
    size_t count = 0;
    check(pp_context_count_devices(raw_, &count));
    return count;
  }

  // By rank, best first.
  Device device(size_t index) const;

  // "cuda" or "opencl:1".
  Device device(const std::string& name) const;

  // Waits for everything launched so far, and throws a fault that happened on the way.
  void finish() const { check(pp_context_finish(raw_)); }

  void set_tuning(pp_tuning tuning) const { check(pp_context_set_tuning(raw_, tuning)); }

  pp_statistics statistics() const { return query<pp_statistics>(pp_context_get_statistics, raw_); }
};

// Keeps its context alive.
class Device {
 public:
  Device(Context context, pp_device* device) noexcept
      : context_(std::move(context)), raw_(device) {}

  pp_device* get() const noexcept { return raw_; }
  const Context& context() const noexcept { return context_; }

  pp_device_info info() const { return query<pp_device_info>(pp_device_get_info, raw_); }
  std::string id() const { return info().id; }
  int64_t capability(const char* name) const { return pp_device_capability(raw_, name); }
  pp_device_rates rates() const { return query<pp_device_rates>(pp_device_get_rates, raw_); }
  void start() const { check(pp_device_start(raw_)); }

 private:
  Context context_;
  pp_device* raw_;
};

inline Device Context::device(size_t index) const {
  pp_device* found = nullptr;
  check(pp_context_get_device(raw_, index, &found));
  return {*this, found};
}

inline Device Context::device(const std::string& name) const {
  pp_device* found = nullptr;
  check(pp_context_find_device(raw_, name.c_str(), &found));
  if (found == nullptr) {
    detail::refuse("'" + name + "' leaves the choice to each launch, so it is not one device");
  }
  return {*this, found};
}

}  // namespace pp

#endif
