#include <cub/device/device_scan.cuh>

#include "scratch.cuh"

extern "C" void inclusive_scan_i32(int n, const int* input, int* output) {
  with_scratch([=](void* scratch, size_t& bytes) {
    cub::DeviceScan::InclusiveSum(scratch, bytes, input, output, n);
  });
}

extern "C" void exclusive_scan_f64(int n, const double* input, double* output) {
  with_scratch([=](void* scratch, size_t& bytes) {
    cub::DeviceScan::ExclusiveSum(scratch, bytes, input, output, n);
  });
}

extern "C" void segmented_scan_f32(int n, const int* keys, const float* input, float* output) {
  with_scratch([=](void* scratch, size_t& bytes) {
    cub::DeviceScan::InclusiveSumByKey(scratch, bytes, keys, input, output, n);
  });
}
