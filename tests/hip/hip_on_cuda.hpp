// HIP over the CUDA driver, and hiprtc over NVRTC, so that the plugin's source meets a real GPU.
// The build puts this ahead of plugins/hip/library.cpp, whose look-ups then end in the table below.
//
// The first card appears twice: as a gfx90a, whose shuffles cross 64 lanes through shared memory,
// and as a gfx1030, whose wavefront is a warp.
#pragma once

#include <cuda.h>
#include <dlfcn.h>
#include <hip/hiprtc.h>
#include <nvrtc.h>

#include <map>
#include <regex>
#include <sstream>

#include "hip/runtime_api.hpp"
#include "hip/signature_note.hpp"

// cuda.h turns a name into that of its current version.
#define PP_QUOTE(name) #name
#define PP_FIND(library, name) \
  reinterpret_cast<decltype(&(name))>(dlsym(pp::on_cuda::library(), PP_QUOTE(name)))
// Each error that the plugin tells apart has the same number in both.
#define CU(name, ...)                                  \
  [&] {                                                \
    static const auto call = PP_FIND(driver, name);    \
    return static_cast<hipError_t>(call(__VA_ARGS__)); \
  }()
#define RTC(name, ...) static_cast<hiprtcResult>(PP_FIND(nvrtc, name)(__VA_ARGS__))

namespace pp::on_cuda {

inline void* driver() {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  return library;
}

inline void* nvrtc() {
  static void* const library =
      dlopen(("libnvrtc.so." + std::to_string(CUDA_VERSION / 1000)).c_str(), RTLD_NOW);
  return library;
}

inline CUcontext context = nullptr;
inline thread_local int current = 0;
inline std::string source;
inline std::string output;  // the log, or the code

inline CUdeviceptr address(const void* pointer) {
  return reinterpret_cast<CUdeviceptr>(pointer);
}

inline hipError_t start(unsigned) {
  const hipError_t result = driver() == nullptr ? hipErrorNoDevice : CU(cuInit, 0);
  return result != hipSuccess ? result : CU(cuDevicePrimaryCtxRetain, &context, 0);
}

inline hipError_t describe(hip::Properties* card, int device) {
  const auto get = [](CUdevice_attribute name) {
    int value = 0;
    return CU(cuDeviceGetAttribute, &value, name, 0) == hipSuccess ? value : 0;
  };
  *card = {.name = "HIP on CUDA",
           // As on AMD's cards, to get their schedules. Using over 40 KiB is a compile error.
           .shared_bytes = 64 << 10,
           .wavefront = device == 0 ? 64 : 32,
           .max_group_size = get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
           .kilohertz = get(CU_DEVICE_ATTRIBUTE_CLOCK_RATE),
           .compute_units = get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
           .cache_bytes = get(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
           .lanes_per_unit = get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
           .pci_bus = 0xf0 + device};
  strcpy(card->target, device == 0 ? "gfx90a" : "gfx1030");
  return device < 2 ? CU(cuDeviceTotalMem, &card->memory_bytes, 0) : hipErrorInvalidDevice;
}

inline hipError_t copy_rows(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                            size_t width, size_t rows, hipMemcpyKind, CUstream stream) {
  const CUDA_MEMCPY2D copy = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                              .srcDevice = address(from),
                              .srcPitch = from_pitch,
                              .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                              .dstDevice = address(to),
                              .dstPitch = to_pitch,
                              .WidthInBytes = width,
                              .Height = rows};
  return CU(cuMemcpy2DAsync, &copy, stream);
}

// Every lane of a group reaches each __shfl_xor that perfport prints, so a barrier will do.
constexpr const char* kShuffle = R"(
__shared__ unsigned long long pp_exchange[WIDE ? 1024 : 1];
template <typename T> __device__ T __shfl_xor(T value, int distance) {
  if (distance < 32) return __shfl_xor_sync(0xffffffffu, value, distance);
  if (!WIDE) __trap();
  *(T*)&pp_exchange[threadIdx.x] = value;
  __syncthreads();
  value = *(T*)&pp_exchange[threadIdx.x ^ distance];
  __syncthreads();
  return value;
}
// A stencil's wavefronts go their own ways, so each has a barrier of its own.
template <typename T> __device__ T pp_shuffle_from(T value, int distance) {
  const int own = threadIdx.x, width = WIDE ? 64 : 32;
  const int other = (unsigned)(own % width + distance) < width ? own + distance : own;
  if (!WIDE) return __shfl_sync(0xffffffffu, value, other % width);
  const int barrier = 15 - own / width;
  *(T*)&pp_exchange[own] = value;
  asm volatile("bar.sync %0, 64;" ::"r"(barrier) : "memory");
  value = *(T*)&pp_exchange[other];
  asm volatile("bar.sync %0, 64;" ::"r"(barrier) : "memory");
  return value;
}
#define __shfl_up(value, distance) pp_shuffle_from(value, -(distance))
#define __shfl_down(value, distance) pp_shuffle_from(value, distance)
)";

