// An NVRTC of version MAJOR.FAKE_NVRTC_MINOR, whose output is only a label: "sm_90 by 12040".
// Version 12 knows sm_50 to sm_90, and version 13 sm_75 to sm_120.
#pragma GCC visibility push(default)
#include <nvrtc.h>
#pragma GCC visibility pop

#include <algorithm>
#include <array>
#include <cstring>

#include "setting.hpp"

namespace {

constexpr auto kArchitectures =
    MAJOR == 12 ? std::array{50, 70, 75, 80, 90} : std::array{75, 80, 90, 100, 120};

std::string& output(nvrtcProgram program) {
  return *reinterpret_cast<std::string*>(program);
}

}  // namespace

nvrtcResult nvrtcVersion(int* major, int* minor) {
  *major = MAJOR;
  *minor = setting("FAKE_NVRTC_MINOR", 0);
  return NVRTC_SUCCESS;
}
const char* nvrtcGetErrorString(nvrtcResult) {
  return "fake failure";
}
nvrtcResult nvrtcGetNumSupportedArchs(int* count) {
  *count = kArchitectures.size();
  return NVRTC_SUCCESS;
}
nvrtcResult nvrtcGetSupportedArchs(int* architectures) {
  std::ranges::copy(kArchitectures, architectures);
  return NVRTC_SUCCESS;
}
nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char*, const char*, int,
                               const char* const*, const char* const*) {
  *program = reinterpret_cast<nvrtcProgram>(new std::string);
  return NVRTC_SUCCESS;
}
nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
  delete &output(*program);
  return NVRTC_SUCCESS;
}
nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int, const char* const* options) {
  const int version = 1000 * MAJOR + 10 * setting("FAKE_NVRTC_MINOR", 0);
  output(program) = std::strchr(options[0], '=') + 1 + (" by " + std::to_string(version));
  return NVRTC_SUCCESS;
}
nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram, size_t*) {
  return NVRTC_ERROR_INVALID_PROGRAM;
}
nvrtcResult nvrtcGetProgramLog(nvrtcProgram, char*) {
  return NVRTC_ERROR_INVALID_PROGRAM;
}
nvrtcResult nvrtcGetPTXSize(nvrtcProgram program, size_t* size) {
  *size = output(program).size();
  return NVRTC_SUCCESS;
}
nvrtcResult nvrtcGetPTX(nvrtcProgram program, char* bytes) {
  std::ranges::copy(output(program), bytes);
  return NVRTC_SUCCESS;
}
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t* size) {
  *size = output(program).starts_with("sm_") ? output(program).size() : 0;
  return NVRTC_SUCCESS;
}
nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* bytes) {
  return nvrtcGetPTX(program, bytes);
}
