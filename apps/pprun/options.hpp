// What pprun's command line asks for.
#pragma once

#include <string>
#include <vector>

#include "arguments.hpp"
#include "common/source_options.hpp"

namespace pp::apps {

struct Options {
  SourceOptions source;
  std::string function;
  std::vector<Assignment> arguments;
  std::vector<Assignment> outputs;
  std::string device = "auto";
  uint64_t repeat = 1;
  std::string checkpoint;
  uint64_t checkpoint_steps = 0;
  bool verify = false;
  bool tune = false;
  bool explain = false;
  bool json = false;
  std::string page;                  // of --report
  std::vector<std::string> command;  // after the tool's name

  bool times_loops() const { return explain || !page.empty(); }
};

}  // namespace pp::apps
