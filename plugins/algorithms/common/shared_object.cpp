#include "common/shared_object.hpp"

#include <dlfcn.h>

#include <stdexcept>

namespace pp::vendor {

SharedObject::SharedObject(const std::vector<std::string>& names) {
  std::string reason;
  for (const std::string& name : names) {
    handle_ = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ != nullptr) {
      return;
    }
    if (reason.empty()) {
      reason = dlerror();
    }
  }
  throw std::runtime_error(reason);
}

void* SharedObject::address(const char* name) const {
  void* const found = dlsym(handle_, name);
  if (found == nullptr) {
    throw std::runtime_error(std::string("the installed library lacks ") + name);
  }
  return found;
}

}  // namespace pp::vendor
