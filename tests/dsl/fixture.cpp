#include "dsl/fixture.hpp"

namespace pp::test {

Module load_text(const std::string& text, pp_context* context, pp_module_desc desc) {
  desc.struct_size = sizeof desc;
  desc.path = desc.path != nullptr ? desc.path : "t.stencil";
  desc.text = text.c_str();
  desc.text_size = text.size();
  pp_module* loaded = nullptr;
  pp::check(pp_module_load(context, &desc, &loaded));
  Module module(loaded);
  pp_module_release(loaded);
  return module;
}

pp_function* find_run(const Module& module) {
  pp_function* function = nullptr;
  pp::check(pp_module_find_function(module.get(), "run", &function));
  return function;
}

std::string refusal_of(const std::string& text, const pp_module_desc& desc) {
  try {
    find_run(load_text(text, nullptr, desc));
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

std::string case_path(const std::string& name) {
  return source_dir() / "tests/dsl/cases" / (name + ".stencil");
}

}  // namespace pp::test
