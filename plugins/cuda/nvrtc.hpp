// NVRTC, opened at run time, and the choice among the versions that are installed.
#pragma once

#include <nvrtc.h>

#include "library.hpp"

namespace pp::cuda {

struct Nvrtc {
  Library library;

  decltype(&nvrtcVersion) get_version = library.required("nvrtcVersion");
  decltype(&nvrtcGetErrorString) error_text = library.required("nvrtcGetErrorString");
  decltype(&nvrtcGetNumSupportedArchs) arch_count = library.required("nvrtcGetNumSupportedArchs");
  decltype(&nvrtcGetSupportedArchs) archs = library.required("nvrtcGetSupportedArchs");
  decltype(&nvrtcCreateProgram) create = library.required("nvrtcCreateProgram");
  decltype(&nvrtcDestroyProgram) destroy = library.required("nvrtcDestroyProgram");
  decltype(&nvrtcCompileProgram) compile = library.required("nvrtcCompileProgram");
  decltype(&nvrtcGetProgramLogSize) log_size = library.required("nvrtcGetProgramLogSize");
  decltype(&nvrtcGetProgramLog) log = library.required("nvrtcGetProgramLog");
  decltype(&nvrtcGetCUBINSize) cubin_size = library.required("nvrtcGetCUBINSize");
  decltype(&nvrtcGetCUBIN) cubin = library.required("nvrtcGetCUBIN");
  decltype(&nvrtcGetPTXSize) ptx_size = library.required("nvrtcGetPTXSize");
  decltype(&nvrtcGetPTX) ptx = library.required("nvrtcGetPTX");

  void check(nvrtcResult result) const;
  int version() const;  // as the driver gives its own: 12040 is 12.4
  std::string name() const;
};

struct Compiler {
  Nvrtc api;
  std::string architecture;  // "sm_90" for a cubin that the card loads, or "compute_90" for PTX
  std::string obstacle;      // why this machine's driver cannot load that; empty if it can
};

// The newest NVRTC that suits both the card and the driver, or failing that the card. With none it
// throws PP_ERROR_NOT_FOUND. It starts no driver, and needs none.
Compiler choose_compiler(int sm);

}  // namespace pp::cuda
