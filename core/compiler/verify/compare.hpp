// Holds what a device left in memory, and the scalars that it gave back, against the reference's.
#pragma once

#include "verify/machine.hpp"

namespace pp::compiler::checking {

struct Difference {
  uint64_t time = 0;  // at which the reference made the value
  Type type = Type::Void;
  Scalar expected;
  Scalar actual;
  double tolerance = 0;
  Stamp store;                 // of an element that the reference wrote
  const Stmt* loop = nullptr;  // of a scalar
  std::string name;            // of a scalar, or an element that it did not write
  bool is_unordered = false;   // the elements were compared as a set
};

class Comparison {
 public:
  Comparison(const Code& code, Snapshot& snapshot, const Machine& reference, Progress& progress)
      : code_(code), snapshot_(snapshot), reference_(reference), progress_(progress) {}

  // Before the device runs: copies the rest of the arrays that it may write, so that a stray store
  // shows. Skips those that are far larger than the stretch's work.
  void guard();

  void compare_memory();
  void compare_scalar(const Variable& variable, Scalar actual);

  const std::optional<Difference>& first() const { return first_; }
  uint64_t differences = 0;
  uint64_t values = 0;
  uint64_t open_values = 0;
  bool is_repeatable = true;

 private:
  struct Unordered {
    Scalar expected;
    Scalar actual;
    double tolerance = 0;
    Stamp store;
  };

  void compare_page(int area, int64_t number);
  void compare_unwritten(int area, int64_t offset, const std::byte* expected,
                         const std::byte* actual, int64_t size);
  void compare_unordered(std::vector<Unordered>& elements, Type type);
  bool admits(Scalar expected, Scalar actual, double tolerance, Type type);
  void note(const Difference& difference);

  const Code& code_;
  Snapshot& snapshot_;
  const Machine& reference_;
  Progress& progress_;
  std::map<Type, std::vector<Unordered>> unordered_;  // of one area
  std::optional<Difference> first_;
};

}  // namespace pp::compiler::checking
