#include "analysis/form.hpp"

#include <algorithm>

#include "analysis/last_values.hpp"
#include "analysis/liveness.hpp"
#include "analysis/pointers.hpp"
#include "analysis/tallies.hpp"
#include "ir/build.hpp"

namespace pp::compiler {
namespace {

bool is_atomic_on(const Stmt& stmt, const Variable& variable) {
  return stmt.kind == StmtKind::Atomic && stmt.variable == variable;
}

bool is_assignment_to(const Stmt& stmt, const Variable& variable) {
  return stmt.kind == StmtKind::Assign && stmt.variable == variable;
}

bool reads(const Stmt& stmt, const Variable& variable) {
  bool found = false;
  for_each_operand(stmt, [&](const Expr& e) { found = found || mentions(e, variable); });
  return found;
}

// Whether some read of the variable can be skipped by a statement that runs.
bool is_read_lazily(const Stmt& loop, const Variable& variable) {
  bool found = false;
  for_each_node(loop, [&](const Expr& node) {
    if (is_lazy(node->op)) {
      found = found || std::any_of(node->operands.begin() + 1, node->operands.end(),
                                   [&](const Expr& side) { return mentions(side, variable); });
    }
  });
  return found;
}

class Paralleliser {
 public:
  Paralleliser(const Stmt& loop, const VariableSet& live_after, pp_fp_mode fp)
      : loop_(loop), live_after_(live_after), fp_(fp) {}

  ParallelResult run() {
    if (!loop_.text.empty()) {
      return {.obstacle = loop_.text};
    }
    if (breaks_out(loop_.body)) {
      return {.obstacle = "a break ends it early"};
    }
    for_each_stmt(loop_, [&](const Stmt& stmt) {
      const auto& listed = stmt.clauses.reductions;
      clauses_.insert(clauses_.end(), listed.begin(), listed.end());
    });
    VariableSet atomic;
    for_each_stmt(loop_.body, [&](const Stmt& stmt) {
      if (stmt.kind == StmtKind::Atomic && !accesses_memory(stmt)) {
        atomic.insert(stmt.variable);
      }
    });
    std::ranges::for_each(atomic, [&](const Variable& variable) { lower_atomics(variable); });

    const VariableSet carried = expose_updates(loop_.body, live_after_);
    spell_out_updates(loop_.body, carried, live_after_);
    std::vector<Variable> watched;
    for (const Variable& variable : assigned_variables(loop_.body)) {
      if (variable->is_pointer) {
        continue;
      }
      if (carried.contains(variable) && is_promised_private(variable)) {
        if (is_read_lazily(loop_, variable)) {
          return {.obstacle = cat('\'', variable->name,
                                  "' is private, but may be read before an iteration sets it")};
        }
        watched.push_back(variable);
      } else if (carried.contains(variable)) {
        if (const std::string obstacle = add_reduction(variable); !obstacle.empty()) {
          return {.obstacle = obstacle};
        }
        continue;
      }
      if (live_after_.contains(variable)) {
        add_last_write(variable);
      }
    }
    add_tallies();
    distrust_inner_sections(loop_);
    // Last, since it comes between the statements that make up an update.
    for (const Variable& variable : watched) {
      watch_for_unset_reads(variable);
    }
    form_.is_parallel = true;
    form_.body = {std::move(loop_)};
    return {.form = std::move(form_)};
  }

 private:
  // Copies of a view span the other members too, whose bits a floating sum might not preserve.
  void add_tallies() {
    const VariableSet declared = declared_arrays(loop_);
    form_.tallies = find_tallies(loop_);
    std::erase_if(form_.tallies, [&](const Tally& tally) {
      return declared.contains(whole_of(tally.array)) ||
             (tally.array->viewed && is_float(tally.array->type) && !tally.is_repeatable);
    });
  }

