// One step in three dimensions, with no shared memory. A thread holds a vector by ROWS rows in
// registers, and marches through PLANES planes. It adds each plane that it loads to the sums of all
// the planes that need it.
//
// With SHUFFLES, the cells beside a vector come from the neighbouring lanes. BLOCKS blocks must fit
// a multiprocessor.
#include "common.cuh"

constexpr int kPatchRows = ROWS + 2 * kRadius;
constexpr int kPatchColumns = kVector + 2 * kRadius;

// Fills in the cells on both sides of the vector that `row` holds, which came from `address`.
__device__ __forceinline__ void load_sides(REAL (&row)[kPatchColumns], const REAL* address,
                                           int lane, bool starts_row, bool ends_row) {
  UNROLLED for (int d = 0; d < kRadius; d++) {
    REAL left = 0;
    REAL right = 0;
    if (!starts_row && (!SHUFFLES || lane == 0)) {
      left = __ldg(address - kRadius + d);
    }
    if (!ends_row && (!SHUFFLES || lane == kWarp - 1)) {
      right = __ldg(address + kVector + d);
    }
    if (SHUFFLES) {
      const REAL from_left = __shfl_up_sync(kAllLanes, row[kVector + d], 1);
      const REAL from_right = __shfl_down_sync(kAllLanes, row[kRadius + d], 1);
      if (lane != 0) {
        left = from_left;
      }
      if (lane != kWarp - 1) {
        right = from_right;
      }
    }
    row[d] = left;
    row[kRadius + kVector + d] = right;
  }
}

extern "C" __global__ void __launch_bounds__(256, BLOCKS)
    run(const REAL* __restrict__ in, REAL* __restrict__ out, int) {
  const int x0 = (blockIdx.x * blockDim.x + threadIdx.x) * kVector;
  const int y0 = (blockIdx.y * blockDim.y + threadIdx.y) * ROWS;
  const int z0 = blockIdx.z * PLANES;
  const int lane = threadIdx.x & (kWarp - 1);
  // Of the planes that are under way, oldest first. Fixed cells keep their `old` values.
  REAL sums[2 * kRadius + 1][ROWS][kVector] = {};
  REAL old[kRadius + 1][ROWS][kVector] = {};
  int offsets[kPatchRows];
  UNROLLED for (int j = 0; j < kPatchRows; j++) {
    offsets[j] = clamped(y0 + j - kRadius) * kEdge + x0;
  }
  const bool starts_row = x0 == 0;
  const bool ends_row = x0 == kEdge - kVector;

  UNROLLED for (int i = 0; i < PLANES + 2 * kRadius; i++) {
    const REAL* plane = in + clamped(z0 - kRadius + i) * kEdge * kEdge;
    const bool is_own_plane = i >= kRadius && i < PLANES + kRadius;
    REAL patch[kPatchRows][kPatchColumns] = {};
    UNROLLED for (int j = 0; j < kPatchRows; j++) {
      const bool is_own_row = j >= kRadius && j < ROWS + kRadius;
      if (is_own_row || !kIsStar || is_own_plane) {
        const Vector loaded = load(plane + offsets[j]);
        UNROLLED for (int e = 0; e < kVector; e++) {
          patch[j][kRadius + e] = loaded.cell[e];
        }
      }
    }
    UNROLLED for (int j = 0; j < kPatchRows; j++) {
      const bool is_own_row = j >= kRadius && j < ROWS + kRadius;
      if (kIsStar ? is_own_row && is_own_plane : POINTS == 27 || is_own_row || is_own_plane) {
        load_sides(patch[j], plane + offsets[j], lane, starts_row, ends_row);
      }
    }

    UNROLLED for (int j = 0; j < ROWS; j++) {
      UNROLLED for (int e = 0; e < kVector; e++) {
        UNROLLED for (int a = 0; a <= 2 * kRadius; a++) {
          const REAL so_far = a < 2 * kRadius ? sums[a + 1][j][e] : REAL(0);
          sums[a][j][e] = add_plane(so_far, kRadius - a, patch, j, e);
        }
        UNROLLED for (int a = 0; a < kRadius; a++) {
          old[a][j][e] = old[a + 1][j][e];
        }
        old[kRadius][j][e] = patch[j + kRadius][e + kRadius];
      }
    }

    const int z = z0 + i - 2 * kRadius;
    if (i >= 2 * kRadius && z >= kRadius && z < kEdge - kRadius) {
      UNROLLED for (int j = 0; j < ROWS; j++) {
        if (y0 + j >= kRadius && y0 + j < kEdge - kRadius) {
          Vector result;
          UNROLLED for (int e = 0; e < kVector; e++) {
            result.cell[e] =
                is_fixed_column(e, starts_row, ends_row) ? old[0][j][e] : sums[0][j][e];
          }
          store(out + z * kEdge * kEdge + offsets[j + kRadius], result);
        }
      }
    }
  }
}
