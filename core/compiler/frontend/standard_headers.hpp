// The built-in standard headers, for a 64-bit Linux host. They hold macros and types only: the
// library's functions are known by name.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace pp::compiler::frontend {

// Read before every file.
std::string predefined_macros();

std::optional<std::string> standard_header(std::string_view name);

}  // namespace pp::compiler::frontend
