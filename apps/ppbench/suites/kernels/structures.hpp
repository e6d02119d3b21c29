// Random inputs that have structure: sparse matrices, graphs and neighbour lists.
#pragma once

#include <cstdint>

#include "suites/kernels/problem.hpp"

namespace pp::bench {

inline int random_below(int limit, std::uint64_t seed, long i) {
  return static_cast<int>(((random_bits(seed, i) >> 32) * limit) >> 32);
}

struct SparseMatrix {
  HostArray row_start;
  HostArray column;
  HostArray value;
};

// Row lengths are log-normal: about 20 is typical, 30 the mean, and a few pass 1,000. Columns are
// sorted, and spread over a band about the diagonal.
SparseMatrix uneven_matrix(int rows);

// The 27-point operator on a cube. It is symmetric and positive definite.
SparseMatrix grid_matrix(int side);

struct Graph {
  HostArray nodes;  // the first edge and the degree of each
  HostArray edges;
};

// Each node has 2 to 10 edges, which lead anywhere.
Graph random_graph(int nodes);

struct Liquid {
  int atoms;
  int max_neighbours;
  double cutoff;
  HostArray position;
  HostArray neighbour_count;
  HostArray neighbours;
};

// A cube of atoms at the density of a Lennard-Jones liquid, with about 75 neighbours each.
Liquid jittered_lattice(int side);

}  // namespace pp::bench
