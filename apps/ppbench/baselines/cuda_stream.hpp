// The GPU baseline of the stream suite: stream.cu, on its own copy of the arrays.
#pragma once

#include <map>
#include <span>
#include <string>

#include "baselines/cuda.hpp"

namespace pp::bench {

template <typename T>
class CudaStream {
 public:
  // The arrays are a whole number of 16-byte vectors long.
  CudaStream(int ordinal, std::span<const T> a, std::span<const T> b, T scalar);

  // Finds the kernel's fastest shape, unless that is done, and describes it.
  std::string tune(const std::string& kernel);

  // The seconds that the tuned kernel takes to finish. Only dot has a result.
  double time(const std::string& kernel, double& result);

  // The same for `chain` of kernels/sequences.c, as four tuned kernels and one wait.
  double time_chain(double& result);

  void poison_output();
  void read_output(std::span<T> values);

 private:
  struct Shape {
    void* function;
    int unroll;
    int block_size;
    long blocks;
  };

  double time_shape(const std::string& kernel, const Shape& shape);

  CudaCard card_;
  long vectors_;
  T scalar_;
  void* module_;
  void* a_;
  void* b_;
  void* c_;
  void* scaled_ = nullptr;
  void* added_ = nullptr;
  void* partials_;
  void* finished_;
  T* result_;
  std::map<std::string, Shape> best_;
};

}  // namespace pp::bench
