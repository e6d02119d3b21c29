// A call that is watched, and gives a perfport.Report.
#pragma once

#include "function.hpp"

namespace pp::python {

nb::object explain(const Function& function, const nb::args& positional, const nb::kwargs& named);

}  // namespace pp::python
