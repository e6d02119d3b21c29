#include "schedule/point_vectors.hpp"

#include <algorithm>

#include "analysis/polynomial.hpp"

namespace pp::compiler {
namespace {

// The search takes quadratic time.
constexpr size_t kMostSites = 512;

// An element, as a row and a constant from there.
struct Place {
  Variable pointer;
  Expr index;
  Polynomial row;
  int64_t column = 0;
};

struct Touch {
  Place place;
  Expr load;  // null if the statement itself accesses it
  bool is_sure = true;
};

// One aligned vector.
struct Span {
  Place start;
  int width = 0;

  unsigned all() const { return (1U << width) - 1; }
};

class Joiner {
 public:
  Joiner(const Builder& builder, Block& block)
      : nest_(builder.nest), aligned_(builder.choice.aligned_arrays), block_(block) {}

  void run() {
    for (size_t at = 0; at < block_.size(); at++) {
      while (is_plain(at) && join_loads_from(at)) {
        at++;
      }
    }
    for (size_t at = 0; at < block_.size(); at++) {
      if (block_[at].kind == StmtKind::Store) {
        const std::vector<Span> spans =
            spans_around(place_of(block_[at].variable, block_[at].index));
        std::ranges::any_of(spans, [&](const Span& span) { return join_stores(at, span); });
      }
    }
  }

 private:
  bool is_plain(size_t at) const {
    return at < block_.size() &&
           (block_[at].kind == StmtKind::Assign || accesses_memory(block_[at]));
  }

  Place place_of(const Variable& pointer, const Expr& index) {
    Place place{pointer, index, polynomials_.expand(index)};
    if (const auto constant = place.row.find({}); constant != place.row.end()) {
      place.column = constant->second;
      place.row.erase(constant);
    }
    return place;
  }

  // In the order in which they happen.
  std::vector<Touch> touches_of(const Stmt& stmt) {
    std::vector<Touch> touches;
    for_each_operand(stmt, [&](const Expr& operand) { add_loads(operand, true, touches); });
    if (accesses_memory(stmt)) {
      touches.push_back({place_of(stmt.variable, stmt.index)});
    }
    return touches;
  }

  void add_loads(const Expr& expr, bool is_sure, std::vector<Touch>& touches) {
    for (size_t i = 0; i < expr->operands.size(); i++) {
      add_loads(expr->operands[i], is_sure && (i == 0 || !is_lazy(expr->op)), touches);
    }
    if (expr->op == Op::Load) {
      touches.push_back({place_of(expr->variable, expr->operands[0]), expr, is_sure});
    }
  }

  int origin_of(const Variable& pointer) const {
    const int array = nest_.array_of(pointer);
    return array < 0 ? -1 : aligned_[array];
  }

  // Widest first.
  std::vector<Span> spans_around(const Place& place) const {
    std::vector<Span> spans;
    const auto most = static_cast<int>(kVectorBytes / size_of(place.pointer->type));
    for (int width = most; width > 1 && origin_of(place.pointer) >= 0; width /= 2) {
      const auto keeps_alignment = [&](const auto& term) { return term.second % width == 0; };
      if (std::ranges::all_of(place.row, keeps_alignment)) {
        const int64_t phase = place.column & (width - 1);
        spans.push_back(
            {{place.pointer, simplify_index(place.index - phase), place.row, place.column - phase},
             width});
      }
    }
    return spans;
  }

  bool may_alias(const Variable& a, const Variable& b) const {
    const int first = nest_.array_of(a);
    const int second = nest_.array_of(b);
    return first >= 0 && second >= 0 && nest_.may_alias(nest_.arrays[first], nest_.arrays[second]);
  }

  bool is_in_row(const Place& place, const Span& span) const {
    return origin_of(place.pointer) == origin_of(span.start.pointer) && place.row == span.start.row;
  }

  // A bit for each of the span's elements that `length` from the place on may be.
  unsigned overlap(const Place& place, int64_t length, const Span& span) const {
    if (!is_in_row(place, span)) {
      return may_alias(place.pointer, span.start.pointer) ? span.all() : 0;
    }
    unsigned bits = 0;
    for (int i = 0; i < span.width; i++) {
      const int64_t column = span.start.column + i;
      bits |= column >= place.column && column - place.column < length ? 1U << i : 0;
    }
    return bits;
  }

  // Which of the span's elements the place surely is, or -1.
  int element_of(const Place& place, const Span& span) const {
    const bool is_inside = place.pointer == span.start.pointer && place.row == span.start.row &&
                           overlap(place, 1, span) != 0;
    return is_inside ? static_cast<int>(place.column - span.start.column) : -1;
  }

  static int64_t length_of(const Stmt& stmt) {
    return std::max<int64_t>({1, std::ssize(stmt.results), std::ssize(stmt.values)});
  }

  bool moves(const Stmt& stmt, const Span& span) const {
    return mentions(span.start.index, assigned_variables(stmt)) ||
           (writes_memory(stmt) && any_node(span.start.index, [&](const Expr& node) {
              return node->op == Op::Load && may_alias(node->variable, stmt.variable);
            }));
  }

  bool join_loads_from(size_t at) {
    for (const Touch& touch : touches_of(block_[at])) {
      if (touch.load && touch.is_sure &&
          std::ranges::any_of(spans_around(touch.place),
                              [&](const Span& span) { return join_loads(at, span); })) {
        return true;
      }
    }
    return false;
  }

