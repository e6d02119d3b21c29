#include "analysis/outline.hpp"

#include <algorithm>

#include "analysis/counts.hpp"
#include "analysis/early_outs.hpp"
#include "analysis/last_values.hpp"
#include "analysis/liveness.hpp"
#include "analysis/pointers.hpp"
#include "analysis/prepare.hpp"
#include "analysis/propagate.hpp"
#include "analysis/provable.hpp"
#include "analysis/regions.hpp"
#include "analysis/roots.hpp"
#include "analysis/scalars.hpp"
#include "analysis/scans.hpp"
#include "analysis/scratch.hpp"
#include "analysis/short_circuits.hpp"
#include "analysis/views.hpp"
#include "analysis/volunteers.hpp"
#include "ir/marking.hpp"

namespace pp::compiler {
namespace {

// Each costs the host a read at every launch, and a place among the scalars.
constexpr size_t kMaxFixedLoads = 32;
constexpr size_t kMaxRefusedLoops = 20;  // reported by one run

void refuse_request(const Stmt& stmt) {
  if (!is_request(stmt)) {
    return;
  }
  const Service service = stmt.service;
  const bool allocates =
      service == Service::Allocate || service == Service::Reallocate || service == Service::Free;
  throw SourceError(
      stmt.position,
      allocates ? "allocation is not supported inside a parallel loop; declare a local array, or "
                  "allocate before the loop"
      : service == Service::Fail
          ? "a parallel loop cannot end the call; set a flag and test it after the loop"
          : "only the host can make this call, so it is not supported inside a parallel loop; keep "
            "what it needs in an array, and make it after the loop");
}

// Only the host can grant a request, or make an array of any length that the data may ask for.
bool needs_host(const Stmt& loop) {
  if (loop.marking == Marking::Parallel) {
    for_each_stmt(loop, refuse_request);
    return false;
  }
  VariableSet changing = assigned_variables(loop);
  for_each_stmt(loop, [&](const Stmt& stmt) {
    if (stmt.kind == StmtKind::For && !has_load(stmt.end) && !mentions(stmt.end, changing)) {
      changing.erase(stmt.variable);
    }
  });
  return any_stmt(loop, [&](const Stmt& stmt) {
    return is_request(stmt) || (stmt.kind == StmtKind::Declare && mentions(stmt.value, changing));
  });
}

class Outliner {
 public:
  Outliner(Program& program, const Block& body, const VariableSet& returned) : program_(program) {
    for_each_live_after(body, returned, [&](const Stmt& stmt, const VariableSet& live) {
      if (is_loop(stmt)) {
        VariableSet& own = live_after_[&stmt];
        for (const Variable& variable : assigned_variables(stmt)) {
          if (live.contains(variable)) {
            own.insert(variable);
          }
        }
      }
    });
  }

  // Throws the refusals of all the loops together.
  Block run(const Block& body) {
    Block host = visit(body);
    if (!errors_.empty()) {
      throw SourceError(errors_);
    }
    return host;
  }

 private:
  Block visit(const Block& block) {
    Block host;
    for (const Stmt& stmt : block) {
      try {
        const bool is_whole =
            is_loop(stmt) && (is_marked(stmt) || !holds_marked_loop(stmt)) && !needs_host(stmt);
        append(host, is_whole ? extract(stmt) : Block{on_host(stmt)});
      } catch (const SourceError& error) {
        if (errors_.size() < kMaxRefusedLoops) {
          errors_.push_back(error);
        }
      }
    }
    return host;
  }

  Stmt on_host(const Stmt& stmt) {
    const Stmt* const outer = time_loop_;
    time_loop_ = is_loop(stmt) && holds_marked_loop(stmt) ? &stmt : outer;
    Stmt copy = stmt;
    copy.body = visit(stmt.body);
    copy.otherwise = visit(stmt.otherwise);
    time_loop_ = outer;
    return copy;
  }

  // Puts a parallel twin before a sequential loop's launch, which then runs only if that declines.
  void volunteer(Stmt& launch) {
    Loop twin = program_.loops[launch.site];
    twin.source.marking = Marking::Auto;
    twin.parallel = make_parallel_form(twin.source, twin.live_after, program_.fp).form;
    // The host would wait for a result, and so gain nothing.
    if (twin.parallel && twin.parallel->results.empty()) {
      launch.otherwise = {launch};
      launch.site = static_cast<int>(program_.loops.size());
      program_.loops.push_back(std::move(twin));
    }
  }

