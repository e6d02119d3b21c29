#include "baselines/cuda.hpp"

#include <dlfcn.h>

#include <stdexcept>

namespace pp::bench {
namespace {

constexpr int kMultiprocessorCount = 16;
constexpr int kComputeCapabilityMajor = 75;
constexpr int kComputeCapabilityMinor = 76;
constexpr int kMaxDynamicSharedBytes = 8;
constexpr unsigned kStreamNonBlocking = 1;

// Handles and device pointers are all void* here.
struct Driver {
  Library library{"libcuda.so.1"};
  int (*init)(unsigned) = library["cuInit"];
  int (*error_name)(int, const char**) = library["cuGetErrorName"];
  int (*get_device)(int*, int) = library["cuDeviceGet"];
  int (*get_attribute)(int*, int, int) = library["cuDeviceGetAttribute"];
  int (*retain_context)(void**, int) = library["cuDevicePrimaryCtxRetain"];
  int (*release_context)(int) = library["cuDevicePrimaryCtxRelease_v2"];
  int (*push_context)(void*) = library["cuCtxPushCurrent_v2"];
  int (*pop_context)(void**) = library["cuCtxPopCurrent_v2"];
  int (*synchronize)() = library["cuCtxSynchronize"];
  int (*create_stream)(void**, unsigned) = library["cuStreamCreate"];
  int (*destroy_stream)(void*) = library["cuStreamDestroy_v2"];
  int (*wait_for_stream)(void*) = library["cuStreamSynchronize"];
  int (*allocate)(void**, std::size_t) = library["cuMemAlloc_v2"];
  int (*free)(void*) = library["cuMemFree_v2"];
  int (*allocate_on_host)(void**, std::size_t) = library["cuMemAllocHost_v2"];
  int (*free_on_host)(void*) = library["cuMemFreeHost"];
  int (*upload)(void*, const void*, std::size_t) = library["cuMemcpyHtoD_v2"];
  int (*download)(void*, const void*, std::size_t) = library["cuMemcpyDtoH_v2"];
  int (*copy)(void*, const void*, std::size_t, void*) = library["cuMemcpyDtoDAsync_v2"];
  int (*fill)(void*, unsigned char, std::size_t) = library["cuMemsetD8_v2"];
  int (*load_module)(void**, const void*) = library["cuModuleLoadData"];
  int (*unload_module)(void*) = library["cuModuleUnload"];
  int (*get_function)(void**, void*, const char*) = library["cuModuleGetFunction"];
  int (*set_function_attribute)(void*, int, int) = library["cuFuncSetAttribute"];
  int (*occupancy)(int*, void*, int,
                   std::size_t) = library["cuOccupancyMaxActiveBlocksPerMultiprocessor"];
  int (*launch)(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*,
                void**, void**) = library["cuLaunchKernel"];
};

struct Nvrtc {
  // NVRTC opens this by its soname, which fails off the loader's path unless it is loaded already.
  void* builtins = dlopen("/usr/local/cuda/lib64/libnvrtc-builtins.so", RTLD_LAZY);
  Library library = open_toolkit_library("nvrtc");
  int (*create)(void**, const char*, const char*, int, const char* const*,
                const char* const*) = library["nvrtcCreateProgram"];
  int (*destroy)(void**) = library["nvrtcDestroyProgram"];
  int (*compile)(void*, int, const char* const*) = library["nvrtcCompileProgram"];
  int (*log_size)(void*, std::size_t*) = library["nvrtcGetProgramLogSize"];
  int (*log)(void*, char*) = library["nvrtcGetProgramLog"];
  int (*cubin_size)(void*, std::size_t*) = library["nvrtcGetCUBINSize"];
  int (*cubin)(void*, char*) = library["nvrtcGetCUBIN"];
};

const Driver& driver() {
  static const Driver instance;
  return instance;
}

void check_driver(int status, const char* action) {
  if (status != 0) {
    const char* name = nullptr;
    driver().error_name(status, &name);
    throw std::runtime_error(std::string("CUDA cannot ") + action + ": " +
                             (name != nullptr ? name : "error " + std::to_string(status)));
  }
}

}  // namespace

Library open_toolkit_library(const std::string& name) {
  const std::string file = "lib" + name + ".so";
  return Library{file + ".13", file + ".12", "/usr/local/cuda/lib64/" + file};
}

std::string compile_cubin(Source source, const std::string& architecture,
                          const std::vector<std::string>& definitions, Source header) {
  static const Nvrtc nvrtc;
  const std::string target = "-arch=" + architecture;
  std::vector<const char*> options = {target.c_str(), "-std=c++17"};
  for (const std::string& definition : definitions) {
    options.insert(options.end(), {"-D", definition.c_str()});
  }
  const int headers = header.path != nullptr ? 1 : 0;
  const std::string include = std::filesystem::path(headers > 0 ? header.path : "").filename();
  const char* include_name = include.c_str();

  void* program = nullptr;
  const bool compiled =
      nvrtc.create(&program, source.text, source.path, headers, &header.text, &include_name) == 0 &&
      nvrtc.compile(program, static_cast<int>(options.size()), options.data()) == 0;
  std::size_t size = 0;
  (compiled ? nvrtc.cubin_size : nvrtc.log_size)(program, &size);
  std::string output(size, '\0');
  (compiled ? nvrtc.cubin : nvrtc.log)(program, output.data());
  nvrtc.destroy(&program);
  if (!compiled) {
    throw std::runtime_error(std::string("NVRTC cannot compile ") + source.path + ":\n" + output);
  }
  return output;
}

CudaCard::Current::Current(const CudaCard& card) {
  check_driver(driver().push_context(card.context_), "make its context current");
}

CudaCard::Current::~Current() {
  void* popped = nullptr;
  driver().pop_context(&popped);
}

CudaCard::CudaCard(int ordinal) {
  check_driver(driver().init(0), "start");
  check_driver(driver().get_device(&device_, ordinal), "find the card");
  check_driver(driver().retain_context(&context_, device_), "open the card");
  const Current current(*this);
  check_driver(driver().create_stream(&stream_, kStreamNonBlocking), "create a stream");
}

CudaCard::~CudaCard() {
  if (driver().push_context(context_) == 0) {
    for (const auto& cleanup : cleanups_) {
      cleanup();
    }
    driver().destroy_stream(stream_);
    driver().pop_context(&context_);
  }
  driver().release_context(device_);
}

void* CudaCard::allocate(std::size_t size) {
  void* memory = nullptr;
  check_driver(driver().allocate(&memory, size), "allocate");
  on_close([memory] { driver().free(memory); });
  return memory;
}

void* CudaCard::allocate_on_host(std::size_t size) {
  void* memory = nullptr;
  check_driver(driver().allocate_on_host(&memory, size), "allocate pinned memory");
  on_close([memory] { driver().free_on_host(memory); });
  return memory;
}

void* CudaCard::upload(std::span<const std::byte> data) {
  void* memory = allocate(data.size());
  upload(memory, data);
  return memory;
}

void CudaCard::upload(void* memory, std::span<const std::byte> data) const {
  check_driver(driver().upload(memory, data.data(), data.size()), "upload");
  check_driver(driver().synchronize(), "upload");
}

void CudaCard::download(const void* memory, std::span<std::byte> data) const {
  check_driver(driver().download(data.data(), memory, data.size()), "download");
}

void CudaCard::copy(void* to, const void* from, std::size_t size) const {
  check_driver(driver().copy(to, from, size, stream_), "copy");
  wait();
}

void CudaCard::fill(void* memory, std::size_t size, std::uint8_t byte) const {
  check_driver(driver().fill(memory, byte, size), "fill memory");
  check_driver(driver().synchronize(), "fill memory");
}

std::string CudaCard::architecture() const {
  return "sm_" + std::to_string(10 * attribute(kComputeCapabilityMajor) +
                                attribute(kComputeCapabilityMinor));
}

void* CudaCard::load_module(Source source, const char* definition) {
  std::vector<std::string> definitions;
  if (definition != nullptr) {
    definitions.emplace_back(definition);
  }
  return load_cubin(compile_cubin(source, architecture(), definitions));
}

void* CudaCard::load_cubin(const std::string& cubin) {
  void* module = nullptr;
  check_driver(driver().load_module(&module, cubin.data()), "load a module");
  on_close([module] { driver().unload_module(module); });
  return module;
}

void* CudaCard::function(void* module, const std::string& name) const {
  void* found = nullptr;
  check_driver(driver().get_function(&found, module, name.c_str()), "find a kernel");
  return found;
}

void CudaCard::allow_shared_bytes(void* function, int bytes) const {
  check_driver(driver().set_function_attribute(function, kMaxDynamicSharedBytes, bytes),
               "give a kernel its shared memory");
}

int CudaCard::resident_blocks(void* function, int block_size) const {
  int blocks = 0;
  check_driver(driver().occupancy(&blocks, function, block_size, 0), "tell a kernel's occupancy");
  return blocks * attribute(kMultiprocessorCount);
}

void CudaCard::launch(void* function, unsigned blocks, unsigned block_size,
                      void** arguments) const {
  check_driver(
      driver().launch(function, blocks, 1, 1, block_size, 1, 1, 0, stream_, arguments, nullptr),
      "launch");
}

void CudaCard::launch(void* function, const LaunchShape& shape, void** arguments) const {
  const auto& [blocks, threads, shared_bytes] = shape;
  check_driver(driver().launch(function, blocks[0], blocks[1], blocks[2], threads[0], threads[1],
                               threads[2], shared_bytes, stream_, arguments, nullptr),
               "launch");
}

void CudaCard::wait() const {
  check_driver(driver().wait_for_stream(stream_), "finish a kernel");
}

int CudaCard::attribute(int which) const {
  int value = 0;
  check_driver(driver().get_attribute(&value, which, device_), "describe the card");
  return value;
}

}  // namespace pp::bench
