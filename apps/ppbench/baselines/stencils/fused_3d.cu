// STEPS steps at once in three dimensions. A block of LANES x TEAMS threads marches an overlapped
// tile through `chunk` planes. A thread holds a vector by ROWS rows of every time level in
// registers. The cells beside them come by shuffle, and the rows above and below through shared
// memory. The input arrives in a ring of SLOTS planes, by cp.async.
//
// UNROLL planes make one trip of the loop.
#include "common.cuh"

constexpr int kTileWidth = LANES * kVector;
constexpr int kTileHeight = TEAMS * ROWS;
constexpr int kHalo = STEPS * kRadius;
constexpr int kHaloWidth = round_up_to_vectors(kHalo);
constexpr int kThreads = LANES * TEAMS;
constexpr int kUnroll = UNROLL;
// The planes whose sums are under way at each level.
constexpr int kOpenSums = kIsStar ? kRadius : 2;

static_assert(STEPS > 1 && SLOTS > 1 && ROWS >= kRadius && kThreads % kWarp == 0);

using Plane = Vector[kTileHeight][LANES];
// The first and the last rows of each team, at each level between the input and the output.
using Borders = Vector[STEPS - 1][TEAMS][2][kRadius][LANES];

__device__ __forceinline__ void start_copy(Vector* shared, const REAL* global) {
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(shared));
  asm volatile("cp.async.cg.shared.global [%0],[%1],16;" ::"r"(address), "l"(global) : "memory");
}

