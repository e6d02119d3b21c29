// apps/examples/mesh/euler.c by hand, with a function for each form and layout.
#include "increments.cuh"

enum { DENSITY, MOMENTUM_X, MOMENTUM_Y, ENERGY, UNKNOWNS };
constexpr double kGamma = 1.4;

template <int Width>
struct Row {
  double at[Width];
};
using State = Row<UNKNOWNS>;
using Slopes = Row<2 * UNKNOWNS>;

// An array of rows, moved 16 bytes at a time. In Planes, each pair of columns is contiguous.
template <int Width, bool InPlanes>
struct Table {
  double2* pairs;
  int count;

  __device__ int place(int row, int pair) const {
    return InPlanes ? pair * count + row : row * (Width / 2) + pair;
  }
  __device__ Row<Width> operator[](int row) const {
    Row<Width> values;
    for (int pair = 0; pair < Width / 2; pair++) {
      const double2 both = __ldg(&pairs[place(row, pair)]);
      values.at[2 * pair] = both.x, values.at[2 * pair + 1] = both.y;
    }
    return values;
  }
  __device__ void set(int row, const Row<Width>& values) const {
    for (int pair = 0; pair < Width / 2; pair++) {
      pairs[place(row, pair)] = {values.at[2 * pair], values.at[2 * pair + 1]};
    }
  }
};

template <bool InPlanes>
struct Stage {
  int cells;
  double dt;
  const int2* edge_cells;
  const int *halves, *neighbours;
  const double2 *normals, *arms;
  const double* areas;
  Table<6, InPlanes> weights;
  Table<2 * UNKNOWNS, InPlanes> slopes;
  Table<UNKNOWNS, InPlanes> q, start, end;
  Table<UNKNOWNS, false> outflow;
  Table<UNKNOWNS, InPlanes> fluxes;  // by edge

  __device__ void finish(int c, const State& out) const {
    State next = start[c];
    const double scale = dt / __ldg(&areas[c]);
    for (int k = 0; k < UNKNOWNS; k++) {
      next.at[k] -= scale * out.at[k];
    }
    end.set(c, next);
  }
};

template <bool InPlanes>
__global__ void find_slopes(const Stage<InPlanes> s) {
  const int c = global_x();
  if (c >= s.cells) {
    return;
  }
  const State own = s.q[c];
  const Row<6> weights = s.weights[c];
  Slopes slopes = {};
  for (int side = 0; side < 3; side++) {
    const State other = s.q[__ldg(&s.neighbours[3 * c + side])];
    for (int k = 0; k < 2 * UNKNOWNS; k++) {
      slopes.at[k] += weights.at[2 * side + k % 2] * (other.at[k / 2] - own.at[k / 2]);
    }
  }
  s.slopes.set(c, slopes);
}

__device__ State extrapolate(State q, const Slopes& slopes, double2 arm) {
  for (int k = 0; k < UNKNOWNS; k++) {
    q.at[k] = q.at[k] + slopes.at[2 * k] * arm.x + slopes.at[2 * k + 1] * arm.y;
  }
  return q;
}

__device__ double exact_flux(const State& state, double2 n, State& flux) {
  const double* q = state.at;
  const double volume = 1 / q[DENSITY];
  const double u = q[MOMENTUM_X] * volume, v = q[MOMENTUM_Y] * volume;
  const double pressure =
      (kGamma - 1) * (q[ENERGY] - 0.5 * (q[MOMENTUM_X] * u + q[MOMENTUM_Y] * v));
  const double across = u * n.x + v * n.y;
  flux = {q[DENSITY] * across, q[MOMENTUM_X] * across + pressure * n.x,
          q[MOMENTUM_Y] * across + pressure * n.y, (q[ENERGY] + pressure) * across};
  return fabs(across) + sqrt(kGamma * pressure * volume * (n.x * n.x + n.y * n.y));
}

template <bool InPlanes>
__device__ State find_flux(const Stage<InPlanes>& s, const State& q, const Slopes& slopes, int to,
                           int half) {
  double2 normal = __ldg(&s.normals[half >> 1]);
  normal = half & 1 ? double2{-normal.x, -normal.y} : normal;
  const State near = extrapolate(q, slopes, __ldg(&s.arms[half]));
  const State far = extrapolate(s.q[to], s.slopes[to], __ldg(&s.arms[half ^ 1]));
  State flux, far_flux;
  const double speed = fmax(exact_flux(near, normal, flux), exact_flux(far, normal, far_flux));
  for (int k = 0; k < UNKNOWNS; k++) {
    flux.at[k] = 0.5 * (flux.at[k] + far_flux.at[k] - speed * (far.at[k] - near.at[k]));
  }
  return flux;
}

template <bool InPlanes>
__global__ void increment_by_edges(const Stage<InPlanes> s) {
  const int edges = s.cells / 2 * 3, e = min(global_x(), edges - 1);
  const bool exists = global_x() < edges;
  const auto [from, to] = __ldg(&s.edge_cells[e]);
  State flux = find_flux(s, s.q[from], s.slopes[from], to, 2 * e);
  Transposed::add((double*)s.outflow.pairs, exists ? from : -1, flux.at);
  for (double& each : flux.at) {
    each = -each;
  }
  Transposed::add((double*)s.outflow.pairs, exists ? to : -1, flux.at);
}

