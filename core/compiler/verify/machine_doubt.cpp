// Where rounding, or the order of atomics, decides a condition, a correct device may go the other
// way. Both ways are run, and the bounds of what they assign are widened to cover both. Where that
// cannot be done, all that they might assign is left open.
#include <algorithm>
#include <utility>

#include "verify/machine.hpp"

namespace pp::compiler::checking {
namespace {

// Of loops on a path that is not taken, whose counts may be nonsense.
constexpr int64_t kSpeculativeTrips = 4096;

}  // namespace

void Machine::spend() {
  progress_.poll_seldom();
  if (speculations_ > 0 && --trips_left_ < 0) {
    throw Abandon();
  }
}

bool Machine::branch_in_doubt(const Step& step, const Value& condition) {
  const bool holds = condition.scalar.i != 0;
  const std::vector<Step>& taken = holds ? step.body : step.otherwise;
  // Every order hands out the same numbers, so `if (slot < capacity)` holds for all or is in doubt.
  if (condition.is_ticket && speculations_ == 0 && !code_.order_tests.contains(step.stmt)) {
    if (ticket_outcomes_.emplace(step.stmt, holds).first->second != holds) {
      code_.order_tests.insert(step.stmt);
      throw RunAgain();
    }
    return run(taken);
  }
  const Code::Effects& effects = code_.effects_of(*step.stmt);
  if (effects.breaks) {
    frames_.back().has_doubtful_exit = true;
    return run(taken);
  }

  std::vector<std::pair<Value, Place>> other;
  for (const int slot : effects.variables) {
    other.emplace_back(scalars_[slot], places_[slot]);
  }
  const double outside = std::exchange(doubt_, std::max(doubt_, condition.error));
  const bool is_known = speculate(holds ? step.otherwise : step.body);
  for (size_t i = 0; i < other.size(); i++) {
    std::swap(other[i].first, scalars_[effects.variables[i]]);
    std::swap(other[i].second, places_[effects.variables[i]]);
  }
  run(taken);
  doubt_ = outside;
  for (size_t i = 0; i < other.size(); i++) {
    const int slot = effects.variables[i];
    const auto& [value, place] = other[i];
    scalars_[slot] = either(scalars_[slot], value, code_.variables()[slot]->type);
    Place& kept = places_[slot];
    kept.is_open =
        kept.is_open || place.is_open || place.object != kept.object || place.offset != kept.offset;
    // In another order it is another iteration that comes this way, with values of its own.
    if (condition.error == kUnknown) {
      scalars_[slot].error = kUnknown;
    }
  }
  if (!is_known) {
    forget(*step.stmt);
  }
  return true;
}

bool Machine::speculate(const std::vector<Step>& steps) {
  const size_t depth = frames_.size();
  const double doubt = doubt_;
  const int outside = speculations_++;
  trips_left_ = outside == 0 ? kSpeculativeTrips : trips_left_;
  bool is_known = true;
  try {
    run(steps);
  } catch (const Abandon&) {
    is_known = false;
  }
  frames_.resize(depth);
  doubt_ = doubt;
  speculations_ = outside;
  return is_known;
}

Value Machine::choose_in_doubt(const Term& term, const Value& condition) {
  const ExprNode& node = *term.node;
  const bool holds = condition.scalar.i != 0;
  const auto side = [&](bool truth) {
    if (node.op == Op::Select) {
      return evaluate(term.operands[truth ? 1 : 2]);
    }
    return truth == (node.op == Op::And) ? evaluate(term.operands[1]) : Value{{.i = truth}};
  };
  const Value taken = side(holds);
  Value result{taken.scalar, kUnknown};
  const int outside = speculations_++;
  try {
    result = either(taken, side(!holds), node.type);
  } catch (const Abandon&) {
    result.error = kUnknown;
  }
  speculations_ = outside;
  if (condition.error == kUnknown && result.error > 0) {
    result.error = kUnknown;
  }
  return result;
}

void Machine::forget(const Stmt& stmt) {
  const Code::Effects& effects = code_.effects_of(stmt);
  for (const int slot : effects.variables) {
    scalars_[slot] = {scalars_[slot].scalar, kUnknown};
    places_[slot].is_open = true;
  }
  for (const int slot : effects.arrays) {
    if (const int object = places_[slot].object; object >= 0 && objects_[object].area >= 0) {
      shadows_[objects_[object].area].is_open = true;
    }
  }
}

}  // namespace pp::compiler::checking
