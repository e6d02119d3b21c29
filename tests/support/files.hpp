// Paths and files for tests. Failures throw, which GoogleTest reports.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace pp::test {

// The folder that holds bin/, lib/ and tests/, found from this program's own path.
std::filesystem::path build_dir();

// The top of the checkout: PP_TEST_SOURCE_DIR, or where it was when this was built.
std::filesystem::path source_dir();

std::string read_file(const std::filesystem::path& path);

// Creates missing parent folders.
void write_file(const std::filesystem::path& path, std::string_view bytes);

// A new, empty folder that is removed with its contents.
class TempDir {
 public:
  TempDir();
  ~TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace pp::test
