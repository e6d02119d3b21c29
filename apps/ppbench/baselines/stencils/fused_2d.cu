// STEPS steps at once of the 5-point stencil, with shuffles alone. A warp marches an overlapped
// strip, VECTORS vectors a lane, through `chunk` rows, and loads AHEAD rows early.
#include "common.cuh"

constexpr int kLaneCells = kVector * VECTORS;
constexpr int kStripWidth = kWarp * kLaneCells;
constexpr int kHaloWidth = round_up_to_vectors(STEPS);
constexpr int kStripPitch = kStripWidth - 2 * kHaloWidth;
constexpr int kStrips = (kEdge - 2 * kHaloWidth + kStripPitch - 1) / kStripPitch;

template <bool kHasFixedCells>
__device__ __forceinline__ void march(const REAL* __restrict__ in, REAL* __restrict__ out,
                                      int strip, int y_begin, int y_end) {
  const int lane = threadIdx.x & (kWarp - 1);
  const int x0 = strip * kStripPitch + lane * kLaneCells;
  const int first_row = max(0, y_begin - STEPS);
  bool is_stored[VECTORS];
  bool ends_row[VECTORS];
  int columns[VECTORS];
  const bool starts_row = x0 == 0;
  UNROLLED for (int m = 0; m < VECTORS; m++) {
    const int in_strip = lane * kLaneCells + m * kVector;
    const int x = x0 + m * kVector;
    is_stored[m] = x < kEdge && (in_strip >= kHaloWidth || strip == 0) &&
                   (in_strip < kStripWidth - kHaloWidth || strip == kStrips - 1);
    ends_row[m] = x == kEdge - kVector;
    columns[m] = min(x, kEdge - kVector);
  }

  // For each level: the sums that lack only the next row, and the row before the newest.
  REAL sums[STEPS][kLaneCells] = {};
  REAL old[STEPS][kLaneCells] = {};
  Vector fetched[AHEAD][VECTORS];
  UNROLLED for (int u = 0; u < AHEAD; u++) {
    UNROLLED for (int m = 0; m < VECTORS; m++) {
      fetched[u][m] = load(in + min(first_row + u, kEdge - 1) * kEdge + columns[m]);
    }
  }

  for (int row = first_row; row < y_end + STEPS; row += AHEAD) {
    UNROLLED for (int u = 0; u < AHEAD; u++) {
      REAL newest[kLaneCells];
      UNROLLED for (int m = 0; m < VECTORS; m++) {
        UNROLLED for (int e = 0; e < kVector; e++) {
          newest[m * kVector + e] = fetched[u][m].cell[e];
        }
        if (row + u + AHEAD < y_end + STEPS) {
          fetched[u][m] = load(in + min(row + u + AHEAD, kEdge - 1) * kEdge + columns[m]);
        }
      }

      UNROLLED for (int s = 0; s < STEPS; s++) {
        const int y = row + u - s - 1;
        const REAL left = __shfl_up_sync(kAllLanes, newest[kLaneCells - 1], 1);
        const REAL right = __shfl_down_sync(kAllLanes, newest[0], 1);
        REAL finished[kLaneCells];
        UNROLLED for (int e = 0; e < kLaneCells; e++) {
          finished[e] = sums[s][e] + weight(1, 0, 0) * newest[e];
          if (kHasFixedCells && (y == 0 || y == kEdge - 1 || (e == 0 && starts_row) ||
                                 (e % kVector == kVector - 1 && ends_row[e / kVector]))) {
            finished[e] = old[s][e];
          }
          const bool is_last = e == kLaneCells - 1;
          sums[s][e] = weight(-1, 0, 0) * old[s][e] + weight(0, 0, 0) * newest[e] +
                       weight(0, 0, -1) * (e > 0 ? newest[e > 0 ? e - 1 : 0] : left) +
                       weight(0, 0, 1) * (is_last ? right : newest[is_last ? 0 : e + 1]);
        }
        UNROLLED for (int e = 0; e < kLaneCells; e++) {
          old[s][e] = newest[e];
          newest[e] = finished[e];
        }
      }

      const int y = row + u - STEPS;
      if (y >= y_begin && y < y_end) {
        UNROLLED for (int m = 0; m < VECTORS; m++) {
          if (is_stored[m]) {
            Vector result;
            UNROLLED for (int e = 0; e < kVector; e++) {
              result.cell[e] = newest[m * kVector + e];
            }
            store(out + y * kEdge + columns[m], result);
          }
        }
      }
    }
  }
}

extern "C" __global__ void __launch_bounds__(128)
    run(const REAL* __restrict__ in, REAL* __restrict__ out, int chunk) {
  const int warp = blockIdx.x * (blockDim.x / kWarp) + threadIdx.x / kWarp;
  const int strip = warp % kStrips;
  const int y_begin = warp / kStrips * chunk;
  const int y_end = min(kEdge, y_begin + chunk);
  if (y_begin >= kEdge) {
    return;
  }
  if (strip == 0 || strip == kStrips - 1 || y_begin <= STEPS || y_end >= kEdge - STEPS) {
    march<true>(in, out, strip, y_begin, y_end);
  } else {
    march<false>(in, out, strip, y_begin, y_end);
  }
}
