// Runs a nest's body once, for all its cells together, with terms in place of values.
#include <algorithm>
#include <set>

#include "schedule/band.hpp"
#include "stencil/taps.hpp"

namespace pp::compiler::stencil {
namespace {

constexpr int64_t kShortestRow = 16;
constexpr int64_t kLongestAxis = int64_t{1} << 30;  // so that coordinates fit in 32 bits
constexpr int kMaxStatements = 4096;                // with inner loops unrolled
constexpr size_t kMaxTerms = 1500;
// Each store becomes a node, which computes again what it shares with the others.
constexpr size_t kMaxRepeatedTerms = 256;
constexpr int kMaxTermsOnTheWay = 3 * kMaxTerms;  // with those that no store needs

// Holds the cells in which a condition does.
struct Cells {
  Box box;
  bool is_exact = false;
};

struct Value {
  int term = 0;
  std::optional<Index> index;
  Cells if_true;
  Cells if_false;
};

struct Stored {
  int value = 0;
  Value where;
};

struct State {
  std::unordered_map<Variable, Value> variables;
  std::map<int, Stored> stores;  // by array
};

Cells intersection(const Cells& a, const Cells& b) {
  return {overlap(a.box, b.box), a.is_exact && b.is_exact};
}

Cells combination(const Cells& a, const Cells& b) {
  return a.box.is_empty() ? b : b.box.is_empty() ? a : Cells{hull(a.box, b.box)};
}

class Recogniser {
 public:
  Recogniser(const Nest& nest, const Arguments& arguments, const Facts& facts)
      : nest_(nest), arguments_(arguments), facts_(facts) {}

  Sweep run() {
    sweep_.position = nest_.position;
    const Band band = find_band();
    axes_ = Axes(sweep_.counts);
    active_ = everywhere_ = {{}, sweep_.counts};
    for (int i = 0; i < std::ssize(nest_.inputs); i++) {
      const Variable& input = nest_.inputs[i].variable;
      const auto known = arguments_.scalars.find(input.get());
      const bool is_known = known != arguments_.scalars.end() && is_integer(input->type);
      state_.variables[input] =
          make(terms_.add({TermKind::Input, input->type, i}),
               is_known ? std::optional(Index{known->second.i}) : std::nullopt);
    }
    taps_.emplace(nest_, arguments_, centre_, sweep_);
    execute(band.body);
    for (const auto& [array, stored] : state_.stores) {
      const Cells& cells = stored.where.if_true;
      sweep_.stores.push_back({array, cells.is_exact ? stored.value : current(array), cells.box});
    }
    check_stores();
    return std::move(sweep_);
  }

 private:
  // Its loops go to the dimensions in the order of the first store's strides.
  Band find_band() {
    const auto store = std::ranges::find(nest_.accesses, AccessKind::Write, &Access::kind);
    if (store == nest_.accesses.end()) {
      throw Obstacle("it stores into no array");
    }
    const AccessFacts& first = facts_.accesses[store - nest_.accesses.begin()];
    for (const Stmt* loop : perfect_loops(nest_, nest_.body[0])) {
      if (sweep_.rank == 3 || first.coefficient_of(loop->variable) == 0) {
        break;
      }
      sweep_.rank++;
    }
    if (sweep_.rank == 0) {
      throw Obstacle("its stores do not follow its counters");
    }
    Band band = make_band(nest_, nest_.body[0], sweep_.rank, sweep_.rank - 1);
    std::ranges::sort(band.dimensions, {}, [&](const Dimension& dimension) {
      return magnitude(first.coefficient_of(dimension.counter));
    });
    centre_.base = first.constant;
    for (int i = 0; i < sweep_.rank; i++) {
      const auto& [counter, count] = band.dimensions[i];
      const int d = i == 0 ? kX : i + 1 == sweep_.rank ? kZ : kY;
      const int64_t trips = try_evaluate(count, arguments_.scalars).value_or(Scalar()).i;
      if (trips < (d == kX ? kShortestRow : 1) || trips > kLongestAxis) {
        throw Obstacle(cat("its rows have under ", kShortestRow, " cells, or a side is over 2^30"));
      }
      sweep_.counts[d] = trips;
      add_counter(counter, d, first.coefficient_of(counter));
    }
    return band;
  }

