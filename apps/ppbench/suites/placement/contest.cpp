#include "suites/placement/contest.hpp"

#include <map>
#include <numeric>

#include "suites/placement/placement.hpp"

namespace pp::bench {
namespace {

// A case has as many calls as the best pinned device makes in this time.
constexpr double kCaseSeconds = 0.006;
constexpr long kFewestCalls = 3;
// --samples bounds samples of this many calls.
constexpr long kCallsPerSample = 10;
// Many turns, so that a drift of the machine meets every side, but of several calls where there are
// enough, so that the median is not one that paid for waking threads or switching GPU contexts.
constexpr long kMostTurns = 20;
constexpr long kTurnCalls = 5;
// A side stops early once it has had this much, and its fewest calls.
constexpr double kSideSeconds = 5 * kCaseSeconds;

// A pinned device's first turn, which shows whether it has any hope.
constexpr long kHeatCalls = 7;
constexpr double kHeatSeconds = 0.001;
constexpr double kHopeless = 5;
// One sample of a long call is sure enough to show a smaller gap.
constexpr double kLongCallSeconds = 0.01;
constexpr double kHopelessIfLong = 2;
// A device that is hopeless at this size, where fixed costs no longer matter, tries no larger one.
constexpr long kDecisiveElements = 10'000'000;

// Among hundreds of short cases, noise alone makes the worst. So where `auto` is this far behind,
// it and the best device get more turns, whose samples count with the others.
constexpr double kDoubtful = 1.2;
constexpr long kFurtherTurns = 6;

constexpr long kMostWarmUpCalls = 10;
constexpr long kFirstFewCalls = 9;

// A side's part in one case.
struct Entry {
  const Side& side;
  Calls calls;
  Measurement seconds;
  long judged = 0;  // The calls that count, if not all do.
  bool is_done = false;

  long count() const { return std::ssize(seconds.samples); }
  double spent() const {
    return std::accumulate(seconds.samples.begin(), seconds.samples.end(), 0.0);
  }

  template <typename Step>
  void attempt(Step step) {
    try {
      step();
    } catch (const std::exception& error) {
      throw std::runtime_error(side.device + ": " + error.what());
    }
  }

  void run_heat(long most_calls) {
    calls.time();
    while (count() < std::min(kHeatCalls, most_calls) && spent() < kHeatSeconds) {
      seconds.samples.push_back(calls.time());
    }
  }

  void warm_up(long planned) {
    for (long left = std::clamp(planned / 10, 1L, kMostWarmUpCalls); left > 0; --left) {
      calls.time();
    }
  }

  void take_turn(long until, long planned) {
    for (double so_far = spent(); !is_done && count() < until;) {
      const long number = count() + 1;
      is_done = number == planned || (number >= kFewestCalls && so_far > kSideSeconds);
      const bool is_last_judged = number == judged || (is_done && (judged == 0 || number < judged));
      so_far += seconds.samples.emplace_back(calls.time(is_last_judged && side.device == "auto"));
    }
  }

