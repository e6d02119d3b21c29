// How every tool prints, fails and exits.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace pp::apps {

constexpr int kExitDone = 0;
constexpr int kExitFailed = 1;
constexpr int kExitUsage = 2;

// A mistake on the command line, as opposed to one in a file or in the run.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Gives the exit status of `body`, or prints what it throws and gives the status for that.
int run_tool(const char* name, const std::function<int()>& body);

// Writes to standard output at once, and throws if that fails.
void print(std::string_view text);

// Writes to standard error, ending the last line. Empty text writes nothing.
void print_diagnostics(std::string_view text);

// Text of the user's, as messages show it.
std::string quote(std::string_view text);

// Whether the first line starts with `file:line:column: error: `.
bool is_located(std::string_view message);

}  // namespace pp::apps