  // A loop that runs down through memory is turned round.
  void add_counter(const Variable& counter, int dimension, Wide stride) {
    Value value{terms_.add({TermKind::Coordinate, Type::I64, dimension})};
    Index index;
    index.slopes[dimension] = stride < 0 ? -1 : 1;
    centre_.slopes[dimension] = magnitude(stride);
    if (stride < 0) {
      const int64_t last = sweep_.counts[dimension] - 1;
      index.base = last;
      centre_.base += stride * last;
      value.term =
          terms_.operation(Op::Subtract, Type::I64, {terms_.constant(integer(last)), value.term});
    }
    value.index = index;
    state_.variables[counter] = value;
  }

  Value make(int term, const std::optional<Index>& index = std::nullopt) {
    const int d = index ? index->dimension() : Index::kSeveral;
    if (terms_[term].type != Type::Bool || !index || d == Index::kSeveral) {
      return {term, index, {everywhere_}, {everywhere_}};
    }
    const int along = d == Index::kNone ? kX : d;
    return {test_edges(*index, along), index, cells_where(*index, along, true),
            cells_where(*index, along, false)};
  }

  Value make_constant(const Expr& value) {
    return make(terms_.constant(value),
                is_integer(value->type) ? std::optional(Index{value->value.i}) : std::nullopt);
  }

  int test_edges(const Index& condition, int dimension) {
    const int inner = axes_.edge(dimension);
    const bool usual = condition.base != 0;
    int differs = terms_.constant(boolean(false));
    for (const int side : {1, -1}) {
      const auto is_odd = [&](int depth) {
        const int sample = side > 0 ? depth : axes_.samples(dimension) - 1 - depth;
        return depth < inner && (axes_.at(condition, dimension, sample) != 0) != usual;
      };
      for (int begin = 0, end = 0; begin < inner; begin = ++end) {
        while (is_odd(end)) {
          end++;
        }
        if (end > begin) {
          const int beyond = logic(Op::Not, {terms_.edge(dimension, int64_t{side} * begin)});
          const int within = logic(Op::And, {terms_.edge(dimension, int64_t{side} * end), beyond});
          differs = logic(Op::Or, {differs, within});
        }
      }
    }
    return usual ? logic(Op::Not, {differs}) : differs;
  }

  int logic(Op op, std::vector<int> operands) {
    return terms_.operation(op, Type::Bool, std::move(operands));
  }

  Cells cells_where(const Index& condition, int dimension, bool holds) const {
    std::vector<int> samples;
    for (int sample = 0; sample < axes_.samples(dimension); sample++) {
      if ((axes_.at(condition, dimension, sample) != 0) == holds) {
        samples.push_back(sample);
      }
    }
    if (samples.empty()) {
      return {{}, true};
    }
    Cells cells{everywhere_, samples.back() - samples.front() + 1 == std::ssize(samples)};
    cells.box.low[dimension] = axes_.cell(dimension, samples.front());
    cells.box.high[dimension] = axes_.cell(dimension, samples.back()) + 1;
    return cells;
  }

  Value negate(const Value& value) {
    return {logic(Op::Not, {value.term}),
            value.index ? axes_.apply(Op::Equal, Type::I64, *value.index, {}) : std::nullopt,
            value.if_false, value.if_true};
  }

  Value conjoin(const Value& a, const Value& b) {
    if (const auto index = a.index && b.index
                               ? axes_.apply(Op::BitAnd, Type::I64, *a.index, *b.index)
                               : std::nullopt) {
      return make(a.term, index);
    }
    return {logic(Op::And, {a.term, b.term}), std::nullopt, intersection(a.if_true, b.if_true),
            combination(a.if_false, b.if_false)};
  }

  Value disjoin(const Value& a, const Value& b) { return negate(conjoin(negate(a), negate(b))); }

  Value choose(const Value& condition, const Value& a, const Value& b) {
    if (a.term == b.term) {
      return a;
    }
    if (terms_[a.term].type == Type::Bool) {
      return disjoin(conjoin(condition, a), conjoin(negate(condition), b));
    }
    return make(terms_.select(condition.term, a.term, b.term),
                condition.index && a.index && b.index
                    ? axes_.choose(*condition.index, *a.index, *b.index)
                    : std::nullopt);
  }

  // Gives false, and does nothing, if none of the active cells is among them.
  bool run_in(const Cells& cells, const std::function<void()>& work) {
    const Box outer = active_;
    active_ = overlap(outer, cells.box);
    const bool is_reached = !active_.is_empty();
    if (is_reached) {
      work();
    }
    active_ = outer;
    return is_reached;
  }

