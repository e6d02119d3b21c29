#pragma once

#include <string>
#include <vector>

namespace pp::cuda {

// A shared library that is opened at run time and never closed.
class Library {
 public:
  // Opens the first of `names` that loads. With none, throws what was tried.
  explicit Library(const std::vector<std::string>& names);

  // Its file, with links resolved.
  std::string path() const;

  // A function that takes its type from the pointer that it initialises.
  struct Symbol {
    void* address;

    template <typename Function>
    operator Function*() const {
      return reinterpret_cast<Function*>(address);
    }
  };

  Symbol required(const char* name) const;
  // Null if the library is too old to have it.
  Symbol optional(const char* name) const;

 private:
  void* handle_ = nullptr;
};

}  // namespace pp::cuda
