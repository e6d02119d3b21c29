#include "verify/stretches.hpp"

#include <algorithm>
#include <set>
#include <span>

#include "analysis/liveness.hpp"
#include "analysis/prepare.hpp"
#include "analysis/requests.hpp"
#include "ir/marking.hpp"
#include "verify/code.hpp"

namespace pp::compiler::checking {
namespace {

constexpr char kBefore = '<';
constexpr char kAfter = '>';

class Instrumenter {
 public:
  Instrumenter(const Program& program, const Function& function, Instrumented& result)
      : result_(result) {
    for (const Loop& loop : program.loops) {
      outlined_.insert(loop.source.position.text());
      if (loop.next >= 0) {
        neighbours_.emplace(loop.source.position.text(),
                            program.loops[loop.next].source.position.text());
      }
    }
    for_each_live_after(function.body, live_at_end(function),
                        [&](const Stmt& stmt, const VariableSet& live) {
                          if (is_loop(stmt)) {
                            live_after_[&stmt] = live;
                          }
                        });
  }

  Block visit(const Block& block) {
    Block done;
    for (size_t first = 0; first < block.size(); first++) {
      if (!is_for_a_device(block[first])) {
        done.push_back(on_host(block[first]));
        continue;
      }
      const size_t last = find_last(block, first);
      add_stretch({&block[first], &block[last] + 1}, done);
      first = last;
    }
    return done;
  }

 private:
  // As against a loop that the host runs, such as a time loop, which `acc kernels` marks too.
  bool is_for_a_device(const Stmt& stmt) const {
    if (!is_loop(stmt) || any_stmt(stmt, is_request)) {
      return false;
    }
    return stmt.marking == Marking::Parallel || !holds_marked_loop(stmt) ||
           (is_marked(stmt) && outlined_.contains(stmt.position.text()) &&
            !repeats_its_stores(stmt));
  }

  Stmt on_host(const Stmt& stmt) {
    const Variable counter = counter_of(stmt);
    if (counter) {
      counters_.push_back(counter);
    }
    Stmt copy = stmt;
    copy.body = visit(stmt.body);
    copy.otherwise = visit(stmt.otherwise);
    if (counter) {
      counters_.pop_back();
    }
    return copy;
  }

  size_t find_last(const Block& block, size_t first) const {
    size_t last = first;
    for (size_t next = first + 1; next < block.size(); next++) {
      const Stmt& stmt = block[next];
      if (is_for_a_device(stmt) &&
          neighbours_.contains({block[last].position.text(), stmt.position.text()})) {
        last = next;
      } else if (stmt.kind != StmtKind::Assign && !is_scalar_code(stmt)) {
        break;
      }
    }
    return last;
  }

  void add_stretch(std::span<const Stmt> stmts, Block& done) {
    Stretch& stretch = result_.stretches.emplace_back();
    stretch.block.assign(stmts.begin(), stmts.end());
    stretch.counters = counters_;
    for (const Stmt& stmt : stmts) {
      if (is_loop(stmt)) {
        stretch.loops.push_back(stmt.position);
      }
    }
    VariableSet outputs;
    for (const Variable& variable : assigned_variables(stretch.block)) {
      if (!variable->is_pointer && live_after_.at(&stmts.back()).contains(variable)) {
        outputs.insert(variable);
      }
    }
    const VariableSet inputs = live_before(stretch.block, outputs);
    stretch.inputs.assign(inputs.begin(), inputs.end());
    stretch.outputs.assign(outputs.begin(), outputs.end());

    std::vector<Variable> shown = stretch.inputs;
    shown.insert(shown.end(), counters_.begin(), counters_.end());
    done.push_back(inspect(kBefore, shown));
    append(done, stretch.block);
    done.push_back(inspect(kAfter, stretch.outputs));
  }

  Stmt inspect(char side, const std::vector<Variable>& variables) const {
    std::vector<Expr> values;
    for (const Variable& variable : variables) {
      values.push_back(variable->is_pointer ? address(variable, integer(0)) : read(variable));
    }
    Stmt stmt = request(Service::Inspect, std::move(values), nullptr,
                        result_.stretches.back().loops.front());
    stmt.text = cat(side, result_.stretches.size() - 1);
    return stmt;
  }

  Instrumented& result_;
  // Positions of the loops that an ordinary call launches, and of those that it may fuse.
  std::set<std::string> outlined_;
  std::set<std::pair<std::string, std::string>> neighbours_;
  std::unordered_map<const Stmt*, VariableSet> live_after_;
  std::vector<Variable> counters_;
};

}  // namespace

Checkpoint checkpoint_of(const Stmt& request) {
  return {std::stoul(request.text.substr(1)), request.text[0] == kBefore};
}

Instrumented instrument(const Program& program) {
  // First, because these passes would take a checkpoint for a use of the arrays that it shows.
  Function function = program.source;
  compile_requests(function.body);
  prepare(function);
  Instrumented result;
  result.body = Instrumenter(program, function, result).visit(function.body);
  return result;
}

}  // namespace pp::compiler::checking
