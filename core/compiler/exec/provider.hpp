// A kernel of the core whose plans the compiler makes on demand, for each shape.
#pragma once

#include <mutex>

#include "exec/shapes.hpp"

namespace pp::compiler {

// A requirement that every device without PP_CAP_LOOSE_FP meets, and so does one that the user
// names.
constexpr const char* kCarefulFp = "careful_fp";

// What a device needs to run all of them.
std::vector<pp_capability> requirements_of(const std::vector<const Nest*>& nests);

class Provider {
 public:
  Provider(const Provider&) = delete;
  virtual ~Provider() = default;

  const std::string& name() const { return name_; }
  pp_kernel* handle() const { return handle_.get(); }

  // Completes a launch of this shape, which must outlive it, and gives the kernel to launch.
  pp_kernel* prepare(const Shape& shape, pp_launch_desc& launch) const;

  // The core's variants for a shape that the device has served lately.
  void list_variants(const Shape& shape, pp_device* device, pp_variant_fn visit, void* user) const;

  virtual std::string describe(const Shape& shape, pp_device* device) = 0;

  // Of the timed launches since this was last asked.
  double take_seconds(pp_device* device);

 protected:
  Provider() = default;

  void open(pp_context* context, const std::string& name, size_t parameters,
            const std::vector<pp_capability>& requirements, const std::string& identity,
            bool has_binaries, bool proposes);
  // Waits for the threads that call `propose`, so a subclass's destructor begins with it.
  void close() { handle_.reset(); }

  virtual void provide_binary(const Shape& shape, pp_device* device, pp_plan_list* plans) = 0;
  virtual void provide_source(const Shape& shape, pp_device* device, pp_plan_list* plans) = 0;
  // All the rivals, or only the one that is `wanted`.
  virtual void propose(const Shape& shape, pp_device* device, std::string_view wanted,
                       pp_plan_list* plans) = 0;

  // Empty for the first variant.
  std::string find_variant_in_use(const Shape& shape, pp_device* device) const;

 private:
  template <void (Provider::*kProvide)(const Shape&, pp_device*, pp_plan_list*)>
  void add_provider(bool proposes);

  std::string name_;
  std::mutex seconds_mutex_;
  std::unordered_map<pp_device*, double> seconds_taken_;
  KernelHandle handle_;
};

}  // namespace pp::compiler
