// The part of a generated header that sets, reads and binds file-scope variables.
#pragma once

#include "c_text.hpp"
#include "functions.hpp"
#include "records.hpp"

namespace pp::apps {

// For each variable that the functions use and that is not const: STEM_set_NAME and STEM_get_NAME
// for a scalar, and STEM_bind_NAME for any other.
void add_variables(const std::vector<CheckedFunction>& functions, const std::string& stem,
                   Names& names, Records& records, Text& text);

}  // namespace pp::apps
