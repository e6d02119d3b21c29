#include "cuda/toolkit.hpp"

#include <cuda.h>

#include <cstdlib>
#include <initializer_list>

#include "common/library.hpp"

namespace pp::vendor {
namespace {

struct Driver {
  SharedObject object{{"libcuda.so.1"}};
  decltype(&cuCtxPushCurrent_v2) push = PP_FIND(object, cuCtxPushCurrent_v2);
  decltype(&cuCtxPopCurrent_v2) pop = PP_FIND(object, cuCtxPopCurrent_v2);
};

const Driver& driver() {
  static const Driver instance;
  return instance;
}

}  // namespace

SharedObject open_toolkit_library(const std::string& name, int major) {
  const std::string file = "lib" + name + ".so." + std::to_string(major);
  std::vector<std::string> names = {file};
  for (const char* toolkit :
       std::initializer_list<const char*>{secure_getenv("CUDA_PATH"), secure_getenv("CUDA_HOME"),
                                          "/usr/local/cuda", "/opt/cuda"}) {
    if (toolkit != nullptr && *toolkit != '\0') {
      names.insert(names.end(), {toolkit + ("/lib64/" + file), toolkit + ("/lib/" + file)});
    }
  }
  return SharedObject(names);
}

CurrentContext::CurrentContext(void* context) {
  require(driver().push(static_cast<CUcontext>(context)) == CUDA_SUCCESS,
          "the card's context cannot be made current");
}

CurrentContext::~CurrentContext() {
  CUcontext popped = nullptr;
  driver().pop(&popped);
}

}  // namespace pp::vendor
