// A libcuda.so.1 with two cards whose memory is the host's. Streams put work off until something
// waits for it, so a missing wait gives a wrong answer. Every kernel is kernels/mix.cu, except
// `axpy`, which is ppinfo's.
//
// FAKE_CUDA_VERSION (as 12040) and FAKE_CUDA_SM (as 90) say what it is, and FAKE_CUDA_INIT is what
// cuInit returns, as FAKE_CUDA_FAULT is for a wait. It is for one thread at a time.
#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "setting.hpp"

namespace {

struct Work {
  std::deque<std::function<void()>> commands;
  size_t done = 0;

  void run_until(size_t position) {
    while (done < position) {
      std::exchange(commands[done++], nullptr)();
    }
  }
};

}  // namespace

struct CUctx_st {
  int ordinal;
};

struct CUstream_st {
  CUcontext context;
  std::shared_ptr<Work> work = std::make_shared<Work>();
  bool capturing = false;
};

struct CUevent_st {
  std::shared_ptr<Work> work;
  size_t position = 0;
};

struct CUfunc_st {
  bool is_axpy;
};

struct CUgraph_st {
  std::vector<std::function<void()>> kernels;
};

struct CUgraphExec_st : CUgraph_st {};

namespace {

struct Allocation {
  size_t size;
  CUmemorytype type;
  CUcontext context;
};

CUctx_st contexts[] = {{0}, {1}};
CUstream_st default_streams[] = {{&contexts[0]}, {&contexts[1]}};
thread_local std::vector<CUcontext> context_stack;
std::map<CUdeviceptr, Allocation, std::greater<>> allocations;

CUstream_st& resolve(CUstream stream) {
  const bool is_default =
      stream == nullptr || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
  return is_default ? default_streams[context_stack.back()->ordinal] : *stream;
}

CUresult enqueue(CUstream stream, std::function<void()> command) {
  resolve(stream).work->commands.push_back(std::move(command));
  return CUDA_SUCCESS;
}

template <typename T, typename Value>
CUresult answer(T* out, const Value& value) {
  *out = static_cast<T>(value);
  return CUDA_SUCCESS;
}

void* host(CUdeviceptr pointer) {
  return reinterpret_cast<void*>(pointer);
}

void* allocate(size_t size, CUmemorytype type) {
  void* bytes = std::memset(std::aligned_alloc(256, (size + 255) / 256 * 256), 0xa5, size);
  allocations[reinterpret_cast<CUdeviceptr>(bytes)] = {size, type, context_stack.back()};
  return bytes;
}

// With the values that the arguments have now.
std::function<void()> bound(CUfunction function, uint64_t lanes, void** arguments) {
  auto* out = *static_cast<unsigned char**>(arguments[0]);
  const auto* in = *static_cast<unsigned char**>(arguments[1]);
  const uint64_t n = *static_cast<uint64_t*>(arguments[2]);
  if (function->is_axpy) {
    return [=, a = static_cast<uint32_t*>(arguments[2])[2]] {
      for (uint64_t i = 0; i < n && i < lanes; ++i) {
        reinterpret_cast<uint32_t*>(out)[i] += a * reinterpret_cast<const uint32_t*>(in)[i];
      }
    };
  }
  return [=] {
    for (uint64_t i = 0; i < n; ++i) {
      out[i] = static_cast<unsigned char>(3 * out[i] + in[i]);
    }
  };
}

std::function<void()> bound(const CUDA_KERNEL_NODE_PARAMS& kernel) {
  return bound(kernel.func, uint64_t{kernel.gridDimX} * kernel.blockDimX, kernel.kernelParams);
}

}  // namespace

// ---- Devices ----

CUresult cuInit(unsigned) {
  return static_cast<CUresult>(setting("FAKE_CUDA_INIT", CUDA_SUCCESS));
}
CUresult cuDriverGetVersion(int* version) {
  return answer(version, setting("FAKE_CUDA_VERSION", 0));
}
CUresult cuGetErrorName(CUresult, const char**) {
  return CUDA_ERROR_INVALID_VALUE;
}
CUresult cuGetErrorString(CUresult, const char**) {
  return CUDA_ERROR_INVALID_VALUE;
}
CUresult cuDeviceGetCount(int* count) {
  return answer(count, std::size(contexts));
}
CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return answer(device, ordinal);
}
CUresult cuDeviceGetName(char* name, int size, CUdevice) {
  std::snprintf(name, size, "Fake card");
  return CUDA_SUCCESS;
}
CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  return answer(uuid, CUuuid{{'f', static_cast<char>(device)}});
}
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice) {
  return answer(bytes, 1 << 30);
}
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute name, CUdevice device) {
  const int sm = setting("FAKE_CUDA_SM", 90);
  return answer(value, name == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR   ? sm / 10
                       : name == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? sm % 10
                       : name == CU_DEVICE_ATTRIBUTE_PCI_BUS_ID               ? device
                                                                              : 1024);
}
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return answer(context, &contexts[device]);
}
CUresult cuDevicePrimaryCtxRelease(CUdevice) {
  return CUDA_SUCCESS;
}
CUresult cuCtxGetCurrent(CUcontext* context) {
  return answer(context, context_stack.empty() ? nullptr : context_stack.back());
}
CUresult cuCtxPushCurrent(CUcontext context) {
  context_stack.push_back(context);
  return CUDA_SUCCESS;
}
CUresult cuCtxPopCurrent(CUcontext* context) {
  *context = context_stack.back();
  context_stack.pop_back();
  return CUDA_SUCCESS;
}

