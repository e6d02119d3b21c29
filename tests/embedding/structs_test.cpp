// A generated header for two linked files, with structs and file-scope variables.
#include <gtest/gtest.h>

#include <perfport/perfport.hpp>

#include "kernels/swarm.h"
#include "support/files.hpp"
#include "support/process.hpp"
#include "swarm.pp.h"

extern "C" pp_status c_fly(pp_module* module, bird birds[2], double lift[2], int32_t results[2]);

namespace pp::test {
namespace {

std::string kernel_text(const char* name) {
  return read_file(source_dir() / "tests/embedding/kernels" / name);
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

class Structs : public testing::Test {
 protected:
  void expect_flown(double distance) const {
    EXPECT_EQ(birds_[0].place[1].x, 0);
    EXPECT_EQ(birds_[1].place[1].x, distance);
    EXPECT_EQ(birds_[0].place[1].y, 8);
    EXPECT_EQ(birds_[1].place[1].y, 9);
  }

  Context context_;
  Module kernels_ = swarm_load(context_).on("reference");
  std::vector<bird> birds_ = {{.kind = 3}, {.kind = 7}};
  std::vector<double> lift_ = {8, 9};
};

TEST_F(Structs, FromCpp) {
  swarm_bind_lift(kernels_, lift_);
  swarm_set_strength(kernels_, 3.0);
  fly(kernels_, 2, birds_, wind{0.5F, 7});
  expect_flown(1.5);
  EXPECT_EQ(swarm_get_flights(kernels_), 1);
  EXPECT_EQ(count_kind(kernels_, 2, birds_, 3), 1);
}

TEST_F(Structs, FromC) {
  int32_t results[2] = {};
  ASSERT_EQ(c_fly(kernels_.get(), birds_.data(), lift_.data(), results), PP_OK) << pp_last_error();
  expect_flown(2);
  EXPECT_EQ(results[0], 1);
  EXPECT_EQ(results[1], 1);
}

TEST_F(Structs, AModuleWithOtherMembersIsRefused) {
  const std::string text = replaced(kernel_text("swarm.h"), "x, y", "y, x") +
                           replaced(kernel_text("swarm.c"), "#include", "//");
  const Module other(
      context_, {.struct_size = sizeof(pp_module_desc), .path = "other.c", .text = text.c_str()});
  try {
    count_kind(other, 2, birds_, 3);
    FAIL() << "the call was made";
  } catch (const Error& error) {
    EXPECT_NE(std::string(error.what()).find("'birds' has other members"), std::string::npos);
  }
}

TEST_F(Structs, ACallerWithAnotherLayoutDoesNotCompile) {
  const std::filesystem::path header = build_dir() / "tests/embedding/structs-test-kernels";
  const char* const cases[][3] = {{"x, y", "y, x", "another place or size"},
                                  {"float x", "int x", "another type"},
                                  {"place[2]", "place[3]", "another size"}};
  for (const auto& [from, to, words] : cases) {
    const TempDir folder;
    write_file(folder / "caller.c",
               replaced(kernel_text("swarm.h"), from, to) + read_file(header / "swarm.pp.h"));
    const ProcessResult result = run_process(
        {"cc", "-fsyntax-only", "-I", source_dir() / "abi/include", folder / "caller.c"});
    EXPECT_NE(result.status, 0);
    EXPECT_NE(result.err.find(words), std::string::npos) << result.err;
  }
}

}  // namespace
}  // namespace pp::test
