// Launches from inside the host's loops are put off and sent together, so that the core can replay
// those that repeat. Nothing is guessed: a launch is queued only as the host reaches it, or once
// its trip is proved to repeat, and the queue is sent before the host could see the difference.
#pragma once

#include <map>

#include "run/replay_cycle.hpp"

namespace pp::compiler {

class Replay {
 public:
  Replay(Executable& executable, Interpreter& host, const Memory& memory, Launcher& launcher,
         const Outlook& outlook, Progress& progress);

  // Around a host loop with launches, and inside the progress's own two calls.
  void enter_loop(const Stmt& loop);
  void leave_loop();

  // As the interpreter's functions of these names.
  int64_t skip_trips(const Stmt& loop, int64_t done, int64_t total);
  void before_access(Pointer pointer, bool is_store);
  // The host did something that it must do again in every such trip.
  void disturb() { cycle_.disturb(); }
  // The outermost loop goes on from this trip, after a checkpoint.
  void restart(int64_t done) { cycle_.restart(done); }

  // Some buffers are about to go.
  void forget();

  // As the launcher's.
  Launcher::Outcome launch(int number, bool may_decline);

  void flush(const char* cause);
  // Of the outermost loop: those whose launches the core has.
  uint64_t trips_done() const;

  // After the call's last launch.
  void finish(bool is_timed);

 private:
  // A pointer, in whichever life of its object.
  struct Place {
    int object;
    int64_t offset;
    bool is_dangling;
  };

  // An input must lie in this range.
  struct Condition {
    Expr source;
    int64_t low;
    int64_t high;
  };

  // A launch, and the arguments that it was prepared for.
  struct Known : Prepared {
    std::vector<Place> pointers;
    std::vector<Condition> conditions;
    bool has_loaded_bound = false;
    bool is_untried = false;  // it must succeed once by itself
  };

  Known& recall(int number, bool may_decline);
  Known learn(int number, bool may_decline, bool was_tried);
  bool holds(const Known& known);
  void put_off(const Known& known, int64_t trips);

  const Program& program_;
  Interpreter& host_;
  const Memory& memory_;
  Launcher& launcher_;
  const Outlook& outlook_;
  Progress& progress_;
  LaunchQueue queue_;
  Cycle cycle_{host_, queue_};

  std::vector<std::vector<std::unique_ptr<Known>>> known_;  // by loop
  std::vector<pp_buffer*> written_;                         // by any of those
  std::map<const Loop*, Fate> fates_;
  std::vector<uint64_t> slots_;
};

}  // namespace pp::compiler
