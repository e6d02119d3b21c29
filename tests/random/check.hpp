// Compares programs on devices with serial gcc.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "language/running.hpp"

namespace pp::test::random {

// Counts and seconds, by what they are of.
using Totals = std::map<std::string, double>;

class Checker {
 public:
  // Ids, "reference", "verify" (that with its checks of races) and "auto". None means
  // "verify" and every device.
  explicit Checker(Words devices);

  // In a program that gcc cannot compile or that has undefined behaviour, the fault is the
  // generator's. The first throws, and the second ends the process when the program is checked.
  OracleLibrary compile(const std::vector<Case>& cases);

  // The first thing that is wrong, or "". Its first line is the kind of failure.
  std::string check(const Case& program, const OracleLibrary& library, bool tries_variants);

  const Totals& totals() const { return totals_; }

 private:
  std::string check_call(const Case& program, const Entry& entry, const Oracle& oracle,
                         const Call& call, bool tries_variants);

  Context context_;
  Context tuning_;
  std::vector<Target> targets_;
  bool verifies_ = false;
  Totals totals_;
};

}  // namespace pp::test::random
