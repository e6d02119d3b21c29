#include "support/files.hpp"

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <system_error>

namespace pp::test {

namespace fs = std::filesystem;

fs::path build_dir() {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path();
}

fs::path source_dir() {
  const char* moved = std::getenv("PP_TEST_SOURCE_DIR");
  return moved != nullptr ? fs::absolute(moved) : fs::path(PP_SOURCE_DIR);
}

std::string read_file(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) {
    throw std::system_error(errno, std::generic_category(), "cannot read " + path.string());
  }
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

void write_file(const fs::path& path, std::string_view bytes) {
  fs::create_directories(fs::absolute(path).parent_path());
  std::ofstream file(path, std::ios::binary);
  if (!(file << bytes << std::flush)) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
  }
}

TempDir::TempDir() {
  std::string name = fs::temp_directory_path() / "pp-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(), "cannot create " + name);
  }
  path_ = name;
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace pp::test
