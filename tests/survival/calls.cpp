#include "calls.hpp"

#include <algorithm>
#include <cstdlib>
#include <random>

#include "support/files.hpp"

namespace pp::test {
namespace {

#include "kernels/relax.c"  // NOLINT(bugprone-suspicious-include)

constexpr int kSteps = 2;

}  // namespace

apps::Context make_context() {
  const bool is_named = std::getenv("PP_PLUGIN_PATH") != nullptr;
  const pp_context_desc desc{.struct_size = sizeof desc,
                             .flags = is_named ? uint32_t{PP_CONTEXT_ONLY_PLUGIN_PATH} : 0};
  return apps::create<apps::Context>(pp_context_create, &desc);
}

apps::Module load_kernels(pp_context* context, const std::string& file, pp_module_desc desc) {
  const std::string path = source_dir() / "tests/survival/kernels" / file;
  desc.struct_size = sizeof desc;
  desc.path = path.c_str();
  return apps::create<apps::Module>(pp_module_load, context, &desc);
}

pp_status call(const apps::Module& module, const char* name, const std::vector<pp_value>& arguments,
               pp_call_desc desc, pp_scalar* result) {
  pp_function* function = nullptr;
  apps::check(pp_module_find_function(module.get(), name, &function));
  desc.struct_size = sizeof desc;
  desc.arguments = arguments.data();
  desc.argument_count = arguments.size();
  return pp_function_call(function, &desc, result);
}

Relaxation::Relaxation(pp_context* context, int count, unsigned seed)
    : in_(count),
      kept_(count),
      resident_(apps::create<apps::Buffer>(pp_buffer_create, context, count * sizeof(unsigned))) {
  std::minstd_rand random(seed + 1);
  std::ranges::generate(in_, std::ref(random));
  std::ranges::generate(kept_, std::ref(random));
}

pp_status Relaxation::run(const apps::Module& module, pp_call_desc desc) {
  const int count = static_cast<int>(in_.size());
  const pp_view view = apps::whole(resident_);
  std::vector<unsigned> out(count, 0xdeadbeef);
  std::vector<unsigned> kept = out;
  std::vector<unsigned> right_out = out;
  pp_scalar sum{};
  if (const pp_status status = pp_buffer_write(view, kept_.data())) {
    return status;
  }
  const std::vector<pp_value> arguments{scalar(count),
                                        scalar(kSteps),
                                        host_array(in_, PP_TYPE_U32),
                                        {PP_VALUE_BUFFER, PP_TYPE_U32, {.buffer = view}},
                                        host_array(out, PP_TYPE_U32)};
  if (const pp_status status = call(module, "relax", arguments, desc, &sum)) {
    return status;
  }
  if (sum.u != relax(count, kSteps, in_.data(), kept_.data(), right_out.data()) ||
      out != right_out) {
    throw std::logic_error("the call succeeded with a wrong answer");
  }
  const pp_status status = pp_buffer_read(view, kept.data());
  if (status == PP_OK && kept != kept_) {
    throw std::logic_error("the resident buffer holds a wrong answer");
  }
  return status;
}

}  // namespace pp::test