  SideFigure figure(const std::string& name) {
    if (judged != 0 && count() > judged) {
      seconds.samples.resize(judged);
    }
    return {name, scaled(seconds, kMicroseconds), side.device == "auto" ? calls.devices() : name};
  }
};

}  // namespace

const SideFigure& Outcome::best_pinned() const {
  return *std::ranges::min_element(pinned, {},
                                   [](const SideFigure& side) { return side.figure.value; });
}

Contest::Contest(const Run& run, const Lab& lab, long most_elements)
    : run_(run), lab_(lab), inputs_(most_elements), workspaces_(lab.devices().size() + 2) {}

void Contest::hold(const Subject& subject, const Lab::Folder& code, const std::vector<Case>& cases,
                   const std::function<void(const Outcome&)>& on_outcome) {
  const Lab::Folder history = lab_.new_cache(code);
  expenses.making_history += seconds_of([&] { make_history(subject, history, cases); });

  // The pinned sides, `auto` with history, and then a newcomer for each case.
  const long routes = std::ssize(lab_.devices());
  std::vector<std::unique_ptr<Side>> sides(routes + 1 + cases.size());
  const auto for_each_side = [&](const std::function<void(long)>& body) {
    expenses.making_contexts += seconds_of([&] { parallel_each(std::ssize(sides), body); });
  };
  for_each_side([&](long i) {
    const Lab::Folder cache = i < routes ? code : i == routes ? history : lab_.new_cache(code);
    sides[i] =
        std::make_unique<Side>(lab_, cache, subject, i < routes ? lab_.devices()[i].id : "auto");
  });

  // By whether the data is resident, and whether the case is a loop.
  std::map<std::pair<bool, bool>, std::vector<std::string>> dropped;
  for (std::size_t c = 0; c < cases.size() && run_.wants(cases[c].name); ++c) {
    const Case& which = cases[c];
    std::vector<std::string>& absent = dropped[{which.is_resident, which.steps > 1}];
    std::vector<const Side*> present;
    for (long i = 0; i <= routes; ++i) {
      if (std::ranges::count(absent, sides[i]->device) == 0) {
        present.push_back(sides[i].get());
      }
    }
    present.push_back(sides[routes + 1 + c].get());
    run_.attempt(which.name, [&] {
      Outcome outcome;
      expenses.measuring += seconds_of([&] { outcome = measure_case(subject, which, present); });
      on_outcome(outcome);
      const double hopeless = kHopeless * outcome.best_pinned().figure.value;
      for (const SideFigure& side : outcome.pinned) {
        if (which.elements >= kDecisiveElements && side.figure.value > hopeless) {
          absent.push_back(side.name);
        }
      }
    });
  }
  for_each_side([&](long i) { sides[i].reset(); });
}

void Contest::make_history(const Subject& subject, const Lab::Folder& cache,
                           const std::vector<Case>& cases) {
  const Side side(lab_, cache, subject, "auto");
  for (std::size_t c = 0; c < cases.size() && run_.wants(cases[c].name); ++c) {
    const PlacementProblem problem = subject.pose(inputs_, cases[c].elements, cases[c].steps);
    const Answer unchecked;
    Calls calls(side, problem, unchecked, cases[c].is_resident, workspaces_.front());
    tune_ahead(side.context.get(), [&] { calls.time(); });
  }
}

// The last two sides are `auto`, with history and without.
Outcome Contest::measure_case(const Subject& subject, const Case& which,
                              const std::vector<const Side*>& sides) {
  const PlacementProblem problem = subject.pose(inputs_, which.elements, which.steps);
  const Answer answer = problem.answer();
  std::vector<Entry> entries;
  for (const Side* side : sides) {
    entries.push_back(
        {*side, Calls(*side, problem, answer, which.is_resident, workspaces_[entries.size()])});
  }
  const std::span pinned(entries.begin(), entries.end() - 2);
  const std::span automatic(entries.end() - 2, entries.end());
  automatic.back().judged = kFirstFewCalls;

  const long most_calls = std::max(kFewestCalls, kCallsPerSample * run_.settings.max_samples);
  double best = std::numeric_limits<double>::infinity();
  for (Entry& entry : pinned) {
    entry.attempt([&] { entry.run_heat(most_calls); });
    best = std::min(best, entry.seconds.median());
  }
  for (Entry& entry : pinned) {
    const double least = std::ranges::min(entry.seconds.samples);
    entry.is_done = least > (least > kLongCallSeconds ? kHopelessIfLong : kHopeless) * best;
  }
  const long planned = std::clamp(static_cast<long>(kCaseSeconds / best), kFewestCalls, most_calls);
  const long turns = std::clamp(planned / kTurnCalls, kFewestCalls, kMostTurns);
  for (long turn = 1; turn <= turns; ++turn) {
    for (Entry& entry : entries) {
      entry.attempt([&] {
        if (entry.count() == 0) {
          entry.warm_up(planned);
        }
        entry.take_turn(planned * turn / turns, planned);
      });
    }
  }
  Entry& leader = *std::ranges::min_element(
      pinned, {}, [](const Entry& entry) { return entry.seconds.median(); });
  if (automatic[0].seconds.median() > kDoubtful * leader.seconds.median()) {
    for (long turn = 0; turn < kFurtherTurns; ++turn) {
      for (Entry* entry : {&leader, &automatic[0]}) {
        entry->is_done = false;
        const long until = entry->count() + planned / 2 + 1;
        entry->attempt([&] { entry->take_turn(until, until); });
      }
    }
  }
  for (Entry& entry : entries) {
    entry.attempt([&] { entry.calls.verify(); });
  }

  Outcome outcome{which.name, {}, automatic[0].figure("auto"), automatic[1].figure("no history")};
  for (Entry& entry : pinned) {
    outcome.pinned.push_back(entry.figure(entry.side.device));
  }
  return outcome;
}

}  // namespace pp::bench
