#include "run/replay.hpp"

#include <algorithm>

#include "ir/arithmetic.hpp"

namespace pp::compiler {
namespace {

// Of one loop. It covers the levels of a multigrid cycle, with two arrays each.
constexpr size_t kMostKnown = 32;

// It follows "not replayed: ".
const char* const kAnotherLoop = "another loop of the trip is not";

std::string explain_unfused(const Fate& fate) {
  return !fate.why_unfused.empty()       ? fate.why_unfused
         : fate.obstacle == kAnotherLoop ? "another loop between them cannot be replayed"
                                         : fate.obstacle;
}

std::string explain_fate(const Fate& fate, bool is_timed) {
  if (fate.round == 0) {
    return cat("not replayed: ", fate.obstacle);
  }
  const std::string rounds =
      cat("in rounds of ", fate.round, fate.round == 1 ? " launch" : " launches");
  if (fate.was_replayed) {
    return "replayed " + rounds;
  }
  return is_timed ? cat("replayed ", rounds, " when loops are not being timed")
                  : cat("repeats ", rounds, ", but those were placed or traced one by one");
}

}  // namespace

Replay::Replay(Executable& executable, Interpreter& host, const Memory& memory, Launcher& launcher,
               const Outlook& outlook, Progress& progress)
    : program_(executable.program()),
      host_(host),
      memory_(memory),
      launcher_(launcher),
      outlook_(outlook),
      progress_(progress),
      queue_(executable, launcher, progress) {}

void Replay::enter_loop(const Stmt& loop) {
  known_.resize(program_.loops.size());
  cycle_.follow(&loop);
}

void Replay::leave_loop() {
  cycle_.follow(nullptr);
  if (progress_.depth() == 1) {
    flush("too few of its trips are alike");
    known_.clear();
    written_.clear();
  }
}

int64_t Replay::skip_trips(const Stmt& loop, int64_t done, int64_t total) {
  const int64_t period = cycle_.find_period(loop, done);
  if (period == 0 || total - done < period) {
    return 0;
  }
  const Queued first{nullptr, outlook_.trip_count(), progress_.done()};
  return period * cycle_.repeat((total - done) / period, first, progress_.depth() == 1);
}

void Replay::before_access(Pointer pointer, bool is_store) {
  cycle_.disturb();
  if (queue_.launches().empty() || pointer.object < 0) {
    return;
  }
  const pp_buffer* buffer = memory_.object(pointer.object).bytes.view.buffer;
  if (buffer != nullptr && (is_store || std::ranges::count(written_, buffer) != 0)) {
    flush(is_store ? "the host stores into an array between its launches"
                   : "the host reads what a launch has written");
  }
}

void Replay::forget() {
  flush("its arrays are allocated anew in every trip");
  for (std::vector<std::unique_ptr<Known>>& list : known_) {
    list.clear();
  }
  written_.clear();
}

Launcher::Outcome Replay::launch(int number, bool may_decline) {
  if (progress_.depth() == 0) {
    return launcher_.launch(number, may_decline);
  }
  const Stmt& source = program_.loops[number].source;
  const int64_t trips = source.kind == StmtKind::For ? host_.value_of(source.end).i : 1;
  if (trips <= 0) {
    return Launcher::Outcome::Done;
  }
  Known& known = recall(number, may_decline);
  if (known.rehearsal.is_declined) {
    return Launcher::Outcome::NotParallel;
  }
  if (known.rehearsal.obstacle == nullptr && !known.is_untried) {
    put_off(known, trips);
    return Launcher::Outcome::Done;
  }
  flush(known.is_untried ? nullptr : kAnotherLoop);
  const Launcher::Outcome outcome = launcher_.launch(number, may_decline);
  if (outcome != Launcher::Outcome::Done) {
    known.rehearsal.obstacle = "no device can compile it";
    known.is_untried = false;
  }
  return outcome;
}

Replay::Known& Replay::recall(int number, bool may_decline) {
  std::vector<std::unique_ptr<Known>>& list = known_[number];
  for (const std::unique_ptr<Known>& known : list) {
    if (holds(*known)) {
      if (known->is_untried) {
        *known = learn(number, may_decline, true);  // trying it may have changed what serves it
      }
      return *known;
    }
  }
  if (list.size() == kMostKnown) {
    const char* const cause = "its ranges or its arrays change from trip to trip";
    Fate& fate = *list.back()->fate;
    fate.obstacle = fate.obstacle != nullptr ? fate.obstacle : cause;
    flush(kAnotherLoop);
    list.clear();
  }
  return *list.emplace_back(std::make_unique<Known>(learn(number, may_decline, false)));
}

Replay::Known Replay::learn(int number, bool may_decline, bool was_tried) {
  Rehearsal made = launcher_.rehearse(number, may_decline);
  const Loop& loop = *made.loop;
  Known known{{&loop, std::move(made), &fates_[&loop]}};
  const Rehearsal& rehearsal = known.rehearsal;
  if (rehearsal.kernel == nullptr) {
    return known;  // scalar code that stays on the host
  }
  const Nest& nest = rehearsal.kernel->nest();
  for (const Variable& pointer : loop.pointers) {
    const Pointer now = host_.pointer(pointer);
    known.pointers.push_back({now.object, now.offset, memory_.is_dangling(now)});
  }
  for (const Input& input : nest.inputs) {
    const InputSpan& span = rehearsal.shape->arguments.span;
    if (input.variable == span.input && rehearsal.shape->moving_bindings.empty()) {
      known.conditions.push_back({input.source, span.low, span.high});
    } else if (nest.shape_inputs.contains(input.variable)) {
      const int64_t value = host_.value_of(input.source).i;
      known.conditions.push_back({input.source, value, value});
    }
  }
  known.fate->reads_neighbours = known.fate->reads_neighbours || rehearsal.shape->reads_neighbours;
  if (rehearsal.obstacle != nullptr || rehearsal.is_declined) {
    known.fate->obstacle = rehearsal.obstacle;
    return known;
  }
  known.has_loaded_bound = loop.source.kind == StmtKind::For && has_load(loop.source.end);
  // The launcher has remedies if these three are refused, and it explains placement. But
  // explaining must not cost a stencil its first steps.
  const bool is_explained =
      launcher_.recorder().explains() && !uses_scratch(loop) && !rehearsal.shape->reads_neighbours;
  known.is_untried = !was_tried && (rehearsal.derived != nullptr || loop.is_sequential() ||
                                    !rehearsal.shape->unmatched.empty() || is_explained);
  for (size_t i = 0; i < rehearsal.views.size(); i++) {
    if (rehearsal.shape->touches[i].access != PP_ACCESS_READ &&
        std::ranges::count(written_, rehearsal.views[i].buffer) == 0) {
      written_.push_back(rehearsal.views[i].buffer);
    }
  }
  return known;
}

// Pointers come first, because a condition may read through one.
bool Replay::holds(const Known& known) {
  const auto is_same = [&](const Variable& variable, const Place& then) {
    const Pointer now = host_.pointer(variable);
    return now.object == then.object && now.offset == then.offset &&
           memory_.is_dangling(now) == then.is_dangling;
  };
  return known.rehearsal.state == launcher_.state() &&
         std::ranges::equal(known.loop->pointers, known.pointers, is_same) &&
         std::ranges::all_of(known.conditions, [&](const auto& condition) {
           const int64_t value = host_.value_of(condition.source).i;
           return value >= condition.low && value <= condition.high;
         });
}

void Replay::put_off(const Known& known, int64_t trips) {
  const Nest& nest = known.rehearsal.kernel->nest();
  slots_.assign(nest.inputs.size(), 0);
  for (size_t i = 0; i < slots_.size(); i++) {
    store_scalar(&slots_[i], nest.inputs[i].variable->type, host_.value_of(nest.inputs[i].source));
  }
  queue_.push({&known, outlook_.trip_count(), progress_.done()}, slots_);
  launcher_.did(known.rehearsal);
  host_.run(nest.epilogue);
  if (known.has_loaded_bound) {
    host_.require_unchanged_bound(known.loop->source, trips);
  }
}

void Replay::flush(const char* cause) {
  queue_.flush(cause);
}

uint64_t Replay::trips_done() const {
  return queue_.launches().empty() ? progress_.done() : queue_.launches()[0].trips_done;
}

void Replay::finish(bool is_timed) {
  Recorder& recorder = launcher_.recorder();
  if (!recorder.explains()) {
    return;
  }
  for (const auto& [loop, fate] : fates_) {
    if (loop->is_scalar || fate.was_fused) {
      continue;
    }
    if (fate.round > 0 || fate.obstacle != nullptr) {
      recorder.note(*loop, nullptr, explain_fate(fate, is_timed));
    }
    if (fate.reads_neighbours && (!fate.why_unfused.empty() || fate.obstacle != nullptr)) {
      recorder.note(*loop, nullptr, cat("time steps not fused: ", explain_unfused(fate)));
    }
  }
}

}  // namespace pp::compiler
