// Running a checked call.
#pragma once

#include "call.hpp"
#include "library.hpp"

namespace pp::algorithms {

pp_algorithm_outcome run_on_devices(Library& library, Call& call,
                                    const pp_algorithm_options& options);

pp_algorithm_outcome run_on_reference(const Call& call, const pp_algorithm_options& options);

}  // namespace pp::algorithms
