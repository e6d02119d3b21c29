// OpenBLAS, opened at run time: the system's, or the one that NumPy brings.
#pragma once

#include <functional>
#include <string>

namespace pp::bench {

class OpenBlas {
 public:
  // An empty path stands for the system's library.
  explicit OpenBlas(const std::string& path);

  // Its version, the kernels that it chose, and its threads.
  const std::string& description() const { return description_; }

  // C = A B, for square, row-major matrices of float.
  void multiply(int n, const void* a, const void* b, void* c) const { multiply_(n, a, b, c); }
  void multiply_doubles(int n, const void* a, const void* b, void* c) const {
    multiply_doubles_(n, a, b, c);
  }
  // y = A x, in float.
  void multiply_vector(int n, const void* a, const void* x, void* y) const {
    multiply_vector_(n, a, x, y);
  }

 private:
  using Product = std::function<void(int, const void*, const void*, void*)>;

  std::string description_;
  Product multiply_;
  Product multiply_doubles_;
  Product multiply_vector_;
};

}  // namespace pp::bench
