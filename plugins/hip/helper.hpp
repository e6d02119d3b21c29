// The program pp-hiprtc, which keeps hiprtc out of the user's process: it aborts on an architecture
// that it does not know, and beside another library that is built on the same LLVM.
//
//   pp-hiprtc identify            names the compiler
//   pp-hiprtc compile OPTION...   compiles its standard input
//   pp-hiprtc rehearse LIBRARY    loads LIBRARY, and then ROCm's LLVM
//
// Its standard output is a file. The first byte, which is written last, is kAnswered plus a
// pp_status; the result or the error follows. So a host that reaps its children loses nothing.
#pragma once

#include <string>
#include <vector>

namespace pp::hip {

constexpr char kAnswered = 'A';

// The variable that gives the seconds after which the helper ends itself.
constexpr const char* kTimeoutVariable = "PP_HIP_TIMEOUT";

// Gives the helper's result, or throws its error. A crash or a hang is PP_ERROR_COMPILE, and
// `suspicion` is added to the message for a crash.
std::string ask_helper(std::vector<std::string> arguments, const std::string& input = {},
                       const std::string& suspicion = {});

}  // namespace pp::hip
