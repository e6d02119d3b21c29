#include "ppinfo/conformance/core.hpp"

#include "ppinfo/kernels.hpp"

namespace pp::conformance {

Core::Core(const Subject& subject) {
  pp_device* device = nullptr;
  check(pp_context_find_device(context(), subject.id.c_str(), &device));
  select(device);
}

pp_context* Core::context() {
  static const auto context = apps::create<apps::Context>(pp_context_create, nullptr);
  return context.get();
}

void Core::select(pp_device* device) {
  const auto info = apps::query<pp_device_info>(pp_device_get_info, device);
  device_ = device;
  id_ = info.id;
  dialect_ = info.dialect;
  no_compiler_ = info.no_compiler;
}

pp_program* Core::program(const std::string& source, uint32_t flags) {
  const pp_program_desc desc = {.struct_size = sizeof desc,
                                .dialect = dialect_.c_str(),
                                .code = source.c_str(),
                                .flags = flags};
  pp_program* made = nullptr;
  check(pp_program_create(context(), &desc, &made));
  owned_.emplace_back(made, pp_program_release);
  return made;
}

pp_step Core::dispatch(const char* entry, uint32_t flags) {
  const std::string reason = apps::why_no_kernels(dialect_, no_compiler_);
  skip_if(!reason.empty(), reason);
  return {.struct_size = sizeof(pp_step),
          .kind = PP_STEP_DISPATCH,
          .program = program(kernel_source(dialect_), flags),
          .entry = entry,
          .group_size = {group_size_for(dialect_)}};
}

pp_step Core::on_slots(pp_step step, const Words& slots) {
  step.struct_size = sizeof step;
  step.slots = slots.data();
  step.slot_count = slots.size();
  return step;
}

pp_kernel* Core::kernel(size_t arguments, const std::vector<pp_step>& steps,
                        const std::vector<uint64_t>& scratch) {
  std::vector<pp_access> parameters(arguments, PP_ACCESS_READ);
  parameters[0] = PP_ACCESS_READ_WRITE;
  const pp_kernel_desc desc = {sizeof desc, "conformance", parameters.data(), arguments};
  pp_kernel* made = nullptr;
  check(pp_kernel_create(context(), &desc, &made));
  owned_.emplace_back(made, pp_kernel_release);
  const pp_plan plan = {sizeof plan,    "only",       dialect_.c_str(), scratch.data(),
                        scratch.size(), steps.data(), steps.size()};
  check(pp_kernel_add_plan(made, &plan));
  return made;
}

pp_status Core::try_launch(pp_kernel* kernel, const std::vector<pp_view>& arguments,
                           Scalars scalars, size_t scalars_size, uint32_t flags) {
  const pp_launch_desc desc = {.struct_size = sizeof desc,
                               .arguments = arguments.data(),
                               .argument_count = arguments.size(),
                               .scalars = &scalars,
                               .scalars_size = scalars_size,
                               .extent = {static_cast<uint64_t>(scalars.n)},
                               .device = device_,
                               .flags = flags};
  return pp_launch(kernel, &desc, nullptr);
}

}  // namespace pp::conformance
