// Launches a call's loops: binds their arrays, picks the parallel or the serial form, and brings
// their scalars back.
#pragma once

#include "exec/executable.hpp"
#include "exec/interpreter.hpp"
#include "exec/recorder.hpp"
#include "exec/refusal.hpp"
#include "run/device_scalars.hpp"
#include "run/outlook.hpp"
#include "split/splitter.hpp"

namespace pp::compiler {

// What a launch depends on besides the program's variables.
struct LauncherState {
  uint64_t revision = 0;
  CellSet on_device;
  int single_trips = 0;
  bool needs_results = false;

  bool operator==(const LauncherState&) const = default;
};

// What launching a loop would do. It holds for as long as the launcher's state, `loop`'s pointers
// and the nest's shape inputs keep their values. The launch's scalars are the nest's inputs, one to
// a slot.
struct Rehearsal {
  Kernel* kernel = nullptr;
  std::shared_ptr<const Shape> shape;
  std::vector<pp_view> views;
  pp_device* device = nullptr;  // null if placement chooses
  bool is_declined = false;     // the statement's `otherwise` runs instead
  // Why the host has more to do than to enqueue it and run the nest's epilogue; null if it has not.
  const char* obstacle = nullptr;
  const Loop* loop = nullptr;        // that runs: the statement's own, or that of `derived`
  const Derived* derived = nullptr;  // the core may refuse it, which only `launch` can handle
  LauncherState state;
};

// Whether it is one of a stencil file's.
bool uses_scratch(const Loop& loop);

class Launcher {
 public:
  Launcher(Executable& executable, const pp_call_desc& call, const pp_ranks* ranks,
           Interpreter& host, Memory& memory, Outlook& outlook);

  enum class Outcome : uint8_t {
    Done,
    NotParallel,  // and `may_decline` was set
    NoCompiler,   // for a sequential loop
  };
  Outcome launch(int number, bool may_decline);

  // To be asked at each Launch statement: whether an earlier launch has done its work too.
  bool was_absorbed() {
    const bool was = absorbed_ > 0;
    absorbed_ -= was ? 1 : 0;
    return was;
  }

  // Launches nothing. The loop must have at least one trip.
  Rehearsal rehearse(int number, bool may_decline);
  LauncherState state() const {
    return {revision_, scalars_.on_device(), outlook_.single_trips(), splitter_.needs_results()};
  }
  // After enqueueing a rehearsed launch, in place of `launch`.
  void did(const Rehearsal& rehearsal);
  pp_device* pinned() const { return pinned_; }  // null if placement chooses
  Recorder& recorder() { return recorder_; }
  split::Splitter& splitter() { return splitter_; }

  // After the call's last launch.
  void finish();

 private:
  // A derived loop that is bound, and may run.
  struct Shortcut {
    const Derived* derived = nullptr;
    Kernel* kernel = nullptr;
    std::shared_ptr<const Shape> shape;
  };

  // How the shortcuts that start at one loop have fared in this call.
  struct Trial {
    int count = 0;  // of loops that run together; 0 until that is decided
    bool is_refused = false;
  };

  Outcome launch_best_form(int number, bool may_decline);
  Outcome launch_serial_form(int number, const std::string& why_serial);
  void finish_parallel(int number);
  ArrayArgument locate(const Loop& loop, const Variable& pointer);
  pp_buffer* buffer_of(const Variable& pointer);
  void find_sharing(const Loop& loop);
  std::pair<Kernel&, std::shared_ptr<const Shape>> prepare(int number, bool is_parallel);
  std::shared_ptr<const Shape> bind(const Loop& loop, Kernel& kernel, const Doubts& doubts,
                                    bool is_only_for_shape = false);

  // In launcher_derived.cpp. The first gives false if there is no shortcut.
  bool launch_derived(int number);
  void finish_derived(const Derived& derived, const Nest& nest, const Shape& shape);
  void account_for(const Derived& derived);
  Shortcut find_shortcut(int first);
  int count_alike(int first, int most);
  Shortcut try_group(int first, int count, std::string& why);
  void find_twins(const Loop& loop);
  std::string judge(const Shortcut& shortcut);
  bool is_waiting_costly(int number);
  void note_device(int number);
  void note_apart(int first, int count, std::string_view why);

  // Gives false if no device can run a sequential loop.
  bool run(const Loop& loop, Kernel& kernel, const Shape& shape, const std::string& why_serial);
  pp_status enqueue(const Loop& loop, Kernel& kernel, const Shape& shape,
                    const std::string& why_serial);
  void send_results(const Nest& nest, const Shape& shape);
  void fetch_results(const Nest& nest, const Shape& shape);
  pp_device* device_for(const Loop& loop) const;  // null if placement chooses

  Executable& executable_;
  const pp_call_desc& call_;
  Interpreter& host_;
  Memory& memory_;
  Outlook& outlook_;
  Executable::Workspace workspace_;
  Recorder recorder_;
  split::Splitter splitter_;
  pp_device* pinned_ = nullptr;

  DeviceScalars scalars_;
  std::vector<Trial> trials_;  // for each loop
  int absorbed_ = 0;           // Launch statements to come whose work is done
  uint64_t revision_ = 0;      // counts the changes of mind that outdate rehearsals
  pp_device* latest_device_ = nullptr;
  pp_device* cells_device_ = nullptr;  // the last to store into them
  const pp_device* judged_device_ = nullptr;
  bool can_keep_there_ = false;
  bool is_judged_a_cpu_ = false;

  // Of the launch in hand; members, so that their memory is reused.
  bool has_retried_ = false;
  Sharing sharing_;
  std::vector<pp_view> views_;
  std::vector<ArrayArgument> arrays_;
  std::vector<Scalar> inputs_;
  std::vector<uint64_t> slots_;
};

}  // namespace pp::compiler
