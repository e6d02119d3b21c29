// Numbers on the command line.
#pragma once

#include <string>

#include "element.hpp"

namespace pp::apps {

bool is_number(const std::string& text);

// An integer must be exactly a value of `type`, however it is spelled. A floating-point number is
// rounded once, and must neither overflow nor vanish. Throws UsageError.
Number parse_number(const std::string& text, const ElementType& type);

}  // namespace pp::apps
