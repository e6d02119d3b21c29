#include "analysis/outline.hpp"

#include <algorithm>

#include "analysis/liveness.hpp"
#include "analysis/pointers.hpp"
#include "analysis/propagate.hpp"
#include "analysis/provable.hpp"
#include "analysis/regions.hpp"

namespace pp::compiler {
namespace {

// Each costs the host a read at every launch, and a place among the scalars.
constexpr size_t kMaxFixedLoads = 32;

bool is_marked(const Stmt& stmt) {
  return stmt.marking != Marking::None;
}

bool holds_marked_loop(const Stmt& loop) {
  return std::ranges::any_of(loop.body, [](const Stmt& stmt) { return any_stmt(stmt, is_marked); });
}

class Outliner {
 public:
  Outliner(Program& program, const Block& body, const VariableSet& returned) : program_(program) {
    for_each_live_after(body, returned, [&](const Stmt& stmt, const VariableSet& live) {
      if (is_loop(stmt)) {
        live_after_[&stmt] = live;
      }
    });
  }

  Block visit(const Block& block) {
    Block host;
    for (const Stmt& stmt : block) {
      const bool is_whole = is_loop(stmt) && (is_marked(stmt) || !holds_marked_loop(stmt));
      append(host, is_whole ? extract(stmt) : Block{on_host(stmt)});
    }
    return host;
  }

 private:
  Stmt on_host(const Stmt& stmt) {
    Stmt copy = stmt;
    copy.body = visit(stmt.body);
    copy.otherwise = visit(stmt.otherwise);
    return copy;
  }

  Block extract(const Stmt& stmt) {
    const VariableSet& live_after = live_after_.at(&stmt);
    auto [flat, obstacle] = flatten_pointers(stmt, live_after);
    if (!flat && stmt.marking == Marking::Parallel) {
      throw SourceError(stmt.position,
                        obstacle +
                            " is not supported inside a parallel loop; choose it before the loop, "
                            "or choose between the elements instead");
    }
    if (!flat) {
      return {on_host(stmt)};
    }
    Loop loop{.source = std::move(flat->loop), .live_after = live_before(flat->after, live_after)};
    find_arrays(loop);
    loop.serial = make_serial_form(loop.source, loop.live_after);
    if (is_marked(stmt)) {
      ParallelResult result = make_parallel_form(loop.source, loop.live_after, program_.fp);
      loop.parallel = std::move(result.form);
      loop.obstacle = std::move(result.obstacle);
    }
    if (loop.parallel && stmt.marking == Marking::Parallel) {
      refuse_provable_dependence(loop);
    }

    // What nobody promised may be serial, and still hold loops that are not.
    const bool can_descend = stmt.marking != Marking::Parallel && holds_marked_loop(stmt);
    if (can_descend && !loop.parallel) {
      return {on_host(stmt)};
    }
    Stmt launch = simple_stmt(StmtKind::Launch, stmt.position);
    launch.site = static_cast<int>(program_.loops.size());
    program_.loops.push_back(std::move(loop));
    if (can_descend && flat->after.empty()) {
      launch.otherwise = {on_host(stmt)};
    }
    Block host = std::move(flat->before);
    host.push_back(std::move(launch));
    append(host, std::move(flat->after));
    return host;
  }

  Program& program_;
  std::unordered_map<const Stmt*, VariableSet> live_after_;
};

}  // namespace

void find_arrays(Loop& loop) {
  for (const Variable& variable : used_variables(loop.source)) {
    if (variable->is_pointer) {
      loop.pointers.push_back(variable);
    }
  }
  loop.written = written_pointers({loop.source});
  for_each_node(loop.source, [&](const Expr& node) {
    if (node->op == Op::Load && is_integer(node->type) && is_constant(node->operands[0]) &&
        !loop.written.contains(node->variable) && loop.fixed_loads.size() < kMaxFixedLoads &&
        std::ranges::none_of(loop.fixed_loads, [&](const Expr& e) { return same(e, node); })) {
      loop.fixed_loads.push_back(node);
    }
  });
}

Program outline(Function function, pp_fp_mode fp) {
  Program program{.source = function, .fp = fp};
  VariableSet returned;
  if (function.result) {
    returned.insert(function.result);
  }
  dissolve_regions(function);
  propagate(function.body);
  remove_dead_code(function.body, returned);
  program.host = Outliner(program, function.body, returned).visit(function.body);
  return program;
}

}  // namespace pp::compiler
