#include "fusion/merge.hpp"

#include <algorithm>

namespace pp::compiler {
namespace {

// In a fused body. A larger one would be short of registers, and too long to copy for vectors.
constexpr int kMaxNodes = 600;

// Gives the member's variables names of their own, since another may use them for something else.
void add_member(Form& fused, Block& body, const Form& form, const std::vector<Variable>& counters) {
  const Box box = *as_box(form);
  VariableSet own = assigned_variables(box.body);
  own.insert(form.accumulated());
  Renaming names;
  for (const Variable& variable : own) {
    names[variable] = make_variable(variable->name, variable->type, variable->position);
  }
  for (size_t i = 0; i < counters.size(); i++) {
    names[box.loops[i]->variable] = counters[i];
  }
  append(body, rename(box.body, names));
  for (const auto& [combine, variable, payload] : form.accumulators) {
    fused.accumulators.push_back(
        {combine, names.at(variable), payload ? names.at(payload) : nullptr});
  }
  for (const Result& result : form.results) {
    fused.results.push_back({names.at(result.variable), result.slot, result.value});
  }
  append(fused.epilogue, form.epilogue);
}

}  // namespace

std::optional<Box> as_box(const Form& parallel) {
  const VariableSet assigned = assigned_variables(parallel.body);
  const VariableSet accumulated = parallel.accumulated();
  Box box;
  const Block* block = &parallel.body;
  for (; !block->empty() && block->back().kind == StmtKind::For; block = &block->back().body) {
    const Stmt& loop = block->back();
    const VariableSet inside = assigned_variables(loop);
    const bool can_sink = std::all_of(block->begin(), block->end() - 1, [&](const Stmt& stmt) {
      return stmt.kind == StmtKind::Assign && !inside.contains(stmt.variable) &&
             !accumulated.contains(stmt.variable);
    });
    if (!can_sink || breaks_out(loop.body) || mentions(loop.end, assigned)) {
      return std::nullopt;
    }
    box.loops.push_back(&loop);
    box.body.insert(box.body.end(), block->begin(), block->end() - 1);
  }
  append(box.body, *block);
  bool is_plain = std::ranges::none_of(parallel.results, &Result::starts_from_host);
  for_each_stmt(box.body, [&](const Stmt& stmt) {
    is_plain = is_plain && !is_loop(stmt) && stmt.kind != StmtKind::Atomic &&
               stmt.kind != StmtKind::Declare;
  });
  return is_plain ? std::optional(std::move(box)) : std::nullopt;
}

int count_candidates(const Program& program, int first) {
  int count = 0;
  int nodes = 0;
  size_t results = 0;
  for (int site = first; site >= 0 && count < kMaxMembers; site = program.loops[site].next) {
    nodes += program.loops[site].nodes;
    results += program.loops[site].parallel->results.size();
    if (count > 0 && (nodes > kMaxNodes || results > kMaxFusedResults)) {
      break;
    }
    count++;
  }
  return count;
}

Loop merge_loops(const Program& program, int first, int count) {
  const std::vector<const Stmt*> loops = as_box(*program.loops[first].parallel)->loops;
  std::vector<Variable> counters;
  for (const Stmt* loop : loops) {
    counters.push_back(loop->variable);
  }
  Loop fused;
  Form& form = fused.parallel.emplace(Form{.is_parallel = true});
  VariableSet pointers;
  for (int site = first; std::ssize(fused.members) < count; site = program.loops[site].next) {
    const Loop& member = program.loops[site];
    fused.members.push_back(&member);
    add_member(form, form.body, *member.parallel, counters);
    for (const Variable& pointer : member.pointers) {
      pointers.insert(pointer);
    }
  }
  for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop) {
    form.body = {
        for_count((*loop)->variable, (*loop)->end, std::move(form.body), (*loop)->position)};
    form.body[0].marking = Marking::Auto;
  }
  fused.source = form.body[0];
  find_arrays(fused);
  fused.pointers.assign(pointers.begin(), pointers.end());  // with those of every member's bounds
  return fused;
}

int fused_number(const Program& program, int first, int count) {
  return static_cast<int>(program.loops.size()) + first * kMaxMembers + count - 1;
}

}  // namespace pp::compiler