template <bool InPlanes>
__global__ void apply_outflow(const Stage<InPlanes> s) {
  if (const int c = global_x(); c < s.cells) {
    s.finish(c, s.outflow[c]);
    s.outflow.set(c, {});
  }
}

template <bool InPlanes>
__global__ void store_fluxes(const Stage<InPlanes> s) {
  if (const int e = global_x(); e < s.cells / 2 * 3) {
    const auto [from, to] = __ldg(&s.edge_cells[e]);
    s.fluxes.set(e, find_flux(s, s.q[from], s.slopes[from], to, 2 * e));
  }
}

template <bool InPlanes>
__global__ void apply_fluxes(const Stage<InPlanes> s) {
  if (const int c = global_x(); c < s.cells) {
    State out = {};
    for (int side = 0; side < 3; side++) {
      const int half = __ldg(&s.halves[3 * c + side]);
      const State flux = s.fluxes[half >> 1];
      for (int k = 0; k < UNKNOWNS; k++) {
        out.at[k] += half & 1 ? -flux.at[k] : flux.at[k];
      }
    }
    s.finish(c, out);
  }
}

template <bool InPlanes>
__global__ void advance_by_cells(const Stage<InPlanes> s) {
  if (const int c = global_x(); c < s.cells) {
    const State q = s.q[c];
    const Slopes slopes = s.slopes[c];
    State out = {};
#pragma unroll
    for (int side = 3 * c; side < 3 * c + 3; side++) {
      const State flux =
          find_flux(s, q, slopes, __ldg(&s.neighbours[side]), __ldg(&s.halves[side]));
      for (int k = 0; k < UNKNOWNS; k++) {
        out.at[k] += flux.at[k];
      }
    }
    s.finish(c, out);
  }
}

template <typename From, typename To>
__global__ void copy_rows(const From from, const To to) {
  if (const int row = global_x(); row < from.count) {
    to.set(row, from[row]);
  }
}

enum class Form { Atomics, StoredFluxes, Gather };

template <Form Kind, bool InPlanes>
void euler(int cells, int steps, double dt, int2* edge_cells, int* halves, int* neighbours,
           double2* normals, double2* arms, double2* weights, double* areas, double2* q,
           double2* midway, double2* slopes, double2* outflow) {
  const int edges = cells / 2 * 3;
  const unsigned grid = blocks(cells, kLanes);
  static double2* const own = allocate<double2>(5L * cells + 2L * edges);
  const Table<UNKNOWNS, InPlanes> state = {InPlanes ? own : q, cells}, between = {midway, cells};
  Stage<InPlanes> s = {cells, dt, edge_cells, halves, neighbours, normals, arms, areas};
  s.weights = {InPlanes ? own + 2L * cells : weights, cells};
  s.slopes = {slopes, cells};
  s.start = state;
  s.outflow = {outflow, cells};
  s.fluxes = {own + 5L * cells, edges};
  if (InPlanes) {
    copy_rows<<<grid, kLanes>>>(Table<UNKNOWNS, false>{q, cells}, state);
    copy_rows<<<grid, kLanes>>>(Table<6, false>{weights, cells}, s.weights);
  }
  if (Kind == Form::Atomics) {
    cudaMemsetAsync(outflow, 0, sizeof(State) * cells);
  }
  for (int stage = 0; stage < 2 * steps; stage++) {
    s.q = stage % 2 == 0 ? state : between;
    s.end = stage % 2 == 0 ? between : state;
    s.dt = stage % 2 == 0 ? 0.5 * dt : dt;
    find_slopes<<<grid, kLanes>>>(s);
    if constexpr (Kind == Form::Atomics) {
      increment_by_edges<<<blocks(edges, kLanes), kLanes>>>(s);
      apply_outflow<<<grid, kLanes>>>(s);
    } else if constexpr (Kind == Form::StoredFluxes) {
      store_fluxes<<<blocks(edges, kLanes), kLanes>>>(s);
      apply_fluxes<<<grid, kLanes>>>(s);
    } else {
      advance_by_cells<<<grid, kLanes>>>(s);
    }
  }
  if (InPlanes) {
    copy_rows<<<grid, kLanes>>>(state, Table<UNKNOWNS, false>{q, cells});
  }
}

#define EXPORT(name, ...)                                                                       \
  extern "C" void name(int cells, int steps, double dt, int, int2* edge_cells, int* halves,     \
                       int* neighbours, double2* normals, double2* arms, double2* weights,      \
                       double* areas, double2* q, double2* midway, double2* slopes,             \
                       double2* outflow) {                                                      \
    euler<__VA_ARGS__>(cells, steps, dt, edge_cells, halves, neighbours, normals, arms, weights, \
                       areas, q, midway, slopes, outflow);                                      \
  }
EXPORT(atomics_in_rows, Form::Atomics, false)
EXPORT(atomics_in_planes, Form::Atomics, true)
EXPORT(stored_fluxes_in_planes, Form::StoredFluxes, true)
EXPORT(gather_in_rows, Form::Gather, false)
EXPORT(gather_in_planes, Form::Gather, true)
