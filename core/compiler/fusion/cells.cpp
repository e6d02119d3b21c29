#include "fusion/cells.hpp"

#include <span>
#include <unordered_set>
#include <utility>

#include "analysis/liveness.hpp"
#include "analysis/nest.hpp"
#include "fusion/effects.hpp"
#include "ir/math.hpp"

namespace pp::compiler {
namespace {

// Statements within which a read by the host counts as soon.
constexpr size_t kLookahead = 256;

// Those whose results every device gives to the bit.
constexpr std::string_view kExactFunctions[] = {
    "fabs", "fmin", "fmax", "copysign", "fma", "floor", "ceil", "trunc", "round", "rint", "sqrt"};

bool can_run_on_device(const Stmt& stmt) {
  bool can = is_scalar_code(stmt);
  for_each_node(stmt, [&](const Expr& node) {
    can = can && node->op != Op::Address &&
          (node->op != Op::Call || std::ranges::count(kExactFunctions, node->function->base_name));
  });
  return can;
}

bool is_launch(const Stmt& stmt) {
  return stmt.kind == StmtKind::Launch;
}

// Whether it looks like `step % 100 == 0`, and not like `step < limit`.
bool picks_few_trips(const Expr& test) {
  return any_node(test, [](const Expr& node) {
    return node->op == Op::Remainder || node->op == Op::BitAnd || node->op == Op::Equal;
  });
}

bool mostly_reads(const Expr& expr, const VariableSet& variables) {
  const bool is_seldom = is_lazy(expr->op) && picks_few_trips(expr->operands[0]);
  return variables.contains(expr->variable) ||
         std::ranges::any_of(std::span(expr->operands).first(is_seldom ? 1 : expr->operands.size()),
                             [&](const Expr& operand) { return mostly_reads(operand, variables); });
}

// The inputs that the host must know: for a loop's bounds, indices and guards, or for all of it.
VariableSet find_needs(const Loop& loop) {
  if (!loop.parallel) {
    return used_variables(loop.source);
  }
  const Nest nest = make_plain_nest(loop, *loop.parallel);
  VariableSet needs;
  for (const auto& [variable, source] : nest.inputs) {
    if (nest.shape_inputs.contains(variable)) {
      needs.insert(used_variables(assign(variable, source)));
    }
  }
  return needs;
}

class CellPlanner {
 public:
  explicit CellPlanner(Program& program)
      : program_(program), outputs_(live_at_end(program.source)), needs_(program.loops.size()) {}

  void run() {
    list(program_.host);
    for (size_t i = 0; i < steps_.size(); i++) {
      if (is_launch(*steps_[i].stmt) && can_keep(loop_at(i)) && !is_read_soon(i, 0)) {
        loop_at(i).futile_depth = find_futile_depth(i);
        loop_at(i).may_keep_results = add_cells(assigned_variables(loop_at(i).parallel->epilogue));
      }
    }
    if (program_.cells.empty()) {
      return;
    }
    follow_scalar_code();
    for (size_t i = 0; i < steps_.size(); i++) {
      if (is_launch(*steps_[i].stmt) && loop_at(i).parallel) {
        describe_inputs(steps_[i].stmt->site);
      } else if (steps_[i].is_movable && cells_of(steps_[i].effects.used).any() &&
                 is_only_for_host(i)) {
        staying_.insert(steps_[i].stmt);
      }
    }
    outline_scalar_code(program_.host);
  }

 private:
  struct Span {
    size_t begin = 0;
    size_t end = 0;
  };

  // One of the host's statements, in the order of the text.
  struct Step {
    const Stmt* stmt;
    bool is_movable;
    Effects effects;             // if it is movable or a launch
    std::vector<Span> loops;     // around it, from the innermost outwards
    std::optional<Span> branch;  // the innermost of those that few trips of a loop take
  };

  Loop& loop_at(size_t step) const { return program_.loops[steps_[step].stmt->site]; }

