// The files that --out and --report ask for.
#pragma once

#include <deque>
#include <filesystem>
#include <string>
#include <vector>

#include "arguments.hpp"
#include "common/file.hpp"

namespace pp::apps {

struct Output {
  std::string subject;  // "--out y=y.npy"
  std::string name;
  std::filesystem::path target;  // with links resolved
  bool is_png = false;
};

// Refuses, before any work is spent, what could not be written or would overwrite an input.
std::vector<Output> plan_outputs(const std::vector<Assignment>& requests,
                                 const Arguments& arguments, const pp_module* module);

// The same for the page of --report.
Output plan_page(const std::string& path, const std::vector<Output>& others,
                 const Arguments& arguments, const pp_module* module);

// Throws if one of the outputs would replace the file of that option.
void check_apart(const std::string& option, const std::string& path,
                 const std::vector<Output>& outputs);

// Every output, written to a temporary. No existing file changes until `commit`.
class StagedOutputs {
 public:
  StagedOutputs(const std::vector<Output>& outputs, pp_context* context, const Arguments& arguments,
                Crew& crew, Progress& progress);

  void add(const Output& output, std::string_view text);
  void commit();

 private:
  DeferredInterrupts interrupts_;  // first, so that it outlives the temporaries
  std::deque<StagedFile> files_;
};

}  // namespace pp::apps
