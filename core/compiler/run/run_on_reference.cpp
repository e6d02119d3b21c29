#include <chrono>

#include "exec/report.hpp"
#include "ir/primitives.hpp"
#include "run/primitives.hpp"
#include "run/runs.hpp"

namespace pp::compiler {
namespace {

using Clock = std::chrono::steady_clock;

// Interprets the function as it was written.
class ReferenceRun final : public Interpreter {
 public:
  ReferenceRun(Primitives& primitives, Memory& memory, const pp_call_desc& call,
               Inspector* inspector)
      : Interpreter(memory, call),
        primitives_(primitives),
        call_(call),
        inspector_(inspector),
        progress_(call) {}

 private:
  void run_loop(const Stmt& loop) override {
    const bool is_reported =
        call_.report != nullptr && loop.marking != Marking::None && !is_in_marked_loop_;
    const Clock::time_point start = is_reported ? Clock::now() : Clock::time_point();
    is_in_marked_loop_ = is_in_marked_loop_ || is_reported;
    progress_.enter_loop();
    Interpreter::run_loop(loop);
    progress_.leave_loop();
    if (is_reported) {
      is_in_marked_loop_ = false;
      LoopReport& entry = call_.report->entry(loop.position, kReference, false);
      entry.launches++;
      entry.seconds += std::chrono::duration<double>(Clock::now() - start).count();
      entry.notes.add("interpreted serially, with every index checked");
    }
  }

  void begin_trip(const Stmt& loop, int64_t done, int64_t total) override {
    progress_.begin_trip(loop, done, total);
    progress_.poll_seldom();
  }

  void launch(const Stmt&) override { throw InternalError("a launch in the reference"); }

  void call_primitive(const Stmt& request) override {
    primitives_.serve(request, *this, memory(), {call_, "reference"});
  }

  void inspect(const Stmt& request) override {
    inspector_->inspect(request, *this, memory(), progress_);
  }

  Primitives& primitives_;
  const pp_call_desc& call_;
  Inspector* inspector_;
  Progress progress_;
  bool is_in_marked_loop_ = false;
};

}  // namespace

Scalar run_on_reference(Executable& executable, Invocation& invocation, const pp_call_desc& call,
                        Inspector* inspector) {
  Memory& memory = invocation.memory();
  ReferenceRun reference(executable.primitives(), memory, call, inspector);
  invocation.start(reference);
  memory.map();
  reference.run(executable.program().source.body);
  memory.unmap();
  return invocation.commit(reference);
}

}  // namespace pp::compiler
