// What the printers call a stage's entry point, and plans ask for.
#pragma once

#include "support/text.hpp"

namespace pp::compiler {

inline std::string entry_name(std::string_view unit, std::string_view stage) {
  return cat(unit, '_', stage);
}

}  // namespace pp::compiler