  // A scalar under `atomic` is a reduction where it can be, and otherwise lives in memory.
  void lower_atomics(const Variable& variable) {
    Block plain = loop_.body;
    replace_stmts(plain, [&](const Stmt& stmt) {
      return is_atomic_on(stmt, variable) ? without_atomicity(stmt) : Block{stmt};
    });
    const bool is_carried = expose_updates(plain, live_after_).contains(variable);
    if (!is_carried || recognise_reduction(plain, variable)) {
      loop_.body = std::move(plain);
      clauses_.push_back({.variable = variable, .is_implied = true});
      return;
    }
    const Result result = form_.add_result(variable);
    form_.results.back().starts_from_host = true;
    form_.epilogue.push_back(assign(variable, read(result.value)));
    loop_.body =
        substitute(loop_.body, {{variable, load(result.slot, integer(0), loop_.position)}});
    edit_each_stmt(loop_.body, [&](Stmt& stmt) {
      if (stmt.variable == variable) {
        stmt.kind = stmt.kind == StmtKind::Assign ? StmtKind::Store : stmt.kind;
        stmt.variable = result.slot;
        stmt.index = integer(0);
      }
    });
  }

  // Gives the obstacle, if there is one and it is no error.
  std::string add_reduction(const Variable& variable) {
    const std::optional<Reduction> reduction = recognise_reduction(loop_.body, variable);
    const auto clause = std::find_if(clauses_.begin(), clauses_.end(),
                                     [&](const auto& c) { return c.variable == variable; });
    const bool is_declared = clause != clauses_.end();
    const bool is_promised = loop_.marking == Marking::Parallel;
    const std::string name = cat('\'', variable->name, '\'');
    if (!reduction) {
      if (!is_declared) {
        return refuse(
            first_assignment(variable), is_promised,
            cat(name, " carries a value from one iteration to the next; ", suggest_scan(variable),
                "set it in each iteration before reading it, or compute it from the counter"));
      }
      if (const Position place = find_search(variable); place.file) {
        return refuse(place, is_promised,
                      cat("the loop finds both an extreme ", name,
                          " and something about where it is, which is no reduction; reduce the "
                          "extreme first, and then find its index with reduction(min:...) in a "
                          "second loop"));
      }
      return refuse(find_other_use(loop_.body, variable), is_promised,
                    cat(name, clause->is_implied ? " is merged after the loop" : " is listed",
                        " as a reduction, but the loop does not just update it with one "
                        "associative operator in its own type; ",
                        suggest_scan(variable),
                        "convert the other operand first, "
                        "or use another variable, or another loop, for the rest"));
    }
    const Combine combine = reduction->accumulator.combine;
    // No clause can name a struct's member.
    const std::string wanted =
        variable->name.find('.') == std::string::npos
            ? clause_text(combine, variable->name)
            : "a plain variable for it, with " + clause_text(combine, "NAME");
    if (is_declared && !clause->is_implied) {
      require_operator(*clause, *reduction, wanted);
    }
    if (!is_declared && (is_promised || (reduction->rounds() && fp_ != PP_FP_REORDER))) {
      return refuse(first_assignment(variable), is_promised,
                    cat(name, " carries a value from one iteration to the next; add ", wanted));
    }
    if (reduction->has_hazard) {
      watch_for_hazards(variable);
    }
    const Expr partial = accumulate(reduction->accumulator);
    Expr total = combined(combine, read(variable), partial);
    if (reduction->normalises()) {
      total = select(watch_for_assignment(variable), total, read(variable));
    }
    form_.epilogue.push_back(assign(variable, total));
    return "";
  }

  // Empty unless the variable is updated in one place, and read on just one side of that.
  std::string suggest_scan(const Variable& variable) const {
    const Block& body = loop_.body;
    const auto sets = [&](const Stmt& stmt) { return assigned_variables(stmt).contains(variable); };
    const auto uses = [&](const Stmt& stmt) { return used_variables(stmt).contains(variable); };
    const auto update = std::ranges::find_if(body, sets);
    const std::optional<Reduction> reduction = recognise_reduction({*update}, variable);
    const bool is_read_before = std::any_of(body.begin(), update, uses);
    if (!reduction || std::ranges::count_if(body, sets) > 1 ||
        is_read_before == std::any_of(update + 1, body.end(), uses) ||
        variable->name.find('.') != std::string::npos) {
      return "";
    }
    return cat("write ", scan_clause_text(*reduction), " with '#pragma omp scan ",
               is_read_before ? "exclusive(" : "inclusive(", variable->name, ")' ",
               is_read_before ? "before" : "after", " the update, or ");
  }

