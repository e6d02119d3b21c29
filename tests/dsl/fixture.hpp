// Stencil files through the C API.
#pragma once

#include <perfport/perfport.hpp>

#include "runtime/fixture.hpp"

namespace pp::test {

// Loads the text as "t.stencil", with no context unless one is given.
Module load_text(const std::string& text, pp_context* context = nullptr, pp_module_desc desc = {});

pp_function* find_run(const Module& module);

// Why the text is refused, or "".
std::string refusal_of(const std::string& text, const pp_module_desc& desc = {});

std::string case_path(const std::string& name);

}  // namespace pp::test
