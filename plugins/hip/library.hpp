// Finding ROCm's libraries, for the plugin and its helper alike.
#pragma once

#include <filesystem>

namespace pp::hip {

// Opened at run time and never closed.
class Library {
 public:
  // libamdhip64: the copy that the program already uses, or else the newest that is installed.
  static Library runtime();
  // The hiprtc of the same release as `runtime`. Throws PP_ERROR_NOT_FOUND if there is none.
  static Library compiler(const Library& runtime);

  // With links resolved, so its name holds the release.
  const std::filesystem::path& file() const { return file_; }

  // Converts to whichever type of function it is assigned to.
  struct Address {
    void* value;

    template <typename Result, typename... Parameters>
    using Pointer = Result (*)(Parameters...);

    template <typename Result, typename... Parameters>
    operator Pointer<Result, Parameters...>() const {
      return reinterpret_cast<Pointer<Result, Parameters...>>(value);
    }
  };

  // Throws if there is no such function.
  Address operator[](const char* name) const;

 private:
  // `function` is any that the library must have.
  Library(void* handle, const char* function);

  void* handle_;
  std::filesystem::path file_ = "libamdhip64";
};

}  // namespace pp::hip