extern "C" __global__ void __launch_bounds__(kThreads, 1)
    run(const REAL* __restrict__ in, REAL* __restrict__ out, int chunk) {
  extern __shared__ Vector shared[];
  Plane* ring = reinterpret_cast<Plane*>(shared);
  // Two sets, used in turn, so that one barrier a plane is enough.
  Borders* borders = reinterpret_cast<Borders*>(shared + SLOTS * kTileHeight * LANES);

  const int lane = threadIdx.x;
  const int team = threadIdx.y;
  const int x0 = blockIdx.x * (kTileWidth - 2 * kHaloWidth) + lane * kVector;
  const int y0 = blockIdx.y * (kTileHeight - 2 * kHalo) + team * ROWS;
  const int z_begin = blockIdx.z * chunk;
  const int z_end = min(kEdge, z_begin + chunk);
  const int first_plane = max(0, z_begin - kHalo);
  const int trips = z_end + kHalo - first_plane;
  const int team_above = max(team - 1, 0);
  const int team_below = min(team + 1, TEAMS - 1);
  const bool starts_row = x0 == 0;
  const bool ends_row = x0 == kEdge - kVector;
  const bool stores_columns =
      x0 < kEdge && (lane * kVector >= kHaloWidth || blockIdx.x == 0) &&
      (lane * kVector < kTileWidth - kHaloWidth || blockIdx.x == gridDim.x - 1);

  // A bit for each of the thread's rows.
  unsigned fixed_rows = 0;
  unsigned stored_rows = 0;
  unsigned loaded_rows = 0;
  UNROLLED for (int j = 0; j < ROWS; j++) {
    const int y = y0 + j;
    const int in_tile = team * ROWS + j;
    if (y < kRadius || (y >= kEdge - kRadius && y < kEdge)) {
      fixed_rows |= 1 << j;
    }
    if (y < kEdge && x0 < kEdge) {
      loaded_rows |= 1 << j;
    }
    if (stores_columns && y < kEdge && (in_tile >= kHalo || blockIdx.y == 0) &&
        (in_tile < kTileHeight - kHalo || blockIdx.y == gridDim.y - 1)) {
      stored_rows |= 1 << j;
    }
  }
  const int offset = y0 * kEdge + x0;

  const auto fetch = [&](int trip, int slot) {
    if (trip < trips && first_plane + trip < kEdge) {
      const REAL* source = in + (first_plane + trip) * kEdge * kEdge + offset;
      UNROLLED for (int j = 0; j < ROWS; j++) {
        if (loaded_rows >> j & 1) {
          start_copy(&ring[slot][team * ROWS + j][lane], source + j * kEdge);
        }
      }
    }
    asm volatile("cp.async.commit_group;" ::: "memory");
  };
  UNROLLED for (int i = 0; i < SLOTS - 1; i++) {
    fetch(i, i);
  }

  // For each level, oldest first: unfinished sums, and the planes before the newest.
  REAL sums[STEPS][kOpenSums][ROWS][kVector] = {};
  REAL old[STEPS][kRadius][ROWS][kVector] = {};
  int slot = 0;
  int free_slot = SLOTS - 1;
#pragma unroll kUnroll
  for (int trip = 0; trip < trips; trip++) {
    const int plane = first_plane + trip;
    const int turn = trip & 1;
    // The newest plane of each level. Level 0 is the input.
    Vector newest[STEPS + 1][ROWS];
    asm volatile("cp.async.wait_group %0;" ::"n"(SLOTS - 2) : "memory");
    UNROLLED for (int j = 0; j < ROWS; j++) {
      newest[0][j] = ring[slot][team * ROWS + j][lane];
    }

    // Puts the fixed cells back into the result of step `s`, and passes it on.
    const auto finish = [&](int s) {
      const int z = plane - (s + 1) * kRadius;
      const unsigned fixed = (z < kRadius || z >= kEdge - kRadius) ? ~0u : fixed_rows;
      UNROLLED for (int j = 0; j < ROWS; j++) {
        UNROLLED for (int e = 0; e < kVector; e++) {
          if (is_fixed_column(e, starts_row, ends_row)) {
            newest[s + 1][j].cell[e] = old[s][0][j][e];
          }
        }
      }
      if (__builtin_expect(fixed != 0, 0)) {
        asm volatile("");  // Keeps this a branch, where selects would cost every thread.
        UNROLLED for (int j = 0; j < ROWS; j++) {
          UNROLLED for (int e = 0; e < kVector; e++) {
            if (fixed >> j & 1) {
              newest[s + 1][j].cell[e] = old[s][0][j][e];
            }
          }
        }
      }
      if (s + 1 < STEPS) {
        UNROLLED for (int d = 0; d < kRadius; d++) {
          borders[turn][s][team][0][d][lane] = newest[s + 1][d];
          borders[turn][s][team][1][d][lane] = newest[s + 1][ROWS - kRadius + d];
        }
      } else if (z >= z_begin) {
        UNROLLED for (int j = 0; j < ROWS; j++) {
          if (stored_rows >> j & 1) {
            store(out + z * kEdge * kEdge + offset + j * kEdge, newest[STEPS][j]);
          }
        }
      }
    };

    // A star's last term needs no neighbour, so every level finishes before the one barrier.
    if (kIsStar) {
      UNROLLED for (int s = 0; s < STEPS; s++) {
        UNROLLED for (int j = 0; j < ROWS; j++) {
          UNROLLED for (int e = 0; e < kVector; e++) {
            newest[s + 1][j].cell[e] =
                sums[s][0][j][e] + weight(kRadius, 0, 0) * newest[s][j].cell[e];
          }
        }
        finish(s);
      }
    }

    UNROLLED for (int s = 0; s < STEPS; s++) {
      if (s == 0 || !kIsStar) {
        __syncthreads();
      }
      if (s == 0) {
        fetch(trip + SLOTS - 1, free_slot);
      }

      REAL patch[ROWS + 2 * kRadius][kVector + 2 * kRadius];
      UNROLLED for (int j = 0; j < ROWS + 2 * kRadius; j++) {
        const int border = s > 0 ? s - 1 : 0;
        Vector row;
        if (j < kRadius) {
          row = s == 0 ? ring[slot][team_above * ROWS + ROWS - kRadius + j][lane]
                       : borders[turn][border][team_above][1][j][lane];
        } else if (j >= ROWS + kRadius) {
          row = s == 0 ? ring[slot][team_below * ROWS + j - ROWS - kRadius][lane]
                       : borders[turn][border][team_below][0][j - ROWS - kRadius][lane];
        } else {
          row = newest[s][j - kRadius];
        }
        UNROLLED for (int e = 0; e < kVector; e++) {
          patch[j][kRadius + e] = row.cell[e];
        }
        if (!kIsStar || (j >= kRadius && j < ROWS + kRadius)) {
          UNROLLED for (int d = 0; d < kRadius; d++) {
            patch[j][d] = __shfl_up_sync(kAllLanes, row.cell[kVector - kRadius + d], 1);
            patch[j][kRadius + kVector + d] = __shfl_down_sync(kAllLanes, row.cell[d], 1);
          }
        }
      }

      UNROLLED for (int j = 0; j < ROWS; j++) {
        UNROLLED for (int e = 0; e < kVector; e++) {
          if constexpr (kIsStar) {
            UNROLLED for (int d = 0; d + 1 < kRadius; d++) {
              sums[s][d][j][e] = add_plane(sums[s][d + 1][j][e], kRadius - 1 - d, patch, j, e);
            }
            REAL behind = weight(-kRadius, 0, 0) * old[s][0][j][e];
            UNROLLED for (int d = 1; d < kRadius; d++) {
              behind += weight(d - kRadius, 0, 0) * old[s][d][j][e];
            }
            sums[s][kRadius - 1][j][e] = add_plane(behind, 0, patch, j, e);
          } else {
            newest[s + 1][j].cell[e] = add_plane(sums[s][0][j][e], 1, patch, j, e);
            sums[s][0][j][e] = add_plane(sums[s][kOpenSums - 1][j][e], 0, patch, j, e);
            sums[s][kOpenSums - 1][j][e] = add_plane(REAL(0), -1, patch, j, e);
          }
        }
      }
      if (!kIsStar) {
        finish(s);
      }

      UNROLLED for (int j = 0; j < ROWS; j++) {
        UNROLLED for (int e = 0; e < kVector; e++) {
          UNROLLED for (int d = 0; d + 1 < kRadius; d++) {
            old[s][d][j][e] = old[s][d + 1][j][e];
          }
          old[s][kRadius - 1][j][e] = newest[s][j].cell[e];
        }
      }
    }
    free_slot = slot;
    slot = slot + 1 == SLOTS ? 0 : slot + 1;
  }
}
