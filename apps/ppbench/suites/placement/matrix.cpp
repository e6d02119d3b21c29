// Which cases `auto` and the pinned devices compete on, and the rows that sum them up.
#include <array>
#include <cmath>
#include <cstdio>

#include "suites/placement/contest.hpp"
#include "suites/placement/placement.hpp"

namespace pp::bench {
namespace {

constexpr long kMostElements = 100'000'000;
// Of a time loop, for each power of ten from kFewestElements.
constexpr std::array kSteps = {100, 100, 100, 100, 50, 10, 4};

constexpr long kPlateElements = 4096L * 4096;
constexpr int kPlateSteps = 20;

const Target kMeanTarget{.greatest_ratio = 1.10};
const Target kWorstTarget{.greatest_difference = 2, .greatest_ratio = 1.30};
const Target kNoHistoryTarget{.greatest_ratio = 1.5};
const Target kPhasesTarget{.greatest_ratio = 1 / 1.3};
constexpr std::size_t kWorstCases = 10;

struct Event {
  const Subject& subject;
  std::vector<Case> cases;
  Lab::Folder code;
};

std::vector<Case> matrix_cases(const Run& run, const Subject& subject) {
  std::vector<Case> cases;
  const long most = std::max(kFewestElements, kMostElements >> run.settings.shrink);
  for (long elements = kFewestElements, power = 2; elements <= most; elements *= 10, ++power) {
    for (const bool is_resident : {true, false}) {
      for (const int steps : {1, kSteps[power - 2]}) {
        const std::string name = std::string(subject.name) + ", 10^" + std::to_string(power) +
                                 (is_resident ? ", resident" : ", host") +
                                 (steps == 1 ? ", once" : ", loop");
        if (run.wants(name)) {
          cases.push_back({name, elements, steps, is_resident});
        }
      }
    }
  }
  return cases;
}

std::vector<Event> wanted_events(const Run& run) {
  std::vector<Event> events;
  if (const Subject& phases = phases_subject(); run.wants(phases.name)) {
    const long elements = std::max(kFewestElements, kPlateElements >> run.settings.shrink);
    events.push_back({phases, {{phases.name, elements, kPlateSteps, true}}});
  }
  for (const Subject& subject : matrix_subjects()) {
    if (std::vector<Case> cases = matrix_cases(run, subject); !cases.empty()) {
      events.push_back({subject, std::move(cases)});
    }
  }
  return events;
}

Row row_of(const Run& run, const Outcome& outcome, const SideFigure& ours, const Target& target) {
  const SideFigure& best = outcome.best_pinned();
  return {run.suite, outcome.name, ours.ran_on, "us", ours.figure, best.figure, best.name, target};
}

void add_case(const Run& run, const Lab& lab, const Outcome& outcome, const Target& target) {
  Row row = row_of(run, outcome, outcome.with_history, target);
  std::string absent;
  for (const Device& device : lab.devices()) {
    if (std::ranges::count(outcome.pinned, device.id, &SideFigure::name) == 0) {
      absent += " " + device.id;
    }
  }
  row.baseline_name += absent.empty() ? "" : " (hopeless at a smaller size:" + absent + ")";
  row.sides = outcome.pinned;
  row.sides.insert(row.sides.end(), {outcome.with_history, outcome.without_history});
  run.report.add(std::move(row));
}

void add_mean(const Run& run, const std::vector<Outcome>& outcomes, const std::string& name,
              SideFigure Outcome::*side, const Target& target) {
  double ours = 0;
  double best = 0;
  for (const Outcome& outcome : outcomes) {
    ours += std::log((outcome.*side).figure.value);
    best += std::log(outcome.best_pinned().figure.value);
  }
  const auto mean = [&](double sum) {
    return Figure{std::exp(sum / static_cast<double>(outcomes.size())), outcomes.size()};
  };
  run.report.add({run.suite, name + ", mean of " + std::to_string(outcomes.size()), "auto", "us",
                  mean(ours), mean(best), "best pinned device of each case", target});
}

void add_summary(const Run& run, std::vector<Outcome> outcomes) {
  add_mean(run, outcomes, "with history", &Outcome::with_history, kMeanTarget);
  add_mean(run, outcomes, "no history", &Outcome::without_history, kNoHistoryTarget);
  std::ranges::sort(outcomes, std::greater(), [](const Outcome& outcome) {
    return (outcome.with_history.figure.value - *kWorstTarget.greatest_difference) /
           outcome.best_pinned().figure.value;
  });
  for (std::size_t i = 0; i < std::min(kWorstCases, outcomes.size()); ++i) {
    Row row = row_of(run, outcomes[i], outcomes[i].with_history, kWorstTarget);
    row.name = "worst " + std::to_string(i + 1) + ": " + row.name;
    run.report.add(std::move(row));
  }
}

void add_expenses(const Run& run, const Expenses& spent) {
  std::array<char, 160> text{};
  std::snprintf(text.data(), text.size(),
                "compiling took %.1f s, making history %.1f s, contexts %.1f s, measuring %.1f s",
                spent.compiling, spent.making_history, spent.making_contexts, spent.measuring);
  run.report.add_note(text.data());
}

}  // namespace

void measure_contests(const Run& run, const Lab& lab) {
  std::vector<Event> events = wanted_events(run);
  long most_elements = 0;
  for (Event& event : events) {
    most_elements = std::max(most_elements, event.cases.back().elements);
    event.code = lab.new_cache();
  }
  if (events.empty()) {
    return;
  }
  std::string pinned;
  for (const Device& device : lab.devices()) {
    pinned += (pinned.empty() ? "" : ", ") + device.id + " (" + device.name + ")";
  }
  run.report.add_note("auto competes with " + pinned);
  Contest contest(run, lab, most_elements);
  contest.expenses.compiling = seconds_of([&] {
    parallel_each(std::ssize(events), [&](long i) {
      lab.compile(events[i].subject, events[i].cases.back().elements, events[i].code);
    });
  });

  std::vector<Outcome> matrix;
  for (const Event& event : events) {
    const bool is_phases = &event.subject == &phases_subject();
    const auto on_outcome = [&](const Outcome& outcome) {
      add_case(run, lab, outcome, is_phases ? kPhasesTarget : Target{});
      if (!is_phases) {
        matrix.push_back(outcome);
      }
    };
    if (run.wants(event.cases.front().name)) {
      run.attempt(event.subject.name,
                  [&] { contest.hold(event.subject, event.code, event.cases, on_outcome); });
    }
  }
  if (!matrix.empty()) {
    add_summary(run, std::move(matrix));
  }
  add_expenses(run, contest.expenses);
}

}  // namespace pp::bench
