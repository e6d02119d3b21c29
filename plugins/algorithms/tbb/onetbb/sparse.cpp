// SpMV, which fetches the matrix ahead: after each short row's mispredicted end, a core would
// otherwise have few loads under way.
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>

#include "tbb/onetbb/algorithms.hpp"

namespace pp::vendor::by_tbb {
namespace {

enum : std::uint8_t { kOffsets, kColumns, kValues, kX, kY, kFault };

constexpr std::size_t kShortRow = 32;
constexpr std::size_t kEntriesAhead = 512;
constexpr std::size_t kLineBytes = 64;

// A prefetch of any address is harmless.
template <typename T>
void fetch_ahead(const T* entries, std::size_t index) {
  const auto start =
      reinterpret_cast<std::uintptr_t>(entries) + (index + kEntriesAhead) * sizeof(T);
  for (std::size_t offset = 0; offset < kShortRow * sizeof(T); offset += kLineBytes) {
    __builtin_prefetch(reinterpret_cast<const void*>(start + offset), 0, 2);
  }
}

// Gives false at a malformed row.
template <typename T, typename Index, bool IsChecked>
bool multiply_rows(const Call& call, const Range& rows) {
  const pp_problem& problem = call.problem;
  const Index* offsets = call.array<Index>(kOffsets);
  const Index* columns = call.array<Index>(kColumns);
  const T* values = call.array<T>(kValues);
  const T* x = call.array<T>(kX);
  T* y = call.array<T>(kY);
  const T alpha = call.scalar<T>(0);
  const T beta = call.scalar<T>(1);
  const auto ends = reachable<Index>(problem.lengths[kValues] + 1, problem.types[kOffsets]);
  const auto extent = reachable<Index>(problem.lengths[kX], problem.types[kColumns]);
  for (std::size_t row = rows.begin(); row < rows.end(); ++row) {
    const std::size_t begin = offsets[row];
    const std::size_t end = offsets[row + 1];
    if (IsChecked && (begin > end || end >= ends)) {
      return false;
    }
    fetch_ahead(values, begin);
    fetch_ahead(columns, begin);
    T sum = 0;
    for (std::size_t k = begin; k < end; ++k) {
      if (IsChecked && columns[k] >= extent) {
        return false;
      }
      sum += values[k] * x[columns[k]];
    }
    y[row] = beta != 0 ? alpha * sum + beta * y[row] : alpha * sum;
  }
  return true;
}

template <typename T, typename Index, bool IsChecked>
void multiply(const Call& call) {
  const std::size_t rows = call.problem.lengths[kY];
  const std::size_t entries = call.problem.lengths[kValues];
  const Index* offsets = call.array<Index>(kOffsets);
  if (IsChecked && (offsets[0] != 0 || offsets[rows] != entries)) {
    raise_fault(call, kFault);
    return;
  }
  const std::size_t grain = std::max<std::size_t>(kGrain / (entries / rows + 1), 1);
  tbb::parallel_for(Range(0, rows, grain), [&](const Range& range) {
    if (!multiply_rows<T, Index, IsChecked>(call, range)) {
      raise_fault(call, kFault);
    }
  });
}

}  // namespace

bool has_short_rows(const pp_problem& problem) {
  return problem.lengths[kValues] <= kShortRow * problem.lengths[kY];
}

Algorithm find_sparse(const pp_problem& problem) {
  if (problem.algorithm != PP_ALGORITHM_SPMV) {
    return nullptr;
  }
  const bool is_checked = (problem.flags & PP_PROBLEM_CHECKED) != 0;
  return with_number(problem.types[kValues], [&]<typename T>(T) {
    return with_bits(problem.types[kColumns], [&]<typename Index>(Index) {
      return is_checked ? &multiply<T, Index, true> : &multiply<T, Index, false>;
    });
  });
}

}  // namespace pp::vendor::by_tbb
