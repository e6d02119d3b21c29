// Reads the notation that ../README.md describes. Mistakes in it throw.
#pragma once

#include <perfport/compiler.h>

#include <filesystem>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pp::test {

using Words = std::vector<std::string>;
using Values = std::map<std::string, std::string, std::less<>>;

// As a tolerance, this lets zeros differ in sign, and nothing else.
constexpr double kEitherZero = std::numeric_limits<double>::denorm_min();

struct Call {
  int line = 0;
  Values values;  // As written, by name.
  pp_fp_mode fp = PP_FP_DEFAULT;
  double tolerance = 0;
  bool resident = false;
  bool skewed = false;
  bool large = false;
  bool huge = false;
  bool cpu = false;
  bool compiles = false;
  bool costly = false;
  bool racy = false;
  bool checked = false;
  bool tiny = false;
  bool twice = false;
  Words explanation;
  std::optional<Words> refusal;

  int rounds() const { return twice ? 2 : 1; }
};

struct DeclaredParameter {
  std::string name;
  std::string type;  // Of the value or the elements, as written.
  bool is_array = false;
};

struct Case {
  std::filesystem::path file;
  std::vector<std::filesystem::path> more_sources;
  std::string function;
  std::string result_type;
  std::vector<DeclaredParameter> parameters;  // Only of a case that has calls.
  Words globals;
  std::vector<Call> calls;
  std::optional<Words> refusal;  // When checked. Such a case has no calls.
  std::vector<int> refused_lines;

  // "file_function".
  std::string name() const { return file.stem().string() + "_" + function; }
};

std::vector<Case> parse_cases(const std::filesystem::path& file, const std::string& text);

// Those of tests/language/cases, in a fixed order.
const std::vector<Case>& all_cases();

}  // namespace pp::test