  // Another call may read it, so it is live after the loop even where it is private.
  void refuse_global_pointer(const Stmt& loop, const std::string& obstacle) const {
    const VariableSet assigned = assigned_variables(loop);
    for (const Global& global : program_.source.globals) {
      const std::string& name = global.variable->name;
      if (global.variable->is_pointer && assigned.contains(global.variable) &&
          obstacle.find(cat('\'', name, '\'')) != std::string::npos) {
        throw SourceError(loop.position,
                          cat("pointing the file-scope '", name,
                              "' at another array is not supported inside a parallel loop, since "
                              "it outlives the call; declare a pointer inside the loop"));
      }
    }
  }

  Block extract(const Stmt& stmt) {
    const VariableSet& live_after = live_after_.at(&stmt);
    auto [flat, obstacle] = flatten_pointers(stmt, live_after);
    if (!flat && stmt.marking == Marking::Parallel) {
      refuse_global_pointer(stmt, obstacle);
      throw SourceError(stmt.position,
                        obstacle +
                            " is not supported inside a parallel loop; choose it before the loop, "
                            "or choose between the elements instead");
    }
    if (!flat) {
      return {on_host(stmt)};
    }
    Loop loop{.source = std::move(flat->loop), .live_after = live_before(flat->after, live_after)};
    separate_views(loop, flat->before);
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
      const size_t first = program_.loops.size();
      Block host = {on_host(stmt)};
      for (size_t inner = first; inner < program_.loops.size(); inner++) {
        program_.loops[inner].serial_around.emplace_back(stmt.position, loop.obstacle);
      }
      return host;
    }
    Stmt launch = simple_stmt(StmtKind::Launch, stmt.position);
    launch.site = static_cast<int>(program_.loops.size());
    program_.loops.push_back(std::move(loop));
    if (can_descend && flat->after.empty()) {
      launch.otherwise = {on_host(stmt)};
    } else if (time_loop_ != nullptr && !is_marked(stmt) && can_volunteer(stmt, *time_loop_)) {
      volunteer(launch);
    }
    Block host = std::move(flat->before);
    host.push_back(std::move(launch));
    append(host, std::move(flat->after));
    return host;
  }

  Program& program_;
  std::unordered_map<const Stmt*, VariableSet> live_after_;
  std::vector<SourceError> errors_;
  const Stmt* time_loop_ = nullptr;  // the innermost around, of those that hold parallel loops
};

}  // namespace

void find_arrays(Loop& loop) {
  const VariableSet declared = declared_arrays(loop.source);
  loop.has_local_arrays = !declared.empty();
  const VariableSet written = written_pointers({loop.source});
  for (const Variable& variable : used_variables(loop.source)) {
    if (variable->is_pointer && !declared.contains(whole_of(variable))) {
      loop.pointers.push_back(variable);
      if (written.contains(variable)) {
        loop.written.insert(variable);
      }
    }
  }
  for_each_node(loop.source, [&](const Expr& node) {
    if (node->op == Op::Load && is_integer(node->type) && is_constant(node->operands[0]) &&
        !written.contains(node->variable) && !declared.contains(whole_of(node->variable)) &&
        loop.fixed_loads.size() < kMaxFixedLoads &&
        std::ranges::none_of(loop.fixed_loads, [&](const Expr& e) { return same(e, node); })) {
      loop.fixed_loads.push_back(node);
    }
  });
}

void prepare(Function& function) {
  resolve_pointers(function);
  check_private_scalars(function);
  lower_scans(function);
  expose_short_circuits(function);
  replace_with_scalars(function);
  if (privatise_scratch(function)) {
    replace_with_scalars(function);
  }
  dissolve_regions(function);
  detach_early_outs(function);
}

Program outline_prepared(Function source, Function prepared, pp_fp_mode fp) {
  Program program{.source = std::move(source), .fp = fp};
  const VariableSet returned = live_at_end(prepared);
  propagate(prepared.body);
  drop_count_guards(prepared.body);
  remove_dead_code(prepared.body, returned);
  if (!prepared.globals.empty()) {
    compute_last_values(prepared.body, returned);
  }
  program.host = Outliner(program, prepared.body, returned).run(prepared.body);
  return program;
}

Program outline(Function function, pp_fp_mode fp) {
  Function prepared = function;
  prepare(prepared);
  return outline_prepared(std::move(function), std::move(prepared), fp);
}

}  // namespace pp::compiler
