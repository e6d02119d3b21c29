#include "exec/call.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "exec/replay.hpp"
#include "ir/arithmetic.hpp"

namespace pp::compiler {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::string_view kReference = "reference";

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

// Interprets the function as it was written.
class ReferenceRun final : public Interpreter {
 public:
  ReferenceRun(Memory& memory, const pp_call_desc& call)
      : Interpreter(memory), call_(call), progress_(call) {}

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

  const pp_call_desc& call_;
  Progress progress_;
  bool is_in_marked_loop_ = false;
};

// Interprets the host code, and launches the loops.
class DeviceRun final : public Interpreter {
 public:
  DeviceRun(Executable& executable, Memory& memory, const pp_call_desc& call)
      : Interpreter(memory),
        program_(executable.program()),
        arrays_(memory),
        call_(call),
        progress_(call),
        outlook_(call.call_count),
        launcher_(executable, call, *this, memory, outlook_),
        replay_(program_, *this, memory, launcher_, outlook_, progress_) {}

  void finish() {
    replay_.finish((call_.flags & PP_CALL_TIME_LOOPS) != 0);
    launcher_.finish();
  }

 private:
  void run_loop(const Stmt& loop) override {
    if (!is_interpreting_ &&
        !any_stmt(loop, [](const Stmt& stmt) { return stmt.kind == StmtKind::Launch; })) {
      return interpret(loop, "it points one pointer into several arrays");
    }
    const bool outer_may_end =
        std::exchange(may_end_early_, !is_interpreting_ && breaks_out(loop.body));
    progress_.enter_loop();
    outlook_.enter_loop(is_interpreting_ ? -1 : find_bound(loop));
    replay_.enter_loop(loop);
    try {
      Interpreter::run_loop(loop);
    } catch (const Error& error) {
      // What came before the failure takes effect, and fails first if it is going to.
      if (error.status() != PP_ERROR_CANCELLED) {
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
  }

  int64_t skip_trips(const Stmt& loop, int64_t done, int64_t total) override {
    return is_interpreting_ ? 0 : replay_.skip_trips(loop, done, total);
  }

  void before_access(Pointer element, bool is_store) override {
    replay_.before_access(element, is_store);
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

  void interpret(const Stmt& loop, const std::string& reason) {
    if (call_.report != nullptr) {
      call_.report->warn(loop.position,
                         "this loop is interpreted, which is slow, because " + reason);
    }
    replay_.flush("the host interprets a loop between its launches");
    arrays_.map();
    is_interpreting_ = true;
    run_loop(loop);
    is_interpreting_ = false;
    arrays_.unmap();
  }

  const Program& program_;
  Memory& arrays_;
  const pp_call_desc& call_;
  Progress progress_;
  Outlook outlook_;
  Launcher launcher_;
  Replay replay_;
  bool is_interpreting_ = false;
  bool may_end_early_ = false;
};

void pass_argument(const Executable& executable, const Variable& parameter, const pp_value& value,
                   Memory& memory, Interpreter& host) {
  auto refuse = [&](const std::string& why) {
    throw Error(PP_ERROR_INVALID_ARGUMENT, cat('\'', parameter->name, "' ", why));
  };
  const Type type = parameter->type;
  const bool is_array = value.kind == PP_VALUE_HOST || value.kind == PP_VALUE_BUFFER;
  if (is_array != parameter->is_pointer || (!is_array && value.kind != PP_VALUE_SCALAR)) {
    refuse(parameter->is_pointer ? "needs an array" : "needs a scalar");
  }
  if (value.type != static_cast<pp_type>(type)) {
    const bool is_known = value.type >= PP_TYPE_VOID && value.type <= PP_TYPE_F64;
    refuse(cat("needs ", name_of(type), ", not ",
               is_known ? name_of(static_cast<Type>(value.type)) : "an unknown type"));
  }
  if (is_array) {
    return host.set(parameter, memory.add(parameter, value, executable.writes(parameter)));
  }
  const Scalar given{.u = value.as.scalar.u};
  const Scalar held = convert(given, is_float(type) ? Type::F64 : Type::I64, type);
  if (is_float(type) ? std::isinf(held.f) && !std::isinf(given.f) : held.u != given.u) {
    refuse(cat("does not fit in ", name_of(type)));
  }
  host.set(parameter, held);
}

void pass_arguments(const Executable& executable, const pp_call_desc& call, Memory& memory,
                    Interpreter& host) {
  const Function& function = executable.program().source;
  if (call.argument_count != function.parameters.size() ||
      (call.argument_count > 0 && call.arguments == nullptr)) {
    throw Error(PP_ERROR_INVALID_ARGUMENT,
                cat('\'', function.name, "' takes ", function.parameters.size(), " arguments, not ",
                    call.arguments == nullptr ? 0 : call.argument_count));
  }
  for (size_t i = 0; i < call.argument_count; i++) {
    pass_argument(executable, function.parameters[i].variable, call.arguments[i], memory, host);
  }
}

}  // namespace

Scalar call_function(Executable& executable, const pp_call_desc& call) {
  const Program& program = executable.program();
  auto result = [&](Interpreter& host) {
    return program.source.result ? host.value_of(read(program.source.result)) : Scalar();
  };
  Memory memory;
  const char* device = call.device != nullptr ? call.device : std::getenv("PP_DEVICE");
  if (device != nullptr && device == kReference) {
    ReferenceRun reference(memory, call);
    pass_arguments(executable, call, memory, reference);
    memory.map();
    reference.run(program.source.body);
    memory.unmap();
    return result(reference);
  }
  if (executable.context() == nullptr) {
    throw Error(PP_ERROR_INVALID_ARGUMENT,
                "a module with no context can run only on \"reference\"");
  }
  DeviceRun host(executable, memory, call);
  pass_arguments(executable, call, memory, host);
  memory.lend(executable.context());
  host.run(program.host);
  host.finish();
  memory.give_back();
  return result(host);
}

}  // namespace pp::compiler