  void list(const Block& block, bool is_in_loop = false) {
    for (const Stmt& stmt : block) {
      const bool is_movable = can_run_on_device(stmt);
      steps_.push_back({&stmt, is_movable,
                        is_movable        ? effects_of(stmt)
                        : is_launch(stmt) ? effects_of(program_.loops[stmt.site].source)
                                          : Effects()});
      if (is_movable || is_launch(stmt)) {
        continue;
      }
      for (const Block* inside : {&stmt.body, &stmt.otherwise}) {
        const size_t begin = steps_.size();
        list(*inside, is_in_loop || is_loop(stmt));
        const bool is_seldom =
            is_in_loop && stmt.kind == StmtKind::If && picks_few_trips(stmt.value);
        for (size_t i = begin; i < steps_.size() && (is_seldom || is_loop(stmt)); i++) {
          if (is_loop(stmt)) {
            steps_[i].loops.push_back({begin, steps_.size()});
          } else if (!steps_[i].branch) {
            steps_[i].branch = Span{begin, steps_.size()};
          }
        }
      }
    }
  }

  static bool can_keep(const Loop& loop) {
    return loop.parallel && !loop.parallel->results.empty() && loop.parallel->hazards.empty() &&
           std::ranges::none_of(loop.parallel->results, &Result::starts_from_host) &&
           std::ranges::all_of(loop.parallel->epilogue, can_run_on_device);
  }

  const VariableSet& needs_of(int site) {
    std::optional<VariableSet>& needs = needs_[site];
    return needs ? *needs : needs.emplace(find_needs(program_.loops[site]));
  }

  // Whether the host is likely to read the launch's results, or something computed from them,
  // before the launch comes round again. It would wait in any case, and a mailbox is the quickest
  // way. The innermost `single_trips` loops around it are taken not to repeat.
  bool is_read_soon(size_t launch, size_t single_trips) {
    VariableSet followed = assigned_variables(loop_at(launch).parallel->epilogue);
    size_t i = launch;
    for (size_t seen = 0; seen < kLookahead && !followed.empty(); seen++) {
      i = step_after(i, launch, single_trips);
      if (i == launch || i == steps_.size()) {
        return i != launch && find_common(followed, outputs_);
      }
      if (mostly_follows(i, launch) && follow(steps_[i], followed)) {
        return true;
      }
    }
    return false;
  }

  int find_futile_depth(size_t launch) {
    for (size_t depth = 1; depth <= steps_[launch].loops.size(); depth++) {
      if (is_read_soon(launch, depth)) {
        return static_cast<int>(depth);
      }
    }
    return 0;
  }

  // Whether the host reads what the scalar statement gives, or returns, before any loop is
  // launched. Fetching its inputs then saves a launch.
  bool is_only_for_host(size_t start) {
    VariableSet followed = steps_[start].effects.assigned;
    size_t i = start;
    for (size_t seen = 0; seen < kLookahead; seen++) {
      i = step_after(i, start, 0);
      if (i == steps_.size() || (mostly_follows(i, start) && follow(steps_[i], followed))) {
        return true;
      }
      if (is_launch(*steps_[i].stmt)) {
        break;
      }
    }
    return false;
  }

  // On the way from `start` round the innermost loop around it that repeats.
  size_t step_after(size_t step, size_t start, size_t single_trips) const {
    const std::vector<Span>& loops = steps_[start].loops;
    const bool wraps = single_trips < loops.size() && step + 1 == loops[single_trips].end;
    return wraps ? loops[single_trips].begin : step + 1;
  }

  bool mostly_follows(size_t step, size_t start) const {
    const std::optional<Span> branch = steps_[step].branch;
    return !branch || (branch->begin <= start && start < branch->end);
  }

  // Gives whether the host reads one of the variables.
  bool follow(const Step& step, VariableSet& followed) {
    const Stmt& stmt = *step.stmt;
    const bool is_used = find_common(step.effects.used, followed) != nullptr;
    if (is_launch(stmt)) {
      return is_used && find_common(needs_of(stmt.site), followed);
    }
    bool is_read = false;
    for_each_operand(stmt, [&](const Expr& e) { is_read = is_read || mostly_reads(e, followed); });
    if (is_used) {
      followed.insert(step.effects.assigned);
    } else if (stmt.kind == StmtKind::Assign) {
      followed.erase(stmt.variable);
    }
    return is_read && !step.is_movable;
  }

