#include "restructure/course.hpp"

#include <algorithm>

#include "ir/print.hpp"
#include "schedule/describe.hpp"
#include "schedule/rivals.hpp"
#include "schedule/survey.hpp"

namespace pp::compiler {
namespace {

constexpr size_t kMaxRivals = 15;

// With less work than this for each, further dispatches cost more than they can gain.
constexpr double kDispatchOperations = 1 << 18;

// The lanes that a row keeps busy, if a team shares its inner loops.
constexpr double kRowLanes = 32;

// Enough to share out, even if each column's sum cannot be cut into pieces.
constexpr double kManyColumns = 4096;

constexpr int kRoomyGroup = 128;

// A leg with less of the work is not worth tuning.
constexpr double kMinorShare = 0.15;

enum class Merit : uint8_t { None, Doubtful, Likely, Sure };

double work_of(const Facts& facts) {
  return facts.work.operations + facts.work.fp64_operations;
}

void add_leg(Course& course, const Situation& situation) {
  course.legs.push_back({situation, choose(situation)});
  course.name +=
      cat(course.name.empty() ? "" : "+", name_choice(course.legs.back().decision.choice));
}

Course as_written(const Situation& situation) {
  Course course;
  add_leg(course, situation);
  return course;
}

Course as_arranged(const Situation& situation, const Arranged& arranged) {
  Course course{.arranged = &arranged};
  for (size_t i = 0; i < arranged.facts.size(); i++) {
    add_leg(course, {arranged.arrangement->pieces[i].nest, arranged.arguments, arranged.facts[i],
                     situation.target, situation.is_generic});
    course.legs.back().piece = &arranged.arrangement->pieces[i];
  }
  return course;
}

Merit merit_of(const Survey& written, const Leg& leg) {
  const Target& target = written.target;
  const Strategy strategy = leg.decision.choice.strategy;
  const Survey survey(leg.situation);
  if (leg.piece->is_transposed) {
    const bool is_wide = survey.points >= kManyColumns || survey.splittable_loop() != nullptr;
    // A thread's own copy of the tally stays in its cache, and so does the row that it has read.
    return !is_wide ? Merit::None : target.is_cpu ? Merit::Doubtful : Merit::Sure;
  }
  if (survey.points <= written.points) {
    return Merit::None;
  }
  if (std::ranges::count(leg.decision.choice.tallies, TallyPlace::PerLane) > 0) {
    // That takes a second pass over the data, but whole copies leave room for few lanes.
    const Choice whole = choose(written, {}).choice;
    const bool is_cramped = std::ranges::any_of(written.nest.tallies, &Tally::is_repeatable) &&
                            whole.mapping.group_size < kRoomyGroup;
    return is_cramped ? Merit::Sure : Merit::Doubtful;
  }
  if (strategy == Strategy::Tiles || strategy == Strategy::Blocks) {
    return Merit::Sure;
  }
  const auto units = static_cast<double>(target.compute_units);
  if (target.is_cpu) {
    return written.points < 2 * units ? Merit::Likely : Merit::Doubtful;
  }
  if (holds_loops(survey.body())) {
    return Merit::Sure;
  }
  const bool is_starved =
      written.points * kRowLanes < units * static_cast<double>(target.lanes_per_unit);
  // Teams find a row in their cache when they come back to it, and separate pieces do not.
  const bool is_whole = survey.operations() > (1 - kMinorShare) * written.operations() / 2;
  return is_starved || is_whole ? Merit::Likely : Merit::Doubtful;
}

Merit merit_of(const Situation& situation, const Course& course) {
  if (course.arranged->arrangement->freed) {
    return Merit::Sure;
  }
  const double work = work_of(situation.facts);
  const auto legs = static_cast<double>(course.legs.size());
  const Survey written(situation);
  Merit best = Merit::None;
  for (const Leg& leg : course.legs) {
    if (leg.piece->is_transposed || !leg.piece->nest.tallies.empty() ||
        work_of(leg.situation.facts) >= work / legs / 4) {
      best = std::max(best, merit_of(written, leg));
    }
  }
  return work < (legs - 1) * kDispatchOperations && best < Merit::Sure
             ? std::min(best, Merit::Doubtful)
             : best;
}

std::optional<Course> other_layout(const Situation& situation, const Arranged& arranged) {
  Course course = as_arranged(situation, arranged);
  const Merit merit = merit_of(situation, course);
  const bool regroups =
      may_regroup(situation.nest) || std::ranges::any_of(course.legs, [](const Leg& leg) {
        return may_regroup(leg.situation.nest);
      });
  if (merit == Merit::None || merit == Merit::Sure ||
      (regroups && situation.nest.fp == PP_FP_EXACT)) {
    return std::nullopt;
  }
  if (merit == Merit::Likely) {
    course = as_written(situation);
  }
  course.name += merit == Merit::Likely ? "-as-written" : "-restructured";
  course.regroups = regroups;
  return course;
}

Course with_rival(Course course, size_t changed, const Rival& rival) {
  std::vector<std::string> names;
  for (const Leg& leg : course.legs) {
    names.push_back(names.size() == changed ? rival.name : name_choice(leg.decision.choice));
  }
  course.name = join(names, "+");
  course.legs[changed].decision = rival.decision;
  course.regroups = rival.regroups;
  return course;
}

}  // namespace

bool may_regroup(const Nest& nest) {
  const auto is_floating = [](const Accumulator& each) { return is_float(each.variable->type); };
  return std::ranges::any_of(nest.accumulators, is_floating) ||
         std::ranges::any_of(nest.tallies,
                             [](const Tally& t) { return is_float(t.array->type); }) ||
         std::ranges::any_of(nest.loops, [&](const LoopInfo& loop) {
           return loop.ordered.empty() &&
                  std::ranges::any_of(loop.reductions, is_floating, &Reduction::accumulator);
         });
}

Schedule make_schedule(const Leg& leg) {
  Schedule schedule = make_schedule(leg.situation.nest, leg.decision.choice);
  if (leg.piece == nullptr || leg.decision.choice.checked.empty()) {
    return schedule;
  }
  for (Stage& stage : schedule.stages) {
    rewrite(stage.body, [&](const Expr& node) {
      const std::vector<Expr>& sides = node->operands;
      return node->op != Op::Checked ? node
                                     : checked(sides[0], sides[1], sides[2], node->variable,
                                               leg.piece->origins[node->value.i - 1] + 1);
    });
  }
  return schedule;
}

Course choose_course(const Situation& situation, const std::optional<Arranged>& arranged) {
  if (arranged) {
    if (Course course = as_arranged(situation, *arranged);
        merit_of(situation, course) >= Merit::Likely) {
      return course;
    }
  }
  return as_written(situation);
}

std::vector<Course> list_rival_courses(const Situation& situation,
                                       const std::optional<Arranged>& arranged,
                                       std::string_view wanted) {
  std::vector<Course> courses;
  if (std::optional<Course> other = arranged ? other_layout(situation, *arranged) : std::nullopt) {
    courses.push_back(std::move(*other));
  }
  const Course usual = choose_course(situation, arranged);
  std::vector<std::vector<Rival>> rivals;
  for (const Leg& leg : usual.legs) {
    const bool is_minor = work_of(leg.situation.facts) < kMinorShare * work_of(situation.facts);
    rivals.push_back(is_minor ? std::vector<Rival>() : list_rivals(leg.situation));
  }
  const size_t most = std::ranges::max(rivals, {}, &std::vector<Rival>::size).size();
  for (size_t rank = 0; rank < most; rank++) {
    for (size_t leg = 0; leg < rivals.size(); leg++) {
      if (rank < rivals[leg].size() && courses.size() < kMaxRivals) {
        courses.push_back(with_rival(usual, leg, rivals[leg][rank]));
      }
    }
  }
  std::erase_if(courses,
                [&](const Course& course) { return !wanted.empty() && course.name != wanted; });
  return courses;
}

std::string piece_interface(const std::string& interface, const Nest& piece) {
  return cat(interface, "; piece ", to_text(piece.body));
}

std::string describe_course(const Course& course, std::vector<std::string> legs) {
  while (legs.size() < course.legs.size()) {
    const Leg& leg = course.legs[legs.size()];
    legs.push_back(describe_choice(leg.situation.nest, leg.decision.choice));
  }
  const std::string text = cat(course.name, ": ", join(legs, "; then "));
  return course.arranged == nullptr
             ? text
             : cat(text, "; restructured: ", join(course.arranged->arrangement->notes, ", "));
}

}  // namespace pp::compiler
