// The checking interpreter: runs a stretch serially on shadow memory, checks every index, looks
// for races, and keeps a bound on how far a correct device may stray from each value.
#pragma once

#include <map>

#include "exec/progress.hpp"
#include "verify/races.hpp"
#include "verify/snapshot.hpp"

namespace pp::compiler::checking {

// One access, in the user's terms.
struct Sighting {
  const Site* site = nullptr;
  const Stmt* loop = nullptr;  // the outermost of the stretch around it
  std::string iteration;       // "i = 3, j = 4"
  std::string element;         // "a[3][4].x"
};

// An index out of range, or a division by zero.
struct Fault {
  Sighting where;
  std::string cause;
  Position position;
};

// The run assumed something that proved false. The code now knows better.
struct RunAgain {};

class Machine {
 public:
  Machine(Code& code, Snapshot& snapshot, pp_fp_mode fp, Progress& progress);

  // Throws Race, Fault or RunAgain.
  void run();

  // In place of `run`: goes only as far as an access that an earlier run made.
  Sighting find(Stamp access);

  uint64_t accesses() const { return time_; }
  const RaceFinder& races() const { return races_; }
  const Shadow& shadow(int area) const { return shadows_[area]; }
  const Value& scalar(int slot) const { return scalars_[slot]; }

  // The first of the stretch's loops to assign a variable, and the time at which it ended.
  std::pair<const Stmt*, uint64_t> first_to_assign(int slot) const;

 private:
  struct Frame {
    const Stmt* loop = nullptr;
    int64_t trip = 0;
    bool has_doubtful_exit = false;
  };

  // An element that exists.
  struct Target {
    Shadow* shadow = nullptr;
    int area = 0;
    int64_t page = 0;
    int64_t offset = 0;  // in the page
  };

  // In machine.cpp. Those that run statements give false if a Break ended them.
  Value evaluate(const Term& term);
  Value evaluate_binary(const Term& term);
  Place place_of(const Term& address);
  bool run(const std::vector<Step>& steps);
  void assign(const Step& step);
  void run_loop(const Step& step);
  std::vector<int> enter_marked_loop(const Step& step);
  void run_atomic(const Step& step);
  void declare(const Step& step);

  // In machine_memory.cpp.
  std::optional<Target> try_locate(Type type, const Place& place, int64_t index);
  Target locate(int site, const Place& place, int64_t index);
  Stamp stamp(int site, const Place& place, int64_t index);
  const std::byte* bytes_at(const Target& target);
  Value fetch(const Target& target, Type type);
  Value load(int site, const Place& place, const Value& index);
  void store(int site, const Place& place, const Value& index, Value value);
  void widen(const Target& target, Stamp access, const Value& value);
  bool is_reduced(int site, const Place& place) const;
  void note_scalar(int site, int slot, const Value* stored);
  Stamp latest_atomic(const Step& step, const Value& index);
  Sighting sight(int site, const Place& place, int64_t index);

  // In machine_doubt.cpp: where a correct device may take another path.
  bool branch_in_doubt(const Step& step, const Value& condition);
  bool speculate(const std::vector<Step>& steps);
  Value choose_in_doubt(const Term& term, const Value& condition);
  void forget(const Stmt& stmt);
  void spend();

  // Ends a speculation that has gone wrong, as the path that is not taken well may.
  struct Abandon {};

  Code& code_;
  Snapshot& snapshot_;
  pp_fp_mode fp_;
  Progress& progress_;
  RaceFinder races_;

  std::vector<Value> scalars_;
  std::vector<Place> places_;
  std::vector<Object> objects_;
  std::vector<Shadow> shadows_;  // the snapshot's areas, and then local arrays
  std::unordered_map<const Stmt*, int> locals_;
  std::unordered_map<int, Page> scalar_pages_;

  std::vector<Frame> frames_;
  int marked_loops_ = 0;
  std::vector<int> reduced_roots_;
  std::vector<std::pair<const Stmt*, uint64_t>> finished_;
  std::unordered_map<const Stmt*, bool> ticket_outcomes_;
  std::map<std::pair<int, uint32_t>, uint16_t> ticket_routes_;  // by site and counter

  uint64_t time_ = 0;
  uint64_t sought_time_ = 0;
  double doubt_ = 0;        // the error of the conditions under which the statement runs
  int speculations_ = 0;    // how many of those it fails
  int64_t trips_left_ = 0;  // of the speculation
};

}  // namespace pp::compiler::checking