  CellSet cells_of(const VariableSet& variables) const {
    CellSet cells;
    for (const Variable& variable : variables) {
      if (const int cell = program_.cell_of(variable); cell >= 0) {
        cells.set(cell);
      }
    }
    return cells;
  }

  bool all_have_cells(const VariableSet& variables) const {
    return cells_of(variables).count() == variables.size();
  }

  // Gives false if there is no room for them all.
  bool add_cells(const VariableSet& variables) {
    for (const Variable& variable : variables) {
      if (program_.cells.size() < CellSet().size() &&
          program_.cell_numbers.emplace(variable.get(), program_.cells.size()).second) {
        program_.cells.push_back(
            {variable, make_pointer(variable->name + "_cell", variable->type, variable->position)});
      }
    }
    return all_have_cells(variables);
  }

  void follow_scalar_code() {
    for (size_t known = 0; known != program_.cells.size();) {
      known = program_.cells.size();
      for (const Step& step : steps_) {
        if (step.is_movable && cells_of(step.effects.used).any()) {
          add_cells(step.effects.assigned);
        }
      }
    }
  }

  void describe_inputs(int site) {
    Loop& loop = program_.loops[site];
    loop.takes = cells_of(loop.parallel->exposed());
    loop.needs = loop.takes.any() ? cells_of(needs_of(site)) : CellSet();
    loop.epilogue_takes = cells_of(exposed_variables(loop.parallel->epilogue));
  }

  // Gathers each run of statements that read cells, by putting the others after it.
  void outline_scalar_code(Block& block) {
    Block done;
    Block code;
    Block postponed;
    Effects of_postponed;
    const auto end_run = [&] {
      if (!code.empty()) {
        add_launch(std::exchange(code, {}), done);
      }
      append(done, std::exchange(postponed, {}));
      of_postponed = {};
    };
    for (Stmt& stmt : block) {
      if (!is_scalar_code(stmt)) {
        end_run();
        if (!is_launch(stmt) && any_stmt(stmt, is_launch)) {
          outline_scalar_code(stmt.body);
          outline_scalar_code(stmt.otherwise);
        }
        done.push_back(std::move(stmt));
        continue;
      }
      const Effects effects = effects_of(stmt);
      if (can_run_on_device(stmt) && !staying_.contains(&stmt) && cells_of(effects.used).any() &&
          all_have_cells(effects.assigned)) {
        if (!effects.commute_with(of_postponed)) {
          end_run();
        }
        code.push_back(std::move(stmt));
      } else {
        of_postponed.add(effects);
        postponed.push_back(std::move(stmt));
      }
    }
    end_run();
    block = std::move(done);
  }

  void add_launch(Block code, Block& block) {
    Stmt launch = simple_stmt(StmtKind::Launch, code[0].position);
    launch.site = static_cast<int>(program_.loops.size());
    if (!block.empty() && is_launch(block.back())) {
      program_.loops[block.back().site].tail = launch.site;
    }
    Loop loop{
        .source = for_count(make_variable("once", Type::I64), integer(1), code,
                            code[0].position.file ? code[0].position : program_.source.position),
        .is_scalar = true};
    loop.takes = cells_of(live_before(code, assigned_variables(code)));
    program_.loops.push_back(std::move(loop));
    launch.otherwise = std::move(code);
    block.push_back(std::move(launch));
  }

  Program& program_;
  VariableSet outputs_;
  std::vector<Step> steps_;
  std::unordered_set<const Stmt*> staying_;        // on the host, though they could move
  std::vector<std::optional<VariableSet>> needs_;  // for each loop
};

}  // namespace

void plan_cells(Program& program) {
  CellPlanner(program).run();
}

}  // namespace pp::compiler