// ---- Memory ----

CUresult cuMemAlloc(CUdeviceptr* pointer, size_t size) {
  return answer(pointer, reinterpret_cast<CUdeviceptr>(allocate(size, CU_MEMORYTYPE_DEVICE)));
}
CUresult cuMemHostAlloc(void** pointer, size_t size, unsigned) {
  return answer(pointer, allocate(size, CU_MEMORYTYPE_HOST));
}
CUresult cuMemFree(CUdeviceptr pointer) {
  allocations.erase(pointer);
  std::free(host(pointer));
  return CUDA_SUCCESS;
}
CUresult cuMemFreeHost(void* pointer) {
  return cuMemFree(reinterpret_cast<CUdeviceptr>(pointer));
}
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* names, void** values,
                                CUdeviceptr pointer) {
  const auto found = allocations.lower_bound(pointer);
  if (found == allocations.end() || pointer - found->first >= found->second.size) {
    return CUDA_SUCCESS;
  }
  for (unsigned i = 0; i < count; ++i) {
    if (names[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE) {
      answer(static_cast<unsigned*>(values[i]), found->second.type);
    } else if (names[i] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL) {
      answer(static_cast<int*>(values[i]), found->second.context->ordinal);
    } else if (names[i] == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR) {
      answer(static_cast<CUdeviceptr*>(values[i]), found->first);
    } else if (names[i] == CU_POINTER_ATTRIBUTE_RANGE_SIZE) {
      answer(static_cast<size_t*>(values[i]), found->second.size);
    }
  }
  return CUDA_SUCCESS;
}
CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  return enqueue(stream, [=] { std::memcpy(host(to), host(from), size); });
}
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t size, CUstream stream) {
  return cuMemcpyAsync(to, reinterpret_cast<CUdeviceptr>(from), size, stream);
}
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t size, CUstream stream) {
  return cuMemcpyAsync(reinterpret_cast<CUdeviceptr>(to), from, size, stream);
}
CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D*, CUstream) {
  return CUDA_ERROR_NOT_SUPPORTED;
}
CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char byte, size_t size, CUstream stream) {
  return enqueue(stream, [=] { std::memset(host(to), byte, size); });
}

// ---- Streams and events ----

CUresult cuStreamCreate(CUstream* stream, unsigned) {
  return answer(stream, new CUstream_st{context_stack.back()});
}
CUresult cuStreamSynchronize(CUstream stream) {
  Work& work = *resolve(stream).work;
  work.run_until(work.commands.size());
  return static_cast<CUresult>(setting("FAKE_CUDA_FAULT", CUDA_SUCCESS));
}
CUresult cuStreamDestroy(CUstream stream) {
  cuStreamSynchronize(stream);
  delete stream;
  return CUDA_SUCCESS;
}
CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return answer(context, resolve(stream).context);
}
CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode) {
  return answer(&stream->capturing, true);
}
CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  *graph = nullptr;
  return answer(&stream->capturing, false);
}
CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return answer(status, resolve(stream).capturing ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                                  : CU_STREAM_CAPTURE_STATUS_NONE);
}
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned) {
  return enqueue(stream, [seen = *event] { seen.work->run_until(seen.position); });
}
CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* user) {
  return enqueue(stream, [=] { function(user); });
}
CUresult cuEventCreate(CUevent* event, unsigned) {
  return answer(event, new CUevent_st);
}
CUresult cuEventDestroy(CUevent event) {
  delete event;
  return CUDA_SUCCESS;
}
CUresult cuEventRecord(CUevent event, CUstream stream) {
  const std::shared_ptr<Work>& work = resolve(stream).work;
  return answer(event, CUevent_st{work, work->commands.size()});
}
CUresult cuEventSynchronize(CUevent event) {
  event->work->run_until(event->position);
  return CUDA_SUCCESS;
}
// Each query lets one more command run, so that polling ends.
CUresult cuEventQuery(CUevent event) {
  if (event->work == nullptr || event->work->done >= event->position) {
    return static_cast<CUresult>(setting("FAKE_CUDA_FAULT", CUDA_SUCCESS));
  }
  event->work->run_until(event->work->done + 1);
  return CUDA_ERROR_NOT_READY;
}
// By its oldest name, which cuda.h may have replaced.
#undef cuEventElapsedTime
extern "C" [[gnu::visibility("default")]] CUresult cuEventElapsedTime(float*, CUevent, CUevent) {
  return CUDA_ERROR_NOT_SUPPORTED;
}

