#include <algorithm>
#include <utility>

#include "checkpoint/checkpoints.hpp"
#include "ir/primitives.hpp"
#include "run/primitives.hpp"
#include "run/replay.hpp"
#include "run/runs.hpp"
#include "split/holdings.hpp"

namespace pp::compiler {
namespace {

// A loop that prints a few elements of a large array should not fetch all of it.
constexpr int kAccessesBeforeMapping = 64;

// The term `counter < limit` or `counter <= limit` of a loop's condition. Null if it has none that
// is safe to evaluate.
Expr find_limit(const Expr& test, const Stmt& loop) {
  if (test->op == Op::And) {
    const Expr first = find_limit(test->operands[0], loop);
    return first ? first : find_limit(test->operands[1], loop);
  }
  const auto may_fail = [](const Expr& node) {
    return node->op == Op::Load || node->op == Op::Address || node->op == Op::Divide ||
           node->op == Op::Remainder;
  };
  const auto steps_counter = [&](const Stmt& stmt) {
    return stmt.kind == StmtKind::Assign && stmt.value->op == Op::Add &&
           is_read_of(stmt.value->operands[0], stmt.variable) &&
           is_constant(stmt.value->operands[1], 1) && mentions(test->operands[0], stmt.variable);
  };
  const bool is_limit = (test->op == Op::Less || test->op == Op::LessEqual) &&
                        is_integer(test->operands[0]->type) && !any_node(test, may_fail) &&
                        std::ranges::any_of(loop.body, steps_counter);
  return is_limit ? test : nullptr;
}

bool is_print(const Stmt& stmt) {
  return is_request(stmt) && stmt.service == Service::Print;
}

bool always_prints(const Stmt& stmt) {
  return is_print(stmt) ||
         (stmt.kind != StmtKind::If && std::ranges::any_of(stmt.body, always_prints));
}

// Of a loop that holds no launch. Empty if every trip prints, which costs more than interpreting.
std::string why_interpreted(const Stmt& loop) {
  const auto declares = [](const Stmt& stmt) { return stmt.kind == StmtKind::Declare; };
  return always_prints(loop)          ? ""
         : any_stmt(loop, is_print)   ? "it may print; note what to print, and do so after the loop"
         : any_stmt(loop, is_request) ? "it allocates, frees, seeds or reads a timer"
         : any_stmt(loop, declares)
             ? "a local array's length varies, or one pointer points into several arrays"
             : "it points one pointer into several arrays";
}

// Interprets the host code, and launches the loops.
class DeviceRun final : public Interpreter {
 public:
  DeviceRun(Executable& executable, Memory& memory, const pp_call_desc& call, const Job& job,
            Inspector* inspector)
      : Interpreter(memory, call),
        executable_(executable),
        job_(job),
        context_(executable.context()),
        program_(executable.program()),
        call_(call),
        inspector_(inspector),
        progress_(call),
        outlook_(call.call_count),
        launcher_(executable, call, job.ranks, *this, memory, outlook_),
        replay_(executable, *this, memory, launcher_, outlook_, progress_) {}

  // Once the arrays are lent.
  void run_function() {
    split::Traffic& traffic = launcher_.splitter().traffic();
    std::optional<split::Holdings> holdings;
    if (job_.ranks != nullptr) {
      holdings.emplace(executable_, call_, job_, *this, memory(), traffic);
    }
    if (job_.checkpoint.path != nullptr) {
      saved_ = checkpoints_.emplace(executable_, job_, *this, memory(), traffic)
                   .resume()
                   .value_or(Trip());
    }
    if (job_.checkpoint.resumed_at != nullptr) {
      *job_.checkpoint.resumed_at = saved_.done;
    }

    if (saved_.loop != nullptr) {
      resume(program_.host, saved_);
    } else {
      run(program_.host);
    }

    replay_.finish((call_.flags & PP_CALL_TIME_LOOPS) != 0);
    launcher_.finish();
    if (holdings) {
      holdings->restore();
    }
  }

 private:
  void run_loop(const Stmt& loop) override {
    if (!is_interpreting_ && !any_stmt(loop, uses_device)) {
      return interpret(loop, why_interpreted(loop));
    }
    const bool outer_may_end =
        std::exchange(may_end_early_, !is_interpreting_ && breaks_out(loop.body));
    progress_.enter_loop();
    outlook_.enter_loop(is_interpreting_ ? -1 : find_bound(loop));
    replay_.enter_loop(loop);
    try {
      Interpreter::run_loop(loop);
    } catch (const Error& error) {
      // What came before the failure takes effect, and fails first if it is going to. But a rank
      // may have failed alone, and the others would not know to do their part.
      if (error.status() != PP_ERROR_CANCELLED && job_.ranks == nullptr) {
        replay_.flush(nullptr);
      }
      throw;
    }
    replay_.leave_loop();
    outlook_.leave_loop();
    progress_.leave_loop();
    may_end_early_ = outer_may_end;
  }

