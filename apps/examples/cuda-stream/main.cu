// A CUDA program that runs a C function between two kernels of its own, on its own memory and in
// the order of its own stream. The host waits only once, at the end.
#include <perfport/compiler.h>
#include <perfport/interop.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

namespace {

constexpr int kCount = 1000003;
constexpr size_t kBytes = kCount * sizeof(float);
constexpr int kRounds = 50;
constexpr int kGroupSize = 256;
constexpr int kGroups = (kCount + kGroupSize - 1) / kGroupSize;
constexpr int kNoGpu = 77;

[[noreturn]] void stop(int status, const std::string& message) {
  std::fprintf(stderr, "cuda-stream: %s\n", message.c_str());
  std::exit(status);
}

void check(cudaError_t error) {
  if (error != cudaSuccess) {
    stop(EXIT_FAILURE, cudaGetErrorString(error));
  }
}

void check(pp_status status) {
  if (status != PP_OK) {
    stop(EXIT_FAILURE, pp_last_error());
  }
}

// Small integers, so that every sum is exact.
__host__ __device__ float sample(int i, int round) {
  return static_cast<float>(i % 1009 * (round + 1) % 251);
}

__global__ void generate(float* samples, int round) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < kCount) {
    samples[i] = sample(i, round);
  }
}

__global__ void accumulate(const float* smoothed, float* totals) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < kCount) {
    totals[i] += smoothed[i];
  }
}

float* allocate() {
  float* array = nullptr;
  check(cudaMalloc(&array, kBytes));
  return array;
}

int count_wrong(const std::vector<float>& totals) {
  int wrong = 0;
  for (int i = 0; i < kCount; i++) {
    float expected = 0;
    for (int round = 0; round < kRounds; round++) {
      expected += sample((i + kCount - 1) % kCount, round) + 2 * sample(i, round) +
                  sample((i + 1) % kCount, round);
    }
    wrong += totals[i] != expected;
  }
  return wrong;
}

}  // namespace

int main() {
  if (const cudaError_t error = cudaSetDevice(0); error != cudaSuccess) {
    stop(kNoGpu, std::string("this example needs an NVIDIA GPU: ") + cudaGetErrorString(error));
  }
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  float* samples = allocate();
  float* smoothed = allocate();
  float* totals = allocate();
  check(cudaMemsetAsync(totals, 0, kBytes, stream));

  pp_context* context = nullptr;
  pp_device* device = nullptr;
  check(pp_context_create(nullptr, &context));
  check(pp_context_find_device(context, "cuda:0", &device));  // numbered as CUDA numbers it

  pp_module_desc source = PP_INIT(pp_module_desc);
  source.path = SMOOTH_PATH;
  pp_module* module = nullptr;
  pp_function* smooth = nullptr;
  check(pp_module_load(context, &source, &module));
  check(pp_module_find_function(module, "smooth", &smooth));

  const pp_native_span spans[] = {{samples, 0, kBytes}, {smoothed, 0, kBytes}};
  pp_view views[2];
  check(pp_buffer_import(device, spans, 2, views));

  pp_value arguments[] = {{PP_VALUE_SCALAR, PP_TYPE_I32},
                          {PP_VALUE_BUFFER, PP_TYPE_F32},
                          {PP_VALUE_BUFFER, PP_TYPE_F32}};
  arguments[0].as.scalar.i = kCount;
  arguments[1].as.buffer = views[0];
  arguments[2].as.buffer = views[1];
  pp_call_desc call = PP_INIT(pp_call_desc);
  call.arguments = arguments;
  call.argument_count = 3;
  call.device = "cuda:0";

  for (int round = 0; round < kRounds; round++) {
    generate<<<kGroups, kGroupSize, 0, stream>>>(samples, round);
    check(pp_device_wait_stream(device, stream));
    check(pp_function_call(smooth, &call, nullptr));
    check(pp_device_signal_stream(device, stream));
    accumulate<<<kGroups, kGroupSize, 0, stream>>>(smoothed, totals);
    check(cudaGetLastError());
  }

  std::vector<float> result(kCount);
  check(cudaMemcpyAsync(result.data(), totals, kBytes, cudaMemcpyDeviceToHost, stream));
  check(cudaStreamSynchronize(stream));
  const int wrong = count_wrong(result);
  std::printf("%d rounds on cuda:0: %d of %d results wrong\n", kRounds, wrong, kCount);

  check(pp_buffer_release(views[0].buffer));
  check(pp_buffer_release(views[1].buffer));
  pp_module_release(module);
  pp_context_release(context);
  for (float* array : {samples, smoothed, totals}) {
    check(cudaFree(array));
  }
  check(cudaStreamDestroy(stream));
  return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
