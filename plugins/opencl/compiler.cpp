#include "compiler.hpp"

#include "discovery.hpp"
#include "driver.hpp"

namespace pp::opencl {
namespace {

constexpr const char* kNoFusing = "#pragma OPENCL FP_CONTRACT OFF\n#line 1\n";

// Where the optimiser leaves a branch straight after a barrier, PoCL may send the whole group the
// way of its last work-item. A store that cannot be removed keeps the two apart. Each
// is different, or those that start both arms of a branch would be hoisted out of them.
constexpr const char* kPoclPreamble =
    "#define barrier(flags) ({ barrier(flags); volatile int pp_padding = __COUNTER__; })\n"
    "#define PP_ISOLATE_FORKS\n#line 1\n";

std::string preamble(cl_device_id device) {
  return is_pocl_on_cpu(device) ? kPoclPreamble : "";
}

cl_device_id device_for(const std::string& target) {
  for (cl_device_id device : list_devices()) {
    if (target_of(device) == target) {
      return device;
    }
  }
  throw sdk::Error(PP_ERROR_UNSUPPORTED,
                   "OpenCL compiles only for devices that are present, and none is " + target);
}

// Compilers built on clang count their warnings and errors on stderr, unless carets are off.
// Other drivers get only standard options, so NVIDIA's still counts errors there.
std::string quiet_options(cl_device_id device) {
  if (is_oclgrind(device)) {
    return "-w -fno-caret-diagnostics";
  }
  if (is_pocl(device)) {
    // PoCL takes only standard options, but hands clang a definition together with what follows a
    // tab. At worst that is the body of a macro that nothing uses.
    return "-w -DPP_QUIET=\t-fno-caret-diagnostics";
  }
  return "-w";
}

std::string base_options(cl_device_id device) {
  std::string options = quiet_options(device);
  const auto config = device_info<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG);
  if ((config & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0) {
    options += " -cl-fp32-correctly-rounded-divide-sqrt";
  }
  return options;
}

// OpenCL takes its options as one string, so the value of one that holds a space needs quotes.
std::string quoted(const std::string& option) {
  if (option.find(' ') == std::string::npos) {
    return option;
  }
  if (option.starts_with("-I") || option.starts_with("-D")) {
    return option.substr(0, 2) + " \"" + option.substr(2) + '"';
  }
  return '"' + option + '"';
}

std::string binary_of(cl_program program) {
  size_t size = 0;
  check(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr),
        "measuring a program's binary");
  std::string binary(size, '\0');
  char* destination = binary.data();
  check(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof destination, &destination, nullptr),
        "reading a program's binary");
  return binary;
}

}  // namespace

std::string compiler_identity(const std::string& target) {
  cl_device_id device = device_for(target);
  return platform_text(device, CL_PLATFORM_VERSION) + '\n' +
         device_text(device, CL_DEVICE_VERSION) + '\n' + base_options(device) + preamble(device);
}

std::string compile(const sdk::CompileRequest& request) {
  cl_device_id device = device_for(request.target);
  const auto context = context_of(device);
  const std::string source = preamble(device) + (request.fusing ? "" : kNoFusing) + request.source;
  const char* text = source.c_str();
  const auto program = create("creating a program", clCreateProgramWithSource,
                              context->handle.get(), 1, &text, nullptr);

  std::string options = base_options(device);
  for (const std::string& option : request.options) {
    options += ' ' + quoted(option);
  }
  const cl_int error = clBuildProgram(program.get(), 1, &device, options.c_str(), nullptr, nullptr);
  if (error == CL_BUILD_PROGRAM_FAILURE || error == CL_INVALID_BINARY) {
    throw sdk::Error(PP_ERROR_COMPILE, "the OpenCL compiler failed:\n" +
                                           query_text(clGetProgramBuildInfo, program.get(), device,
                                                      CL_PROGRAM_BUILD_LOG));
  }
  if (error != CL_SUCCESS) {
    fail(error, "compiling with '" + options + "'");
  }
  return binary_of(program.get());
}

}  // namespace pp::opencl
