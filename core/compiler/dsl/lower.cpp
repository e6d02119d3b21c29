#include "dsl/lower.hpp"

#include <algorithm>
#include <map>

#include "dsl/errors.hpp"
#include "dsl/limits.hpp"
#include "ir/build.hpp"
#include "ir/walk.hpp"

namespace pp::compiler::dsl {
namespace {

// These give the cell that stands for `at`, which may lie up to `overshoot` cells outside the grid:
// below it if that is negative. Only cells outside pay for a division, which a grid shorter than
// the overshoot needs.
Expr wrapped(const Expr& at, const Expr& extent, int64_t overshoot) {
  if (overshoot > 0) {
    return select(less(at, extent), at, overshoot == 1 ? integer(0) : at % extent);
  }
  const Expr depth = overshoot == -1 ? integer(0) : (integer(-1) - at) % extent;
  return select(less(at, integer(0)), extent - 1 - depth, at);
}

Expr mirrored(const Expr& at, const Expr& extent, int64_t overshoot) {
  if (std::abs(overshoot) == 1) {
    return overshoot > 0 ? minimum(at, extent - 1) : maximum(at, integer(0));
  }
  const Expr phase = (overshoot > 0 ? at : integer(-1) - at) % (extent * 2);
  const Expr folded = select(less(phase, extent), phase, extent * 2 - 1 - phase);
  return overshoot > 0 ? select(less(at, extent), at, folded)
                       : select(less(at, integer(0)), folded, at);
}

// The loops over the cells from which a reach stays inside the grid.
class Sweep {
 public:
  Sweep(const std::vector<Variable>& extents, const Reach& margins)
      : extents_(extents), margins_(margins) {
    for (size_t axis = 0; axis < extents.size(); axis++) {
      counters_.push_back(make_variable(std::string(1, "ijk"[axis]), Type::I64));
    }
  }

  Expr index(const Offset& offset = {}, Boundary boundary = Boundary::Fixed) const {
    Expr index = integer(0);
    for (size_t axis = 0; axis < extents_.size(); axis++) {
      index = index * read(extents_[axis]) + coordinate(axis, offset[axis], boundary);
    }
    return index;
  }

  Stmt around(Block body, const Position& position) const {
    for (size_t axis = extents_.size(); axis-- > 0;) {
      const Expr count = read(extents_[axis]) - (margins_.high[axis] - margins_.low[axis]);
      Stmt loop = for_count(counters_[axis], count, std::move(body), position);
      loop.marking = Marking::Parallel;
      body = {};
      body.push_back(std::move(loop));
    }
    return std::move(body[0]);
  }

 private:
  Expr coordinate(size_t axis, int64_t offset, Boundary boundary) const {
    const int64_t shift = offset - margins_.low[axis];
    Expr at = shift < 0 ? read(counters_[axis]) - -shift : read(counters_[axis]) + shift;
    const int64_t overshoot = offset - std::clamp(offset, margins_.low[axis], margins_.high[axis]);
    if (overshoot == 0) {
      return at;
    }
    if (boundary == Boundary::Fixed) {
      throw InternalError("a stencil reads a fixed field outside the grid");
    }
    return (boundary == Boundary::Periodic ? wrapped : mirrored)(at, read(extents_[axis]),
                                                                 overshoot);
  }

  const std::vector<Variable>& extents_;
  Reach margins_;
  std::vector<Variable> counters_;
};

// A periodic or mirror update reads fixed fields only in its own cell.
Reach margins_of(const Node& node) {
  const bool keeps_cells = node.role == Role::Update && node.boundary == Boundary::Fixed;
  return hull({}, (keeps_cells ? node.reach : node.fixed_reach).value_or(Reach()));
}

// Whether an array of the grid's size has a place for every value of the stage that can be asked
// for. Outside the grid, a stage of periodic fields repeats, but one of mirror fields is no mirror
// image; and one whose fixed reads all lie to one side of it may be asked for there.
bool fits_array(const Node& stage) {
  return stage.reach && !stage.reads_mirror &&
         stage.fixed_reach.value_or(Reach()) == margins_of(stage);
}

class Lowering {
 public:
  explicit Lowering(const Graph& graph) : graph_(graph), variables_(graph.nodes.size()) {}

