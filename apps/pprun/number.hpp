// Numbers on the command line.
#pragma once

#include <string>
#include <vector>

#include "element.hpp"

namespace pp::apps {

bool is_number(const std::string& text);

// An integer must be exactly a value of `type`, however it is spelled. A floating-point number is
// rounded once, and must neither overflow nor vanish. Throws UsageError.
Number parse_number(const std::string& text, const ElementType& type);

// The items of a list such as "4x5", empty ones too.
std::vector<std::string> split(const std::string& text, char separator);

}  // namespace pp::apps
