// Arrays that the command line describes in full: zeros:4x5, random:4x5 and values:1,2,3.
#pragma once

#include <optional>
#include <string>

#include "array.hpp"

namespace pp::apps {

// Nothing if `value` has none of these forms. Random elements depend only on `name`, `type` and
// their index. `zeros` and `random` alone take the declared shape, if there is one.
std::optional<ArraySource> generate_array(const std::string& name, const std::string& value,
                                          const ElementType& type,
                                          const std::optional<Shape>& declared);

// The same structs, with the member at `path`, such as ".pos.x", set in each. `value` is a number,
// or values:LIST.
ArraySource with_member(ArraySource source, const ElementType& type, const std::string& path,
                        const std::string& value);

}  // namespace pp::apps
