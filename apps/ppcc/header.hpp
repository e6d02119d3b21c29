// The header through which C and C++ applications call a file's functions.
#pragma once

#include <string>
#include <vector>

#include "functions.hpp"

namespace pp::apps {

struct HeaderOptions {
  std::string path;    // Of the source.
  std::string prefix;  // For every name that the header declares.
  std::string symbol;  // Of the embedded bundle. Empty if there is none.
};

std::string make_header(const std::vector<CheckedFunction>& functions,
                        const HeaderOptions& options);

}  // namespace pp::apps
