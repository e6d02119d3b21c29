// How a conformance check is declared, and how it fails or is skipped.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

namespace pp::conformance {

// The device under test.
struct Subject {
  std::string id;
  std::string plugin_file;
};

struct Check {
  const char* name;      // "group/what". A process runs the checks of only one group
  const char* contract;  // what must hold
  const char* remedy;    // where to look when it does not
  void (*run)(const Subject& subject);
};

// In the order in which they run: a fault shows first in the check that is nearest to it.
std::vector<Check>& all_checks();

// Declares a check, whose body follows and sees the members of Fixture.
#define PP_CHECK(Fixture, name, contract, remedy) \
  PP_CHECK_AT(__COUNTER__, Fixture, name, contract, remedy)
#define PP_CHECK_AT(number, ...) PP_CHECK_NUMBERED(number, __VA_ARGS__)
// NOLINTBEGIN(bugprone-macro-parentheses)
#define PP_CHECK_NUMBERED(number, Fixture, name, contract, remedy)                        \
  struct Check##number : Fixture {                                                        \
    using Fixture::Fixture;                                                               \
    void run();                                                                           \
  };                                                                                      \
  const Check& check##number = all_checks().emplace_back(                                 \
      Check{name, contract, remedy, [](const Subject& on) { Check##number(on).run(); }}); \
  void Check##number::run()
// NOLINTEND(bugprone-macro-parentheses)

// Any other exception that leaves a check is a failure, and its message says what was found.
struct Skipped : std::runtime_error {
  using std::runtime_error::runtime_error;
};

void skip_if(bool condition, const std::string& reason);
void require(bool condition, const std::string& found);
void require_part(const std::string& message, const std::string& part);
void require_status(int found, int expected, const std::string& call);

template <typename T>
void require_equal(const std::vector<T>& found, const std::vector<T>& expected,
                   const std::string& what = "the result") {
  if (found == expected) {
    return;
  }
  const auto [is, should] = std::mismatch(found.begin(), found.end(), expected.begin());
  throw std::runtime_error("element " + std::to_string(is - found.begin()) + " of " + what +
                           " is " + std::to_string(*is) + ", not " + std::to_string(*should));
}

}  // namespace pp::conformance
