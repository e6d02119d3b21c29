// The problems of the algorithms suite, as data.
#pragma once

#include <perfport/algorithms.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace pp::bench::algorithms {

enum class Role { Input, Output, InPlace };

struct ArraySpec {
  Role role;
  pp_type type;
  long length;
  std::function<void(void* elements, long begin, long end)> generate;

  std::size_t bytes() const;
};

// How a result is held against the baseline's.
enum class Agreement {
  Bits,
  Rounding,
  Uniform  // Random streams differ, so each must only look uniform in [0, 1].
};

using OurCall =
    std::function<pp_status(pp_algorithms*, const pp_value* arrays, const pp_algorithm_options*)>;

// A function of a file in baselines/algorithms, which is named like the case.
struct Origin {
  const char* file;  // null for OpenBLAS
  const char* library;
};

struct Case {
  std::string name;
  int size;  // what the baseline is told
  std::vector<ArraySpec> arrays;
  OurCall call;
  Origin on_card;
  Origin on_cpu;
  Agreement agreement = Agreement::Bits;
  const char* unit = "Gitem/s";
  double work = size;  // in that unit's terms
  std::uint32_t flags = 0;
  std::optional<double> opencl_target;  // of the portable variant on a card
};

struct Sizes {
  int log2;  // of the length of an array of 32-bit elements. Others have about as many bytes
  int sort_log2;
  int matrix_side;
};

std::vector<Case> make_cases(const Sizes& sizes);

}  // namespace pp::bench::algorithms
