// Arrays that the command line describes in full: zeros:4x5, random:4x5 and values:1,2,3.
#pragma once

#include <optional>
#include <string>

#include "array.hpp"

namespace pp::apps {

// Nothing if `value` has none of these forms. Random elements depend only on `name`, `type` and
// their index.
std::optional<ArraySource> generate_array(const std::string& name, const std::string& value,
                                          ElementType type);

}  // namespace pp::apps
