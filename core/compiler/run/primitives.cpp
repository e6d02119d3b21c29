#include "run/primitives.hpp"

#include <perfport/observe.h>
#include <unistd.h>

#include "exec/recorder.hpp"
#include "run/primitive_call.hpp"
#include "split/traffic.hpp"

namespace pp::compiler {
namespace {

constexpr std::string_view kReference = "reference";

// Adds up the device's times for what this thread launches while it lives.
class Stopwatch {
 public:
  explicit Stopwatch(pp_context* context) : context_(context) {
    const auto notify = [](void* user, const pp_event* event) {
      auto& self = *static_cast<Stopwatch*>(user);
      const bool is_own = event->thread == self.thread_ && event->enqueued_ns >= self.start_;
      self.nanoseconds_ += is_own ? event->duration_ns : 0;
    };
    const pp_subscriber subscriber{sizeof subscriber, notify, this, PP_EVENT_LAUNCH};
    pp_subscription* made = nullptr;
    check(pp_context_subscribe(context, &subscriber, &made));
    subscription_.reset(made);
  }
  Stopwatch(const Stopwatch&) = delete;

  double stop() {
    check(pp_context_finish(context_));
    subscription_.reset();
    return static_cast<double>(nanoseconds_) * 1e-9;
  }

 private:
  pp_context* context_;
  uint64_t thread_ = gettid();
  int64_t start_ = pp_now_ns();
  int64_t nanoseconds_ = 0;
  std::unique_ptr<pp_subscription, Releaser<pp_subscription_release>> subscription_;
};

// A floating reduction of the language repeats exactly, which some libraries' scans and sums do
// not.
bool must_repeat(const Stmt& stmt) {
  const Primitive& primitive = *primitive_of(stmt);
  const bool sums =
      primitive.find(Primitive::Role::Operator) >= 0 || primitive.algorithm == Algorithm::Spmv;
  return sums && is_float(stmt.values[primitive.find_array(Primitive::Family::Elements)]->type);
}

LoopReport& count_call(pp_report& report, const Stmt& stmt, const PrimitiveCall& call,
                       const pp_algorithm_outcome& outcome) {
  LoopReport& entry = report.entry(stmt.position, outcome.device, false);
  entry.launches++;
  entry.story.launches++;
  entry.story.latest = &entry;
  for (const auto& [value, is_output] : call.arrays()) {
    entry.figures.bytes += static_cast<double>(value.kind == PP_VALUE_BUFFER ? value.as.buffer.size
                                                                             : value.as.host.size);
  }
  return entry;
}

}  // namespace

pp_algorithms* Primitives::algorithms() {
  const std::lock_guard lock(mutex_);
  if (!algorithms_) {
    pp_algorithms* made = nullptr;
    check(pp_algorithms_create(context_, &made));
    algorithms_.reset(made);
  }
  return algorithms_.get();
}

void Primitives::serve(const Stmt& stmt, Interpreter& host, Memory& memory,
                       const Setting& setting) {
  PrimitiveCall call(stmt, host, memory);
  if (setting.ranks == nullptr) {
    run(stmt, call, setting);
  }
  const Scalar result =
      setting.ranks != nullptr ? run_on_first_rank(stmt, call, setting) : call.result();
  if (stmt.variable) {
    host.set(stmt.variable, result);
  }
}

void Primitives::run(const Stmt& stmt, PrimitiveCall& call, const Setting& setting) {
  const std::string user = user_function_of(stmt);
  pp_function* function = user.empty() ? nullptr : find_function_(user);
  pp_report* report = setting.call.report;
  const uint32_t flags = report != nullptr ? setting.call.flags : 0;
  const bool is_reference = setting.device == kReference;
  const bool explains = (flags & PP_CALL_EXPLAIN) != 0;
  const uint64_t moved = explains && !is_reference ? count_bytes_moved(context_) : 0;
  std::optional<Stopwatch> stopwatch;
  if ((flags & PP_CALL_TIME_LOOPS) != 0 && !is_reference) {
    stopwatch.emplace(context_);
  }
  const int64_t start = pp_now_ns();

  constexpr double kMostCalls = 1e18;
  pp_algorithm_outcome outcome{sizeof outcome, "", ""};
  const pp_algorithm_options options{
      .struct_size = sizeof options,
      .device = setting.device,
      .variant = !is_reference && must_repeat(stmt) ? "portable" : nullptr,
      .flags = is_reference || (setting.call.flags & PP_CALL_VERIFY) != 0
                   ? 0U
                   : uint32_t{PP_TRUST_INDICES},
      .call_count = static_cast<uint64_t>(std::min(setting.trip_count, kMostCalls)),
      .outcome = report != nullptr ? &outcome : nullptr};
  if (const pp_status status = call.run(algorithms(), function, options); status != PP_OK) {
    const bool has_place = status == PP_ERROR_SOURCE;
    throw Error(status, cat(has_place ? "" : stmt.position.text() + ": error: ", pp_last_error()));
  }
  if (*outcome.device == '\0') {
    return;
  }

  LoopReport& entry = count_call(*report, stmt, call, outcome);
  if (is_reference) {
    entry.seconds += static_cast<double>(pp_now_ns() - start) * 1e-9;
  } else if (stopwatch) {
    entry.seconds += stopwatch->stop();
    pp_device* device = nullptr;
    check(pp_context_find_device(context_, outcome.device, &device));
    find_ceiling(entry, device);
  }
  if (explains) {
    entry.figures.bytes_moved += is_reference ? 0 : count_bytes_moved(context_) - moved;
    entry.schedule = cat(outcome.variant, ": a call of ", primitive_of(stmt)->name);
    entry.schedules.add("variant " + entry.schedule);
    if (setting.is_shared) {
      entry.notes.add("not split, because an algorithm runs on one device");
    }
  }
}

// If each did the work, their sums might round differently, and they would then part ways.
Scalar Primitives::run_on_first_rank(const Stmt& stmt, PrimitiveCall& call,
                                     const Setting& setting) {
  std::vector<split::Move> moves;
  for (const auto& [value, is_output] : call.arrays()) {
    setting.traffic->plan(0, value.as.buffer, moves);
  }
  setting.traffic->deliver(moves);

  const split::Ranks ranks(setting.ranks);
  const bool is_first = ranks.rank() == 0;
  const pp_status status = is_first ? guarded([&] { run(stmt, call, setting); }) : PP_OK;
  const std::string reason =
      is_first ? pp_last_error() : cat(stmt.position.text(), ": error: the call failed on rank 0");
  const std::vector<int64_t> first = ranks.gather(std::vector<int64_t>{status, call.result().i});
  if (first[0] != PP_OK) {
    throw Error(static_cast<pp_status>(first[0]), reason);
  }
  for (const auto& [value, is_output] : call.arrays()) {
    if (is_output) {
      setting.traffic->wrote(0, value.as.buffer);
    }
  }
  return {.i = first[1]};
}

}  // namespace pp::compiler
