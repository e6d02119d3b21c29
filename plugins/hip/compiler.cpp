#include "compiler.hpp"

#include "helper.hpp"
#include "target.hpp"

namespace pp::hip {
namespace {

// Each is hiprtc's default where that was checked, as is correctly rounded division.
constexpr const char* kOptions[] = {"-fno-gpu-flush-denormals-to-zero", "-mno-unsafe-fp-atomics"};

// Whatever the options, ROCm 5 links the bare instruction for a float's square root, which is off
// by one bit and flushes subnormals. This definition takes its place. A double has enough bits
// that rounding twice is harmless.
constexpr const char* kPreamble = R"(#if defined(__AMDGCN__) && __clang_major__ < 18
extern "C" __device__ float __ocml_sqrt_f32(float x) { return (float)sqrt((double)x); }
#endif
#line 1 "kernel.hip"
)";

}  // namespace

std::string compiler_identity(const std::string& /*target*/) {
  std::string identity = ask_helper({"identify"});
  for (const char* option : kOptions) {
    identity += std::string(" ") + option;
  }
  return identity + '\n' + kPreamble;
}

std::string compile(const sdk::CompileRequest& request) {
  const Target target(request.target);
  std::vector<std::string> arguments = {
      "compile", "--offload-arch=" + request.target,
      request.fusing ? "-ffp-contract=fast" : "-ffp-contract=off"};
  arguments.insert(arguments.end(), std::begin(kOptions), std::end(kOptions));
  arguments.insert(arguments.end(), request.options.begin(), request.options.end());
  // hiprtc cannot list the architectures that it knows, and some releases abort on the others.
  return ask_helper(std::move(arguments), kPreamble + request.source,
                    "; this ROCm may be too old for " + target.processor());
}

}  // namespace pp::hip
