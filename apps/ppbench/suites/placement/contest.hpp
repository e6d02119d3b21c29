// One function's cases, on every pinned device and on `auto`.
#pragma once

#include <string>
#include <vector>

#include "suites/placement/side.hpp"

namespace pp::bench {

struct Case {
  std::string name;
  long elements;
  int steps;
  bool is_resident;
};

// In microseconds.
struct Outcome {
  std::string name;
  std::vector<SideFigure> pinned;
  SideFigure with_history;
  SideFigure without_history;

  const SideFigure& best_pinned() const;
};

// Where the suite's own time went, in seconds.
struct Expenses {
  double compiling = 0;
  double making_history = 0;
  double making_contexts = 0;
  double measuring = 0;
};

class Contest {
 public:
  Contest(const Run& run, const Lab& lab, long most_elements);

  // `code` is a cache that Lab::compile has filled. Cases come in order of size.
  void hold(const Subject& subject, const Lab::Folder& code, const std::vector<Case>& cases,
            const std::function<void(const Outcome&)>& on_outcome);

  Expenses expenses;

 private:
  void make_history(const Subject& subject, const Lab::Folder& cache,
                    const std::vector<Case>& cases);
  Outcome measure_case(const Subject& subject, const Case& which,
                       const std::vector<const Side*>& sides);

  const Run& run_;
  const Lab& lab_;
  Inputs inputs_;
  std::vector<PlacementWorkspace> workspaces_;  // One for each side of a case.
};

}  // namespace pp::bench
