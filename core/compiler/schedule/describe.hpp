#pragma once

#include "schedule/choice.hpp"

namespace pp::compiler {

// A short name that is the same in every run.
std::string name_choice(const Choice& choice);

// A sentence for people.
std::string describe_choice(const Nest& nest, const Choice& choice);

}  // namespace pp::compiler