inline std::vector<test::KernelSignature> signatures_in(const std::string& ptx) {
  static const std::regex part(R"(\.entry (\w+)|\.param .*?(\d+) \w+_param_\d+(?:\[(\d+)\])?)");
  std::vector<test::KernelSignature> kernels;
  std::istringstream lines(ptx);
  bool in_entry = false;
  for (std::string line; std::getline(lines, line);) {
    in_entry = line.starts_with(".visible .entry") || (in_entry && line != "{");
    if (std::smatch found; in_entry && std::regex_search(line, found, part)) {
      if (found[1].matched) {
        kernels.push_back({found[1], 1024});
      } else {
        const int count = found[3].matched ? std::stoi(found[3]) : 1;
        kernels.back().parameter_sizes.push_back(std::stoi(found[2]) / 8 * count);
      }
    }
  }
  return kernels;
}

inline hiprtcResult compile(hiprtcProgram, int count, const char** given) {
  const char* target = getenv("PP_TEST_CUDA_TARGET");
  // NVIDIA's assembler loses the negation in max(m, -x), which only the cuda dialect steps around.
  std::vector<const char*> options = {"-arch", target != nullptr ? target : "sm_90", "-Xptxas=-O0",
                                      "-maxrregcount=64"};
#if CUDA_VERSION >= 12090
  options.push_back("--no-cache");  // which would start the driver
#endif
  for (const std::string_view option : std::span(given, count)) {
    if (option.starts_with("--offload-arch")) {
      options.push_back(option.ends_with("gfx90a") ? "-DWIDE=1" : "-DWIDE=0");
    } else if (option == "-ffp-contract=off" || option.starts_with("-D")) {
      options.push_back(option.starts_with("-D") ? option.data() : "--fmad=false");
    }
  }
  nvrtcProgram program = nullptr;
  RTC(nvrtcCreateProgram, &program, (kShuffle + source).c_str(), "kernel.hip", 0, nullptr, nullptr);
  const auto fetch = [&](auto measure, auto get) {
    size_t size = 0;
    measure(program, &size);
    std::string bytes(size, '\0');
    get(program, bytes.data());
    return bytes;
  };
#define PP_FETCH(what) fetch(PP_FIND(nvrtc, nvrtcGet##what##Size), PP_FIND(nvrtc, nvrtcGet##what))
  const hiprtcResult result = RTC(nvrtcCompileProgram, program, options.size(), options.data());
  output = result == HIPRTC_SUCCESS
               ? PP_FETCH(CUBIN) + test::signature_note(signatures_in(PP_FETCH(PTX)))
               : std::regex_replace(PP_FETCH(ProgramLog), std::regex(R"(\((\d+)\):)"), ":$1:");
  return result;
}

template <typename Lambda>
void* entry(Lambda lambda) {
  return reinterpret_cast<void*>(+lambda);
}

template <typename T, typename Value>
hipError_t give(T* place, Value value) {
  *place = value;
  return hipSuccess;
}

