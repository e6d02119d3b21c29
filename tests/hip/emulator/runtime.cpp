// A libamdhip64 with two cards, a gfx90a and a gfx1030, that runs kernels on the calling thread.
// It refuses handles and addresses of another card than the current one.
#include <dlfcn.h>
#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cfenv>
#include <chrono>
#include <cstdio>
#include <functional>
#include <map>
#include <mutex>
#include <utility>

#include "hip/emulator/groups.hpp"
#include "hip/runtime_api.hpp"

// Work on a stream that is not "non-blocking" waits until something needs it, so that a test can
// tell whether the plugin waited.
struct ihipStream_t {
  int device;
  bool is_lazy;
  std::vector<std::function<void()>> pending;
};

struct ihipEvent_t {
  int device;
  hipStream_t stream = nullptr;  // if it is lazy
  std::chrono::steady_clock::time_point time;
};

struct ihipModule_t {
  int file;
  void* library;
};

namespace {

using pp::emulator::Kernel;

struct Card {
  const char* target;
  int wavefront;
  int compute_units;
};
constexpr Card kCards[] = {{"gfx90a:sramecc+:xnack-", 64, 104}, {"gfx1030", 32, 36}};
constexpr int kLanesPerUnit = 2048;
constexpr size_t kMemoryBytes = size_t{8} << 30;

struct Allocation {
  size_t size;
  int device;
};

thread_local int current = 0;
thread_local hipError_t last_error = hipSuccess;
thread_local std::string complaint;
std::mutex mutex;
auto& allocations = *new std::map<char*, Allocation>;

hipError_t fail(hipError_t error, std::string why = {}) {
  complaint = std::move(why);
  return last_error = error;
}

// A null start if the address is not HIP's.
std::pair<char*, Allocation> allocation_at(const void* address) {
  const std::lock_guard lock(mutex);
  char* byte = static_cast<char*>(const_cast<void*>(address));
  auto found = allocations.upper_bound(byte);
  if (found == allocations.begin() || byte >= (--found)->first + found->second.size) {
    return {};
  }
  return *found;
}

bool is_usable(const void* address, size_t size) {
  const auto [start, allocation] = allocation_at(address);
  return start == nullptr || (allocation.device == current &&
                              static_cast<const char*>(address) + size <= start + allocation.size);
}

hipError_t enqueue(hipStream_t stream, const std::function<void()>& work) {
  if (stream->device != current) {
    return fail(hipErrorInvalidHandle, "the stream's device is not current");
  }
  stream->is_lazy ? stream->pending.push_back(work) : work();
  return hipSuccess;
}

}  // namespace

// The headers' names for the parameters are no help here.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

hipError_t hipInit(unsigned) {
  return hipSuccess;
}

hipError_t hipRuntimeGetVersion(int* version) {
  *version = 60'342'134;
  return hipSuccess;
}

const char* hipGetErrorName(hipError_t error) {
  thread_local std::string name;
  name = "hipError " + std::to_string(error) + ' ' + complaint;
  return name.c_str();
}

hipError_t hipGetLastError() {
  return std::exchange(last_error, hipSuccess);
}

hipError_t hipGetDeviceCount(int* count) {
  *count = std::size(kCards);
  return hipSuccess;
}

hipError_t hipGetDeviceProperties(pp::hip::Properties* card, int device) {
  if (device < 0 || device >= std::ssize(kCards)) {
    return fail(hipErrorInvalidDevice);
  }
  *card = {.name = "Emulated AMD GPU",
           .memory_bytes = kMemoryBytes,
           .shared_bytes = 64 << 10,
           .wavefront = kCards[device].wavefront,
           .max_group_size = 1024,
           .kilohertz = 1'700'000,
           .compute_units = kCards[device].compute_units,
           .lanes_per_unit = kLanesPerUnit,
           .pci_bus = 0xc1 + device};
  std::snprintf(card->target, sizeof card->target, "%s", kCards[device].target);
  return hipSuccess;
}

hipError_t hipGetDevice(int* device) {
  *device = current;
  return hipSuccess;
}

hipError_t hipSetDevice(int device) {
  current = device;
  return hipSuccess;
}

hipError_t hipMalloc(void** address, size_t size) {
  if (size > kMemoryBytes) {
    return fail(hipErrorOutOfMemory);
  }
  *address = aligned_alloc(256, (size + 255) / 256 * 256);
  memset(*address, 0x7b, std::min<size_t>(size, 1 << 20));
  const std::lock_guard lock(mutex);
  allocations[static_cast<char*>(*address)] = {size, current};
  return hipSuccess;
}

hipError_t hipFree(void* address) {
  const std::lock_guard lock(mutex);
  allocations.erase(static_cast<char*>(address));
  free(address);
  return hipSuccess;
}

hipError_t hipHostMalloc(void** address, size_t size, unsigned) {
  return hipMalloc(address, size);
}

hipError_t hipHostFree(void* address) {
  return hipFree(address);
}

hipError_t hipMemGetAddressRange(void** start, size_t* size, void* address) {
  const auto [found, allocation] = allocation_at(address);
  *start = found;
  *size = allocation.size;
  return found != nullptr ? hipSuccess : fail(hipErrorNotFound);
}

hipError_t hipPointerGetAttribute(void* ordinal, hipPointer_attribute, void* address) {
  *static_cast<int*>(ordinal) = allocation_at(address).second.device;
  return hipSuccess;
}

