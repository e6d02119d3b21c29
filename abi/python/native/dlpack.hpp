// The parts of DLPack's ABI that nanobind keeps private. Distributions' dlpack.h predates most.
#pragma once

#include <nanobind/ndarray.h>

#include <cstdint>

namespace pp::python::dlpack {

using Tensor = nanobind::dlpack::dltensor;
using Type = nanobind::dlpack::dtype;
using Place = nanobind::dlpack::device;

enum : int32_t {
  kCpu = 1,
  kCuda = 2,
  kCudaPinned = 3,
  kRocm = 10,
  kRocmPinned = 11,
  kCudaManaged = 13
};

// As the `stream` of __dlpack__. On ROCm the default stream is 0.
constexpr intptr_t kNoOrdering = -1;
constexpr intptr_t kCudaDefaultStream = 1;

constexpr uint32_t kMajor = 1;
constexpr uint64_t kReadOnly = 1;
constexpr uint64_t kIsCopy = 2;

struct Version {
  uint32_t major = kMajor;
  uint32_t minor = 0;
};

struct Managed {
  static constexpr const char* kName = "dltensor";
  static constexpr const char* kUsedName = "used_dltensor";

  Tensor tensor;
  void* owner = nullptr;
  void (*deleter)(Managed*) = nullptr;
};

struct ManagedVersioned {
  static constexpr const char* kName = "dltensor_versioned";
  static constexpr const char* kUsedName = "used_dltensor_versioned";

  Version version;
  void* owner = nullptr;
  void (*deleter)(ManagedVersioned*) = nullptr;
  uint64_t flags = 0;
  Tensor tensor;
};

// What a type's __dlpack_c_exchange_api__ holds. Its functions give 0, or set a Python exception.
struct ExchangeApi {
  static constexpr const char* kName = "dlpack_exchange_api";

  Version version;
  const ExchangeApi* previous;
  void* allocate;
  int (*export_without_ordering)(void* object, ManagedVersioned** tensor);
  void* import_without_ordering;
  void* view_without_ordering;
  int (*current_stream)(int32_t device_type, int32_t device_id, void** stream);
};

}  // namespace pp::python::dlpack
