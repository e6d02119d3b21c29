#include "schedule/contraction.hpp"

#include <algorithm>

#include "ir/build.hpp"
#include "ir/division.hpp"

namespace pp::compiler {
namespace {

bool may_fail(const Expr& expr) {
  return any_node(expr, may_divide_by_zero);
}

// Moves the tests around the inner loop into the guard, and gives what is left.
Block peel_guard(const Nest& nest, Block body, Expr& guard) {
  const VariableSet accumulated = nest.accumulated();
  while (!body.empty() && body.back().kind == StmtKind::If && body.back().otherwise.empty() &&
         holds_loop(body.back()) && !nest.depends_on_data(body.back().value) &&
         std::all_of(body.begin(), body.end() - 1, [&](const Stmt& stmt) {
           return stmt.kind == StmtKind::Assign && !accumulated.contains(stmt.variable);
         })) {
    Stmt test = std::move(body.back());
    body.pop_back();
    guard = both(guard, test.value);
    append(body, std::move(test.body));
  }
  return body;
}

// Takes the loads out of the inner loop, each with as much around it as its row or column shares.
class Separator {
 public:
  Separator(const Nest& nest, Contraction& contraction, VariableSet of_point)
      : nest_(nest), contraction_(contraction), of_point_(std::move(of_point)) {
    of_point_.erase(contraction.counter);
    // Points are independent, so only a point's own stores could change what it loads.
    stores_first_ = std::ranges::any_of(
        contraction.before, [](const Stmt& stmt) { return any_stmt(stmt, writes_memory); });
  }

  void separate(Block& block, bool is_conditional) {
    for (Stmt& stmt : block) {
      rewrite_operands(stmt, [&](const Expr& operand) { return take(operand, is_conditional); });
      separate(stmt.body, true);
      separate(stmt.otherwise, true);
    }
  }

 private:
  Expr take(const Expr& expr, bool is_conditional) {
    if (!has_load(expr)) {
      return expr;
    }
    if (is_shared(expr) && !(is_conditional && may_fail(expr))) {
      for_each_node(expr, [&](const Expr& node) {
        if (node->op == Op::Load && is_conditional) {
          contraction_.conditional_sites.push_back(node->site);
        }
      });
      return read(mentions(expr, contraction_.counter) ? add_operand(expr) : hoist(expr));
    }
    std::vector<Expr> operands;
    for (const Expr& operand : expr->operands) {
      operands.push_back(take(operand, is_conditional || (is_lazy(expr->op) && !operands.empty())));
    }
    return with_operands(expr, std::move(operands));
  }

  bool is_shared(const Expr& expr) const {
    const bool is_of_both =
        contraction_.row && mentions(expr, contraction_.row) && mentions(expr, contraction_.column);
    const bool is_own = contraction_.row ? is_of_both : mentions(expr, contraction_.column);
    return !mentions(expr, of_point_) && !(is_own && mentions(expr, contraction_.counter)) &&
           !(stores_first_ && nest_.loads_written_array(expr));
  }

  Variable add_operand(const Expr& value) {
    std::vector<Operand>& operands = contraction_.operands;
    const auto found = std::ranges::find_if(
        operands, [&](const Operand& operand) { return same(operand.value, value); });
    if (found != operands.end()) {
      return found->variable;
    }
    std::string name;
    for_each_node(value, [&](const Expr& node) {
      name = name.empty() && node->op == Op::Load ? node->variable->name : name;
    });
    operands.push_back(
        {make_variable(name, value->type), value, mentions(value, contraction_.column)});
    return operands.back().variable;
  }

  Variable hoist(const Expr& value) {
    Variable variable = make_variable("fixed", value->type);
    contraction_.before.push_back(assign(
        variable, select(less(integer(0), contraction_.count), value, integer(0, value->type))));
    return variable;
  }

