#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>

#include "support/files.hpp"

namespace {

// Tests share caches with each other, and never with the user.
void default_to_test_cache(const char* variable, const char* name) {
  if (std::getenv(variable) != nullptr) {
    return;
  }
  const std::filesystem::path folder = pp::test::build_dir() / "test-cache" / name;
  if (std::filesystem::create_directories(folder)) {
    std::filesystem::permissions(folder, std::filesystem::perms::owner_all);
  }
  setenv(variable, folder.c_str(), 1);
}

}  // namespace

int main(int argc, char** argv) {
  // Before InitGoogleTest, which lists the devices for parameterised tests.
  default_to_test_cache("PP_CACHE_DIR", "perfport");
  default_to_test_cache("POCL_CACHE_DIR", "pocl");
  unsetenv("PP_DEVICE");
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
