#pragma once

#include <string>
#include <vector>

namespace pp::tbb {

// A private folder under TMPDIR, removed with all that it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  std::string path(const std::string& name) const { return path_ + '/' + name; }
  void write(const std::string& name, const std::string& content) const;
  // Empty if there is no such file.
  std::string read(const std::string& name) const;

 private:
  std::string path_;
};

struct ProcessResult {
  bool failed = false;
  std::string output;  // stdout and stderr together
};

// Runs arguments[0], with no shell, on `input`. Its standard streams are files in `folder`.
ProcessResult run_process(const std::vector<std::string>& arguments, const std::string& input,
                          const TemporaryFolder& folder);

}  // namespace pp::tbb
