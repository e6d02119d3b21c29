// What ran where, and why.
#pragma once

#include <perfport/compiler.h>

#include <string>
#include <vector>

#include "support/error.hpp"

namespace pp::compiler {

// Lines of text, each kept once.
class Lines {
 public:
  void add(const std::string& line);
  const std::string& text() const { return text_; }

 private:
  std::string text_;
  int count_ = 0;
};

struct LoopReport {
  Position position;
  bool is_sequential = false;
  std::string device;
  uint64_t launches = 0;
  double seconds = 0;
  double bytes = 0;
  double operations = 0;
  Lines explanation;
  uint64_t explained_shape = 0;
};

}  // namespace pp::compiler

struct pp_report {
  std::vector<pp::compiler::LoopReport> loops;  // in source order
  pp::compiler::Lines warnings;

  // Valid until the next is added.
  pp::compiler::LoopReport& entry(const pp::compiler::Position& position, std::string_view device,
                                  bool is_sequential);
  void warn(const pp::compiler::Position& position, const std::string& message);
};
