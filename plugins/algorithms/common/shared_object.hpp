#pragma once

#include <string>
#include <vector>

namespace pp::vendor {

// A third party's library, opened at run time and never closed.
class SharedObject {
 public:
  // Opens the first of `names` that loads. With none, throws why the first did not.
  explicit SharedObject(const std::vector<std::string>& names);

  template <typename Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(address(name));
  }

 private:
  void* address(const char* name) const;

  void* handle_ = nullptr;
};

}  // namespace pp::vendor

// A function that a header declares.
#define PP_FIND(object, name) (object).find<decltype(name)>(#name)
