#include <cub/device/device_radix_sort.cuh>

#include "scratch.cuh"

// An array, and the copy that CUB alternates with. Passes come in pairs, unless the array is short.
template <typename T, int Which = 0>
struct Doubled : cub::DoubleBuffer<T> {
  Doubled(T* array, int n) : cub::DoubleBuffer<T>(array, spare(n)), count(n) {}
  ~Doubled() {
    if (this->selector != 0) {
      cudaMemcpyAsync(this->Alternate(), this->Current(), count * sizeof(T), cudaMemcpyDefault);
    }
  }

  static T* spare(int n) {
    static T* const memory = allocate<T>(n);
    return memory;
  }

  int count;
};

template <typename T>
void sort(int n, T* array) {
  Doubled<T> keys(array, n);
  with_scratch([&](void* scratch, size_t& bytes) {
    cub::DeviceRadixSort::SortKeys<T>(scratch, bytes, keys, n);
  });
}

extern "C" void sort_u32(int n, unsigned* keys) {
  sort(n, keys);
}
extern "C" void sort_f32(int n, float* keys) {
  sort(n, keys);
}
extern "C" void sort_i64(int n, long* keys) {
  sort(n, keys);
}

extern "C" void sort_by_key_u32(int n, unsigned* key_array, unsigned* value_array) {
  Doubled<unsigned> keys(key_array, n);
  Doubled<unsigned, 1> values(value_array, n);
  with_scratch([&](void* scratch, size_t& bytes) {
    cub::DeviceRadixSort::SortPairs<unsigned, unsigned>(scratch, bytes, keys, values, n);
  });
}
