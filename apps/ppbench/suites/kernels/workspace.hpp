// A problem's arrays in perfport's buffers, which the CPU's baselines use too, and their check.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "suites/kernels/problem.hpp"

namespace pp::bench {

// A copy of each of a problem's arrays after a call. Those that are not results have no bytes.
using Results = std::vector<HostArray>;

// Copies the results, where read(i, destination) gives array i.
Results collect_results(const Problem& problem,
                        const std::function<void(std::size_t, std::span<std::byte>)>& read);

// Throws if they differ by more than rounding explains.
void check_results(const Problem& problem, const Results& actual, const Results& expected);

// The byte that makes a floating element NaN, and an integer far from any result.
std::uint8_t poison_of(const HostArray& array);

class Workspace {
 public:
  Workspace(pp_context* context, const Problem& problem);

  // Puts back what calls change.
  void reset() const;
  Results results() const;

  std::vector<pp_value> arguments_for(const Function& function) const;
  // Maps the arrays while `use` runs, and gives what it returns.
  double with_pointers(const std::function<double(std::span<void* const>)>& use) const;

 private:
  void fill(std::size_t index) const;

  const Problem& problem_;
  std::vector<apps::Buffer> buffers_;
};

}  // namespace pp::bench
