#include "harness/function.hpp"

namespace pp::bench {

Function::Function(const Device& device, Source source, const std::string& name,
                   const char* definition, pp_fp_mode fp)
    : device_(device) {
  const pp_module_desc desc{.struct_size = sizeof desc,
                            .path = source.path,
                            .text = source.text,
                            .defines = &definition,
                            .define_count = definition != nullptr ? 1U : 0U,
                            .fp = fp};
  module_ = apps::create<apps::Module>(pp_module_load, device.context, &desc);
  check(pp_module_find_function(module_.get(), name.c_str(), &function_));
}

double Function::call_with(std::span<const pp_value> arguments, pp_call_desc call) const {
  call.struct_size = sizeof call;
  call.arguments = arguments.data();
  call.argument_count = arguments.size();
  call.device = call.device != nullptr ? call.device : device_.id.c_str();
  pp_scalar result{.f = kPoison<double>};
  check(pp_function_call(function_, &call, &result));
  return result.f;
}

pp_parameter Function::parameter(std::size_t index) const {
  return apps::query<pp_parameter>(pp_function_get_parameter, function_, index);
}

}  // namespace pp::bench
