#include <cub/device/device_histogram.cuh>
#include <cub/device/device_select.cuh>

#include "scratch.cuh"

extern "C" void select_i32(int n, const int* input, const char* flags, int* output, long* count) {
  with_scratch([=](void* scratch, size_t& bytes) {
    cub::DeviceSelect::Flagged(scratch, bytes, input, flags, output, count, n);
  });
}

extern "C" void unique_i32(int n, const int* input, int* output, long* count) {
  with_scratch([=](void* scratch, size_t& bytes) {
    cub::DeviceSelect::Unique(scratch, bytes, input, output, count, n);
  });
}

extern "C" void histogram_f32(int n, const float* input, int* counts) {
  with_scratch([=](void* scratch, size_t& bytes) {
    cub::DeviceHistogram::HistogramEven(scratch, bytes, input, counts, 257, 0.0F, 1.0F, n);
  });
}
