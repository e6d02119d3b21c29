#pragma once

#include "analysis/nest.hpp"

namespace pp::compiler {

// In the innermost body of a perfect nest, keeps each element that is stored in a variable, so
// that it is loaded at most once and stored at most once. One access of each element always stays,
// so the dependences between iterations stay visible.
void forward_elements(Nest& nest);

}  // namespace pp::compiler
