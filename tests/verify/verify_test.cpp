// Runs `pprun --verify` on the functions in kernels/, as the comments above each say:
//   call: WORDS    the rest of the command line
//   edit: SCRIPT   the same call again, with a C compiler that runs this sed script first
//   fails: TEXT    that run ends with status 1 and this in its message; otherwise it succeeds
//   warns: TEXT    it warns so; otherwise it is silent
//   prints: TEXT   its output holds this
#include <gtest/gtest.h>
#include <perfport/compiler.h>

#include <filesystem>
#include <iterator>
#include <sstream>

#include "support/devices.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace pp::test {
namespace {

using Words = std::vector<std::string>;

struct Trial {
  std::string function;
  Words words;
  std::string edit;
  Words fails;
  Words warns;
  Words prints;
};

std::string kernel(const std::string& name) {
  return source_dir() / "tests/verify/kernels" / name;
}

std::vector<Trial> read_trials(const std::string& file) {
  std::vector<Trial> trials;
  std::istringstream lines(read_file(kernel(file)));
  for (std::string line; std::getline(lines, line);) {
    const std::string rest = line.substr(std::min(line.find(": "), line.size() - 2) + 2);
    if (line.starts_with("// call: ")) {
      std::istringstream words(rest);
      trials.push_back({.words = {std::istream_iterator<std::string>(words), {}}});
    } else if (line.starts_with("// edit: ")) {
      trials.push_back({.words = trials.back().words, .edit = rest});
    } else if (line.starts_with("// fails: ")) {
      trials.back().fails.push_back(rest);
    } else if (line.starts_with("// warns: ")) {
      trials.back().warns.push_back(rest);
    } else if (line.starts_with("// prints: ")) {
      trials.back().prints.push_back(rest);
    } else if (!line.starts_with("//") && !line.empty()) {
      const std::string head = line.substr(0, line.find('('));
      for (Trial& trial : trials) {
        trial.function = trial.function.empty() ? head.substr(head.find(' ') + 1) : trial.function;
      }
    }
  }
  return trials;
}

ProcessResult verify(const std::string& file, const Trial& trial, const std::string& device) {
  const TempDir folder;
  Words command = {"env"};
  if (!trial.edit.empty()) {
    write_file(folder / "cc", "#!/bin/sh\nsed '" + trial.edit + "' | cc \"$@\"\n");
    std::filesystem::permissions(folder / "cc", std::filesystem::perms::owner_all);
    command.push_back("PP_CC=" + (folder / "cc").string());
    command.push_back("PP_CACHE_DIR=" + (folder / "cache").string());
  }
  command.insert(command.end(), {build_dir() / "bin/pprun", kernel(file), trial.function,
                                 "--verify", "--device", device});
  command.insert(command.end(), trial.words.begin(), trial.words.end());
  return run_process(command, folder.path());
}

void expect_all(const std::string& text, const Words& parts) {
  for (const std::string& part : parts) {
    EXPECT_NE(text.find(part), std::string::npos) << "no \"" << part << "\" in:\n" << text;
  }
}

void try_file(const std::string& file, const std::string& device) {
  const std::vector<Trial> trials = read_trials(file);
  ASSERT_FALSE(trials.empty());
  for (const Trial& trial : trials) {
    if (!trial.edit.empty() && device != "tbb") {
      continue;
    }
    SCOPED_TRACE(trial.function + " " + trial.edit + " on " + device);
    const ProcessResult result = verify(file, trial, device);
    EXPECT_EQ(result.status, trial.fails.empty() ? 0 : 1) << result;
    expect_all(result.err, trial.fails);
    expect_all(result.err, trial.warns);
    expect_all(result.out, trial.prints);
    EXPECT_EQ(result.out.find("verified: ") != std::string::npos, trial.fails.empty()) << result;
    if (trial.fails.empty() && trial.warns.empty()) {
      EXPECT_EQ(result.err.find("races with"), std::string::npos) << result;
    }
  }
}

TEST(Verify, NamesRacesAndBadIndices) {
  try_file("races.c", "reference");
}

TEST(Verify, AcceptsWhatTheLanguageAllows) {
  try_file("legal.c", "reference");
}

TEST(Verify, TellsRoundingAndOrderFromErrors) {
  try_file("devices.c", "tbb");
}

TEST(Verify, RaisesNoFalseAlarmOnAGpu) {
  if (!is_present("cuda:0")) {
    GTEST_SKIP() << "no cuda device";
  }
  try_file("legal.c", "cuda");
  try_file("devices.c", "cuda");
}

TEST(Verify, PrintsOnceAndReportsInJson) {
  const ProcessResult result = verify(
      "devices.c",
      {"neighbours", {"n=2000", "a=zeros:2000", "b=zeros:2000", "--repeat", "2", "--json"}}, "tbb");
  ASSERT_EQ(result.status, 0) << result;
  EXPECT_EQ(result.out.substr(0, result.out.find('{')), "total 1998010\n");
  expect_all(result.out, {R"("verified":{"launches":2,)",
                          R"("values":3006,"open_values":0,"ordinary_call_agrees":true)"});
}

TEST(Verify, CanBeCancelledInsideALoop) {
  const std::string path = kernel("devices.c");
  const pp_module_desc source = {.struct_size = sizeof source, .path = path.c_str()};
  pp_module* module = nullptr;
  pp_function* function = nullptr;
  ASSERT_EQ(pp_module_load(nullptr, &source, &module), PP_OK);
  ASSERT_EQ(pp_module_find_function(module, "escape", &function), PP_OK);
  std::vector<int> counts(size_t{4096} * 4096);
  const pp_value arguments[] = {
      {PP_VALUE_SCALAR, PP_TYPE_I32, {.scalar = {.i = 4096}}},
      {PP_VALUE_HOST, PP_TYPE_I32, {.host = {counts.data(), counts.size() * sizeof(int)}}}};
  uint64_t total = 0;
  const pp_call_desc call = {.struct_size = sizeof call,
                             .arguments = arguments,
                             .argument_count = 2,
                             .device = "reference",
                             .flags = PP_CALL_VERIFY,
                             .progress =
                                 [](void* user, uint32_t, uint64_t, uint64_t trips) {
                                   *static_cast<uint64_t*>(user) = trips;
                                   return 1;
                                 },
                             .progress_user = &total};
  EXPECT_EQ(pp_function_call(function, &call, nullptr), PP_ERROR_CANCELLED);
  EXPECT_EQ(total, counts.size());
  EXPECT_EQ(counts[0], 0);
  pp_module_release(module);
}

}  // namespace
}  // namespace pp::test
