// How long the front end and analysis take on a large file, and how that grows with its size.
#include <algorithm>
#include <string>

#include "harness/function.hpp"
#include "suites/suite.hpp"

namespace pp::bench {
namespace {

constexpr long kLines = 5000;
constexpr long kFewestLines = 60;
constexpr int kGrowth = 10;
constexpr double kLimitMilliseconds = 1000;
constexpr double kGreatestGrowth = 12;

constexpr const char* kParameters =
    "(int nx, int ny, double* u, double* v, double* w, const int* index, struct cell* cells)";

std::string replaced(std::string text, const std::string& mark, const std::string& by) {
  for (std::size_t at = text.find(mark); at != std::string::npos;
       at = text.find(mark, at + by.size())) {
    text.replace(at, mark.size(), by);
  }
  return text;
}

// Numbered copies of a solver's functions, with different constants, and a function that calls all.
std::string generate_file(long lines) {
  const std::string model = embedded_source("kernels/large_file.c").text;
  const std::size_t split = model.find("/* Repeated");
  std::string text = model.substr(0, split);
  std::string calls;
  const std::string part = model.substr(split);
  const long part_lines = std::ranges::count(part, '\n') + 1;
  for (long i = 1; i <= (lines + part_lines - 1) / part_lines; ++i) {
    const std::string number = std::to_string(i);
    text += replaced(replaced(part, "_0", "_" + number), "SERIAL", number);
    calls += "  stage_" + number + "(nx, ny, u, v, w, index, cells);\n";
  }
  return text + "void everything" + kParameters + " {\n" + calls + "}\n";
}

// Checks either the one function that reaches all the others, or each of those.
double time_checking(const std::string& text, bool has_one_entry) {
  return seconds_of([&] {
    const pp_module_desc desc{.struct_size = sizeof desc, .path = "large.c", .text = text.c_str()};
    const auto module = apps::create<apps::Module>(pp_module_load, nullptr, &desc);
    for (std::size_t i = 0; i < pp_module_count_definitions(module.get()); ++i) {
      const auto found = apps::query<pp_definition>(pp_module_get_definition, module.get(), i);
      if ((found.name == std::string("everything")) == has_one_entry) {
        pp_function* function = nullptr;
        check(pp_module_find_function(module.get(), found.name, &function));
      }
    }
  });
}

}  // namespace

void run_front_end(const Run& run) {
  const long lines = std::max(kLines >> run.settings.shrink, kFewestLines);
  for (const bool has_one_entry : {false, true}) {
    const std::string form = has_one_entry ? "one entry point, " : "every function, ";
    if (!run.wants(form)) {
      continue;
    }
    std::vector<Contender> contenders;
    for (const long size : {lines, kGrowth * lines}) {
      contenders.push_back(
          {.sample = [text = generate_file(size),
                      has_one_entry] { return time_checking(text, has_one_entry); },
           .needs_warm_up = size == lines});
    }
    const std::vector<Measurement> seconds = measure(contenders, run.settings.max_samples);
    const Figure small = scaled(seconds[0], 1e3);
    run.report.add({run.suite, form + std::to_string(lines) + " lines", "-", "ms", small,
                    Figure{kLimitMilliseconds}, "the limit", Target{.greatest_ratio = 1}});
    run.report.add({run.suite, form + "ten times the size", "-", "ms", scaled(seconds[1], 1e3),
                    small, "the row above", Target{.greatest_ratio = kGreatestGrowth}});
  }
}

}  // namespace pp::bench
