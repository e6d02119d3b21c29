#include "common/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <random>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "common/tool.hpp"

namespace pp::apps {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const std::string& action) {
  throw std::system_error(errno, std::generic_category(), action);
}

std::atomic<int> pending_interrupt = 0;

void defer_interrupt(int signal) {
  pending_interrupt = signal;
}

// Signals that the parent ignores, as nohup does, stay ignored.
void handle_interrupts(void (*handler)(int)) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(signal, handler) == SIG_IGN) {
      std::signal(signal, SIG_IGN);
    }
  }
}

}  // namespace

// Without O_NONBLOCK, opening a pipe would wait for a writer.
InputFile::InputFile(const std::string& path)
    : descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) {
    fail("cannot open the file");
  }
  struct stat status = {};
  if (::fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    ::close(descriptor_);
    throw std::runtime_error(S_ISDIR(status.st_mode) ? "this is a folder, not a file"
                                                     : "this is not a regular file");
  }
  size_ = status.st_size;
}

InputFile::InputFile(InputFile&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), size_(other.size_) {}

InputFile::~InputFile() {
  if (descriptor_ >= 0) {
    ::close(descriptor_);
  }
}

void InputFile::read(uint64_t offset, void* data, size_t size) const {
  for (size_t done = 0; done < size;) {
    const ssize_t count = ::pread(descriptor_, static_cast<char*>(data) + done, size - done,
                                  static_cast<off_t>(offset + done));
    if (count < 0) {
      fail("cannot read the file");
    }
    if (count == 0) {
      throw std::runtime_error("the file is truncated");
    }
    done += count;
  }
}

std::string InputFile::head(size_t size) const {
  std::string bytes(std::min<uint64_t>(size, size_), '\0');
  read(0, bytes.data(), bytes.size());
  return bytes;
}

StagedFile::StagedFile(std::filesystem::path target)
    : target_(std::move(target)),
      temporary_(target_.parent_path() / (".perfport-" + std::to_string(::getpid()) + "-" +
                                          std::to_string(std::random_device()()))),
      descriptor_(::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) {
    fail("cannot create a file in " + target_.parent_path().string());
  }
  struct stat replaced = {};
  if (::stat(target_.c_str(), &replaced) == 0) {
    ::fchmod(descriptor_, replaced.st_mode & 0777);
  }
}

StagedFile::~StagedFile() {
  if (descriptor_ >= 0) {
    ::close(descriptor_);
  }
  if (!temporary_.empty()) {
    ::unlink(temporary_.c_str());
  }
}

void StagedFile::write(const void* data, size_t size) {
  for (size_t done = 0; done < size;) {
    DeferredInterrupts::check();
    const ssize_t count = ::write(descriptor_, static_cast<const char*>(data) + done, size - done);
    if (count < 0) {
      fail("cannot write the file");
    }
    done += count;
  }
}

void StagedFile::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0) {
    fail("cannot write the file");
  }
}

void StagedFile::commit() {
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) {
    fail("cannot replace " + target_.string());
  }
  temporary_.clear();
}

fs::path resolve_output(const fs::path& path) {
  fs::path target = fs::weakly_canonical(fs::absolute(path));
  while (fs::is_symlink(target)) {
    target = fs::weakly_canonical(target.parent_path() / fs::read_symlink(target));
  }
  return target;
}

void check_output(const fs::path& target, const std::vector<std::string>& inputs) {
  if (fs::exists(target)) {
    for (const std::string& input : inputs) {
      if (fs::equivalent(target, input)) {
        throw UsageError("this would overwrite the input " + quote(input) +
                         "; choose another file");
      }
    }
    if (!fs::is_regular_file(target)) {
      throw std::runtime_error("this exists and is not a regular file");
    }
    if (::access(target.c_str(), W_OK) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot write the file");
    }
  }
  const StagedFile trial(target);
}

DeferredInterrupts::DeferredInterrupts() {
  handle_interrupts(defer_interrupt);
}

void DeferredInterrupts::check() {
  if (pending_interrupt != 0) {
    throw std::runtime_error("interrupted");
  }
}

DeferredInterrupts::~DeferredInterrupts() {
  handle_interrupts(SIG_DFL);
  if (pending_interrupt != 0) {
    std::raise(pending_interrupt);
  }
}

}  // namespace pp::apps
