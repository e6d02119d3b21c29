// Clauses that can leave a loop to one thread, such as `if` and `num_threads`. A loop that runs
// that way is right whatever its dependences, so its directive then promises nothing.
#include "frontend/library.hpp"
#include "ir/build.hpp"

namespace pp::compiler::frontend {

// Serial C never compiles the argument. One that has an effect, or does not compile, counts as 0.
Expr Lowering::allows_several(const Clause& clause) {
  const Node* argument = clause.argument;
  if (argument == nullptr || argument->has_assignment ||
      (argument->has_call && !asks_for_thread_count(*argument))) {
    return boolean(false);
  }
  const size_t frames = frames_.size();
  Block outer = std::exchange(block_, {});
  Expr holds = boolean(false);
  try {
    const Value value = value_of(*argument);
    if (clause.name == "if") {
      holds = truth(value, clause.position);
    } else if (value.type.is_arithmetic()) {
      holds = means_several_threads(value.expr);
    }
  } catch (const SourceError&) {
    frames_.resize(frames);
    block_.clear();
  }
  append(outer, std::move(block_));
  block_ = std::move(outer);
  return temporary(scalar_value(holds), clause.position).expr;
}

void Lowering::size_team(const Directive& directive) {
  const bool is_acc = directive.has_word("acc");
  if (!is_acc && directive.has_word("parallel") && default_has_threads_ &&
      directive.find("num_threads") == nullptr) {
    around_.team.has_threads = both(around_.team.has_threads, read(default_has_threads_));
  }
  for (const Clause& clause : directive.clauses) {
    const auto limits = [&](std::string_view word, std::string_view counts) {
      const bool is_named =
          clause.modifier.empty() ? directive.has_word(word) : clause.modifier == word;
      return clause.name == "if" ? is_acc || is_named : is_among(clause.name, counts);
    };
    const std::pair<Expr*, bool> levels[] = {
        {&around_.team.has_gangs, limits("teams", "num_teams num_gangs")},
        {&around_.team.has_threads, limits("parallel", "num_threads thread_limit num_workers")},
        {&around_.team.has_lanes, limits("simd", "simdlen vector_length")}};
    Expr holds;
    for (const auto& [level, is_limited] : levels) {
      if (is_limited) {
        holds = holds ? holds : allows_several(clause);
        *level = both(*level, holds);
      }
    }
  }
}

void Lowering::set_default_threads(const Expr& count, const Position& position) {
  if (parallel_loops_ > 0) {
    return;  // It could size only a nested team.
  }
  if (!default_has_threads_) {
    default_has_threads_ = make_variable("has_threads", Type::Bool, position);
  }
  emit(assign(default_has_threads_, means_several_threads(count), position));
}

// Whether any of the levels that the directive spreads its loop over has several members.
Expr Lowering::promise_of(const Directive& directive) const {
  bool gangs = directive.has_word("distribute") || directive.find("gang") != nullptr;
  bool threads = directive.has_word("for") || directive.find("worker") != nullptr;
  bool lanes = directive.find("vector") != nullptr;
  if (!gangs && !threads && !lanes) {
    if (directive.has_word("omp") && directive.has_word("loop")) {
      return both(around_.team.has_gangs, around_.team.has_threads);
    }
    gangs = directive.has_word("acc");
    lanes = true;
  }
  return either(both(boolean(gangs), around_.team.has_gangs),
                either(both(boolean(threads), around_.team.has_threads),
                       both(boolean(lanes), around_.team.has_lanes)));
}

}  // namespace pp::compiler::frontend
