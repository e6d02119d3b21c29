#pragma once

#include <string_view>

namespace pp::bench {

// A file of this folder's parent that the build put into the program.
struct Source {
  const char* path;
  const char* text;
};

Source embedded_source(std::string_view path);

}  // namespace pp::bench
