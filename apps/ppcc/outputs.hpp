// The files that one run of ppcc writes: all of them, or none.
#pragma once

#include <string>
#include <vector>

namespace pp::apps {

struct Output {
  std::string option;  // "-o"
  std::string path;    // Empty for standard output.
  std::string content;
  bool keeps_time = false;  // A file that would not change is left alone, and rebuilds nothing.
};

// Refuses to overwrite one of `inputs`.
void write_outputs(const std::vector<Output>& outputs, const std::vector<std::string>& inputs);

}  // namespace pp::apps
