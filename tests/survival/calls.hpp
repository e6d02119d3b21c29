// Calling the functions of kernels/ through compiler.h. It needs no test framework.
#pragma once

#include <perfport/compiler.h>

#include <span>
#include <string>
#include <vector>

#include "common/handles.hpp"

namespace pp::test {

// With only the plugins of PP_PLUGIN_PATH, if that is set.
apps::Context make_context();

apps::Module load_kernels(pp_context* context, const std::string& file, pp_module_desc desc = {});

pp_status call(const apps::Module& module, const char* name, const std::vector<pp_value>& arguments,
               pp_call_desc desc, pp_scalar* result = nullptr);

// A sink whose `text` is a std::string.
inline void append(void* text, const char* bytes, size_t size) {
  static_cast<std::string*>(text)->append(bytes, size);
}

inline pp_value scalar(int64_t value, pp_type type = PP_TYPE_I32) {
  return {PP_VALUE_SCALAR, type, {.scalar = {.i = value}}};
}

template <typename T>
pp_value host_array(std::vector<T>& elements, pp_type type) {
  return {PP_VALUE_HOST, type, {.host = {elements.data(), elements.size() * sizeof(T)}}};
}

// A call of relax.c on random data, with two host arrays and a resident buffer.
class Relaxation {
 public:
  Relaxation(pp_context* context, int count, unsigned seed);

  // Returns the first failure, and throws std::logic_error at a wrong answer.
  pp_status run(const apps::Module& module, pp_call_desc desc);

 private:
  std::vector<unsigned> in_;
  std::vector<unsigned> kept_;
  apps::Buffer resident_;
};

}  // namespace pp::test
