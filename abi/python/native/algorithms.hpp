// The native half of perfport.algorithms, whose Python half shapes the arguments and the outputs.
#pragma once

#include "interpreter.hpp"

namespace pp::python {

void bind_algorithms(nb::module_& scope);

}  // namespace pp::python
