#include "analysis/scan_phases.hpp"

#include <algorithm>

#include "analysis/short_circuits.hpp"

namespace pp::compiler {
namespace {

// Gives the scan phase's reads their own names, and removes the marks.
void rename_reads(ScanPhases& phases, const Renaming& prefixes) {
  bool is_scan_phase = !phases.is_inclusive;
  edit_each_stmt(phases.loop.body, [&](Stmt& stmt) {
    if (is_scan_mark(stmt)) {
      is_scan_phase = phases.is_inclusive;
    } else if (is_scan_phase && prefixes.contains(stmt.variable)) {
      throw SourceError(stmt.position,
                        cat('\'', stmt.variable->name, "' is set ",
                            phases.is_inclusive ? "after an inclusive" : "before an exclusive",
                            " scan, where it may only be read; move the update to the other side ",
                            "of the directive"));
    } else if (is_scan_phase) {
      rewrite_operands(stmt, [&](const Expr& operand) { return rename(operand, prefixes); });
    }
  });
  replace_stmts(phases.loop.body,
                [](const Stmt& stmt) { return is_scan_mark(stmt) ? Block() : Block{stmt}; });
}

Reduction recognise_input(const ScanPhases& phases, const ReductionClause& clause) {
  const Block& body = phases.loop.body;
  const std::string& name = clause.variable->name;
  const std::optional<Reduction> reduction = recognise_reduction(body, clause.variable);
  if (!reduction) {
    const Position place = find_other_use(body, clause.variable);
    throw SourceError(place.file ? place : clause.position,
                      cat(phases.is_inclusive ? "before an inclusive" : "after an exclusive",
                          " scan, '", name, "' may only be updated with one associative operator ",
                          "in its own type; read it on the other side of the directive"));
  }
  require_operator(clause, *reduction, scan_clause_text(*reduction));
  return *reduction;
}

}  // namespace

ScanPhases separate_phases(Stmt loop, VariableSet live_after) {
  ScanPhases phases{.loop = std::move(loop)};
  Block& body = phases.loop.body;
  Renaming prefixes;
  for_each_stmt(body, [&](const Stmt& stmt) {
    if (is_scan_mark(stmt)) {
      prefixes[stmt.variable] = std::make_shared<const VariableInfo>(*stmt.variable);
      live_after.insert(stmt.variable);
      phases.is_inclusive = stmt.text == "inclusive";
      phases.position = stmt.position;
    }
  });
  rename_reads(phases, prefixes);
  expose_short_circuits(phases.loop, live_after);
  spell_out_updates(body, expose_updates(body, live_after), live_after);

  std::vector<ReductionClause>& clauses = phases.loop.clauses.reductions;
  const VariableSet assigned = assigned_variables(body);
  for (const ReductionClause& clause : clauses) {
    const auto prefix = prefixes.find(clause.variable);
    if (prefix != prefixes.end() && assigned.contains(clause.variable)) {
      phases.scanned.push_back(
          {clause.variable, prefix->second, recognise_input(phases, clause), clause.position});
    } else if (prefix != prefixes.end()) {
      body = rename(std::move(body), {{prefix->second, clause.variable}});
    }
  }
  std::erase_if(clauses, [&](const auto& clause) { return prefixes.contains(clause.variable); });
  return phases;
}

}  // namespace pp::compiler