  const Nest& nest_;
  Contraction& contraction_;
  VariableSet of_point_;
  bool stores_first_ = false;
};

bool is_affine(const Expr& expr, const VariableSet& counters) {
  const auto all_affine = [&] {
    return std::ranges::all_of(expr->operands,
                               [&](const Expr& operand) { return is_affine(operand, counters); });
  };
  if (!mentions(expr, counters) || expr->op == Op::Read) {
    return true;
  }
  switch (expr->op) {
  case Op::ExactCast:
    return all_affine();
  case Op::Cast:
    return expr->type == Type::I64 && is_integer(expr->operands[0]->type) &&
           size_of(expr->operands[0]->type) < 8 && all_affine();
  case Op::Multiply:
    if (mentions(expr->operands[0], counters) && mentions(expr->operands[1], counters)) {
      return false;
    }
    [[fallthrough]];
  case Op::Add:
  case Op::Subtract:
  case Op::Negate:
    return is_integer(expr->type) && is_signed(expr->type) && all_affine();
  default:
    return false;
  }
}

// Whether the load stays among the elements that the nest touches, at every value of its counters.
bool is_safe_anywhere(const Survey& survey, int site) {
  const AccessFacts& known = survey.facts.accesses[site];
  Values least = survey.arguments.scalars;
  Values greatest = least;
  Interval reach{known.constant, known.constant};
  for (const auto& [symbol, coefficient, range] : known.terms) {
    const auto loop = std::ranges::find(survey.nest.loops, symbol->variable, &LoopInfo::counter);
    const std::optional<Scalar> count = symbol->op == Op::Read && loop != survey.nest.loops.end()
                                            ? try_evaluate(loop->count, survey.arguments.scalars)
                                            : std::nullopt;
    if (!count) {
      return false;
    }
    const Interval part = scaled({0, count->i - 1}, coefficient);
    reach = {reach.low + part.low, reach.high + part.high};
    least[loop->counter.get()].i = coefficient > 0 ? 0 : count->i - 1;
    greatest[loop->counter.get()].i = coefficient > 0 ? count->i - 1 : 0;
  }
  // The terms hold only under the guard, outside of which an unsigned index might wrap.
  const Access& access = survey.nest.accesses[site];
  const std::optional<Scalar> low = try_evaluate(access.index, least);
  const std::optional<Scalar> high = try_evaluate(access.index, greatest);
  return known.is_reached && known.safety == Safety::Proved && low && low->i == reach.low && high &&
         high->i == reach.high && survey.facts.touched[access.array].contains(reach);
}

}  // namespace

std::optional<Contraction> find_contraction(const Nest& nest, const Band& band, int row_dimension,
                                            int lane_dimension) {
  Contraction found{.column = band.dimensions.back().counter, .guard = boolean(true)};
  if (row_dimension >= 0) {
    found.row = band.dimensions[row_dimension - (row_dimension > lane_dimension ? 1 : 0)].counter;
  }
  const Block body = peel_guard(nest, band.body, found.guard);
  const auto loop = std::ranges::find_if(body, holds_loop);
  if (std::ranges::count_if(body, holds_loop) != 1 || loop->kind != StmtKind::For ||
      !nest.depends_on_inputs_only(loop->end) || may_fail(loop->end)) {
    return std::nullopt;
  }
  found.before.assign(body.begin(), loop);
  found.after.assign(loop + 1, body.end());
  found.counter = loop->variable;
  found.count = loop->end;
  found.site = loop->site;
  found.step = loop->body;
  Separator(nest, found, assigned_variables(body))
      .separate(found.step, !is_constant(found.guard, 1));
  const VariableSet stepped = assigned_variables(found.step);
  const bool accumulates = std::ranges::any_of(
      nest.accumulated(), [&](const Variable& variable) { return stepped.contains(variable); });
  if (accumulates || found.operands.empty() || !std::ranges::all_of(found.step, is_scalar_code)) {
    return std::nullopt;
  }
  return found;
}

std::vector<Dimension> batch_dimensions(const Band& band, const Contraction& contraction) {
  std::vector<Dimension> batch = band.dimensions;
  std::erase_if(batch, [&](const Dimension& dimension) {
    return dimension.counter == contraction.row || dimension.counter == contraction.column;
  });
  return batch;
}

Expr may_reach(const Contraction& contraction, const Expr& first_row, const Expr& last_row,
               const Expr& first_column, const Expr& last_column) {
  VariableSet counters;
  counters.insert(contraction.column);
  if (contraction.row) {
    counters.insert(contraction.row);
  }
  // A half-plane that meets a rectangle holds one of its corners.
  const std::function<Expr(const Expr&)> meets = [&](const Expr& test) {
    if (test->op == Op::And) {
      return both(meets(test->operands[0]), meets(test->operands[1]));
    }
    if (test->op < Op::Less || test->op > Op::GreaterEqual || may_fail(test) ||
        !is_affine(test->operands[0], counters) || !is_affine(test->operands[1], counters)) {
      return boolean(true);
    }
    Expr any = boolean(false);
    for (const Expr& row : {first_row, last_row}) {
      for (const Expr& column : {first_column, last_column}) {
        any = either(any, substitute(test, {{contraction.row, row}, {contraction.column, column}}));
      }
    }
    return any;
  };
  return meets(contraction.guard);
}

std::optional<SurveyedContraction> survey_contraction(const Survey& survey) {
  const Nest& nest = survey.nest;
  if (!nest.tallies.empty() || needs_checks(survey.facts)) {
    return std::nullopt;
  }
  const int depth = static_cast<int>(survey.band.size());
  const Band band = make_band(nest, nest.body[0], depth, survey.lane_dimension);
  std::optional<SurveyedContraction> best;
  double most_rows = 0;
  for (int row = -1; row < depth; row++) {
    const double rows = row < 0 ? 1 : survey.trips(survey.band[row]->site);
    if (row == survey.lane_dimension || rows <= most_rows) {
      continue;
    }
    std::optional<Contraction> found = find_contraction(nest, band, row, survey.lane_dimension);
    if (found && survey.trips(found->site) >= 1 &&
        std::ranges::all_of(found->conditional_sites,
                            [&](int site) { return is_safe_anywhere(survey, site); })) {
      best = {std::move(*found), row};
      most_rows = rows;
    }
  }
  return best;
}

}  // namespace pp::compiler