hipError_t hipMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                            size_t width, size_t rows, hipMemcpyKind, hipStream_t stream) {
  if (!is_usable(to, (rows - 1) * to_pitch + width) ||
      !is_usable(from, (rows - 1) * from_pitch + width)) {
    return fail(hipErrorInvalidValue);
  }
  if (std::max(to_pitch, from_pitch) > INT32_MAX) {
    return fail(hipErrorInvalidPitchValue);
  }
  return enqueue(stream, [=] {
    for (size_t row = 0; row < rows; ++row) {
      memcpy(static_cast<char*>(to) + row * to_pitch,
             static_cast<const char*>(from) + row * from_pitch, width);
    }
  });
}

hipError_t hipMemcpyAsync(void* to, const void* from, size_t size, hipMemcpyKind kind,
                          hipStream_t stream) {
  return hipMemcpy2DAsync(to, 0, from, 0, size, 1, kind, stream);
}

hipError_t hipMemsetAsync(void* to, int byte, size_t size, hipStream_t stream) {
  return is_usable(to, size) ? enqueue(stream, [=] { memset(to, byte, size); })
                             : fail(hipErrorInvalidValue);
}

hipError_t hipMemsetD8Async(void* to, unsigned char byte, size_t size, hipStream_t stream) {
  return hipMemsetAsync(to, byte, size, stream);
}

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags) {
  *stream = new ihipStream_t{current, flags != hipStreamNonBlocking};
  return hipSuccess;
}

hipError_t hipStreamDestroy(hipStream_t stream) {
  delete stream;
  return hipSuccess;
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
  if (stream != nullptr && stream->is_lazy) {
    for (const auto& work : std::exchange(stream->pending, {})) {
      work();
    }
  }
  return hipSuccess;
}

hipError_t hipStreamWaitEvent(hipStream_t, hipEvent_t event, unsigned) {
  return hipEventSynchronize(event);
}

hipError_t hipStreamIsCapturing(hipStream_t, hipStreamCaptureStatus* status) {
  *status = hipStreamCaptureStatusNone;
  return hipSuccess;
}

int hipGetStreamDeviceId(hipStream_t stream) {
  return stream != nullptr ? stream->device : current;
}

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned) {
  *event = new ihipEvent_t{current};
  return hipSuccess;
}

hipError_t hipEventDestroy(hipEvent_t event) {
  delete event;
  return hipSuccess;
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  if (event->device != hipGetStreamDeviceId(stream)) {
    return fail(hipErrorInvalidHandle, "the event is another device's");
  }
  event->stream = stream != nullptr && stream->is_lazy ? stream : nullptr;
  event->time = std::chrono::steady_clock::now();
  return hipSuccess;
}

hipError_t hipEventSynchronize(hipEvent_t event) {
  return hipStreamSynchronize(event->stream);
}

hipError_t hipEventQuery(hipEvent_t event) {
  const bool waiting = event->stream != nullptr && !event->stream->pending.empty();
  return waiting ? fail(hipErrorNotReady) : hipSuccess;
}

hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t end) {
  *milliseconds = std::chrono::duration<float, std::milli>(end->time - start->time).count();
  return hipSuccess;
}

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  const auto* header = static_cast<const Elf64_Ehdr*>(image);
  const int file = memfd_create("module", MFD_CLOEXEC);
  void* library = write(file, image, header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr)) > 0
                      ? dlopen(("/proc/self/fd/" + std::to_string(file)).c_str(), RTLD_NOW)
                      : nullptr;
  if (library == nullptr) {
    close(file);
    return fail(hipErrorInvalidImage);
  }
  *module = new ihipModule_t{file, library};
  return hipSuccess;
}

hipError_t hipModuleUnload(hipModule_t module) {
  dlclose(module->library);
  close(module->file);
  delete module;
  return hipSuccess;
}

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
  void* kernel = dlsym(module->library, (std::string("pp_kernel_") + name).c_str());
  *function = static_cast<hipFunction_t>(kernel);
  return kernel != nullptr ? hipSuccess : fail(hipErrorNotFound);
}

hipError_t hipFuncGetAttribute(int* value, hipFunction_attribute name, hipFunction_t function) {
  const auto& kernel = *reinterpret_cast<const Kernel*>(function);
  const auto shared_bytes = static_cast<unsigned>(kernel.shared_end - kernel.shared_begin);
  *value = static_cast<int>(name == HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? kernel.max_group_size
                            : name == HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES   ? shared_bytes
                                                                             : 0);
  return hipSuccess;
}

hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int* groups, hipFunction_t, int lanes,
                                                              size_t) {
  *groups = kLanesPerUnit / std::max(lanes, kCards[current].wavefront);
  return hipSuccess;
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y,
                                 unsigned grid_z, unsigned x, unsigned y, unsigned z, unsigned,
                                 hipStream_t stream, void** arguments, void**) {
  const auto& kernel = *reinterpret_cast<const Kernel*>(function);
  const Card& card = kCards[current];
  if (stream->device != current || !std::string_view(card.target).starts_with(kernel.processor)) {
    return fail(hipErrorInvalidHandle, "the stream or the code is another device's");
  }
  const std::lock_guard lock(mutex);
  fenv_t hosts;
  fegetenv(&hosts);
  fesetenv(FE_DFL_ENV);
  hipError_t result = hipSuccess;
  try {
    run_groups(kernel, arguments, {grid_x, grid_y, grid_z}, {x, y, z}, card.wavefront);
  } catch (const std::runtime_error& error) {
    result = fail(hipErrorLaunchFailure, error.what());
  }
  fesetenv(&hosts);
  return result;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
