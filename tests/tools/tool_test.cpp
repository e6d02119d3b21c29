#include "tool_test.hpp"

#include <filesystem>

namespace pp::test {

std::string tool(const std::string& name) {
  return build_dir() / "bin" / name;
}

std::string example(const std::string& name) {
  return source_dir() / "apps/examples" / name;
}

std::string kernel(const std::string& name) {
  return source_dir() / "tests/tools/kernels" / name;
}

std::string fixture(const std::string& name) {
  return source_dir() / "tests/tools/data" / name;
}

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

std::string npy_file(const std::string& dictionary, const std::string& data) {
  const size_t length = dictionary.size() + 1;
  const std::string prefix = {1, 0, static_cast<char>(length), static_cast<char>(length >> 8)};
  return "\x93NUMPY" + prefix + dictionary + "\n" + data;
}

testing::AssertionResult succeeded(const ProcessResult& result) {
  return result.status == 0 ? testing::AssertionSuccess() : testing::AssertionFailure() << result;
}

testing::AssertionResult contains(const std::string& text, const std::string& part) {
  if (text.find(part) == std::string::npos) {
    return testing::AssertionFailure() << "no \"" << part << "\" in:\n" << text;
  }
  return testing::AssertionSuccess();
}

ProcessResult ToolTest::run(const std::string& name, const Words& words) const {
  return run_process(Words{tool(name)} + words, folder_.path());
}

ProcessResult ToolTest::call(const Words& words, const std::string& device) const {
  return run("pprun", Words{kernel("arguments.c"), "--device", device} + words);
}

ProcessResult ToolTest::run_in_shell(const std::string& script, const std::string& name,
                                     const Words& words) const {
  return run_process(Words{"sh", "-c", script, "sh", tool(name)} + words, folder_.path());
}

testing::AssertionResult ToolTest::refused(const ProcessResult& result, int status,
                                           const Words& causes) const {
  if (result.status != status || !result.out.empty()) {
    return testing::AssertionFailure()
           << "expected status " << status << " and no output: " << result;
  }
  for (const std::string& cause : causes) {
    if (testing::AssertionResult found = contains(result.err, cause); !found) {
      return found;
    }
  }
  for (const auto& entry : std::filesystem::directory_iterator(folder_.path())) {
    if (entry.path().filename().string().starts_with(".perfport")) {
      return testing::AssertionFailure() << entry.path() << " was left behind";
    }
  }
  return testing::AssertionSuccess();
}

void ToolTest::save_bytes(const std::string& name, const std::string& descr,
                          const std::string& shape, const std::string& data,
                          bool is_fortran_order) const {
  const std::string order = is_fortran_order ? "True" : "False";
  write_file(folder_ / name, npy_file("{'descr': '" + descr + "', 'fortran_order': " + order +
                                          ", 'shape': (" + shape + "), }",
                                      data));
}

std::string ToolTest::header(const std::string& name) const {
  const std::string content = read_file(folder_ / name);
  return content.substr(0, content.find('\n', 10) + 1);
}

}  // namespace pp::test