  Function run() {
    function_ = {.name = std::string(kFunctionName), .position = graph_.position};
    Expr cells = integer(1);
    for (int axis = 0; axis < graph_.rank; axis++) {
      function_.extents.push_back(make_variable(cat('n', axis), Type::I64, graph_.position));
      cells = cells * read(function_.extents.back());
    }
    const Variable steps = make_variable("steps", Type::I64, graph_.position);
    function_.parameters.push_back({steps});
    add_parameters(Role::Field, make_pointer);
    add_parameters(Role::Param, make_variable);

    Block step;
    for (const int stage : choose_kept_stages()) {
      add_scratch(stage, graph_.nodes[stage].name, cells);
      step.push_back(compute({stage}));
    }
    for (const int update : graph_.updates) {
      add_scratch(update, "next_" + graph_.nodes[update].name, cells);
    }
    const std::vector<std::vector<int>> groups = group_updates();
    for (const std::vector<int>& group : groups) {
      step.push_back(compute(group));
    }
    for (const std::vector<int>& group : groups) {
      step.push_back(copy_back(group));
    }
    const Expr trips = select(equal(cells, integer(0)), integer(0), read(steps));
    function_.body.push_back(
        for_count(make_variable("t", Type::I64), trips, std::move(step), graph_.position));
    return std::move(function_);
  }

 private:
  // For each stage that a nest inlines, its value at each offset.
  using Inlined = std::map<int, std::map<Offset, Expr>>;

  void add_parameters(Role role, Variable (*make)(std::string, Type, Position)) {
    for (size_t number = 0; number < graph_.nodes.size(); number++) {
      if (const Node& node = graph_.nodes[number]; node.role == role) {
        variables_[number] = make(node.name, node.type, node.position);
        function_.parameters.push_back(
            {.variable = variables_[number], .default_value = node.default_value});
      }
    }
  }

  void add_scratch(int number, const std::string& name, const Expr& cells) {
    const Node& node = graph_.nodes[number];
    variables_[number] =
        std::make_shared<const VariableInfo>(VariableInfo{.name = name,
                                                          .type = node.type,
                                                          .is_pointer = true,
                                                          .position = node.position,
                                                          .is_scratch = true});
    function_.body.push_back(declare_array(variables_[number], cells, node.position));
  }

  // Those that an update needs at other cells than its own, in the order of computing.
  std::vector<int> choose_kept_stages() const {
    std::vector<bool> is_used(graph_.nodes.size());
    std::vector<bool> is_shifted(graph_.nodes.size());
    const auto note_taps = [&](int reader, bool is_reader_shifted) {
      for (const Tap& tap : graph_.nodes[reader].taps) {
        is_used[tap.source] = true;
        is_shifted[tap.source] =
            is_shifted[tap.source] || is_reader_shifted || tap.offset != Offset();
      }
    };
    for (const int update : graph_.updates) {
      note_taps(update, false);
    }
    std::vector<int> kept;
    for (auto stage = graph_.stages.rbegin(); stage != graph_.stages.rend(); ++stage) {
      if (is_shifted[*stage] && fits_array(graph_.nodes[*stage])) {
        kept.insert(kept.begin(), *stage);
        note_taps(*stage, false);
      } else if (is_used[*stage]) {
        note_taps(*stage, is_shifted[*stage]);
      }
    }
    return kept;
  }

  std::vector<std::vector<int>> group_updates() const {
    std::vector<std::vector<int>> groups;
    for (const int update : graph_.updates) {
      const auto alike = std::ranges::find_if(groups, [&](const std::vector<int>& group) {
        return margins_of(graph_.nodes[group[0]]) == margins_of(graph_.nodes[update]);
      });
      (alike != groups.end() ? *alike : groups.emplace_back()).push_back(update);
    }
    return groups;
  }

  // What reads no field is the same everywhere.
  Offset offset_of(const Tap& tap, const Offset& reader) const {
    return graph_.nodes[tap.source].reach ? shifted(reader, tap.offset) : Offset();
  }