  std::string refuse(const Position& position, bool is_error, const std::string& message) const {
    if (is_error) {
      throw SourceError(position.file ? position : loop_.position, message);
    }
    return message;
  }

  // Of `if (x > m) { m = x; at = i; }`.
  Position find_search(const Variable& variable) const {
    Position position;
    for_each_stmt(loop_.body, [&](const Stmt& stmt) {
      for (const Stmt& inner : stmt.body) {
        if (stmt.kind == StmtKind::If && stmt.body.size() > 1 && mentions(stmt.value, variable) &&
            is_assignment_to(inner, variable) &&
            recognise_update(if_then(stmt.value, {inner}), variable)) {
          position = stmt.position;
        }
      }
    });
    return position;
  }

  Position first_assignment(const Variable& variable) const {
    Position position;
    for_each_stmt(loop_.body, [&](const Stmt& stmt) {
      if (!position.file && is_assignment_to(stmt, variable)) {
        position = stmt.position;
      }
    });
    return position;
  }

  // Whether a clause lists it and, in the text, an assignment comes before the first read.
  bool is_promised_private(const Variable& variable) const {
    if (std::ranges::count(loop_.clauses.privates, variable, &Listed::variable) == 0) {
      return false;
    }
    std::optional<bool> is_set;
    for_each_stmt(loop_.body, [&](const Stmt& stmt) {
      if (!is_set && (reads(stmt, variable) || is_assignment_to(stmt, variable))) {
        is_set = !reads(stmt, variable);
      }
    });
    return is_set.value_or(false);
  }

  Expr accumulate(const Accumulator& accumulator) {
    form_.accumulators.push_back(accumulator);
    return read(form_.add_result(accumulator.variable).value);
  }

  void watch_for_hazards(const Variable& variable) {
    const Variable flag = make_variable("hazard", Type::I32);
    const Expr starts_as_nan = binary(Op::NotEqual, read(variable), read(variable));
    raise_on_hazards(loop_.body, variable, flag);
    const Expr seen =
        binary(Op::Or, cast(Type::Bool, accumulate({Combine::BitOr, flag})), starts_as_nan);
    form_.hazards.push_back({seen,
                             cat("a NaN, or a value too wide for '", variable->name,
                                 "', makes a minimum or maximum depend on the order of iterations"),
                             "write 'if (x > m) m = x', with m as wide as x"});
  }

  // The directive promises that no iteration reads the variable before setting it, as with the
  // index in a search for the nearest centre. Serial C would see the last iteration's value.
  void watch_for_unset_reads(const Variable& variable) {
    const Variable is_set = make_variable(variable->name + "_is_set", Type::Bool);
    const Variable flag = make_variable("hazard", Type::I32);
    replace_stmts(loop_.body, [&](const Stmt& stmt) {
      return reads(stmt, variable) ? Block{raise_flag(flag, negation(read(is_set))), stmt}
                                   : Block{stmt};
    });
    follow_assignments(variable, assign(is_set, boolean(true)));
    loop_.body.insert(loop_.body.begin(), {begin_lifetime(variable, loop_.position),
                                           begin_lifetime(is_set, loop_.position)});
    form_.hazards.push_back(
        {cast(Type::Bool, accumulate({Combine::BitOr, flag})),
         cat('\'', variable->name, "' is private, but an iteration read it before setting it"),
         "give it a value at the start of each iteration"});
  }

