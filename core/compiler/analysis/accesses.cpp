#include "analysis/accesses.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "analysis/liveness.hpp"
#include "analysis/pointers.hpp"
#include "ir/build.hpp"
#include "ir/math.hpp"

namespace pp::compiler {
namespace {

constexpr int kDivisionCost = 10;

bool divides_integers(const Expr& node) {
  return (node->op == Op::Divide || node->op == Op::Remainder) && is_integer(node->type);
}

bool may_fail(const Expr& node) {
  return node->op == Op::Load || divides_integers(node);
}

class Collector {
 public:
  explicit Collector(Nest& nest) : nest_(nest) { nest_.scopes.emplace_back(); }

  void visit(Block& block, int scope) {
    for (Stmt& stmt : block) {
      const Expr promise = std::exchange(stmt.promise, nullptr);  // No device evaluates it.
      rewrite_operands(stmt, [&](const Expr& operand) { return visit(operand, scope); });
      if (accesses_memory(stmt)) {
        add_store(stmt, scope);
      } else if (stmt.kind == StmtKind::If) {
        visit(stmt.body, guarded(scope, stmt.value, true, assigned_variables(stmt.body)));
        visit(stmt.otherwise,
              guarded(scope, stmt.value, false, assigned_variables(stmt.otherwise)));
      } else if (stmt.kind == StmtKind::While) {
        visit(stmt.body, add_scope({.parent = scope, .is_repeated = true, .is_uncertain = true}));
      } else if (stmt.kind == StmtKind::For) {
        add_loop(stmt, promise, scope);
      } else if (stmt.kind == StmtKind::Declare) {
        add_declaration(stmt, scope);
      }
    }
  }

 private:
  int add_scope(Scope scope) {
    scope.is_uncertain = scope.is_uncertain || nest_.scopes[scope.parent].is_uncertain;
    nest_.scopes.push_back(std::move(scope));
    return static_cast<int>(nest_.scopes.size()) - 1;
  }

  // A scope for each conjunct, so that one which cannot be used does not hide the others.
  int guarded(int scope, const Expr& condition, bool holds, const VariableSet& assigned) {
    const std::vector<Expr>& sides = condition->operands;
    if (condition->op == Op::Not) {
      return guarded(scope, sides[0], !holds, assigned);
    }
    if (condition->op == (holds ? Op::And : Op::Or)) {
      return guarded(guarded(scope, sides[0], holds, assigned), sides[1], holds, assigned);
    }
    // Each operand of a long `a && b && ...` lies within the scopes of the one before.
    const Branch branch{scope, condition, holds};
    if (assigned.empty() && branches_.contains(branch)) {
      return branches_.at(branch);
    }
    const Expr test = holds ? condition : negation(condition);
    const bool is_data = nest_.depends_on_data(test);
    const bool compares_floats = is_comparison(condition->op) && is_float(sides[0]->type);
    const bool is_usable = !mentions(test, assigned) && !nest_.loads_written_array(test) &&
                           !(is_data && compares_floats);
    if (is_usable) {
      note_shape(test);
    }
    const int inside =
        add_scope({.parent = scope, .guard = is_usable ? test : nullptr, .is_uncertain = is_data});
    if (assigned.empty()) {
      branches_[branch] = inside;
    }
    return inside;
  }

  void add_loop(Stmt& stmt, const Expr& promise, int scope) {
    stmt.site = static_cast<int>(nest_.loops.size());
    LoopInfo loop{.counter = stmt.variable,
                  .count = stmt.end,
                  .marking = stmt.marking,
                  .promise = promise,
                  .position = stmt.position,
                  .assigned = assigned_variables(stmt)};
    loop.has_stable_count =
        !mentions(stmt.end, loop.assigned) && !nest_.loads_written_array(stmt.end);
    loop.scope =
        add_scope({.parent = scope,
                   .loop = stmt.site,
                   .is_uncertain = breaks_out(stmt.body) || nest_.depends_on_data(stmt.end),
                   .operations = 1});
    note_shape(stmt.end);
    if (promise) {
      note_shape(promise);
    }
    nest_.loops.push_back(loop);
    visit(stmt.body, loop.scope);
  }

  void add_declaration(const Stmt& stmt, int scope) {
    note_shape(stmt.value);
    for (Array& array : nest_.arrays) {
      if (whole_of(array.pointer) == stmt.variable) {
        array.scope = scope;
        array.length = length_as(array.pointer->type, stmt.variable, stmt.value);
      }
    }
  }

  int add_access(Access access, const Variable& pointer) {
    access.array = nest_.array_of(pointer);
    note_shape(access.index);
    nest_.scopes[access.scope].operations += 1;
    nest_.accesses.push_back(std::move(access));
    return static_cast<int>(nest_.accesses.size()) - 1;
  }

  void add_store(Stmt& stmt, int scope) {
    const bool is_atomic = stmt.kind == StmtKind::Atomic;
    auto is_target = [&](const Expr& node) {
      return node->op == Op::Load && node->variable == stmt.variable &&
             same(node->operands[0], stmt.index);
    };
    const bool may_keep =
        !is_atomic && stmt.value->op == Op::Select &&
        (is_target(stmt.value->operands[1]) || is_target(stmt.value->operands[2]));
    stmt.site = add_access(
        {.kind = is_atomic ? AccessKind::Atomic : AccessKind::Write,
         .scope = scope,
         .index = stmt.index,
         .value = stmt.value,
         .position = stmt.position,
         .may_keep_value = may_keep,
         .is_commutative = std::ranges::count(nest_.tallies, stmt.variable, &Tally::array) > 0},
        stmt.variable);
  }

