// Numbers between Python and C. Nothing is cut off: what does not fit is refused.
#pragma once

#include "errors.hpp"

namespace pp::python {

pp_value to_scalar(const Subject& subject, nb::handle number, pp_type type);

// None for PP_TYPE_VOID.
nb::object from_scalar(pp_scalar scalar, pp_type type);

}  // namespace pp::python
