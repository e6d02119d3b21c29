#include <cub/device/device_reduce.cuh>

#include "scratch.cuh"

template <typename T>
void reduce(int n, const T* input, T* sum) {
  with_scratch(
      [=](void* scratch, size_t& bytes) { cub::DeviceReduce::Sum(scratch, bytes, input, sum, n); });
}

extern "C" void reduce_f32(int n, const float* input, float* sum) {
  reduce(n, input, sum);
}
extern "C" void reduce_i64(int n, const long* input, long* sum) {
  reduce(n, input, sum);
}

extern "C" void arg_min_f32(int n, const float* input, long* index) {
  static float* const least = allocate<float>(1);
  with_scratch([=](void* scratch, size_t& bytes) {
    cub::DeviceReduce::ArgMin(scratch, bytes, input, least, index, n);
  });
}

extern "C" void reduce_by_key_f32(int n, const int* keys, const float* values, int* run_keys,
                                  float* sums, long* count) {
  with_scratch([=](void* scratch, size_t& bytes) {
    cub::DeviceReduce::ReduceByKey(scratch, bytes, keys, run_keys, values, sums, count,
                                   cuda::std::plus<>(), n);
  });
}
