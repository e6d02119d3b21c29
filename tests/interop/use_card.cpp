// Runs a kernel on the fake cuda:0, and prints how that went. The argument is the target of a cubin
// to run, or "" to compile.
#include <perfport/core.h>

#include <iostream>
#include <string>

namespace {

bool run(pp_context* context, pp_device* device, const std::string& target) {
  const std::string code = target + " by 13000";
  const pp_program_desc source{.struct_size = sizeof source,
                               .dialect = PP_DIALECT_CUDA,
                               .code = code.c_str(),
                               .code_size = code.size(),
                               .binary_target = target.empty() ? nullptr : target.c_str()};
  const pp_access parameters[] = {PP_ACCESS_READ_WRITE, PP_ACCESS_READ};
  const pp_kernel_desc desc{
      .struct_size = sizeof desc, .name = "mix", .parameters = parameters, .parameter_count = 2};
  pp_step step{.struct_size = sizeof step, .kind = PP_STEP_DISPATCH, .entry = "mix_bytes"};
  const pp_plan plan{.struct_size = sizeof plan,
                     .name = "only",
                     .dialect = PP_DIALECT_CUDA,
                     .steps = &step,
                     .step_count = 1};
  uint8_t bytes[] = {5, 7};
  const pp_host_span spans[] = {{&bytes[0], 1}, {&bytes[1], 1}};
  pp_view views[2] = {};
  const int64_t count = 1;
  const pp_launch_desc launch{.struct_size = sizeof launch,
                              .arguments = views,
                              .argument_count = 2,
                              .scalars = &count,
                              .scalars_size = sizeof count,
                              .extent = {1},
                              .device = device};
  pp_kernel* kernel = nullptr;
  if (pp_program_create(context, &source, &step.program) != PP_OK ||
      pp_kernel_create(context, &desc, &kernel) != PP_OK ||
      pp_kernel_add_plan(kernel, &plan) != PP_OK ||
      pp_buffer_borrow(context, spans, 2, views) != PP_OK ||
      pp_launch(kernel, &launch, nullptr) != PP_OK) {
    std::cout << "failed: " << pp_last_error() << '\n';
  }
  pp_buffer_release(views[0].buffer);
  pp_buffer_release(views[1].buffer);
  pp_kernel_release(kernel);
  pp_program_release(step.program);
  return bytes[0] == 3 * 5 + 7;
}

void print_plugins(pp_context* context) {
  pp_plugin_info plugin = PP_INIT(pp_plugin_info);
  for (size_t i = 0; pp_context_get_plugin(context, i, &plugin) == PP_OK; ++i) {
    std::cout << plugin.name << ": " << plugin.reason << "; " << plugin.remedy << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) {
  pp_context* context = nullptr;
  if (argc != 2 || pp_context_create(nullptr, &context) != PP_OK) {
    return 1;
  }
  pp_device* device = nullptr;
  pp_device_info info = PP_INIT(pp_device_info);
  if (pp_context_find_device(context, "cuda:0", &device) != PP_OK ||
      pp_device_get_info(device, &info) != PP_OK) {
    print_plugins(context);
  } else {
    std::cout << "no compiler: " << info.no_compiler << "\nloads:";
    for (size_t i = 0; i < info.binary_target_count; ++i) {
      std::cout << ' ' << info.binary_targets[i];
    }
    std::cout << '\n';
    std::cout << (run(context, device, argv[1]) ? "right\n" : "wrong\n");
  }
  pp_context_release(context);
}
