#include "analysis/last_values.hpp"

#include <algorithm>

#include "analysis/liveness.hpp"
#include "ir/build.hpp"

namespace pp::compiler {
namespace {

// Empty unless the only assignment runs in every iteration, and needs nothing but the counters.
Block final_assignment(const Stmt& loop, const Variable& variable) {
  const std::vector<const Stmt*> loops = find_regular_loops(loop, variable);
  const auto assigns = [&](const Stmt& stmt) {
    return assigned_variables(stmt).contains(variable);
  };
  const Block& body = loops.back()->body;
  const auto last = std::ranges::find_if(body, assigns);
  VariableSet changing = assigned_variables(loop);
  if (last->kind != StmtKind::Assign || std::ranges::count_if(body, assigns) > 1 ||
      !is_scalar_code(*last) || has_load(loop.end) || mentions(loop.end, changing) ||
      breaks_out(loop.body)) {
    return {};
  }
  Substitution finals;
  for (size_t i = 0; i < loops.size(); i++) {
    const auto is_next = [&](const Stmt& stmt) { return &stmt == loops[i]; };
    if (i > 0 && std::ranges::none_of(loops[i - 1]->body, is_next)) {
      return {};
    }
    finals[loops[i]->variable] = loops[i]->end - 1;
    changing.erase(loops[i]->variable);
  }
  if (mentions(last->value, changing)) {
    return {};
  }
  Block code = substitute(Block{*last}, finals);
  for (auto inner = loops.rbegin(); inner != loops.rend(); ++inner) {
    code = {if_then(less(integer(0), (*inner)->end), std::move(code), {}, loop.position)};
  }
  return code;
}

// The statement that holds all the block's assignments to the variable, within any branches.
const Stmt* find_holder(const Block& block, const Variable& variable) {
  const auto assigns = [&](const Stmt& stmt) {
    return assigned_variables(stmt).contains(variable);
  };
  if (std::ranges::count_if(block, assigns) != 1) {
    return nullptr;
  }
  const Stmt& stmt = *std::ranges::find_if(block, assigns);
  if (stmt.kind != StmtKind::If) {
    return &stmt;
  }
  const bool is_in_body = std::ranges::any_of(stmt.body, assigns);
  return is_in_body && std::ranges::any_of(stmt.otherwise, assigns)
             ? nullptr
             : find_holder(is_in_body ? stmt.body : stmt.otherwise, variable);
}

// An inner loop can reduce only into a variable of the iteration's own. One that each iteration
// starts afresh becomes such a one, and gets its value once, at the end.
void accumulate_in_copy(Stmt& loop, const Variable& variable) {
  const auto accumulates = [&](const Stmt& inner) {
    return &inner != &loop && inner.kind == StmtKind::For &&
           assigned_variables(inner.body).contains(variable) &&
           exposed_variables(inner.body).contains(variable);
  };
  VariableSet wanted;
  wanted.insert(variable);
  if (variable->is_pointer || breaks_out(loop.body) || !any_stmt(loop, accumulates) ||
      live_before(loop.body, wanted).contains(variable)) {
    return;
  }
  const Variable copy = std::make_shared<const VariableInfo>(*variable);
  loop.body = rename(std::move(loop.body), {{variable, copy}});
  loop.body.push_back(assign(variable, read(copy), loop.position));
}

}  // namespace

std::vector<const Stmt*> find_regular_loops(const Stmt& loop, const Variable& variable) {
  const VariableSet assigned = assigned_variables(loop);
  std::vector<const Stmt*> loops = {&loop};
  while (const Stmt* inner = find_holder(loops.back()->body, variable)) {
    if (inner->kind != StmtKind::For || breaks_out(inner->body) || has_load(inner->end) ||
        mentions(inner->end, assigned)) {
      break;
    }
    loops.push_back(inner);
  }
  return loops;
}

void compute_last_values(Block& block, const VariableSet& variables) {
  Block done;
  for (Stmt& stmt : block) {
    Block after;
    if (stmt.marking == Marking::None) {
      compute_last_values(stmt.body, variables);
      compute_last_values(stmt.otherwise, variables);
    } else {
      const VariableSet used = used_variables(stmt);
      for (const Variable& variable : assigned_variables(stmt.body)) {
        const bool is_wanted = variables.contains(variable) && !used.contains(variable);
        if (Block code = is_wanted ? final_assignment(stmt, variable) : Block(); !code.empty()) {
          append(after, std::move(code));
          replace_stmts(stmt.body, [&](const Stmt& inner) {
            return inner.variable == variable ? Block() : Block{inner};
          });
        } else if (stmt.marking == Marking::Parallel && variables.contains(variable)) {
          accumulate_in_copy(stmt, variable);
        }
      }
    }
    done.push_back(std::move(stmt));
    append(done, std::move(after));
  }
  block = std::move(done);
}

}  // namespace pp::compiler
