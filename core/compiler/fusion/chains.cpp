#include "fusion/chains.hpp"

#include <utility>

#include "fusion/effects.hpp"
#include "fusion/legality.hpp"
#include "fusion/merge.hpp"

namespace pp::compiler {
namespace {

class Linker {
 public:
  explicit Linker(Program& program) : loops_(program.loops) {}

  void visit(Block& block) {
    for (Stmt& stmt : block) {
      const bool is_marked = stmt.kind == StmtKind::Launch && !loops_[stmt.site].is_sequential();
      if (is_marked) {
        add_launch(std::move(stmt));
      } else if (launches_.empty() || !is_scalar_code(stmt)) {
        end_chain();
        done_.push_back(std::move(stmt));
      } else {
        add_scalar_code(std::move(stmt));
      }
    }
    end_chain();
    block = std::move(done_);
  }

 private:
  void add_scalar_code(Stmt stmt) {
    const Effects effects = effects_of(stmt);
    if (effects.commute_with(of_launches_) && effects.commute_with(of_postponed_)) {
      done_.push_back(std::move(stmt));
    } else {
      of_postponed_.add(effects);
      postponed_.push_back(std::move(stmt));
    }
  }

  void add_launch(Stmt launch) {
    Loop& loop = loops_[launch.site];
    measure(loop);
    Effects effects = effects_of(loop.source);
    effects.add(effects_of(launch));  // its `otherwise`
    if (previous_ >= 0) {
      const std::string obstacle = find_obstacle(loop, effects);
      if (obstacle.empty()) {
        loops_[previous_].next = launch.site;
      } else {
        loop.why_apart = not_fused_text(loops_[previous_], obstacle);
        end_chain();
      }
    }
    previous_ = launch.site;
    of_launches_.add(effects);
    results_.insert(loop.parallel ? assigned_variables(loop.parallel->epilogue) : VariableSet());
    launches_.push_back(std::move(launch));
  }

  static void measure(Loop& loop) {
    if (const std::optional<Box> box = loop.parallel ? as_box(*loop.parallel) : std::nullopt) {
      for (const Stmt* level : box->loops) {
        loop.counts.push_back(level->end);
      }
      for_each_node(*box->loops[0], [&](const Expr&) { loop.nodes++; });
    }
  }

  std::string find_obstacle(const Loop& loop, const Effects& effects) const {
    const Loop& previous = loops_[previous_];
    if (launches_.empty()) {
      return "a statement between them uses memory, launches a loop, or may fail";
    }
    for (const Loop* each : {&previous, &loop}) {
      if (each->counts.empty()) {
        return cat(
            each == &loop ? "this one" : "that one",
            each->parallel
                ? " has atomics, local arrays, or an inner loop that is not a whole dimension"
                : " is serial");
      }
    }
    if (previous.counts.size() != loop.counts.size()) {
      return "they have different numbers of dimensions";
    }
    // Each member accumulates from the identity, so two may add to one variable.
    if (const Variable result = find_common(loop.parallel->exposed(), results_)) {
      return cat("this one needs the final value of '", result->name, '\'');
    }
    if (!effects.commute_with(of_postponed_)) {
      return "a statement between them must follow the one and precede the other";
    }
    return "";
  }

  void end_chain() {
    append(done_, std::exchange(launches_, {}));
    append(done_, std::exchange(postponed_, {}));
    of_launches_ = {};
    of_postponed_ = {};
    results_ = {};
  }

  std::vector<Loop>& loops_;
  int previous_ = -1;
  // The new block is these three, in order.
  Block done_;
  Block launches_;
  Block postponed_;
  Effects of_launches_;
  Effects of_postponed_;
  VariableSet results_;  // of `launches_`
};

}  // namespace

void link_neighbours(Program& program) {
  Linker(program).visit(program.host);
  edit_each_stmt(program.host, [&](Stmt& stmt) {
    Linker(program).visit(stmt.body);
    Linker(program).visit(stmt.otherwise);
  });
}

}  // namespace pp::compiler
