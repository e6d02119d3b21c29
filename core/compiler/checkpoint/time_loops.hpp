// The host's outermost loops that launch others, and the variables that their trips carry.
#pragma once

#include <map>

#include "analysis/outline.hpp"

namespace pp::compiler::checkpoint {

// Names come from the source, so that they mean the same to later releases.
struct TimeLoop {
  const Stmt* stmt = nullptr;
  std::string name;
  std::map<std::string, Variable>
      variables;  // that are live at its head, and not as the call began
};

// `outputs` are live at the function's end.
std::vector<TimeLoop> find_time_loops(const Program& program, const VariableSet& outputs);

// `name`, numbered if `taken` has it already.
template <typename Map>
std::string find_free_name(const Map& taken, const std::string& name) {
  std::string free = name;
  for (int number = 2; taken.contains(free); number++) {
    free = cat(name, '#', number);
  }
  return free;
}

}  // namespace pp::compiler::checkpoint