// HIP's handles and CUDA's are all pointers, so they pass as each other.
inline void* find(const std::string& name) {
  const auto measure = [](hiprtcProgram, size_t* size) { return give(size, output.size()); };
  const auto get = [](hiprtcProgram, char* to) {
    output.copy(to, output.size());
    return HIPRTC_SUCCESS;
  };
  // clang-format off
  static const std::map<std::string, void*> functions = {
    {"hipInit", entry(start)},
    {"hipRuntimeGetVersion", entry([](int* version) { return give(version, HIP_VERSION); })},
    {"hipGetErrorName", entry([](CUresult error) {
      const char* text = "no CUDA driver";
      return driver() != nullptr && CU(cuGetErrorName, error, &text) != hipSuccess ? "?" : text; })},
    {"hipGetLastError", entry([] { return hipSuccess; })},
    {"hipGetDeviceCount", entry([](int* count) { return give(count, 2); })},
    {"hipGetDeviceProperties", entry(describe)},
    {"hipGetDevice", entry([](int* device) {
      *device = current;
      return CU(cuCtxSetCurrent, context); })},
    {"hipSetDevice", entry([](int device) { return give(&current, device); })},
    {"hipMalloc", entry([](CUdeviceptr* made, size_t size) { return CU(cuMemAlloc, made, size); })},
    {"hipFree", entry([](CUdeviceptr memory) { return CU(cuMemFree, memory); })},
    {"hipHostMalloc", entry([](void** made, size_t size, unsigned) {
      return CU(cuMemHostAlloc, made, size, CU_MEMHOSTALLOC_PORTABLE); })},
    {"hipHostFree", entry([](void* memory) { return CU(cuMemFreeHost, memory); })},
    {"hipMemGetAddressRange", entry([](CUdeviceptr* first, size_t* size, CUdeviceptr inside) {
      return CU(cuMemGetAddressRange, first, size, inside); })},
    {"hipPointerGetAttribute", entry([](int* ordinal, int, void*) {
      return give(ordinal, current); })},
    {"hipMemcpyAsync", entry([](CUdeviceptr to, CUdeviceptr from, size_t size, int, CUstream in) {
      return CU(cuMemcpyAsync, to, from, size, in); })},
    {"hipMemcpy2DAsync", entry(copy_rows)},
    {"hipMemsetAsync", entry([](CUdeviceptr to, int byte, size_t size, CUstream stream) {
      return CU(cuMemsetD8Async, to, byte, size, stream); })},
    {"hipStreamCreateWithFlags", entry([](CUstream* made, unsigned flags) {
      return CU(cuStreamCreate, made, flags); })},
    {"hipStreamDestroy", entry([](CUstream stream) { return CU(cuStreamDestroy, stream); })},
    {"hipStreamSynchronize", entry([](CUstream stream) { return CU(cuStreamSynchronize, stream); })},
    {"hipStreamWaitEvent", entry([](CUstream stream, CUevent event, unsigned flags) {
      return CU(cuStreamWaitEvent, stream, event, flags); })},
    {"hipStreamIsCapturing", entry([](CUstream stream, CUstreamCaptureStatus* status) {
      return CU(cuStreamIsCapturing, stream, status); })},
    {"hipGetStreamDeviceId", entry([](CUstream) { return current; })},
    {"hipEventCreateWithFlags", entry([](CUevent* made, unsigned flags) {
      return CU(cuEventCreate, made, flags & hipEventDisableTiming); })},
    {"hipEventDestroy", entry([](CUevent event) { return CU(cuEventDestroy, event); })},
    {"hipEventRecord", entry([](CUevent event, CUstream in) { return CU(cuEventRecord, event, in); })},
    {"hipEventSynchronize", entry([](CUevent event) { return CU(cuEventSynchronize, event); })},
    {"hipEventQuery", entry([](CUevent event) { return CU(cuEventQuery, event); })},
    {"hipEventElapsedTime", entry([](float* milliseconds, CUevent first, CUevent last) {
      return CU(cuEventElapsedTime, milliseconds, first, last); })},
    {"hipModuleLoadData", entry([](CUmodule* made, void* code) {
      return CU(cuModuleLoadData, made, code); })},
    {"hipModuleUnload", entry([](CUmodule module) { return CU(cuModuleUnload, module); })},
    {"hipModuleGetFunction", entry([](CUfunction* found, CUmodule module, const char* wanted) {
      return CU(cuModuleGetFunction, found, module, wanted); })},
    {"hipFuncGetAttribute", entry([](int* value, CUfunction_attribute which, CUfunction kernel) {
      return CU(cuFuncGetAttribute, value, which, kernel); })},
    {"hipModuleOccupancyMaxActiveBlocksPerMultiprocessor",
     entry([](int* groups, CUfunction kernel, int lanes, size_t shared) {
      return CU(cuOccupancyMaxActiveBlocksPerMultiprocessor, groups, kernel, lanes, shared); })},
    {"hipModuleLaunchKernel", entry([](CUfunction kernel, unsigned gx, unsigned gy, unsigned gz,
                                       unsigned x, unsigned y, unsigned z, unsigned shared,
                                       CUstream stream, void** values, void** extra) {
      return CU(cuLaunchKernel, kernel, gx, gy, gz, x, y, z, shared, stream, values, extra); })},
    {"hiprtcCreateProgram", entry([](hiprtcProgram*, const char* text, const char*, int,
                                     const char**, const char**) { return give(&source, text); })},
    {"hiprtcCompileProgram", entry(compile)},
    {"hiprtcGetErrorString", entry([](int) { return "NVRTC refused"; })},
    {"hiprtcGetProgramLogSize", entry(measure)},
    {"hiprtcGetProgramLog", entry(get)},
    {"hiprtcGetCodeSize", entry(measure)},
    {"hiprtcGetCode", entry(get)},
  };
  // clang-format on
  return functions.at(name);
}

}  // namespace pp::on_cuda

#define dlopen(name, flags) (static_cast<void>(name), static_cast<void*>(&pp::on_cuda::context))
#define dlsym(handle, name) pp::on_cuda::find(name)
