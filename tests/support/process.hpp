#pragma once

#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <string>
#include <vector>

namespace pp::test {

struct ProcessResult {
  int status = 0;  // As in a shell: 128 + N after signal N, and 127 if it could not be started.
  std::string out;
  std::string err;
  // Peak resident memory. Linux counts what the caller itself had resident at the start, so free
  // large arrays before measuring.
  std::uint64_t peak_bytes = 0;
};

// For `EXPECT_EQ(result.status, 0) << result`.
std::ostream& operator<<(std::ostream& stream, const ProcessResult& result);

// Runs a program to its end, with no shell, an empty input and this process's environment.
// arguments[0] is a path, or a name on PATH. An empty `directory` is the current one.
ProcessResult run_process(const std::vector<std::string>& arguments,
                          const std::filesystem::path& directory = {});

}  // namespace pp::test
