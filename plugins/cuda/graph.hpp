#pragma once

#include "driver.hpp"

namespace pp::cuda {

std::unique_ptr<sdk::Graph> create_graph(const Context& context,
                                         std::span<const pp_dispatch> dispatches);

}  // namespace pp::cuda
