// What WGSL lacks, written in WGSL: see the files of library/.
#pragma once

#include <string>
#include <string_view>

namespace pp::compiler::wgsl {

bool library_has(std::string_view name);

// The declarations that `code` needs, directly or not.
std::string library_for(std::string_view code);

}  // namespace pp::compiler::wgsl