  Value evaluate_lazy(const ExprNode& node) {
    const Value first = evaluate(node.operands[0]);
    const auto side = [&](const Cells& cells, const Expr& operand) {
      std::optional<Value> value;
      run_in(cells, [&] { value = evaluate(operand); });
      return value;
    };
    const std::optional<Value> second =
        side(node.op == Op::Or ? first.if_false : first.if_true, node.operands[1]);
    if (node.op != Op::Select) {
      return !second              ? first
             : node.op == Op::And ? conjoin(first, *second)
                                  : disjoin(first, *second);
    }
    const std::optional<Value> third = side(first.if_false, node.operands[2]);
    return second && third ? choose(first, *second, *third)
           : second        ? *second
                           : third.value_or(first);
  }

  Index index_of(const Variable& pointer, const Expr& expr) {
    const std::optional<Index> index = evaluate(expr).index;
    if (!index) {
      throw Obstacle(cat("an index of '", pointer->name, "' is not a fixed offset from the cell"));
    }
    return *index;
  }

  // What the array holds in the cell by now.
  int current(int array) {
    const int old = terms_.tap(sweep_.arrays[array].pointer->type, array);
    const auto stored = state_.stores.find(array);
    return stored == state_.stores.end()
               ? old
               : terms_.select(stored->second.where.term, stored->second.value, old);
  }

  Value evaluate(const Expr& expr) {
    const ExprNode& node = *expr;
    if (node.op == Op::Constant) {
      return make_constant(expr);
    }
    if (node.op == Op::Read) {
      const auto known = state_.variables.find(node.variable);
      return known != state_.variables.end() ? known->second : make_constant(integer(0, node.type));
    }
    if (node.op == Op::Load) {
      const int term =
          taps_->load(node.variable, index_of(node.variable, node.operands[0]), active_);
      const Term tap = terms_[term];
      for (const Term& each : terms_.leaves(term, TermKind::Tap)) {
        if (tap.kind != TermKind::Tap || each.offset != Offset()) {
          read_nearby_.push_back(each.subject);
        }
      }
      return make(tap.kind == TermKind::Tap && tap.offset == Offset() ? current(tap.subject)
                                                                      : term);
    }
    return is_lazy(node.op)     ? evaluate_lazy(node)
           : node.op == Op::Not ? negate(evaluate(node.operands[0]))
                                : evaluate_operation(node);
  }

  Value evaluate_operation(const ExprNode& node) {
    Term term{
        .kind = TermKind::Operation, .type = node.type, .op = node.op, .function = node.function};
    std::vector<Index> indices;
    for (const Expr& operand : node.operands) {
      const Value value = evaluate(operand);
      term.operands.push_back(value.term);
      if (value.index) {
        indices.push_back(*value.index);
      }
      if ((node.op == Op::Divide || node.op == Op::Remainder) && term.operands.size() == 2 &&
          value.index && value.index->dimension() == Index::kNone) {
        term.operands[1] =
            terms_.constant(integer(static_cast<int64_t>(value.index->base), node.type));
      }
    }
    std::optional<Index> index;
    if (is_integer(node.type) && indices.size() == node.operands.size() && node.op != Op::Call) {
      const Type type = node.operands[0]->type;
      index = node.op == Op::ExactCast ? indices[0]
              : node.op == Op::Cast    ? axes_.convert_to(node.type, indices[0])
              : node.op == Op::Negate  ? axes_.apply(Op::Subtract, type, {}, indices[0])
              : node.op == Op::BitNot  ? axes_.apply(Op::Subtract, type, {-1}, indices[0])
                                       : axes_.apply(node.op, type, indices[0], indices[1]);
    }
    return make(terms_.add(std::move(term)), index);
  }

  void execute(const Block& block) {
    for (const Stmt& stmt : block) {
      if (++statements_ > kMaxStatements || terms_.size() > kMaxTermsOnTheWay) {
        throw Obstacle("a cell takes too many operations");
      }
      if (stmt.kind == StmtKind::Assign) {
        state_.variables[stmt.variable] = evaluate(stmt.value);
      } else if (stmt.kind == StmtKind::Store) {
        const int array = taps_->store(stmt.variable, index_of(stmt.variable, stmt.index), active_);
        state_.stores[array] = {evaluate(stmt.value).term, make_constant(boolean(true))};
      } else if (stmt.kind == StmtKind::If) {
        execute_branches(stmt);
      } else {
        unroll(stmt);
      }
    }
  }

