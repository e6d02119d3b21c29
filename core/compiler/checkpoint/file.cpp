#include "checkpoint/file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "support/digest.hpp"

namespace pp::compiler::checkpoint {
namespace {

constexpr std::array<char, 8> kMagic = {'P', 'P', 'C', 'K', 'P', 'T', '\r', '\n'};
constexpr uint64_t kVersion = 1;
constexpr uint64_t kLargestIndex = uint64_t{64} << 20;

struct Preamble {
  std::array<char, 8> magic{};
  uint64_t version = 0;
  uint64_t index_offset = 0;
  uint64_t index_size = 0;
  uint64_t index_checksum = 0;
};

std::span<char> bytes_of(Preamble& preamble) {
  return {reinterpret_cast<char*>(&preamble), sizeof preamble};
}

std::string last_failure() {
  return std::generic_category().message(errno);
}

}  // namespace

void refuse(const std::string& path, const std::string& why, pp_status status) {
  throw Error(status, cat("the checkpoint '", path, "' ", why));
}

Descriptor::~Descriptor() {
  if (number_ >= 0) {
    ::close(number_);
  }
}

// Without O_NONBLOCK, opening a pipe would wait for its other end.
bool Descriptor::open(const std::string& path, int flags) {
  number_ = ::open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, 0666);
  return number_ >= 0;
}

Reader::Reader(std::string path, const split::Ranks& ranks) : path_(std::move(path)) {
  if (!file_.open(path_, O_RDONLY) && errno != ENOENT) {
    refuse(path_, "cannot be opened: " + last_failure());
  }
  const std::vector<uint64_t> seen = ranks.gather(std::vector{file_.get() >= 0 ? load_index() : 0});
  if (std::ranges::count(seen, seen[0]) != std::ssize(seen)) {
    refuse(path_, "is not the same file for all ranks; put it on a file system that they share");
  }
}

uint64_t Reader::load_index() {
  struct stat status = {};
  Preamble preamble;
  if (::fstat(file_.get(), &status) == 0 && S_ISREG(status.st_mode)) {
    read(0, bytes_of(preamble).first(std::min<size_t>(status.st_size, sizeof preamble)));
  }
  if (preamble.magic != kMagic) {
    throw Error(PP_ERROR_INVALID_ARGUMENT,
                cat('\'', path_, "' exists and is not a checkpoint; choose another file"));
  }
  if (preamble.version > kVersion) {
    refuse(path_,
           cat("has format version ", preamble.version, ", and this release reads up to ", kVersion,
               "; upgrade perfport"),
           PP_ERROR_UNSUPPORTED);
  }
  const auto size = static_cast<uint64_t>(status.st_size);
  if (preamble.version == 0 || preamble.index_size > std::min(size, kLargestIndex) ||
      preamble.index_offset != size - preamble.index_size) {
    refuse_damage("its length is not as recorded");
  }
  std::string text(preamble.index_size, '\0');
  read(static_cast<int64_t>(preamble.index_offset), text);
  if (digest(text) != preamble.index_checksum) {
    refuse_damage("its index fails its checksum");
  }
  try {
    index_ = decode(text);
  } catch (const std::exception& error) {
    refuse_damage(error.what());
  }
  return preamble.index_checksum;
}

void Reader::read(int64_t offset, std::span<char> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::pread(file_.get(), bytes.data(), bytes.size(), offset);
    if (count < 0) {
      refuse(path_, "cannot be read: " + last_failure());
    }
    if (count == 0) {
      refuse_damage("it is truncated");
    }
    offset += count;
    bytes = bytes.subspan(count);
  }
}

void Reader::refuse_damage(const std::string& what) const {
  refuse(path_, cat("is damaged: ", what, "; restore a copy, or remove it to start again"));
}

Writer::Writer(std::string path, const split::Ranks& ranks)
    : path_(std::move(path)), ranks_(ranks) {
  std::error_code error;
  target_ = std::filesystem::weakly_canonical(std::filesystem::absolute(path_, error), error);
  if (error) {
    refuse(path_, "cannot be written: " + error.message());
  }
  partial_ = target_ + ".partial";
}

Writer::~Writer() {
  if (is_claimed_) {
    ::unlink(partial_.c_str());
  }
}

void Writer::fail() const {
  refuse(path_, "cannot be written: " + last_failure());
}

// What a killed run has left is taken over, since its lock went with it. Some file systems have no
// locks.
void Writer::claim() {
  if (!file_.open(partial_, O_WRONLY | O_CREAT | O_NOFOLLOW)) {
    fail();
  }
  struct stat opened = {};
  struct stat named = {};
  if ((::flock(file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
      ::fstat(file_.get(), &opened) != 0 || ::stat(partial_.c_str(), &named) != 0 ||
      opened.st_ino != named.st_ino) {
    refuse(path_, "is being written by another run");
  }
  if (::ftruncate(file_.get(), 0) != 0) {
    fail();
  }
  is_claimed_ = true;
}

void Writer::open() {
  if (ranks_.rank() == 0) {
    claim();
  }
  ranks_.meet();
  if (ranks_.rank() != 0 && !file_.open(partial_, O_WRONLY)) {
    refuse(path_, cat("cannot be written: ", last_failure(),
                      "; it must be on a file system that all ranks share"));
  }
  ranks_.meet();
}

void Writer::write(int64_t offset, std::span<const char> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::pwrite(file_.get(), bytes.data(), bytes.size(), offset);
    if (count < 0) {
      fail();
    }
    offset += count;
    bytes = bytes.subspan(count);
  }
}

// The data is on the disk before its name is, so that a crash leaves the old file or the new one.
void Writer::publish(const Index& index, int64_t end) {
  if (is_claimed_) {
    const std::string text = encode(index);
    Preamble preamble{kMagic, kVersion, static_cast<uint64_t>(end), text.size(), digest(text)};
    write(end, text);
    write(0, bytes_of(preamble));
  }
  if (::fsync(file_.get()) != 0) {
    fail();
  }
  ranks_.meet();
  if (!is_claimed_) {
    return;
  }
  if (std::rename(partial_.c_str(), target_.c_str()) != 0) {
    fail();
  }
  is_claimed_ = false;
  if (Descriptor folder; folder.open(std::filesystem::path(target_).parent_path(), O_RDONLY)) {
    ::fsync(folder.get());
  }
}

}  // namespace pp::compiler::checkpoint
