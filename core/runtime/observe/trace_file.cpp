#include "observe/trace_file.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>

#include "support/log.hpp"

namespace pp::runtime {
namespace {

// What a crash can lose.
constexpr size_t kMostPendingBytes = 1 << 16;
constexpr std::chrono::milliseconds kLongestPending{100};

// Of one length, so that the second fits on a full disk.
constexpr std::string_view kEnding = "\n],\"otherData\":{\"writeFailed\":false}}\n";
constexpr std::string_view kFailedEnding = "\n],\"otherData\":{\"writeFailed\":true }}\n";

// No other process writes the same.
std::string opening() {
  return concat(R"({"displayTimeUnit":"ns","traceEvents":[)", "\n", R"({"ph":"M","pid":)", getpid(),
                R"(,"tid":0,"name":"process_name","args":{"name":"perfport","origin_ns":)",
                TraceFile::origin_ns(), "}}");
}

bool holds(const Descriptor& file, off_t offset, std::string_view text) {
  std::string found(text.size(), '\0');
  return pread(file.get(), found.data(), found.size(), offset) > 0 && found == text;
}

bool write_at(const Descriptor& file, off_t offset, std::string_view text) {
  return lseek(file.get(), offset, SEEK_SET) >= 0 && file.write_all(text);
}

[[noreturn]] void raise_unwritable(const std::string& path) {
  const char* cause = std::strerror(errno);
  fail(PP_ERROR_INVALID_ARGUMENT, "cannot write the trace '", path, "': ", cause,
       "; PP_TRACE must name an ordinary file");
}

}  // namespace

// Its mutex guards the files too.
struct TraceFile::Registry {
  struct Entry {
    std::unique_ptr<TraceFile> file;
    size_t users = 0;
  };

  Registry() {
    pthread_atfork([] { registry().mutex.lock(); }, [] { registry().mutex.unlock(); },
                   [] {
                     for (const auto& [identity, entry] : registry().files) {
                       entry.file->is_inherited_ = true;
                     }
                     registry().is_forked = true;
                     registry().mutex.unlock();
                   });
    std::atexit([] {
      const std::lock_guard lock(registry().mutex);
      registry().is_exiting = true;
      for (const auto& [identity, entry] : registry().files) {
        entry.file->flush();
      }
    });
  }

  std::mutex mutex;
  std::map<std::pair<dev_t, ino_t>, Entry> files;
  const int64_t origin_ns = nanoseconds(Clock::now());
  bool is_forked = false;
  bool is_exiting = false;  // no later moment is sure to come, so nothing is held back
};

// Never destroyed, because static handles are released during exit.
TraceFile::Registry& TraceFile::registry() {
  static auto* const instance = new Registry;
  return *instance;
}

int64_t TraceFile::origin_ns() {
  return registry().origin_ns;
}

std::shared_ptr<TraceFile> TraceFile::open(const std::string& path) {
  std::shared_ptr<TraceFile> file = registry().is_forked ? nullptr : try_open(path);
  if (!file) {
    file = try_open(concat(path, ".", getpid()));
  }
  require(file != nullptr, "the trace '", path, "' is in use by another process");
  return file;
}

std::shared_ptr<TraceFile> TraceFile::try_open(const std::string& path) {
  Descriptor descriptor(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666));
  struct stat status {};
  if (!descriptor.is_open() || fstat(descriptor.get(), &status) != 0) {
    raise_unwritable(path);
  }
  const std::pair identity(status.st_dev, status.st_ino);
  std::unique_lock lock(registry().mutex);
  auto found = registry().files.find(identity);
  if (found == registry().files.end()) {
    if (S_ISREG(status.st_mode) && flock(descriptor.get(), LOCK_EX | LOCK_NB) != 0 &&
        errno == EWOULDBLOCK) {
      return nullptr;
    }
    auto made = std::make_unique<TraceFile>(path, std::move(descriptor));
    found = registry().files.emplace(identity, Registry::Entry{std::move(made)}).first;
  }
  ++found->second.users;
  lock.unlock();
  return {found->second.file.get(), [found](TraceFile*) {
            const std::lock_guard last(registry().mutex);
            found->second.file->flush();
            if (--found->second.users == 0) {
              registry().files.erase(found);
            }
          }};
}

TraceFile::TraceFile(std::string path, Descriptor file)
    : path_(std::move(path)), file_(std::move(file)) {
  const off_t ending = lseek(file_.get(), 0, SEEK_END) - std::ssize(kEnding);
  if (holds(file_, 0, opening()) && holds(file_, ending, kEnding)) {
    end_ = ending;
    return;
  }
  pending_ = opening();
  // A device such as /dev/null cannot be cut short, and need not be.
  if ((ftruncate(file_.get(), 0) != 0 && errno != EINVAL) || !write_pending()) {
    raise_unwritable(path_);
  }
}

TraceFile::~TraceFile() {
  if (!is_inherited_) {
    flock(file_.get(), LOCK_UN);  // which a child's copy of the descriptor would keep
  }
}

void TraceFile::append(std::string_view record) {
  const std::lock_guard lock(registry().mutex);
  pending_.append(",\n").append(record);
  if (pending_.size() >= kMostPendingBytes || registry().is_exiting ||
      Clock::now() - flushed_ > kLongestPending) {
    flush();
  }
}

bool TraceFile::write_pending() {
  const auto size = static_cast<off_t>(pending_.size());
  const bool is_written = write_at(file_, end_, pending_.append(kEnding));
  end_ += is_written ? size : 0;
  pending_.clear();
  return is_written;
}

void TraceFile::flush() {
  flushed_ = Clock::now();
  if (is_inherited_ || has_failed_) {
    pending_.clear();
  } else if (!pending_.empty() && !write_pending()) {
    has_failed_ = true;
    log(PP_LOG_WARNING, "the trace '", path_, "' ends early: ", std::strerror(errno));
    if (ftruncate(file_.get(), end_ + std::ssize(kFailedEnding)) == 0) {
      write_at(file_, end_, kFailedEnding);
    }
  }
}

}  // namespace pp::runtime
