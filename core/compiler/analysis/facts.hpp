// What is known of a nest once a call's arguments are: what it touches, what is safe, what is
// independent, and how much work it is.
#pragma once

#include "analysis/nest.hpp"
#include "analysis/ranges.hpp"

namespace pp::compiler {

struct ArrayArgument {
  int64_t byte_offset = 0;  // of the pointer, from the start of its binding
  int64_t low = 0;          // the valid indices are [low, high)
  int64_t high = 0;
  int64_t alignment = 1;  // of the binding

  bool operator==(const ArrayArgument&) const = default;
};

// The values of one input, which is then not among the scalars. Facts hold for all of them.
struct InputSpan {
  Variable input;  // null if there is none
  int64_t low = 0;
  int64_t high = 0;
};

struct Arguments {
  Values scalars;                     // the nest's shape inputs
  std::vector<ArrayArgument> arrays;  // for each of the nest's
  InputSpan span;
};

enum class Safety : uint8_t {
  Proved,
  Checked,  // on the device, each time
  Trusted,  // it comes from data, as in C
};

struct AccessFacts {
  struct Term {
    Expr symbol;
    Wide coefficient;
    Interval range;
  };

  bool is_reached = false;
  Wide constant = 0;  // the index is this plus the terms
  std::vector<Term> terms;
  Interval range;  // within the array
  Safety safety = Safety::Proved;
  double executions = 0;

  Wide coefficient_of(const Variable& counter) const;
};

enum class Dependence : uint8_t {
  None,
  Denied,   // by a directive, where analysis cannot decide
  Unknown,  // and no directive denies it
  Found,
};

struct LoopFacts {
  double trips = 0;                 // on average; guessed where data decides
  Marking marking = Marking::None;  // in force on this call
  Dependence dependence = Dependence::None;
  int array = -1;            // that the dependence goes through
  int other_array = -1;      // another, if it goes through an overlap
  bool is_parallel = false;  // apart from its reductions
};

struct BindingFacts {
  Interval bytes;
  pp_access access = PP_ACCESS_READ;
  bool is_read = false;
};

struct Facts {
  std::vector<AccessFacts> accesses;
  std::vector<LoopFacts> loops;
  std::vector<BindingFacts> bindings;
  std::vector<Interval> touched;   // for each array; of a private one, all that it needs room for
  std::vector<double> executions;  // for each scope
  pp_work work = {};
};

// Throws if an access is sure to be outside its array, or a divisor sure to be zero.
Facts find_facts(const Nest& nest, const Arguments& arguments);

bool needs_checks(const Facts& facts);

// "it has 10 elements", with where the pointer stands in them if that is not the start.
std::string extent_text(int64_t low, int64_t high);

}  // namespace pp::compiler
