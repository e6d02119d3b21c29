#include "analysis/reductions.hpp"

#include <algorithm>

#include "analysis/liveness.hpp"
#include "analysis/propagate.hpp"
#include "ir/build.hpp"
#include "ir/math.hpp"

namespace pp::compiler {
namespace {

bool is_cast(const Expr& expr) {
  return expr->op == Op::Cast || expr->op == Op::ExactCast;
}

// Drops conversions that keep the order of values.
Expr without_monotone_casts(Expr expr) {
  while (is_cast(expr)) {
    const Type from = expr->operands[0]->type;
    if (!holds_all(expr->type, from) && !(is_float(expr->type) && is_float(from))) {
      break;
    }
    expr = expr->operands[0];
  }
  return expr;
}

std::optional<Combine> combine_of(const ExprNode& node, size_t side) {
  constexpr std::pair<Op, Combine> kOperators[] = {
      {Op::Add, Combine::Add},     {Op::Multiply, Combine::Multiply}, {Op::BitAnd, Combine::BitAnd},
      {Op::BitOr, Combine::BitOr}, {Op::BitXor, Combine::BitXor},     {Op::And, Combine::And},
      {Op::Or, Combine::Or},       {Op::Min, Combine::Min},           {Op::Max, Combine::Max}};
  for (const auto& [op, combine] : kOperators) {
    if (node.op == op) {
      return combine;
    }
  }
  const std::string_view name = node.op == Op::Call ? node.function->base_name : "";
  if ((node.op == Op::Subtract && side == 0) || (name == "fma" && side == 2)) {
    return Combine::Add;
  }
  if (name == "fmin" || name == "fmax") {
    return name == "fmin" ? Combine::LibraryMin : Combine::LibraryMax;
  }
  return std::nullopt;
}

// Whether passing through `type` loses nothing that the variable would keep.
bool is_safe_step(Type type, Combine combine, Type variable) {
  if (combine == Combine::And || combine == Combine::Or) {
    return type == Type::Bool || is_float(type) == is_float(variable);
  }
  if (variable == Type::Bool) {
    return is_integer(type) && (combine == Combine::BitAnd || combine == Combine::BitOr);
  }
  if (combine == Combine::Min || combine == Combine::Max) {
    return type == variable;
  }
  return type != Type::Bool && is_float(type) == is_float(variable) &&
         size_of(type) >= size_of(variable);
}

bool adds_truth_values(const Expr& sum) {
  if (is_cast(sum) || sum->op == Op::Add) {
    return sum->operands[0]->type == Type::Bool ||
           std::ranges::all_of(sum->operands, adds_truth_values);
  }
  return false;
}

// Follows the one path from the root down to the variable, which must use one operator throughout.
std::optional<Update> recognise_chain(const Expr& value, const Variable& variable) {
  std::optional<Combine> found;
  std::vector<Type> types;
  int steps = 0;
  bool is_tested = false;
  Expr node = value;
  for (; !is_read_of(node, variable); steps++) {
    size_t side = 0;
    int uses = 0;
    for (size_t i = 0; i < node->operands.size(); i++) {
      if (mentions(node->operands[i], variable)) {
        side = i;
        uses++;
      }
    }
    const bool is_truth_test = node->op == Op::NotEqual && is_constant(node->operands[1], 0);
    if (uses != 1) {
      return std::nullopt;
    }
    if (!is_cast(node) && !is_truth_test) {
      const std::optional<Combine> combine = combine_of(*node, side);
      if (!combine || (found && found != combine)) {
        return std::nullopt;
      }
      found = combine;
    }
    is_tested = is_tested || node->type == Type::Bool;
    // Every type holds a truth value.
    if (!is_cast(node) || node->operands[0]->type != Type::Bool) {
      types.push_back(node->type);
    }
    node = node->operands[side];
  }
  if (variable->type == Type::Bool && found == Combine::Add && adds_truth_values(value)) {
    return Update{Combine::BitOr};
  }
  // `m = fmax(m, x)` on an int: a double holds it exactly, and truncation keeps the order.
  if ((found == Combine::LibraryMin || found == Combine::LibraryMax) &&
      holds_all(Type::I64, variable->type) && variable->type != Type::Bool &&
      types == std::vector{variable->type, Type::F64, Type::F64}) {
    return Update{found == Combine::LibraryMin ? Combine::Min : Combine::Max};
  }
  const Combine combine = found.value_or(Combine::And);
  const auto is_safe = [&](Type type) { return is_safe_step(type, combine, variable->type); };
  if (!(found || is_tested) || !std::ranges::all_of(types, is_safe)) {
    return std::nullopt;
  }
  return Update{.combine = combine,
                .is_single_term = found && steps == 1 && value->op != Op::Call,
                .only_tests = !found};
}

// `variable = term` when `test` is `taken`, and no change otherwise.
std::optional<Update> recognise_extremum(const Expr& test, bool taken, const Expr& term,
                                         const Variable& variable) {
  if (test->op == Op::Not) {
    return recognise_extremum(test->operands[0], !taken, term, variable);
  }
  if (test->op == (taken ? Op::And : Op::Or)) {
    const bool is_left = mentions(test->operands[0], variable);
    if (is_left && mentions(test->operands[1], variable)) {
      return std::nullopt;
    }
    auto update = recognise_extremum(test->operands[is_left ? 0 : 1], taken, term, variable);
    return update && update->hazard ? std::nullopt : update;
  }
  if (test->op < Op::Less || test->op > Op::GreaterEqual || mentions(term, variable)) {
    return std::nullopt;
  }
  const bool variable_first = is_read_of(without_monotone_casts(test->operands[0]), variable);
  const Expr current = without_monotone_casts(test->operands[variable_first ? 0 : 1]);
  const Type type = variable->type;
  Expr candidate = without_monotone_casts(test->operands[variable_first ? 1 : 0]);
  // A constant's conversions are folded.
  if (is_constant(term) && same(candidate, cast(candidate->type, term))) {
    candidate = term;
  }
  const bool is_narrowed = holds_all(candidate->type, type) && is_cast(term) && type != Type::Bool;
  const bool fits = is_float(candidate->type)
                        ? is_float(type)
                        : candidate->type == type || holds_all(type, candidate->type);
  if (!is_read_of(current, variable) || !(fits || is_narrowed) ||
      !same(candidate, without_monotone_casts(is_narrowed ? term->operands[0] : term)) ||
      size_of(test->operands[0]->type) < size_of(type)) {
    return std::nullopt;
  }
  const bool first_is_less = test->op == Op::Less || test->op == Op::LessEqual;
  const bool is_max = (first_is_less == variable_first) == taken;
  Update update{is_max ? Combine::Max : Combine::Min};
  if (is_narrowed) {
    update.hazard = binary(is_max ? Op::Greater : Op::Less, candidate,
                           cast(candidate->type, extreme(type, is_max)));
  } else if (!taken && is_float(type)) {
    update.hazard = binary(Op::NotEqual, candidate, candidate);
  }
  return update;
}

// Two updates as one, if they are of one kind.
std::optional<Update> joined(const std::optional<Update>& a, const std::optional<Update>& b) {
  if (!a || !b || a->combine != b->combine) {
    return std::nullopt;
  }
  const bool has_both = a->hazard && b->hazard && a->hazard != b->hazard;
  return Update{.combine = a->combine,
                .hazard = has_both    ? binary(Op::Or, a->hazard, b->hazard)
                          : a->hazard ? a->hazard
                                      : b->hazard};
}

std::optional<Update> recognise_value(const Expr& value, const Variable& variable) {
  const bool narrows_choice = is_cast(value) && value->operands[0]->op == Op::Select;
  const Expr& choice = narrows_choice ? value->operands[0] : value;
  if (choice->op != Op::Select) {
    return recognise_chain(value, variable);
  }
  const Expr& test = choice->operands[0];
  auto arm = [&](bool taken) { return choice->operands[taken ? 1 : 2]; };
  auto keeps = [&](bool taken) { return is_read_of(without_monotone_casts(arm(taken)), variable); };
  if (!mentions(test, variable)) {
    auto update_if = [&](bool taken) {
      std::optional<Update> update = recognise_value(cast(value->type, arm(taken)), variable);
      if (update && update->hazard) {
        update->hazard = both(taken ? test : negation(test), update->hazard);
      }
      return update;
    };
    const std::optional<Update> first = update_if(!keeps(true));
    if (!keeps(true) && !keeps(false)) {
      return joined(first, update_if(false));
    }
    // Every assignment must normalise the variable if one does.
    const bool normalises = first && Reduction{{first->combine, variable}}.normalises();
    return normalises ? std::nullopt : joined(first, first);
  }
  if (keeps(true) || keeps(false)) {
    const bool taken = keeps(false);
    return recognise_extremum(test, taken, cast(value->type, arm(taken)), variable);
  }
  // MAX(MAX(m, x), y) is one update after another.
  const Expr earlier = arm(mentions(arm(true), variable));
  if (earlier->type != variable->type || !mentions(earlier, variable)) {
    return std::nullopt;
  }
  const Variable between = make_variable(variable->name, variable->type);
  const Expr later =
      rewrite(value, [&](const Expr& node) { return same(node, earlier) ? read(between) : node; });
  return mentions(later, variable)
             ? std::nullopt
             : joined(recognise_value(earlier, variable), recognise_value(later, between));
}

bool assigns(const Block& block, const Variable& variable) {
  return block.size() == 1 && block[0].kind == StmtKind::Assign && block[0].variable == variable;
}

struct Recogniser {
  const Variable& variable;
  std::optional<Reduction> found;
  Position last_use;

