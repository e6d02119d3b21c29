// What a build system needs to put a bundle into a program.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pp::apps {

// The function that the source written to `path` defines. Two libraries that each embed a heat.c
// must not share it, or the linker would give both the first one's kernels.
std::string embedded_symbol(const std::string& path);

// C that is also C++, and defines `symbol` as a function that loads `bundle` under `name`.
std::string make_embedded_source(const std::string& symbol, const std::string& name,
                                 std::string_view bundle);

// Rules for make, which Ninja and CMake also read.
std::string make_depfile(const std::string& output, const std::vector<std::string>& inputs);

}  // namespace pp::apps