  void ask_for_sources(const Node& node, const Offset& offset, Inlined& inlined) {
    operations_ += node.operations;
    if (operations_ > kMaxOperations) {
      throw SourceError(
          node.position,
          cat("with ", quote(node.name), ", a step has more than the limit of ", kMaxOperations,
              " operations; use fewer terms, or fewer stages of ",
              "mirror fields, which count once for each offset that they are read at"));
    }
    for (const Tap& tap : node.taps) {
      if (!variables_[tap.source]) {
        inlined[tap.source].try_emplace(offset_of(tap, offset));
      }
    }
  }

  Expr value_at(const Node& node, const Offset& offset, const Sweep& sweep,
                const Inlined& inlined) const {
    Substitution values;
    for (const Tap& tap : node.taps) {
      const Node& source = graph_.nodes[tap.source];
      const Variable& variable = variables_[tap.source];
      const Offset at = offset_of(tap, offset);
      const Boundary boundary = source.fixed_reach           ? Boundary::Fixed
                                : source.role == Role::Field ? source.boundary
                                                             : Boundary::Periodic;
      values[tap.value] = !variable ? inlined.at(tap.source).at(at)
                          : variable->is_pointer
                              ? load(variable, sweep.index(at, boundary), tap.position)
                              : read(variable);
    }
    return substitute(node.value, values);
  }

  // The nest that fills the arrays of these nodes, whose margins are equal.
  Stmt compute(const std::vector<int>& numbers) {
    const Node& first = graph_.nodes[numbers[0]];
    const Sweep sweep(function_.extents, margins_of(first));
    Inlined inlined;
    for (const int number : numbers) {
      ask_for_sources(graph_.nodes[number], {}, inlined);
    }
    for (auto stage = graph_.stages.rbegin(); stage != graph_.stages.rend(); ++stage) {
      for (const auto& [offset, unset] : inlined[*stage]) {
        ask_for_sources(graph_.nodes[*stage], offset, inlined);
      }
    }
    Block body;
    for (const int stage : graph_.stages) {
      const Node& node = graph_.nodes[stage];
      for (auto& [offset, value] : inlined[stage]) {
        value = let(body, node.name, value_at(node, offset, sweep, inlined));
      }
    }
    for (const int number : numbers) {
      const Node& node = graph_.nodes[number];
      body.push_back(store(variables_[number], sweep.index(), value_at(node, {}, sweep, inlined),
                           node.position));
    }
    refuse_too_many_inputs(body, first);
    return sweep.around(std::move(body), first.position);
  }

  void refuse_too_many_inputs(const Block& body, const Node& node) const {
    const VariableSet used = used_variables(body);
    const size_t inputs = std::ranges::count_if(
        variables_, [&](const Variable& variable) { return used.contains(variable); });
    if (inputs > kMaxLoopInputs) {
      throw SourceError(node.position, cat("the loop that computes ", quote(node.name),
                                           " needs more than the ", "limit of ", kMaxLoopInputs,
                                           " arrays and params; write some params ", "as numbers"));
    }
  }

  // It stands at the arrow, so that reports can tell it from the nest that computes.
  Stmt copy_back(const std::vector<int>& updates) const {
    const Node& first = graph_.nodes[updates[0]];
    const Sweep sweep(function_.extents, margins_of(first));
    Block body;
    for (const int update : updates) {
      const Node& node = graph_.nodes[update];
      body.push_back(store(variables_[node.field], sweep.index(),
                           load(variables_[update], sweep.index(), node.arrow), node.arrow));
    }
    return sweep.around(std::move(body), first.arrow);
  }

  const Graph& graph_;
  Function function_;
  std::vector<Variable> variables_;  // by node; null for a stage that is inlined
  int64_t operations_ = 0;
};

}  // namespace

Function lower(std::shared_ptr<const Graph> graph) {
  Function function = Lowering(*graph).run();
  function.graph = std::move(graph);
  return function;
}

}  // namespace pp::compiler::dsl