  void unroll(const Stmt& loop) {
    const bool is_counted = loop.kind == StmtKind::For && !breaks_out(loop.body);
    const std::optional<Index> count = is_counted ? evaluate(loop.end).index : std::nullopt;
    if (!count || count->dimension() != Index::kNone || count->base > kMaxStatements) {
      throw Obstacle(loop.kind == StmtKind::Atomic ? "it has an atomic operation"
                                                   : "an inner loop is long, or its length varies");
    }
    for (int64_t trip = 0; trip < count->base; trip++) {
      state_.variables[loop.variable] = make_constant(integer(trip));
      execute(loop.body);
    }
  }

  void execute_branches(const Stmt& stmt) {
    const Value condition = evaluate(stmt.value);
    State other = state_;
    const bool has_first = run_in(condition.if_true, [&] { execute(stmt.body); });
    std::swap(other, state_);
    const bool has_second = run_in(condition.if_false, [&] { execute(stmt.otherwise); });
    if (!has_first || !has_second) {
      state_ = has_first ? other : state_;
      return;
    }
    // In the order of the text, so that equal loops give equal terms.
    for (const Variable& variable : assigned_variables(stmt)) {
      if (const auto first = other.variables.find(variable); first != other.variables.end()) {
        const auto [second, is_new] = state_.variables.insert(*first);
        second->second = is_new ? first->second : choose(condition, first->second, second->second);
      }
    }
    const Value never = make_constant(boolean(false));
    for (const auto& [array, first] : other.stores) {
      state_.stores.try_emplace(array, Stored{first.value, never});
    }
    for (auto& [array, second] : state_.stores) {
      const Stored first =
          other.stores.try_emplace(array, Stored{second.value, never}).first->second;
      second = {terms_.select(condition.term, first.value, second.value),
                choose(condition, first.where, second.where)};
    }
  }

  // Cells outside the grid get computed too, from whatever is at hand, so nothing may trap.
  void check_stores() const {
    size_t terms = 0;
    std::set<int> distinct;
    for (const Store& store : sweep_.stores) {
      if (std::ranges::count(read_nearby_, store.array) > 0) {
        throw Obstacle(cat("it reads other cells of '", sweep_.arrays[store.array].pointer->name,
                           "' while it updates that array"));
      }
      for (const int number : terms_.below(store.value)) {
        const Term& term = terms_[number];
        if ((term.op == Op::Divide || term.op == Op::Remainder) && is_integer(term.type) &&
            (terms_[term.operands[1]].kind != TermKind::Constant ||
             terms_[term.operands[1]].amount <= 0)) {
          throw Obstacle("it divides integers by a variable");
        }
        terms++;
        distinct.insert(number);
      }
    }
    if (terms == 0 || terms > kMaxTerms) {
      throw Obstacle(terms == 0 ? "it stores into no array" : "a cell takes too many operations");
    }
    if (terms - distinct.size() > kMaxRepeatedTerms) {
      throw Obstacle("its stores share too much of their arithmetic");
    }
  }

  const Nest& nest_;
  const Arguments& arguments_;
  const Facts& facts_;
  Sweep sweep_;
  Terms& terms_ = sweep_.terms;
  Axes axes_{sweep_.counts};
  Index centre_;
  std::optional<Taps> taps_;
  Box everywhere_;
  Box active_;
  State state_;
  std::vector<int> read_nearby_;
  int statements_ = 0;
};

}  // namespace

Sweep recognise(const Nest& nest, const Arguments& arguments, const Facts& facts) {
  if (!nest.is_parallel || !facts.loops[0].is_parallel) {
    throw Obstacle("it is serial");
  }
  if (!nest.accumulators.empty() || !nest.tallies.empty() || !nest.results.empty() ||
      !nest.finale.empty()) {
    throw Obstacle("it has a reduction, or leaves a scalar");
  }
  if (nest.has_private_arrays() || nest.is_cautious || needs_checks(facts)) {
    throw Obstacle(nest.has_private_arrays() ? "it has a local array" : "its indices are checked");
  }
  return Recogniser(nest, arguments, facts).run();
}

}  // namespace pp::compiler::stencil
