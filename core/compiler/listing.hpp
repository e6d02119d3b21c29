#pragma once

#include "analysis/outline.hpp"

namespace pp::compiler {

// The code of every loop, scheduled for made-up arguments that are large, aligned and separate.
// `dialect` may also be "ir".
std::string make_listing(const std::vector<const Program*>& programs, std::string_view dialect);

}  // namespace pp::compiler