  void follow_assignments(const Variable& variable, const Stmt& record) {
    replace_stmts(loop_.body, [&](const Stmt& stmt) {
      const bool sets = is_assignment_to(stmt, variable) || stmt.old == variable;
      return sets ? Block{stmt, record} : Block{stmt};
    });
  }

  // Gives, for the host, whether any iteration assigned the variable.
  Expr watch_for_assignment(const Variable& variable) {
    const Variable flag = make_variable(variable->name + "_set", Type::I32);
    follow_assignments(variable, raise_flag(flag, boolean(true)));
    return cast(Type::Bool, accumulate({Combine::BitOr, flag}));
  }

  void add_last_write(const Variable& variable) {
    const VariableSet assigned = assigned_variables(loop_);
    Expr value;
    bool is_flag = true;
    for_each_stmt(loop_.body, [&](const Stmt& stmt) {
      if (is_assignment_to(stmt, variable)) {
        is_flag = is_flag && !has_load(stmt.value) && !mentions(stmt.value, assigned) &&
                  (!value || same(value, stmt.value));
        value = stmt.value;
      }
    });
    Expr was_written;
    if (is_flag && value) {
      was_written = watch_for_assignment(variable);
    } else {
      const Variable when = make_variable(variable->name, Type::I64);
      const Variable last = make_variable(variable->name, variable->type);
      // Numbering the iterations of inner loops too leaves those free to run in any order.
      Expr now = integer(0);
      for (const Stmt* loop : find_regular_loops(loop_, variable)) {
        now = now * loop->end + read(loop->variable);
      }
      follow_assignments(variable, if_then(at_most(read(when), now),
                                           {assign(when, now), assign(last, read(variable))}));
      was_written = at_most(integer(0), accumulate({Combine::Last, when, last}));
      value = read(form_.add_result(last).value);
    }
    form_.epilogue.push_back(assign(variable, select(was_written, value, read(variable))));
  }

  Stmt loop_;
  const VariableSet& live_after_;
  pp_fp_mode fp_;
  std::vector<ReductionClause> clauses_;
  Form form_;
};

}  // namespace

const Result& Form::add_result(const Variable& variable) {
  results.push_back({.variable = variable,
                     .slot = make_pointer(variable->name, variable->type, variable->position),
                     .value = make_variable(variable->name, variable->type)});
  return results.back();
}

VariableSet Form::accumulated() const {
  VariableSet variables;
  for (const Variable& variable : variables_of(accumulators)) {
    variables.insert(variable);
  }
  return variables;
}

VariableSet Form::exposed() const {
  VariableSet variables = live_before(body, exposed_variables(finale));
  for (const Variable& variable : variables_of(accumulators)) {
    variables.erase(variable);
  }
  return variables;
}

Block without_atomicity(const Stmt& atomic) {
  const Variable& target = atomic.variable;
  Block block = {assign(atomic.old,
                        atomic.index ? load(target, atomic.index, atomic.position) : read(target),
                        atomic.position)};
  if (atomic.value) {
    block.push_back(atomic.index ? store(target, atomic.index, atomic.value, atomic.position)
                                 : assign(target, atomic.value, atomic.position));
  }
  return block;
}

Form make_serial_form(const Stmt& loop, const VariableSet& live_after) {
  Form form;
  form.body = {loop};
  replace_stmts(form.body, [](const Stmt& stmt) {
    return stmt.kind == StmtKind::Atomic ? without_atomicity(stmt) : Block{stmt};
  });
  for (const Variable& variable : assigned_variables(form.body)) {
    if (live_after.contains(variable) && !variable->is_pointer) {
      const Result& result = form.add_result(variable);
      form.body.push_back(store(result.slot, integer(0), read(variable), loop.position));
      form.epilogue.push_back(assign(variable, read(result.value)));
    }
  }
  return form;
}

ParallelResult make_parallel_form(const Stmt& loop, const VariableSet& live_after, pp_fp_mode fp) {
  return Paralleliser(loop, live_after, fp).run();
}

}  // namespace pp::compiler
