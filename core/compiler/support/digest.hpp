// A hash that is the same in every process and every release.
#pragma once

#include <cstdint>
#include <string_view>

namespace pp::compiler {

uint64_t digest(std::string_view bytes, uint64_t seed = 0);

}  // namespace pp::compiler
