#include "cuda/cub/algorithms.hpp"

namespace pp::vendor::by_cub {
namespace {

__global__ void nothing() {}

}  // namespace

cudaError_t find_code() {
  cudaFuncAttributes attributes;
  return cudaFuncGetAttributes(&attributes, nothing);
}

}  // namespace pp::vendor::by_cub
