// Ways for a warp to add rows of numbers to an array. In each, the whole warp calls add(), and a
// lane with nothing to add gives the row -1.
#pragma once

#include "port.cuh"

constexpr int kLanes = 128;  // in a block
constexpr unsigned kWarp = 0xffffffff;

struct Direct {
  template <int Width>
  __device__ static void add(double* array, int row, double (&amounts)[Width]) {
    for (int k = 0; k < Width && row >= 0; k++) {
      atomicAdd(&array[Width * row + k], amounts[k]);
    }
  }
};

// Orders of a warp's lanes. Each gives those that come before the caller.
__device__ inline unsigned by_lane(int) { return (1U << threadIdx.x % 32) - 1; }

__device__ inline unsigned by_row(int row) {
  const unsigned peers = __match_any_sync(kWarp, row), leader = __ffs(peers) - 1;
  unsigned before = peers & by_lane(row), undecided = kWarp;
  for (unsigned bit = 16; bit > 0; bit >>= 1) {
    const unsigned higher = __ballot_sync(kWarp, leader & bit);
    before |= leader & bit ? undecided & ~higher : 0;
    undecided &= leader & bit ? higher : ~higher;
  }
  return before;
}

template <int Width>
__device__ auto& warp_stage() {
  __shared__ struct {
    double amounts[Width][33];
    int rows[32];
  } stages[kLanes / 32];
  return stages[threadIdx.x / 32];
}

// The rows pass through shared memory, so that neighbouring lanes add to neighbouring elements and
// one instruction covers whole sectors. A run of equal rows is summed on the way.
template <unsigned (*Order)(int)>
struct Staged {
  template <int Width>
  __device__ static void add(double* array, int row, double (&amounts)[Width]) {
    const unsigned givers = __ballot_sync(kWarp, row >= 0);
    auto& [staged, rows] = warp_stage<Width>();
    const int lane = threadIdx.x % 32;
    const unsigned before = Order(row);
    if (row >= 0) {
      const int place = __popc(givers & before);
      rows[place] = row;
      for (int k = 0; k < Width; k++) {
        staged[k][place] = amounts[k];
      }
    }
    __syncwarp();
    const int count = __popc(givers), each = (count * Width + 31) / 32;
    const int k = lane % Width, first = lane / Width * each, end = min(first + each, count);
    double sum = 0;
    for (int place = first; place < end; place++) {
      sum += staged[k][place];
      if (place + 1 == end || rows[place + 1] != rows[place]) {
        atomicAdd(&array[Width * rows[place] + k], sum);
        sum = 0;
      }
    }
    __syncwarp();
  }
};

using Transposed = Staged<by_lane>;
using Ranked = Staged<by_row>;

// Lanes with the same row first sum their amounts by shuffles, wherever they are in the warp.
template <typename Then>
struct Matched {
  template <int Width>
  __device__ static void add(double* array, int row, double (&amounts)[Width]) {
    const unsigned lane = threadIdx.x % 32;
    const unsigned peers = __match_any_sync(kWarp, row);
    unsigned rank = __popc(peers & ((1U << lane) - 1));
    const bool leads = rank == 0;
    for (unsigned later = row < 0 ? 0 : peers & (0xfffffffeU << lane); __any_sync(kWarp, later);) {
      const int next = __ffs(later);
      for (int k = 0; k < Width; k++) {
        const double theirs = __shfl_sync(kWarp, amounts[k], next - 1);
        amounts[k] += next > 0 ? theirs : 0;
      }
      later &= ~__ballot_sync(kWarp, rank & 1);
      rank >>= 1;
    }
    Then::add(array, leads ? row : -1, amounts);
  }
};