  bool visit(const Block& block, bool is_nested) {
    for (const Stmt& stmt : block) {
      bool is_used = stmt.variable == variable || stmt.old == variable;
      for_each_operand(stmt, [&](const Expr& e) { is_used = is_used || mentions(e, variable); });
      last_use = is_used ? stmt.position : last_use;
      const bool is_valid = is_used ? add(recognise_update(stmt, variable), is_nested)
                                    : visit(stmt.body, is_nested || is_loop(stmt)) &&
                                          visit(stmt.otherwise, is_nested);
      if (!is_valid) {
        return false;
      }
    }
    return true;
  }

  bool add(const std::optional<Update>& update, bool is_nested) {
    if (!update) {
      return false;
    }
    const Combine before = found ? found->accumulator.combine : update->combine;
    const Combine combine = update->only_tests && before == Combine::Or ? before : update->combine;
    if (combine != before && !(found->only_tests && combine == Combine::Or)) {
      return false;
    }
    found = Reduction{.accumulator = {combine, variable},
                      .has_single_term = !found && !is_nested && update->is_single_term,
                      .has_hazard = (found && found->has_hazard) || update->hazard,
                      .only_tests = (!found || found->only_tests) && update->only_tests};
    return true;
  }
};

}  // namespace

bool Reduction::rounds() const {
  return is_float(accumulator.variable->type) &&
         (accumulator.combine == Combine::Add || accumulator.combine == Combine::Multiply);
}

bool Reduction::normalises() const {
  return accumulator.variable->type != Type::Bool &&
         (accumulator.combine == Combine::And || accumulator.combine == Combine::Or);
}

std::optional<Update> recognise_update(const Stmt& stmt, const Variable& variable) {
  if (stmt.kind == StmtKind::Assign && stmt.variable == variable) {
    return recognise_value(stmt.value, variable);
  }
  if (stmt.kind != StmtKind::If) {
    return std::nullopt;
  }
  auto arm = [&](const Block& block) -> Expr {
    return block.empty() ? read(variable) : assigns(block, variable) ? block[0].value : nullptr;
  };
  const Expr if_true = arm(stmt.body);
  const Expr if_false = arm(stmt.otherwise);
  return if_true && if_false ? recognise_value(select(stmt.value, if_true, if_false), variable)
                             : std::nullopt;
}

std::optional<Reduction> recognise_reduction(const Block& body, const Variable& variable) {
  Recogniser recogniser{variable};
  return recogniser.visit(body, false) ? recogniser.found : std::nullopt;
}

Position find_other_use(const Block& body, const Variable& variable) {
  Recogniser recogniser{variable};
  return recogniser.visit(body, false) ? Position() : recogniser.last_use;
}

void require_operator(const ReductionClause& clause, const Reduction& reduction,
                      const std::string& wanted) {
  if (!matches(clause.op, reduction.accumulator.combine, clause.variable->type) &&
      !(reduction.only_tests && clause.op == ReduceOp::Or)) {
    throw SourceError(clause.position, cat("the loop updates '", clause.variable->name,
                                           "' with another operator; write ", wanted));
  }
}

std::string scan_clause_text(const Reduction& reduction) {
  std::string text =
      clause_text(reduction.accumulator.combine, reduction.accumulator.variable->name);
  return text.insert(text.find('(') + 1, "inscan, ");
}

VariableSet expose_updates(Block& body, const VariableSet& live_after, bool spells_out_terms) {
  const VariableSet exposed = exposed_variables(body);
  Propagation options{.spells_out_terms = spells_out_terms};
  for (const Variable& variable : assigned_variables(body)) {
    if (exposed.contains(variable) && !variable->is_pointer) {
      options.followed.insert(variable);
    }
  }
  propagate(body, options);
  VariableSet live = live_after;
  live.insert(exposed);
  remove_dead_code(body, live);
  return options.followed;
}

void spell_out_updates(Block& body, const VariableSet& carried, const VariableSet& live_after) {
  const auto count_reductions = [&](const Block& block) {
    return static_cast<size_t>(std::ranges::count_if(
        carried, [&](const Variable& one) { return recognise_reduction(block, one).has_value(); }));
  };
  if (const size_t found = count_reductions(body); found < carried.size()) {
    Block spelled = body;
    expose_updates(spelled, live_after, true);
    if (count_reductions(spelled) > found) {
      body = std::move(spelled);
    }
  }
}

Stmt raise_flag(const Variable& flag, const Expr& condition) {
  return assign(flag, binary(Op::BitOr, read(flag), cast(Type::I32, condition)));
}

void raise_on_hazards(Block& body, const Variable& variable, const Variable& flag) {
  replace_stmts(body, [&](const Stmt& stmt) {
    const std::optional<Update> update = recognise_update(stmt, variable);
    return update && update->hazard ? Block{raise_flag(flag, update->hazard), stmt} : Block{stmt};
  });
}

}  // namespace pp::compiler
