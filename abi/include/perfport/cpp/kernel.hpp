// Hand-written device code, run through the core alone.
#ifndef PERFPORT_CPP_KERNEL_HPP
#define PERFPORT_CPP_KERNEL_HPP

#include <perfport/cpp/buffer.hpp>

namespace pp {

// For the steps of a pp_plan.
class Program : public detail::Handle<pp_program, pp_program_retain, pp_program_release> {
 public:
  Program(const Context& context, const pp_program_desc& desc) {
    check(pp_program_create(context.get(), &desc, &raw_));
  }

  Program(const Context& context, const char* dialect, const std::string& source) {
    pp_program_desc desc = {};
    desc.struct_size = sizeof desc;
    desc.dialect = dialect;
    desc.code = source.c_str();
    check(pp_program_create(context.get(), &desc, &raw_));
  }
};

// All of a launch but its arrays. `desc` holds the rarer settings.
struct Launch {
  // The lanes to run.
  explicit Launch(uint64_t x, uint64_t y = 1, uint64_t z = 1) noexcept {
    desc.struct_size = sizeof desc;
    // In the C interface, 0 means 1 except in the first extent.
    desc.extent[0] = y == 0 || z == 0 ? 0 : x;
    desc.extent[1] = y;
    desc.extent[2] = z;
  }

  // Runs there or fails.
  Launch& on(const Device& device) noexcept {
    desc.device = device.get();
    return *this;
  }

  // The struct that the device code declares. It is not copied until the launch.
  template <typename Struct>
  Launch& scalars(const Struct& values) noexcept {
    static_assert(std::is_trivially_copyable_v<Struct> && !std::is_pointer_v<Struct>);
    desc.scalars = &values;
    desc.scalars_size = sizeof values;
    return *this;
  }

  pp_launch_desc desc = {};
};

// `T...` are the elements of its arrays, const for those that it only reads.
template <typename... T>
class Kernel : public detail::Handle<pp_kernel, pp_kernel_retain, pp_kernel_release> {
 public:
  Kernel(const Context& context, const std::string& name) : context_(context) {
    const pp_access access[] = {(std::is_const_v<T> ? PP_ACCESS_READ : PP_ACCESS_READ_WRITE)..., 0};
    pp_kernel_desc desc = {};
    desc.struct_size = sizeof desc;
    desc.name = name.c_str();
    desc.parameters = access;
    desc.parameter_count = sizeof...(T);
    check(pp_kernel_create(context.get(), &desc, &raw_));
  }

  void add_source(const char* dialect, const std::string& source, const std::string& entry,
                  uint32_t group_size) {
    check(pp_kernel_add_source(raw_, dialect, source.c_str(), entry.c_str(), group_size));
  }

  void add_plan(const pp_plan& plan) { check(pp_kernel_add_plan(raw_, &plan)); }

  // Takes a Buffer or a Slice for each array, and gives the device that runs it.
  template <typename... Resident>
  Device operator()(const Launch& launch, Resident&&... arrays) const {
    return run(launch.desc, elements(std::forward<Resident>(arrays))...);
  }

 private:
  Device run(pp_launch_desc desc, Slice<T>... arrays) const {
    const pp_view views[] = {arrays.get()..., {}};
    desc.arguments = views;
    desc.argument_count = sizeof...(T);
    pp_device* device = nullptr;
    check(pp_launch(raw_, &desc, &device));
    return {context_, device};
  }

  Context context_;
};

}  // namespace pp

#endif
