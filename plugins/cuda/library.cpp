#include "library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>
#include <perfport/sdk/backend.hpp>

namespace pp::cuda {

Library::Library(const std::vector<std::string>& names) {
  std::string tried;
  std::error_code ignored;
  for (const std::string& name : names) {
    handle_ = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ != nullptr) {
      return;
    }
    // That a later choice does not exist is no news.
    if (tried.empty() || std::filesystem::exists(name, ignored)) {
      tried += tried.empty() ? "" : "; ";
      tried += dlerror();
    }
  }
  throw sdk::Error(PP_ERROR_NOT_FOUND, tried);
}

std::string Library::path() const {
  link_map* map = nullptr;
  dlinfo(handle_, RTLD_DI_LINKMAP, &map);
  return std::filesystem::weakly_canonical(map->l_name);
}

Library::Symbol Library::required(const char* name) const {
  const Symbol symbol = optional(name);
  if (symbol.address == nullptr) {
    throw sdk::Error(PP_ERROR_NO_DEVICE, path() + " is too old: it lacks " + name,
                     "update the NVIDIA driver to one for CUDA 12 or later");
  }
  return symbol;
}

Library::Symbol Library::optional(const char* name) const {
  return {dlsym(handle_, name)};
}

}  // namespace pp::cuda
