// pprun --tune: tries every device and variant ahead of the run.
#pragma once

#include <perfport/core.h>

#include <functional>
#include <string>

#include "crew.hpp"
#include "progress.hpp"

namespace pp::apps {

struct Tunable {
  std::string name;
  std::function<void()> call;
  std::function<void()> restore;  // puts back the inputs
};

// Calls the function until nothing is left to try, and leaves its inputs and the context's mode as
// they were. Gives a table of what was found, for people.
std::string tune(pp_context* context, const Tunable& function, Crew& crew, Progress& progress);

}  // namespace pp::apps
