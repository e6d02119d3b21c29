#include "suites/algorithms/cases.hpp"

#include "harness/function.hpp"

namespace pp::bench::algorithms {
namespace {

constexpr Origin kCubReduce = {"cub_reduce.cu", "CUB"};
constexpr Origin kCubScan = {"cub_scan.cu", "CUB"};
constexpr Origin kCubSelect = {"cub_select.cu", "CUB"};
constexpr Origin kCubSort = {"cub_sort.cu", "CUB"};
constexpr Origin kThrust = {"thrust.cu", "Thrust"};
constexpr Origin kCurand = {"toolkit.cu", "cuRAND Philox"};
constexpr Origin kCublas = {"toolkit.cu", "cuBLAS"};
constexpr Origin kCusparse = {"toolkit.cu", "cuSPARSE"};
constexpr Origin kTbbFor = {"tbb_loops.cc", "oneTBB parallel_for"};
constexpr Origin kTbbReduce = {"tbb_loops.cc", "oneTBB parallel_reduce"};
constexpr Origin kTbbScan = {"tbb_scans.cc", "oneTBB parallel_scan"};
constexpr Origin kTbbSort = {"tbb_sorts.cc", "oneTBB parallel_sort"};
constexpr Origin kStableSort = {"tbb_sorts.cc", "std::stable_sort on oneTBB"};
constexpr Origin kOpenBlas = {nullptr, "OpenBLAS"};

constexpr pp_operator kSum = {PP_OPERATOR_SUM};
constexpr int kBins = 256;
constexpr long kEntriesPerRow = 16;

template <typename T>
ArraySpec generated(pp_type type, long length, auto element, Role role = Role::Input) {
  return {role, type, length, [element](void* elements, long begin, long end) {
            for (long i = begin; i < end; ++i) {
              static_cast<T*>(elements)[i] = static_cast<T>(element(i));
            }
          }};
}

ArraySpec output(pp_type type, long length) {
  return {Role::Output, type, length};
}

ArraySpec integers(long length, auto element) {
  return generated<int>(PP_TYPE_I32, length, element);
}

template <typename T>
ArraySpec any_bits(pp_type type, long length, std::uint64_t seed, Role role = Role::Input) {
  return generated<T>(
      type, length, [seed](long i) { return random_bits(seed, i) >> (64 - 8 * sizeof(T)); }, role);
}

template <typename T>
ArraySpec reals(long length, std::uint64_t seed, Role role = Role::Input) {
  return generated<T>(
      kElementType<T>, length, [seed](long i) { return random_real(seed, i); }, role);
}

// Whole numbers about zero, whose sums are exact in any order.
template <typename T>
ArraySpec terms(long length) {
  return generated<T>(kElementType<T>, length,
                      [](long i) { return static_cast<int>(random_real(1, i) * 100); });
}

// Runs of equal keys, of random lengths with this mean.
ArraySpec runs(long length, long mean) {
  return integers(length, [period = 2 * mean](long i) {
    const long cut = 1 + static_cast<long>(random_bits(2, i / period) >> 32) % (period - 1);
    return 2 * (i / period) + (i % period >= cut ? 1 : 0);
  });
}

// Each step is one to one below a power of two.
ArraySpec permutation(long length) {
  return integers(length, [mask = length - 1UL](std::uint64_t i) {
    for (const std::uint64_t odd : {0x9e3779b9UL, 0x85ebca6bUL, 0xc2b2ae35UL}) {
      i = (i * odd) & mask;
      i ^= i >> 11;
    }
    return i;
  });
}

pp_matrix square(pp_value elements, std::uint64_t side) {
  return {sizeof(pp_matrix), elements, side, side, side, 1};
}

// The last two arguments of every OurCall.
using Arrays = const pp_value*;
using Options = const pp_algorithm_options*;

void add_streams(std::vector<Case>& cases, int n) {
  const int half = n / 2;
  const ArraySpec count = output(PP_TYPE_I64, 1);
  const OurCall reduce = [](pp_algorithms* with, Arrays a, Options options) {
    return pp_reduce(with, a[0], kSum, to_value(0), a[1], options);
  };
  cases.push_back({"fill i32",
                   n,
                   {output(PP_TYPE_I32, n)},
                   [](pp_algorithms* with, Arrays a, Options options) {
                     return pp_fill(with, to_value(7), a[0], options);
                   },
                   kThrust,
                   kTbbFor});
  cases.push_back({"random f32",
                   n,
                   {output(PP_TYPE_F32, n)},
                   [](pp_algorithms* with, Arrays a, Options options) {
                     return pp_random(with, 1, 0, a[0], options);
                   },
                   kCurand,
                   kTbbFor,
                   Agreement::Uniform});
  cases.push_back(
      {"reduce f32", n, {terms<float>(n), output(PP_TYPE_F32, 1)}, reduce, kCubReduce, kTbbReduce});
  cases.push_back(
      {"reduce i64",
       half,
       {generated<long>(PP_TYPE_I64, half, [](long i) { return random_bits(1, i) >> 32; }), count},
       reduce,
       kCubReduce,
       kTbbReduce});
  cases.push_back({"arg min f32",
                   n,
                   {reals<float>(n, 1), count},
                   [](pp_algorithms* with, Arrays a, Options options) {
                     return pp_arg_min(with, a[0], a[1], options);
                   },
                   kCubReduce,
                   kTbbReduce});
  const auto fraction = [](long i) {
    return static_cast<float>(random_bits(1, i) >> 40) * 0x1p-24;
  };
  cases.push_back({"histogram f32",
                   n,
                   {generated<float>(PP_TYPE_F32, n, fraction), output(PP_TYPE_I32, kBins)},
                   [](pp_algorithms* with, Arrays a, Options options) {
                     return pp_histogram(with, a[0], to_value(0), to_value(1.0 / kBins), a[1],
                                         options);
                   },
                   kCubSelect,
                   kTbbFor});
}

void add_scans(std::vector<Case>& cases, int n) {
  const int half = n / 2;
  const ArraySpec count = output(PP_TYPE_I64, 1);
  const ArraySpec any = any_bits<int>(PP_TYPE_I32, n, 1);
  const ArraySpec ints = output(PP_TYPE_I32, n);
  const ArraySpec floats = output(PP_TYPE_F32, n);
  cases.push_back({"inclusive scan i32",
                   n,
                   {any, ints},
                   [](pp_algorithms* with, Arrays a, Options options) {
                     return pp_inclusive_scan(with, a[0], kSum, a[1], options);
                   },
                   kCubScan,
                   kTbbScan});
  cases.back().opencl_target = 0.6;
  cases.push_back({"exclusive scan f64",
                   half,
                   {terms<double>(half), output(PP_TYPE_F64, half)},
                   [](pp_algorithms* with, Arrays a, Options options) {
                     return pp_exclusive_scan(with, a[0], kSum, to_value(0), a[1], options);
                   },
                   kCubScan,
                   kTbbScan});
  cases.push_back({"segmented scan f32",
                   n,
                   {runs(n, 32), terms<float>(n), floats},
                   [](pp_algorithms* with, Arrays a, Options options) {
                     return pp_inclusive_segmented_scan(with, a[0], a[1], kSum, a[2], options);
                   },
                   kCubScan,
                   kTbbScan});
  cases.push_back({"reduce by key f32",
                   n,
                   {runs(n, 32), terms<float>(n), ints, floats, count},
                   [](pp_algorithms* with, Arrays a, Options options) {
                     return pp_reduce_by_key(with, a[0], a[1], kSum, a[2], a[3], a[4], options);
                   },
                   kCubReduce,
                   kTbbScan});
  const auto coin = [](long i) { return random_bits(2, i) >> 63; };
  cases.push_back({"select i32",
                   n,
                   {any, generated<std::uint8_t>(PP_TYPE_U8, n, coin), ints, count},
                   [](pp_algorithms* with, Arrays a, Options options) {
                     return pp_select(with, a[0], a[1], a[2], a[3], options);
                   },
                   kCubSelect,
                   kTbbScan});
  cases.push_back({"unique i32",
                   n,
                   {runs(n, 2), ints, count},
                   [](pp_algorithms* with, Arrays a, Options options) {
                     return pp_unique(with, a[0], a[1], a[2], options);
                   },
                   kCubSelect,
                   kTbbScan});
}

void add_sorts(std::vector<Case>& cases, int n) {
  const int half = n / 2;
  const ArraySpec keys = any_bits<unsigned>(PP_TYPE_U32, n, 1, Role::InPlace);
  const OurCall sort = [](pp_algorithms* with, Arrays a, Options options) {
    return pp_sort(with, a[0], PP_ASCENDING, options);
  };
  cases.push_back({"sort u32", n, {keys}, sort, kCubSort, kTbbSort});
  cases.back().opencl_target = 0.3;
  cases.push_back({"sort f32", n, {reals<float>(n, 1, Role::InPlace)}, sort, kCubSort, kTbbSort});
  cases.push_back({"sort i64",
                   half,
                   {any_bits<long>(PP_TYPE_I64, half, 1, Role::InPlace)},
                   sort,
                   kCubSort,
                   kTbbSort});
  cases.push_back({"sort by key u32",
                   n,
                   {keys, any_bits<unsigned>(PP_TYPE_U32, n, 2, Role::InPlace)},
                   [](pp_algorithms* with, Arrays a, Options options) {
                     return pp_sort_by_key(with, a[0], a[1], PP_ASCENDING, options);
                   },
                   kCubSort,
                   kStableSort});
}

void add_lookups(std::vector<Case>& cases, int n) {
  const auto ascending = [](long i) { return 4 * i + static_cast<long>(random_bits(1, i) >> 62); };
  const auto needle = [n](long i) { return (random_bits(2, i) >> 32) % (4UL * n); };
  cases.push_back({"lower bound i32",
                   n,
                   {integers(n, ascending), integers(n, needle), output(PP_TYPE_I32, n)},
                   [](pp_algorithms* with, Arrays a, Options options) {
                     return pp_lower_bound(with, a[0], a[1], a[2], options);
                   },
                   kThrust,
                   kTbbFor});
  for (const auto& [name, function] :
       {std::pair("gather f32", &pp_gather), {"scatter f32", &pp_scatter}}) {
    cases.push_back({name,
                     n,
                     {reals<float>(n, 1), permutation(n), output(PP_TYPE_F32, n)},
                     [move = function](pp_algorithms* with, Arrays a, Options options) {
                       return move(with, a[0], a[1], a[2], options);
                     },
                     kThrust,
                     kTbbFor});
  }
}

template <typename T>
Case gemm(const char* name, int side) {
  const long area = long{side} * side;
  return {name,
          side,
          {reals<T>(area, 1), reals<T>(area, 2), output(kElementType<T>, area)},
          [side](pp_algorithms* with, Arrays a, Options options) {
            const std::array m = {square(a[0], side), square(a[1], side), square(a[2], side)};
            return pp_gemm(with, to_value(1), &m[0], &m[1], to_value(0), &m[2], options);
          },
          kCublas,
          kOpenBlas,
          Agreement::Rounding,
          "GFLOP/s",
          2.0 * side * side * side};
}

Case gemv(int side) {
  return {"gemv f32",
          side,
          {reals<float>(long{side} * side, 1), reals<float>(side, 2), output(PP_TYPE_F32, side)},
          [side](pp_algorithms* with, Arrays a, Options options) {
            const pp_matrix matrix = square(a[0], side);
            return pp_gemv(with, to_value(1), &matrix, a[1], to_value(0), a[2], options);
          },
          kCublas,
          kOpenBlas,
          Agreement::Rounding,
          "GFLOP/s",
          2.0 * side * side};
}

// Rows of 1 to 31 entries, near 16 diagonals. Neither baseline checks its indices.
Case spmv(int rows) {
  const long entries = kEntriesPerRow * rows;
  const auto offset = [rows](long i) {
    const long shift = i == 0 || i == rows ? 0 : static_cast<long>(random_bits(1, i) >> 60);
    return kEntriesPerRow * i + shift;
  };
  const auto column = [rows](long k) {
    return (k / kEntriesPerRow + k % kEntriesPerRow * 509) % rows;
  };
  return {"spmv f64",
          rows,
          {integers(rows + 1, offset), integers(entries, column), reals<double>(entries, 2),
           reals<double>(rows, 3), output(PP_TYPE_F64, rows)},
          [](pp_algorithms* with, Arrays a, Options options) {
            const pp_csr_matrix matrix = {sizeof matrix, a[0], a[1], a[2]};
            return pp_spmv(with, to_value(1), &matrix, a[3], to_value(0), a[4], options);
          },
          kCusparse,
          kTbbFor,
          Agreement::Rounding,
          "GFLOP/s",
          2.0 * static_cast<double>(entries),
          PP_TRUST_INDICES};
}

}  // namespace

std::size_t ArraySpec::bytes() const {
  const bool is_wide = type == PP_TYPE_I64 || type == PP_TYPE_F64;
  return length * (type == PP_TYPE_U8 ? 1 : is_wide ? 8 : 4);
}

std::vector<Case> make_cases(const Sizes& sizes) {
  const auto [log2, sort_log2, matrix_side] = sizes;
  const int n = 1 << log2;
  std::vector<Case> cases;
  add_streams(cases, n);
  add_scans(cases, n);
  add_sorts(cases, 1 << sort_log2);
  add_lookups(cases, n / 4);
  cases.insert(cases.end(), {gemv(1 << (log2 / 2)), gemm<float>("gemm f32", matrix_side),
                             gemm<double>("gemm f64", matrix_side), spmv(n / 32)});
  return cases;
}

}  // namespace pp::bench::algorithms
