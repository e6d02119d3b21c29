// Launches a call's loops: binds their arrays, picks the parallel or the serial form, and brings
// their scalars back.
#pragma once

#include "exec/executable.hpp"
#include "exec/interpreter.hpp"
#include "exec/outlook.hpp"
#include "exec/recorder.hpp"

namespace pp::compiler {

// What launching a loop would do. It holds for as long as the loop's pointers and the nest's shape
// inputs keep their values. The launch's scalars are the nest's inputs, one to a slot.
struct Rehearsal {
  Kernel* kernel = nullptr;
  std::shared_ptr<const Shape> shape;
  std::vector<pp_view> views;
  pp_device* device = nullptr;  // null if placement chooses
  bool is_declined = false;     // the statement's `otherwise` runs instead
  // Why the host has more to do than to enqueue it and run the nest's epilogue; null if it has not.
  const char* obstacle = nullptr;
};

// For a launch that the core refused just now.
[[noreturn]] void raise_launch_failure(pp_status status, const Nest& nest);

class Launcher {
 public:
  Launcher(Executable& executable, const pp_call_desc& call, Interpreter& host,
           const Memory& memory, Outlook& outlook);

  enum class Outcome : uint8_t {
    Done,
    NotParallel,  // and `may_decline` was set
    NoCompiler,   // for a sequential loop
  };
  Outcome launch(int number, bool may_decline);

  // Launches nothing. The loop must have at least one trip.
  Rehearsal rehearse(int number, bool may_decline);
  Recorder& recorder() { return recorder_; }

  // After the call's last launch.
  void finish();

 private:
  Outcome launch_best_form(int number, bool may_decline);
  void find_sharing(const Loop& loop);
  std::pair<Kernel&, std::shared_ptr<const Shape>> prepare(int number, bool is_parallel);
  std::shared_ptr<const Shape> bind(const Loop& loop, Kernel& kernel, const Doubts& doubts);

  // Gives false if no device can run a sequential loop.
  bool run(const Loop& loop, Kernel& kernel, const Shape& shape, const std::string& why_serial);
  void send_results(const Nest& nest, const Shape& shape);
  void fetch_results(const Nest& nest, const Shape& shape);
  pp_device* device_for(const Loop& loop) const;  // null if placement chooses

  Executable& executable_;
  const pp_call_desc& call_;
  Interpreter& host_;
  const Memory& memory_;
  Outlook& outlook_;
  Recorder recorder_;
  pp_device* pinned_ = nullptr;
  Executable::Workspace workspace_;

  // Of the launch in hand; members, so that their memory is reused.
  bool has_retried_ = false;
  Sharing sharing_;
  std::vector<pp_view> views_;
  std::vector<ArrayArgument> arrays_;
  std::vector<Scalar> inputs_;
  std::vector<uint64_t> slots_;
};

}  // namespace pp::compiler
