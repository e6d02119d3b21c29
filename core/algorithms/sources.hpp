// The portable kernels' C, which is in kernels/.
#pragma once

#include <map>

#include "task.hpp"

namespace pp::algorithms {

using Macros = std::map<std::string, std::string>;

// The types and switches that follow from the task alone.
Macros macros_of(const Task& task);

std::string c_name(Type type);
Type bits_of(Type type);

// The files, one after another, as one translation unit.
Function lower_kernel(const std::vector<std::string_view>& files, const Macros& macros,
                      const std::string& entry);

}  // namespace pp::algorithms
