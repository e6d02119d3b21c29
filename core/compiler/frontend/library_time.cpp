// Timers.
#include <ctime>

#include "frontend/library.hpp"
#include "ir/build.hpp"

namespace pp::compiler::frontend {
namespace {

constexpr double kMicro = 1e6;
constexpr double kNano = 1e9;

// Null if it is none that <time.h> names.
const char* clock_named(const Expr& id) {
  switch (is_constant(id) ? id->value.i : -1) {
  case CLOCK_REALTIME:
    return "real";
  case CLOCK_MONOTONIC:
  case CLOCK_MONOTONIC_RAW:
    return "monotonic";
  case CLOCK_PROCESS_CPUTIME_ID:
  case CLOCK_THREAD_CPUTIME_ID:  // The team of one does the work of all threads.
    return "processor";
  default:
    return nullptr;
  }
}

}  // namespace

Expr Library::read_clock(const char* clock) {
  require_serial_code("read the timer before and after the loop");
  return read(ask(Service::Clock, {}, clock, make_variable("seconds", Type::F64, position_)));
}

// Into a struct with `tv_sec`, and with `member` for the `parts` of a second.
void Library::split_seconds(const Expr& seconds, size_t index, const char* member, double parts) {
  const Value target = destination(index);
  if (!target.type.element->is_record()) {
    refuse_argument(index, "a pointer to a struct");
  }
  const Value time = dereferenced(target, position_);
  const Expr whole = cast(Type::I64, seconds);
  set(member_of(time, "tv_sec", position_), whole);
  set(member_of(time, member, position_),
      (seconds - cast(Type::F64, whole)) * floating(parts, Type::F64));
}

std::optional<Value> Library::lower_timer() {
  if (is_among(name_, "omp_get_wtime omp_get_wtick clock")) {
    take_arguments(0);
    return scalar_value(name_ == "clock"
                            ? cast(Type::I64, read_clock("processor") * floating(kMicro, Type::F64))
                        : name_ == "omp_get_wtime" ? read_clock("monotonic")
                                                   : floating(1 / kNano, Type::F64));
  }
  if (name_ == "difftime") {
    take_arguments(2);
    return scalar_value(cast(Type::F64, number(0, Type::I64) - number(1, Type::I64)));
  }
  if (name_ == "time") {
    take_arguments(1);
    const Expr now = cast(Type::I64, read_clock("real"));
    if (const Value target = destination(0); target.expr->variable) {
      append_if(lowering_.block_, truth(target, position_),
                lowering_.collect([&] { set(dereferenced(target, position_), now); }));
    }
    return scalar_value(now);
  }
  if (name_ == "gettimeofday") {
    take_arguments(2);
    split_seconds(read_clock("real"), 0, "tv_usec", kMicro);
  } else if (name_ == "clock_gettime") {
    take_arguments(2);
    const char* clock = clock_named(number(0, Type::I32));
    if (clock == nullptr) {
      throw SourceError(
          call_.operands[1]->position,
          "this clock is not supported; write CLOCK_MONOTONIC or CLOCK_REALTIME here");
    }
    split_seconds(read_clock(clock), 1, "tv_nsec", kNano);
  } else {
    return std::nullopt;
  }
  return scalar_value(integer(0, Type::I32));
}

}  // namespace pp::compiler::frontend
