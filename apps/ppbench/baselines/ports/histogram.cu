#include <cub/device/device_histogram.cuh>

#include "port.cuh"

extern "C" void histogram(int n, const unsigned char* pixels, int* counts) {
  static char* storage = nullptr;
  static size_t size = 0;
  const auto count = [&] {
    cub::DeviceHistogram::HistogramEven(storage, size, pixels, counts, 257, 0, 256, n);
  };
  if (storage == nullptr) {
    count();  // only gives the size
    storage = allocate<char>(size);
  }
  count();
}
