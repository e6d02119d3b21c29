#pragma once

#include <string>
#include <vector>

#include "language/harness/case_file.hpp"

namespace pp::test {

// C text that includes the cases' files and defines, for each function F that has calls:
//   call_F      the trampoline
//   types_F     the types of the result and the parameters
//   globals_F   the variables that its notation lists
// `oracle_records` lists the structs of the files. Lists end at an entry with no name.
std::string write_trampolines(const std::vector<Case>& cases);

}  // namespace pp::test