  // The most trips that the loop is likely to make, or -1. Only the keeping of results asks.
  int64_t find_bound(const Stmt& loop) {
    if (program_.cells.empty()) {
      return -1;
    }
    if (loop.kind == StmtKind::For) {
      return value_of(loop.end).i;
    }
    const Stmt& head = loop.body.front();
    const Expr limit =
        head.kind == StmtKind::If && head.value->op == Op::Not && breaks_out(head.body)
            ? find_limit(head.value->operands[0], loop)
            : nullptr;
    return limit ? static_cast<int64_t>(value_of(limit->operands[1]).u -
                                        value_of(limit->operands[0]).u +
                                        (limit->op == Op::LessEqual ? 1 : 0))
                 : -1;
  }

  void begin_trip(const Stmt& loop, int64_t done, int64_t total) override {
    outlook_.begin_trip(done, may_end_early_ ? -1 : total);
    progress_.begin_trip(loop, done, total);
    if (is_interpreting_) {
      progress_.poll_seldom();
    } else {
      progress_.poll(replay_.trips_done());
    }
    save_if_due({&loop, done, total});
  }

  void end_trips(const Stmt& loop, int64_t total) override { save_if_due({&loop, total, total}); }

  void save_if_due(const Trip& trip) {
    if (!checkpoints_ || !checkpoints_->watches(*trip.loop)) {
      return;
    }
    const bool is_saved = trip.loop == saved_.loop && trip.done == saved_.done;
    if (!is_saved && checkpoints_->is_due(trip.done)) {
      replay_.flush("a checkpoint is written between its launches");
      checkpoints_->save(trip);
      saved_ = trip;
    }
    if (trip.loop == saved_.loop && trip.done == saved_.done) {
      replay_.restart(trip.done);
    }
  }

  int64_t skip_trips(const Stmt& loop, int64_t done, int64_t total) override {
    const int64_t end = checkpoints_ && checkpoints_->watches(loop)
                            ? std::min(total, checkpoints_->next_after(done))
                            : total;
    return is_interpreting_ ? 0 : replay_.skip_trips(loop, done, end);
  }

  void before_access(const Touch& touch) override {
    replay_.before_access(touch.at, touch.is_store);
  }

  void before_release() override { replay_.forget(); }

  void print(int stream, std::string_view text) override {
    replay_.disturb();
    if (split::Ranks(job_.ranks).rank() == 0) {
      Interpreter::print(stream, text);
    }
  }

  // A timer measures the work before it, not the enqueueing of that work. Ranks wait for each
  // other, and all take the first one's reading.
  double clock(std::string_view name) override {
    replay_.flush("the host reads a timer between its launches");
    check(pp_context_finish(context_));
    const split::Ranks ranks(job_.ranks);
    ranks.meet();
    return ranks.gather(std::vector{Interpreter::clock(name)})[0];
  }

  void inspect(const Stmt& request) override {
    replay_.flush("it is being verified");
    inspector_->inspect(request, *this, memory(), progress_);
  }

  void launch(const Stmt& stmt) override {
    if (launcher_.was_absorbed()) {
      return;
    }
    const Launcher::Outcome outcome = replay_.launch(stmt.site, !stmt.otherwise.empty());
    if (outcome == Launcher::Outcome::NotParallel) {
      run(stmt.otherwise);
    } else if (outcome == Launcher::Outcome::NoCompiler) {
      interpret(program_.loops[stmt.site].source,
                cat("no device can compile it: ", pp_last_error()));
    }
  }

  void call_primitive(const Stmt& request) override {
    replay_.disturb();
    replay_.flush("an algorithm is called between its launches");
    split::Splitter& splitter = launcher_.splitter();
    pp_device* pinned = launcher_.pinned();
    executable_.primitives().serve(
        request, *this, memory(),
        {call_, pinned != nullptr ? describe_device(pinned).id : "auto", outlook_.trip_count(),
         splitter.team().is_active(), job_.ranks, &splitter.traffic()});
  }

  void interpret(const Stmt& loop, const std::string& reason) {
    if (call_.report != nullptr && !reason.empty()) {
      call_.report->warn(loop.position,
                         "this loop is interpreted, which is slow, because " + reason);
    }
    replay_.flush("the host interprets a loop between its launches");
    memory().map(kAccessesBeforeMapping);
    is_interpreting_ = true;
    run_loop(loop);
    is_interpreting_ = false;
    memory().unmap();
  }

  Executable& executable_;
  const Job& job_;
  pp_context* context_;
  const Program& program_;
  const pp_call_desc& call_;
  Inspector* inspector_;
  Progress progress_;
  Outlook outlook_;
  Launcher launcher_;
  Replay replay_;
  bool is_interpreting_ = false;
  bool may_end_early_ = false;
  std::optional<checkpoint::Checkpoints> checkpoints_;
  Trip saved_;  // that the checkpoint holds
};

}  // namespace

Scalar run_on_devices(Executable& executable, Invocation& invocation, const pp_call_desc& call,
                      const Job& job, Inspector* inspector) {
  Memory& memory = invocation.memory();
  DeviceRun host(executable, memory, call, job, inspector);
  invocation.start(host);
  memory.lend(executable.context());
  host.run_function();
  memory.give_back();
  return invocation.commit(host);
}

}  // namespace pp::compiler
