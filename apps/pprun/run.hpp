// One run, from its command line to its files.
#pragma once

#include "crew.hpp"

namespace pp::apps {

// Throws if it fails.
void run_command(const char* tool, int argc, char** argv, Crew& crew);

}  // namespace pp::apps
