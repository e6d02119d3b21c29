// Replaces three functions of libc in survival-host, so that writing under PP_CACHE_DIR goes wrong
// as DISK_FAULT says:
//
//   read-only   no file can be made
//   full        a write stops halfway, and the next one fails
//   rename      no file can be renamed
//   killed      halfway through a binary, it makes PP_CACHE_DIR/stalled, pauses, and is killed
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string>

namespace {

bool is_fault(std::string_view name) {
  const char* fault = std::getenv("DISK_FAULT");
  return fault != nullptr && name == fault;
}

std::string cache_folder() {
  const char* folder = std::getenv("PP_CACHE_DIR");
  return folder != nullptr ? folder : "";
}

bool is_in_cache(int descriptor) {
  std::error_code error;
  return std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor), error)
      .native()
      .starts_with(cache_folder());
}

int refuse(int error) {
  errno = error;
  return -1;
}

}  // namespace

#pragma GCC visibility push(default)

int bad_mkostemp(char* pattern, int flags) asm("mkostemp");
int bad_rename(const char* from, const char* to) asm("rename");
ssize_t bad_write(int descriptor, const void* data, size_t size) asm("write");

int bad_mkostemp(char* pattern, int flags) {
  if (is_fault("read-only") && std::string_view(pattern).starts_with(cache_folder())) {
    return refuse(EROFS);
  }
  return mkostemps(pattern, 0, flags);
}

int bad_rename(const char* from, const char* to) {
  if (is_fault("rename") && std::string_view(to).starts_with(cache_folder())) {
    return refuse(EBUSY);
  }
  return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

ssize_t bad_write(int descriptor, const void* data, size_t size) {
  if (is_fault("full") && is_in_cache(descriptor)) {
    if (lseek(descriptor, 0, SEEK_CUR) > 0) {
      return refuse(ENOSPC);
    }
    size /= 2;
  }
  if (is_fault("killed") && is_in_cache(descriptor) &&
      std::string_view(static_cast<const char*>(data), size).starts_with("\177ELF")) {
    syscall(SYS_write, descriptor, data, size / 2);
    std::filesystem::create_directory(cache_folder() + "/stalled");
    usleep(300'000);
    std::raise(SIGKILL);
  }
  return syscall(SYS_write, descriptor, data, size);
}

#pragma GCC visibility pop
