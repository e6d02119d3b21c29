#pragma once

#include <perfport/sdk/backend.hpp>

namespace pp::tbb {

struct Function final : sdk::Function {
  pp_resources describe(uint32_t) override { return {.max_group_size = 1}; }

  pp_c_entry entry = nullptr;
};

std::unique_ptr<sdk::Module> load_module(std::string_view binary);

}  // namespace pp::tbb
