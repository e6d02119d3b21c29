#pragma once

#include "analysis/outline.hpp"

namespace pp::compiler {

// The passes that look at the whole function: local arrays become scalars or private where they
// can, and regions are dissolved. It must run once only.
void prepare(Function& function);

// As `outline`, given a copy of the source that has been through that.
Program outline_prepared(Function source, Function prepared, pp_fp_mode fp);

}  // namespace pp::compiler
