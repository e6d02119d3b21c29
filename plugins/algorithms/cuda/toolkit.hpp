// What the libraries for CUDA share.
#pragma once

#include "common/shared_object.hpp"

namespace pp::vendor {

// Opens lib<name>.so.<major>: where the loader finds it, or else in a toolkit.
SharedObject open_toolkit_library(const std::string& name, int major);

// Makes a driver context current while it lives.
class CurrentContext {
 public:
  explicit CurrentContext(void* context);
  CurrentContext(const CurrentContext&) = delete;
  CurrentContext& operator=(const CurrentContext&) = delete;
  ~CurrentContext();
};

}  // namespace pp::vendor
