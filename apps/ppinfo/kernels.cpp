#include "ppinfo/kernels.hpp"

#include <perfport/base.h>

namespace pp::apps {
namespace {

struct Source {
  std::string_view file;
  std::string_view text;
};

constexpr Source kSources[] = {
#include "kernels.inc"
};

std::string_view suffix_of(std::string_view dialect) {
  if (dialect == PP_DIALECT_CUDA || dialect == PP_DIALECT_HIP) {
    return ".cu";
  }
  if (dialect == PP_DIALECT_OPENCL) {
    return ".cl";
  }
  if (dialect == PP_DIALECT_WGSL) {
    return ".wgsl";
  }
  return dialect == PP_DIALECT_C ? ".c" : "";
}

}  // namespace

std::string embedded_kernels(std::string_view stem, std::string_view dialect) {
  const std::string file = std::string(stem).append(suffix_of(dialect));
  for (const Source& source : kSources) {
    if (source.file == file) {
      return std::string(source.text);
    }
  }
  return "";
}

std::string why_no_kernels(const std::string& dialect, const std::string& no_compiler) {
  if (suffix_of(dialect).empty()) {
    return "ppinfo has no kernels in the dialect '" + dialect + "'";
  }
  return no_compiler.empty() ? "" : "the device cannot compile kernels: " + no_compiler;
}

}  // namespace pp::apps
