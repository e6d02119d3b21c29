#include "module.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <map>
#include <system_error>

namespace pp::tbb {
namespace {

// A library that exists only in memory, so that no folder needs to allow execution.
class MemoryFile {
 public:
  MemoryFile() : descriptor_(memfd_create("perfport-kernel", MFD_CLOEXEC)) {
    check(descriptor_ >= 0);
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  void write(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
      check(written > 0);
      bytes.remove_prefix(written);
    }
  }

  // dlopen returns an earlier library that has the same path, and descriptors are reused. So the
  // path spells out the inode's bits, in components that lead nowhere.
  std::string unique_path() const {
    struct stat file;
    check(fstat(descriptor_, &file) == 0);
    std::string path = "/proc/self/fd/";
    for (ino_t bits = file.st_ino; bits != 0; bits >>= 1) {
      path += (bits & 1) != 0 ? "./" : "/";
    }
    return path + std::to_string(descriptor_);
  }

 private:
  static void check(bool succeeded) {
    if (!succeeded) {
      const std::string cause = std::generic_category().message(errno);
      throw sdk::Error(PP_ERROR_OUT_OF_MEMORY, "cannot hold a kernel's code in memory: " + cause);
    }
  }

  int descriptor_;
};

class Module final : public sdk::Module {
 public:
  explicit Module(std::string_view binary) {
    const MemoryFile file;
    file.write(binary);
    library_ = dlopen(file.unique_path().c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library_ == nullptr) {
      throw sdk::Error(PP_ERROR_COMPILE, std::string("cannot load a kernel's code: ") + dlerror());
    }
  }

  ~Module() override { dlclose(library_); }

  sdk::Function& function(const std::string& entry) override {
    void* address = dlsym(library_, entry.c_str());
    if (address == nullptr || !defines(address)) {
      throw sdk::Error(PP_ERROR_NOT_FOUND, "the program has no entry point '" + entry + "'");
    }
    const auto [place, is_new] = functions_.try_emplace(entry);
    if (is_new) {
      place->second.entry = reinterpret_cast<pp_c_entry>(address);
    }
    return place->second;
  }

 private:
  // dlsym also finds the functions of libc and libm.
  bool defines(void* address) const {
    void* ours = nullptr;
    void* owner = nullptr;
    Dl_info unused;
    dlinfo(library_, RTLD_DI_LINKMAP, &ours);
    dladdr1(address, &unused, &owner, RTLD_DL_LINKMAP);
    return owner == ours;
  }

  void* library_ = nullptr;
  std::map<std::string, Function> functions_;
};

}  // namespace

std::unique_ptr<sdk::Module> load_module(std::string_view binary) {
  return std::make_unique<Module>(binary);
}

}  // namespace pp::tbb
