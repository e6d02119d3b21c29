#include <cstdint>

#include "targets.hpp"

#ifndef PP_FUZZ_TARGET
#define PP_FUZZ_TARGET try_source
#endif

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  pp::fuzz::PP_FUZZ_TARGET({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
