// Finds races in one serial run. Accesses are numbered in order, so an earlier one belongs to
// another iteration of a running loop if it came after that loop began and before this iteration
// did. Of the readers of an element, it is enough to remember the oldest that is still concurrent.
#pragma once

#include <map>

#include "verify/code.hpp"
#include "verify/shadow.hpp"

namespace pp::compiler::checking {

struct Race {
  const Stmt* loop = nullptr;
  Stamp earlier;
  Stamp later;
};

class RaceFinder {
 public:
  explicit RaceFinder(const std::vector<Site>& sites) : sites_(sites), states_(sites.size()) {}

  void enter_loop(const Step& loop, uint64_t time);
  void begin_iteration(uint64_t time) { levels_.back().iteration_start = time; }
  void leave_loop();
  bool is_active() const { return !levels_.empty(); }
  bool is_concurrent(Stamp earlier) const { return find_level(earlier) != nullptr; }

  struct Access {
    Stamp stamp;
    int root = 0;  // accesses with different roots meet only because arguments overlap
    bool is_atomic = false;
  };

  // These throw a Race.
  void read(const Access& access, Page& page, Page::Cells cells);
  void store(const Access& access, Page& page, Page::Cells cells, Scalar value, bool changes);

  // Reads that race only with stores of one value: the first for each store's site.
  const std::map<int, Race>& benign() const { return benign_; }
  // Likewise, where iterations of a marked inner loop meet, and so it runs serially.
  const std::map<int, Race>& accumulations() const { return accumulations_; }
  // The first place where they meet through two pointers whose arrays overlap.
  const std::map<int, Race>& overlaps() const { return overlaps_; }

 private:
  struct Level {
    const Step* loop = nullptr;
    uint64_t start = 0;
    uint64_t iteration_start = 0;
  };

  struct SiteState {
    int root = 0;
    // Of a store, since the outermost loop began.
    std::optional<uint64_t> value;
    bool varies = false;
    std::optional<Race> if_it_varies;
  };

  const Level* find_level(Stamp earlier) const {
    for (const Level& level : levels_) {
      if (earlier.time() < level.iteration_start) {
        return earlier.time() >= level.start ? &level : nullptr;
      }
    }
    return nullptr;
  }
  const Level* find_conflict(Stamp earlier, Stamp later);
  void check_stores(Stamp earlier, Stamp later);
  void check_read(Stamp earlier, Stamp later, int store_site);
  void remember(Page& page, Trace trace, int64_t cell, Stamp stamp) const;

  const std::vector<Site>& sites_;
  std::vector<SiteState> states_;
  std::vector<Level> levels_;
  std::map<int, Race> benign_;
  std::map<int, Race> accumulations_;
  std::map<int, Race> overlaps_;
};

}  // namespace pp::compiler::checking
