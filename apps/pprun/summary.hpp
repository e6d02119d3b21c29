// What pprun prints after a run.
#pragma once

#include <perfport/compiler.h>

#include <string>
#include <vector>

namespace pp::apps {

struct Verification;

struct Summary {
  std::string function;
  pp_type result_type = PP_TYPE_VOID;
  pp_scalar result = {};
  std::vector<double> seconds;  // of each call
  pp_statistics statistics = {};
  std::vector<pp_loop_report> loops;
  const pp_report* report = nullptr;
  bool loops_are_timed = false;
  const Verification* verification = nullptr;
  uint64_t resumed_at = 0;  // the steps that a checkpoint had done
};

std::string format_result(const Summary& summary);
std::string format_text(const Summary& summary);
std::string format_json(const Summary& summary);

}  // namespace pp::apps
