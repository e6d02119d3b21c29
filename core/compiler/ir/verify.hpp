#pragma once

#include "ir/stmt.hpp"

namespace pp::compiler {

// Throws InternalError unless the IR is well typed, so that a pass's bug never reaches a device.
void verify(const Block& block);
inline void verify(const Function& function) {
  verify(function.body);
}

}  // namespace pp::compiler