  Expr visit(const Expr& expr, int scope) {
    std::vector<Expr> operands;
    for (const Expr& operand : expr->operands) {
      const bool is_guarded = !operands.empty() && is_lazy(expr->op) && any_node(operand, may_fail);
      const bool if_false = expr->op == Op::Or || operands.size() == 2;
      operands.push_back(
          visit(operand, is_guarded ? guarded(scope, operands[0], !if_false, {}) : scope));
    }
    count_operation(*expr, nest_.scopes[scope]);
    if (divides_integers(expr) && nest_.depends_on_inputs_only(operands[1])) {
      note_shape(operands[1]);
      nest_.divisions.push_back(
          {operands[1], scope, expr->position.file ? expr->position : nest_.position});
    }
    if (expr->op != Op::Load) {
      return with_operands(expr, std::move(operands));
    }
    auto numbered = std::make_shared<ExprNode>(*expr);
    numbered->operands = operands;
    numbered->site = add_access({.scope = scope, .index = operands[0], .position = expr->position},
                                expr->variable);
    return numbered;
  }

  static void count_operation(const ExprNode& node, Scope& scope) {
    // Index arithmetic mostly folds into addressing, or leaves the loop.
    const bool is_free = node.operands.empty() || node.op == Op::Load || node.op == Op::ExactCast ||
                         (node.type == Type::I64 && node.op <= Op::Multiply);
    const int cost = is_free                                             ? 0
                     : node.op == Op::Call                               ? node.function->cost
                     : node.op == Op::Divide || node.op == Op::Remainder ? kDivisionCost
                                                                         : 1;
    (node.type == Type::F64 ? scope.fp64_operations : scope.operations) += cost;
  }

  void note_shape(const Expr& expr) {
    for (const Input& input : nest_.inputs) {
      if (mentions(expr, input.variable)) {
        nest_.shape_inputs.insert(input.variable);
      }
    }
  }

  using Branch = std::tuple<int, Expr, bool>;

  Nest& nest_;
  std::map<Branch, int> branches_;
};

bool is_zero_or_one(const Expr& value) {
  if (is_constant(value)) {
    return same(value, integer(0, value->type)) || same(value, integer(1, value->type));
  }
  return value->type == Type::Bool || (value->op == Op::Cast && is_zero_or_one(value->operands[0]));
}

bool holds_only_zero_or_one(const Nest& nest, const Variable& variable) {
  return !any_stmt(nest.body[0], [&](const Stmt& stmt) {
    return stmt.variable == variable && !is_zero_or_one(stmt.value);
  });
}

// Whether the variable records a last write under a number that tells the loop's iterations apart.
bool is_last_write_in_any_order(const Nest& nest, const Stmt& loop, const Variable& variable) {
  return std::ranges::any_of(nest.accumulators, [&](const Accumulator& last) {
    return last.combine == Combine::Last &&
           (last.variable == variable || last.payload == variable) &&
           !any_stmt(loop, [&](const Stmt& stmt) {
             return stmt.variable == last.variable && !mentions(stmt.value, loop.variable);
           });
  });
}

void classify_scalars(const Nest& nest, const Stmt& stmt, const VariableSet& live_after,
                      LoopInfo& loop) {
  if (breaks_out(stmt.body)) {
    loop.obstacle = "a break ends it early";
    return;
  }
  const VariableSet exposed = exposed_variables(stmt.body);
  for (const Variable& variable : assigned_variables(stmt.body)) {
    const auto outer = std::ranges::find(nest.accumulators, variable, &Accumulator::variable);
    if (variable->is_pointer ||
        (outer != nest.accumulators.end() && outer->combine != Combine::Last) ||
        (!exposed.contains(variable) && !live_after.contains(variable))) {
      continue;
    }
    if (is_last_write_in_any_order(nest, stmt, variable)) {
      continue;
    }
    const std::optional<Reduction> reduction = recognise_reduction(stmt.body, variable);
    if (!reduction || reduction->has_hazard || outer != nest.accumulators.end() ||
        (reduction->normalises() && !holds_only_zero_or_one(nest, variable))) {
      loop.obstacle = cat('\'', variable->name, "' carries a value between its iterations");
      return;
    }
    loop.reductions.push_back(*reduction);
    const bool is_declared =
        std::ranges::count(stmt.clauses.reductions, variable, &ReductionClause::variable) > 0;
    if (reduction->rounds() && !is_declared && nest.fp != PP_FP_REORDER) {
      loop.ordered.push_back(*reduction);
    }
  }
}

}  // namespace

void collect_accesses(Nest& nest) {
  Collector(nest).visit(nest.body, 0);
  if (!nest.is_parallel) {
    return;
  }
  for_each_live_after(nest.body[0].body, nest.accumulated(),
                      [&](const Stmt& stmt, const VariableSet& live) {
                        if (stmt.kind == StmtKind::For) {
                          classify_scalars(nest, stmt, live, nest.loops[stmt.site]);
                        }
                      });
}

bool store_same_value(const Nest& nest, const Access& first, const Access& second, int loop) {
  if (first.kind != AccessKind::Write || second.kind != AccessKind::Write ||
      !same(first.value, second.value)) {
    return false;
  }
  if (!nest.varies_in(first.value, loop)) {
    return true;
  }
  // `y[j] = x[j]` in an inner loop: the value may follow the one counter that is the index.
  const Variable inner = first.index->op == Op::Read ? first.index->variable : nullptr;
  return &first == &second && inner && inner != nest.loops[loop].counter &&
         !nest.varies_in(substitute(first.value, {{inner, integer(0)}}), loop);
}

}  // namespace pp::compiler
