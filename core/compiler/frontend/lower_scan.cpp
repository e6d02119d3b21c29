// OpenMP's `scan` directive, and the `inscan` reductions of the loop around it.
#include "frontend/lowering.hpp"

namespace pp::compiler::frontend {
namespace {

bool is_scan(const Statement* statement) {
  return statement->kind == StatementKind::Directive && statement->directive->name == "omp scan";
}

bool is_error(const Statement* statement) {
  return statement->kind == StatementKind::Error;
}

void require_listed(const std::vector<ClauseItem>& items, const std::vector<ClauseItem>& others,
                    std::string_view where) {
  for (const ClauseItem& item : items) {
    if (std::ranges::count(others, item.name, &ClauseItem::name) == 0) {
      throw SourceError(item.position,
                        cat('\'', item.name, "' is not in ", where, "; list it in both"));
    }
  }
}

}  // namespace

// Leaves the variables in a plan for the `scan` directive, so that it knows it is in its place.
void Lowering::plan_scan(const Directive& directive, const Statement& loop) {
  std::vector<ClauseItem> items;
  for (const Clause& clause : directive.clauses) {
    if (clause.modifier == "inscan" && clause.name == "reduction") {
      items.insert(items.end(), clause.items.begin(), clause.items.end());
    }
  }
  const std::vector<const Statement*>& body = loop.body->children;
  // A directive that did not parse has its own error.
  if (items.empty() ||
      (std::ranges::any_of(body, is_error) && std::ranges::none_of(body, is_scan))) {
    return;
  }
  const Position& position = items[0].position;
  if (!directive.has_word("for") && !directive.has_word("simd")) {
    throw SourceError(position, cat("'inscan' is not supported on '", directive.name,
                                    "'; use 'omp parallel for' or 'omp simd'"));
  }
  if (loops_covered(directive) > 1) {
    throw SourceError(position,
                      "'inscan' is not supported with 'collapse'; write one loop over "
                      "all the elements");
  }
  if (loop.body->kind != StatementKind::Compound || std::ranges::count_if(body, is_scan) != 1) {
    throw SourceError(position, cat("a loop with 'inscan' needs one 'scan' directive between the ",
                                    "statements of its body; add '#pragma omp scan inclusive(",
                                    items[0].name, ")' after the update, or remove 'inscan'"));
  }
  const Statement* scan = *std::ranges::find_if(body, is_scan);
  const std::vector<Clause>& clauses = scan->directive->clauses;
  if (clauses.size() != 1) {
    throw SourceError(scan->position,
                      "'scan' needs exactly one clause; write inclusive(...) or "
                      "exclusive(...)");
  }
  std::vector<Listed>& variables = plans_[scan].scanned = {};
  require_listed(items, clauses[0].items, "the 'scan' directive");
  require_listed(clauses[0].items, items, "the loop's reduction(inscan, ...)");
  for (const ClauseItem& item : items) {
    const Value& value = look_up(item.name, item.position).value;
    if (!value.is_lvalue || !value.type.is_arithmetic() || value.type.is_const ||
        value.expr->op != Op::Read) {
      throw SourceError(item.position,
                        cat("a scan of '", item.name, "' is not supported, since it is no plain ",
                            "scalar, or its address is kept; scan a local variable"));
    }
    if (std::ranges::count(variables, value.expr->variable, &Listed::variable) == 0) {
      variables.push_back({value.expr->variable, item.position});
    }
  }
}

// Serially the directive does nothing, and so do its marks: see analysis/scans.hpp.
void Lowering::lower_scan(const Statement& statement) {
  const auto planned = plans_.extract(&statement);
  if (!planned) {
    throw Consequence(statement.position,
                      "'scan' must stand directly in the body of a loop that has reduction(inscan, "
                      "...); add that clause, or move the directive");
  }
  for (const auto& [variable, position] : planned.mapped().scanned) {
    Stmt mark = assign(variable, read(variable), statement.position);
    mark.text = statement.directive->clauses[0].name;
    emit(std::move(mark));
  }
}

}  // namespace pp::compiler::frontend