  bool join_loads(size_t first, const Span& span) {
    std::vector<unsigned> valid;  // for each statement: the elements that no store has changed
    unsigned loaded = 0;
    for (size_t at = first, fresh = span.all(); is_plain(at) && fresh != 0; at++) {
      const Stmt& stmt = block_[at];
      valid.push_back(static_cast<unsigned>(fresh));
      for (const Touch& touch : touches_of(stmt)) {
        const int element = touch.load && touch.is_sure ? element_of(touch.place, span) : -1;
        loaded |= element >= 0 ? valid.back() & 1U << element : 0;
        fresh &= !touch.load && writes_memory(stmt) ? ~overlap(touch.place, length_of(stmt), span)
                                                    : span.all();
      }
      fresh = moves(stmt, span) ? 0 : fresh;
    }
    if (loaded != span.all()) {
      return false;
    }
    Stmt vector = simple_stmt(StmtKind::LoadVector, block_[first].position);
    vector.variable = span.start.pointer;
    vector.index = span.start.index;
    for (int i = 0; i < span.width; i++) {
      vector.results.push_back(make_variable(vector.variable->name, vector.variable->type));
    }
    for (size_t i = 0; i < valid.size(); i++) {
      const ExprRewriter replace = [&](const Expr& node) {
        const bool is_candidate = node->op == Op::Load && node->variable == vector.variable;
        const int element =
            is_candidate ? element_of(place_of(node->variable, node->operands[0]), span) : -1;
        return element >= 0 && (valid[i] >> element & 1) != 0 ? read(vector.results[element])
                                                              : node;
      };
      rewrite_operands(block_[first + i],
                       [&](const Expr& operand) { return rewrite(operand, replace); });
    }
    block_.insert(block_.begin() + static_cast<ptrdiff_t>(first), std::move(vector));
    return true;
  }

  bool join_stores(size_t first, const Span& span) {
    std::vector<size_t> stores(span.width);
    unsigned delayed = 0;
    size_t at = first;
    for (; delayed != span.all(); at++) {
      if (!is_plain(at) || moves(block_[at], span)) {
        return false;
      }
      const Stmt& stmt = block_[at];
      for (const Touch& touch : touches_of(stmt)) {
        if ((overlap(touch.place, touch.load ? 1 : length_of(stmt), span) & delayed) != 0) {
          return false;
        }
        const bool is_store = !touch.load && stmt.kind == StmtKind::Store;
        if (const int element = is_store ? element_of(touch.place, span) : -1; element >= 0) {
          stores[element] = at;
          delayed |= 1U << element;
        }
      }
    }
    Stmt vector = simple_stmt(StmtKind::StoreVector, block_[first].position);
    vector.variable = span.start.pointer;
    vector.index = span.start.index;
    for (const size_t store : stores) {
      const Variable value = make_variable(vector.variable->name, vector.variable->type);
      block_[store] = assign(value, block_[store].value);
      vector.values.push_back(read(value));
    }
    block_.insert(block_.begin() + static_cast<ptrdiff_t>(at), std::move(vector));
    return true;
  }

  const Nest& nest_;
  const std::vector<int>& aligned_;
  Block& block_;
  Polynomials polynomials_;
};

bool is_aligned(const Survey& survey, int array) {
  const Array& known = survey.nest.arrays[array];
  if (known.is_private || known.binding >= survey.nest.results_binding) {
    return false;
  }
  const ArrayArgument& argument = survey.arguments.arrays[array];
  return size_of(known.pointer->type) >= 4 && !known.pointer->viewed &&
         argument.alignment >= kVectorBytes && argument.byte_offset % kVectorBytes == 0;
}

bool starts_pair(const Survey& survey, const std::vector<int>& sites, int site) {
  const Access& access = survey.nest.accesses[site];
  const AccessFacts& known = survey.facts.accesses[site];
  const auto is_even = [](const AccessFacts::Term& term) { return term.coefficient % 2 == 0; };
  return access.kind != AccessKind::Atomic && !known.terms.empty() && known.constant % 2 == 0 &&
         std::ranges::all_of(known.terms, is_even) && is_aligned(survey, access.array) &&
         std::ranges::any_of(sites, [&](int other) {
           const Access& next = survey.nest.accesses[other];
           return next.array == access.array && next.kind == access.kind &&
                  next.scope == access.scope &&
                  survey.facts.accesses[other].constant == known.constant + 1;
         });
}

}  // namespace

void choose_point_vectors(const Survey& survey, Choice& choice) {
  const Nest& nest = survey.nest;
  const std::vector<int> sites = survey.sites_in(0);
  if (choice.strategy != Strategy::Points || !choice.layouts.empty() || survey.is_generic ||
      sites.size() > kMostSites || needs_checks(survey.facts) ||
      std::ranges::any_of(nest.arrays, [](const Array& each) { return each.pointer->is_punned; }) ||
      std::ranges::none_of(sites, [&](int site) { return starts_pair(survey, sites, site); })) {
    return;
  }
  for (int array = 0; array < std::ssize(nest.arrays); array++) {
    const auto is_twin = [&](int other) {
      return is_aligned(survey, other) &&
             nest.arrays[other].binding == nest.arrays[array].binding &&
             nest.arrays[other].pointer->type == nest.arrays[array].pointer->type &&
             survey.arguments.arrays[other].byte_offset ==
                 survey.arguments.arrays[array].byte_offset;
    };
    int origin = is_aligned(survey, array) ? 0 : -1;
    while (origin >= 0 && !is_twin(origin)) {
      origin++;
    }
    choice.aligned_arrays.push_back(origin);
  }
}

void join_point_vectors(const Builder& builder, Block& block) {
  if (builder.choice.aligned_arrays.empty()) {
    return;
  }
  for (Stmt& stmt : block) {
    join_point_vectors(builder, stmt.body);
    join_point_vectors(builder, stmt.otherwise);
  }
  Joiner(builder, block).run();
}

}  // namespace pp::compiler