// ---- Code ----

// Takes what fake/nvrtc.cpp makes, by the real driver's rules, and prints it.
CUresult cuModuleLoadData(CUmodule*, const void* image) {
  const int card = setting("FAKE_CUDA_SM", 90);
  const int driver = setting("FAKE_CUDA_VERSION", 0);
  const auto* text = static_cast<const char*>(image);
  std::printf("loaded %s\n", text);
  int sm = 0;
  int nvrtc = 0;
  if (std::sscanf(text, "sm_%d by %d", &sm, &nvrtc) == 2) {
    return nvrtc / 1000 > driver / 1000        ? CUDA_ERROR_INVALID_IMAGE
           : sm / 10 != card / 10 || sm > card ? CUDA_ERROR_NO_BINARY_FOR_GPU
                                               : CUDA_SUCCESS;
  }
  if (std::sscanf(text, "compute_%d by %d", &sm, &nvrtc) == 2 && sm <= card) {
    return nvrtc > driver ? CUDA_ERROR_UNSUPPORTED_PTX_VERSION : CUDA_SUCCESS;
  }
  return CUDA_ERROR_INVALID_IMAGE;
}
CUresult cuModuleUnload(CUmodule) {
  return CUDA_SUCCESS;
}
CUresult cuModuleGetGlobal(CUdeviceptr*, size_t*, CUmodule, const char*) {
  return CUDA_ERROR_NOT_FOUND;
}

CUresult cuFuncSetAttribute(CUfunction, CUfunction_attribute, int) {
  return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule, const char* name) {
  static CUfunc_st mix{false};
  static CUfunc_st axpy{true};
  return answer(function, std::strcmp(name, "axpy") == 0 ? &axpy : &mix);
}
CUresult cuFuncGetAttribute(int* value, CUfunction_attribute name, CUfunction) {
  return answer(value, name == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 1024
                       : name == CU_FUNC_ATTRIBUTE_NUM_REGS            ? 32
                                                                       : 0);
}
CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* groups, CUfunction, int lanes, size_t) {
  return answer(groups, 1024 / lanes);
}
CUresult cuLaunchKernel(CUfunction function, unsigned groups, unsigned, unsigned, unsigned size,
                        unsigned, unsigned, unsigned, CUstream stream, void** arguments, void**) {
  return enqueue(stream, bound(function, uint64_t{groups} * size, arguments));
}

// ---- Graphs ----

CUresult cuGraphCreate(CUgraph* graph, unsigned) {
  return answer(graph, new CUgraph_st);
}
CUresult cuGraphDestroy(CUgraph graph) {
  delete graph;
  return CUDA_SUCCESS;
}
CUresult cuGraphInstantiateWithFlags(CUgraphExec* instance, CUgraph graph, unsigned long long) {
  return answer(instance, new CUgraphExec_st{*graph});
}
CUresult cuGraphExecDestroy(CUgraphExec instance) {
  delete instance;
  return CUDA_SUCCESS;
}
CUresult cuGraphLaunch(CUgraphExec instance, CUstream stream) {
  for (const std::function<void()>& kernel : instance->kernels) {
    enqueue(stream, kernel);
  }
  return CUDA_SUCCESS;
}
// A node's handle is its number, from 1. One that does not follow the last is refused.
#undef cuGraphAddKernelNode
extern "C" [[gnu::visibility("default")]] CUresult cuGraphAddKernelNode(
    CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
    const CUDA_KERNEL_NODE_PARAMS* kernel) {
  if ((count != 0 ? reinterpret_cast<size_t>(*after) : 0) != graph->kernels.size()) {
    return CUDA_ERROR_NOT_SUPPORTED;
  }
  graph->kernels.push_back(bound(*kernel));
  return answer(node, reinterpret_cast<CUgraphNode>(graph->kernels.size()));
}
#undef cuGraphExecKernelNodeSetParams
extern "C" [[gnu::visibility("default")]] CUresult cuGraphExecKernelNodeSetParams(
    CUgraphExec instance, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* kernel) {
  return answer(&instance->kernels.at(reinterpret_cast<size_t>(node) - 1), bound(*kernel));
}
