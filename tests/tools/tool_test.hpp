// A fixture that runs the real tools in a folder of its own.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "support/files.hpp"
#include "support/process.hpp"

namespace pp::test {

using Words = std::vector<std::string>;

std::string tool(const std::string& name);
std::string example(const std::string& name);
std::string kernel(const std::string& name);
std::string fixture(const std::string& name);

Words operator+(Words words, const Words& more);

// A version 1 file with this header, which needs no padding to be valid.
std::string npy_file(const std::string& dictionary, const std::string& data);

template <typename T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

testing::AssertionResult succeeded(const ProcessResult& result);
testing::AssertionResult contains(const std::string& text, const std::string& part);

class ToolTest : public testing::Test {
 protected:
  ProcessResult run(const std::string& name, const Words& words) const;

  // Calls a function of kernels/arguments.c, by default on `reference`.
  ProcessResult call(const Words& words, const std::string& device = "reference") const;

  // Runs a tool from a shell script that sets up limits or redirections and ends in `"$@"`.
  ProcessResult run_in_shell(const std::string& script, const std::string& name,
                             const Words& words) const;

  // The run ended with `status`, named every cause, printed no result, and left no temporary.
  testing::AssertionResult refused(const ProcessResult& result, int status,
                                   const Words& causes) const;

  void save_bytes(const std::string& name, const std::string& descr, const std::string& shape,
                  const std::string& data, bool is_fortran_order = false) const;

  template <typename T>
  void save(const std::string& name, const std::string& descr, const std::vector<T>& values) const {
    save_bytes(name, descr, std::to_string(values.size()) + ",", bytes_of(values));
  }

  // The parts of a .npy file that pprun wrote.
  std::string header(const std::string& name) const;

  template <typename T>
  std::vector<T> load(const std::string& name) const {
    const std::string data = read_file(folder_ / name).substr(header(name).size());
    const auto* first = reinterpret_cast<const T*>(data.data());
    const std::size_t count = data.size() / sizeof(T);
    return {first, first + count};
  }

  TempDir folder_;
};

}  // namespace pp::test
