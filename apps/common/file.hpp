// Files that are read in pieces, and files that are replaced whole or not at all.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace pp::apps {

// Messages leave the file's name to the caller.
class InputFile {
 public:
  explicit InputFile(const std::string& path);
  InputFile(InputFile&& other) noexcept;
  ~InputFile();

  uint64_t size() const { return size_; }

  // Throws if the file ends sooner.
  void read(uint64_t offset, void* data, size_t size) const;

  // Up to `size` bytes from the start.
  std::string head(size_t size) const;

 private:
  int descriptor_;
  uint64_t size_ = 0;
};

// A temporary beside `target`, which takes its place on `commit` and is otherwise removed.
class StagedFile {
 public:
  explicit StagedFile(std::filesystem::path target);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile();

  const std::string& temporary() const { return temporary_; }

  void write(const void* data, size_t size);
  void close();
  void commit();

 private:
  std::filesystem::path target_;
  std::string temporary_;
  int descriptor_ = -1;
};

// The file that writing to `path` would reach, whether or not it exists yet.
std::filesystem::path resolve_output(const std::filesystem::path& path);

// Throws if `target` cannot be written, or is one of the inputs.
void check_output(const std::filesystem::path& target, const std::vector<std::string>& inputs);

// While this lives, an interrupt makes StagedFile::write throw and takes effect only afterwards,
// so that it leaves no temporary behind.
class DeferredInterrupts {
 public:
  DeferredInterrupts();
  DeferredInterrupts(const DeferredInterrupts&) = delete;
  DeferredInterrupts& operator=(const DeferredInterrupts&) = delete;
  ~DeferredInterrupts();

  static void check();  // throws if one is pending
};

}  // namespace pp::apps
