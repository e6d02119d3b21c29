#include "task.hpp"

#include <algorithm>

#include "support/digest.hpp"

namespace pp::algorithms {
namespace {

constexpr Signature kSignatures[] = {
    {"fill", {"output"}, {"value"}},
    {"random", {"output"}, {"seed", "first"}},
    {"reduce", {"input", "result"}, {"initial"}},
    {"arg", {"input", "index"}},
    {"scan", {"input", "output"}, {"initial"}},
    {"segmented scan", {"keys", "input", "output"}, {"initial"}},
    {"histogram", {"input", "counts"}, {"lower", "width"}},
    {"select", {"input", "flags", "output", "count"}},
    {"select if", {"input", "output", "count"}, {"parameter"}},
    {"unique", {"input", "output", "count"}},
    {"reduce by key", {"keys", "values", "output_keys", "output_values", "count"}},
    {"sort", {"keys"}},
    {"sort by key", {"keys", "values"}},
    {"search", {"sorted", "needles", "indices"}},
    {"gather", {"input", "indices", "output", "fault"}},
    {"scatter", {"input", "indices", "output", "fault"}},
    {"gemv", {"a", "x", "y"}, {"alpha", "beta"}},
    {"gemm", {"a", "b", "c"}, {"alpha", "beta"}},
    {"spmv", {"offsets", "columns", "values", "x", "y", "fault"}, {"alpha", "beta"}},
};

constexpr std::string_view kOperators[] = {"sum", "product", "min", "max",
                                           "and", "or",      "xor", "function"};
constexpr std::string_view kFlags[] = {"exclusive", "in place", "descending", "upper bound",
                                       "checked"};

}  // namespace

const Signature& Task::signature() const {
  return kSignatures[problem.algorithm - 1];
}

int Task::find(std::string_view array) const {
  const auto& names = signature().arrays;
  const auto* found = std::ranges::find(names, array);
  return found == names.end() ? -1 : static_cast<int>(found - names.begin());
}

Type Task::element_type() const {
  const bool has_keys = is(PP_ALGORITHM_SEGMENTED_SCAN) || is(PP_ALGORITHM_REDUCE_BY_KEY) ||
                        is(PP_ALGORITHM_SORT_BY_KEY);
  return type(is(PP_ALGORITHM_SPMV) ? 2 : has_keys ? 1 : 0);
}

bool Task::reads_factors() const {
  const bool has_terms = is(PP_ALGORITHM_SPMV) ? length(2) > 0 : problem.depth > 0;
  return has_terms && !is_zero(0);
}

bool Task::is_zero(size_t number) const {
  return is_float(element_type()) ? scalar(number).f == 0 : scalar(number).u == 0;
}

bool Task::treats_as_bits() const {
  return problem.op == 0 && function == nullptr && !is_product() && !is(PP_ALGORITHM_RANDOM) &&
         !is(PP_ALGORITHM_HISTOGRAM);
}

bool Task::carries_counter() const {
  const uint64_t per_block = 16 / size_of(type(0));
  const uint64_t first = scalar(1).u;
  const uint64_t last_block = (first % per_block + problem.lengths[0] - 1) / per_block;
  return first / per_block % (uint64_t{1} << 32) + last_block > UINT32_MAX;
}

uint64_t Task::plan_key() const {
  struct {
    pp_problem problem;
    std::array<int64_t, kMaxArrays> alignments;
  } key = {problem, alignments};
  constexpr size_t kHead = 24;
  constexpr size_t kEachArray = 28;
  constexpr size_t kTail = 88;
  static_assert(sizeof key == kHead + kEachArray * kMaxArrays + kTail, "padding would be hashed");
  // Code depends on so much of the scalars.
  pp_scalar* scalars = key.problem.scalars;
  if (!is(PP_ALGORITHM_HISTOGRAM)) {
    scalars[0].u = is(PP_ALGORITHM_RANDOM) ? carries_counter() : is_product() && reads_factors();
    scalars[1].u = is(PP_ALGORITHM_RANDOM) ? scalars[1].u % 4 : is_product() && reads_output();
  }
  return digest({reinterpret_cast<const char*>(&key), sizeof key});
}

std::string Task::title() const {
  std::vector<std::string> details;
  if (problem.op != 0) {
    details.emplace_back(kOperators[problem.op - 1]);
  }
  if (function != nullptr) {
    details.assign({function->function.name});
  }
  for (size_t bit = 0; bit < std::size(kFlags); bit++) {
    if (has(1U << bit)) {
      details.emplace_back(kFlags[bit]);
    }
  }
  std::vector<std::string> types;
  for (size_t array = 0; array < problem.array_count; array++) {
    types.emplace_back(name_of(type(array)));
  }
  return cat(signature().name, details.empty() ? "" : cat(" (", join(details, ", "), ')'), " of ",
             join(types, ", "));
}

}  // namespace pp::algorithms
