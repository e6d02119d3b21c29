#include "analysis/dependence.hpp"

#include <algorithm>
#include <utility>

#include "analysis/accesses.hpp"
#include "analysis/iterations.hpp"
#include "analysis/pointers.hpp"

namespace pp::compiler {
namespace {

// Steps of one search. The subscripts of a multi-dimensional array need a handful.
constexpr int kSearchBudget = 256;

struct Unknown {
  Wide coefficient;
  Interval range;
  bool is_nonzero = false;
  const VariableInfo* counter = nullptr;
  Wide value = 0;
};

// Solves sum(coefficient * value) = target within the ranges, largest coefficient first.
class Equation {
 public:
  explicit Equation(std::vector<Unknown> unknowns) : unknowns_(std::move(unknowns)) {
    std::ranges::stable_sort(unknowns_, std::greater(),
                             [](const Unknown& unknown) { return magnitude(unknown.coefficient); });
  }

  const std::vector<Unknown>& unknowns() const { return unknowns_; }
  bool gave_up() const { return budget_ <= 0; }

  // Whether `accept` took a solution.
  bool solve(Wide target, const std::function<bool()>& accept, size_t first = 0) {
    if (first == unknowns_.size()) {
      return target == 0 && accept();
    }
    Unknown& unknown = unknowns_[first];
    Interval rest{0, 0};
    Wide divisor = magnitude(unknown.coefficient);
    for (size_t i = first + 1; i < unknowns_.size(); i++) {
      const Interval part = scaled(unknowns_[i].range, unknowns_[i].coefficient);
      rest = {rest.low + part.low, rest.high + part.high};
      for (Wide other = magnitude(unknowns_[i].coefficient); other != 0;) {
        divisor = std::exchange(other, divisor % other);
      }
    }
    if (target % divisor != 0) {
      return false;
    }
    const Wide step = magnitude(unknown.coefficient);
    const Interval needed =
        scaled({target - rest.high, target - rest.low}, unknown.coefficient < 0 ? -1 : 1);
    const Wide last = std::min(unknown.range.high, floor_divide(needed.high, step));
    for (Wide value = std::max(unknown.range.low, -floor_divide(-needed.low, step));
         value <= last && --budget_ > 0; value++) {
      unknown.value = value;
      if ((value != 0 || !unknown.is_nonzero) &&
          solve(target - value * unknown.coefficient, accept, first + 1)) {
        return true;
      }
    }
    return false;
  }

 private:
  std::vector<Unknown> unknowns_;
  int budget_ = kSearchBudget;
};

struct Side {
  const Access& access;
  const AccessFacts& facts;
  Wide origin;  // of its pointer in the binding, in elements
};

class PairTest {
 public:
  PairTest(const Nest& nest, const Arguments& arguments, int loop, Side write, Side other)
      : nest_(nest),
        arguments_(arguments),
        loop_(loop),
        counter_(nest.loops[loop].counter),
        write_(write),
        other_(other) {}

  bool is_independent() const {
    const auto separates = [&](const AccessFacts::Term& term) {
      return !is_read_of(term.symbol, counter_) && mentions(term.symbol, counter_) &&
             never_meet(false, term.symbol) &&
             never_repeats(nest_.loops[loop_], arguments_.scalars, term.symbol);
    };
    return never_meet(false) || never_meet(true) ||
           std::ranges::any_of(write_.facts.terms, separates);
  }

  // With `parts_counters`, the loop's counter is an unknown of its own on each side. That shows
  // that a[i][j] and a[j][i] meet only within an iteration. `distinct` is a symbol that is taken to
  // differ in every iteration, as a periodic `(j + 1) % n` does.
  bool never_meet(bool parts_counters, const Expr& distinct = nullptr) const {
    std::vector<Unknown> unknowns;
    auto add = [&](Wide coefficient, const Interval& range) {
      // Terms of one size act as a single subscript.
      const Interval part = scaled(range, coefficient < 0 ? -1 : 1);
      const auto found = std::ranges::find(unknowns, magnitude(coefficient), &Unknown::coefficient);
      if (found != unknowns.end()) {
        found->range = {found->range.low + part.low, found->range.high + part.high};
      } else if (coefficient != 0) {
        unknowns.push_back({magnitude(coefficient), part});
      }
    };
    const Wide stride = write_.facts.coefficient_of(counter_);
    const bool is_uniform = stride != 0 && stride == other_.facts.coefficient_of(counter_);
    if (parts_counters &&
        (is_uniform || stride == 0 || other_.facts.coefficient_of(counter_) == 0)) {
      return false;
    }
    Interval counters;
    std::vector<Unknown> own;
    for (const Side* side : {&write_, &other_}) {
      const Side& opposite = side == &write_ ? other_ : write_;
      for (const auto& term : side->facts.terms) {
        const auto twin = std::ranges::find_if(opposite.facts.terms, [&](const auto& candidate) {
          return same(candidate.symbol, term.symbol);
        });
        if (is_uniform && is_read_of(term.symbol, counter_)) {
          counters = hull(counters, term.range);
        } else if (parts_counters && is_read_of(term.symbol, counter_)) {
          own.push_back({side == &write_ ? term.coefficient : -term.coefficient, term.range, false,
                         counter_.get()});
        } else if (twin != opposite.facts.terms.end() && same(term.symbol, distinct) &&
                   twin->coefficient == term.coefficient) {
          if (side == &write_) {
            const Wide most = hull(term.range, twin->range).size() - 1;
            own.push_back({term.coefficient, {-most, most}, true});
          }
        } else if (twin == opposite.facts.terms.end() || nest_.varies_in(term.symbol, loop_)) {
          add(side == &write_ ? term.coefficient : -term.coefficient, term.range);
        } else if (side == &write_) {
          add(term.coefficient - twin->coefficient, term.range);
        }
      }
    }
    if (is_uniform) {
      unknowns.push_back({stride, {1 - counters.size(), counters.size() - 1}, true});
    }
    unknowns.insert(unknowns.end(), own.begin(), own.end());
    Equation equation(std::move(unknowns));
    const auto differ = [&] {
      std::vector<Wide> values;
      for (const Unknown& unknown : equation.unknowns()) {
        if (unknown.counter != nullptr) {
          values.push_back(unknown.value);
        }
      }
      return values.empty() || values[0] != values[1];
    };
    return !equation.solve(gap(), differ) && !equation.gave_up();
  }

  bool has_conflict(double trips) const {
    const bool is_conditional =
        write_.access.may_keep_value || nest_.scopes[write_.access.scope].is_uncertain;
    // Row k of Floyd-Warshall: every iteration reads it, and the one that could store it never
    // does.
    if (is_conditional && other_.access.kind == AccessKind::Read &&
        write_.facts.coefficient_of(counter_) != other_.facts.coefficient_of(counter_)) {
      return false;
    }
    // More iterations than elements, as in a histogram that lacks its atomic.
    if (&write_.access == &other_.access && write_.access.scope == nest_.loops[loop_].scope &&
        trips > static_cast<double>(write_.facts.range.size())) {
      return true;
    }
    if (nest_.depends_on_data(write_.access.index) && meets_neighbour(trips)) {
      return true;
    }
    for (int sample = 0; sample < kSamples; sample++) {
      if (meets(write_, other_, sample) || meets(other_, write_, sample)) {
        return true;
      }
    }
    return false;
  }

 private:
  // Data that is fixed throughout the loop cancels out, as in `a[first + i] = a[first + i + 1]`.
  bool meets_neighbour(double trips) const {
    auto cancel = [&](const AccessFacts::Term& a, const AccessFacts::Term& b) {
      const bool is_counter = a.symbol->op == Op::Read && !nest_.depends_on_data(a.symbol);
      return a.coefficient == b.coefficient && same(a.symbol, b.symbol) &&
             (is_counter || !nest_.varies_in(a.symbol, loop_));
    };
    const auto& terms = write_.facts.terms;
    if (terms.size() != other_.facts.terms.size() || !std::ranges::all_of(terms, [&](auto& a) {
          return std::ranges::any_of(other_.facts.terms, [&](auto& b) { return cancel(a, b); });
        })) {
      return false;
    }
    const Wide stride = write_.facts.coefficient_of(counter_);
    if (stride == 0 || gap() == 0) {
      return stride == 0 && gap() == 0;
    }
    // A guard may keep the two apart, as in a red-black sweep.
    auto is_guarded = [&](const Access& access) {
      return std::ranges::any_of(nest_.path_to(access.scope), [&](int scope) {
        const Expr& guard = nest_.scopes[scope].guard;
        return guard && mentions(guard, counter_);
      });
    };
    return gap() % stride == 0 && static_cast<double>(magnitude(gap() / stride)) < trips &&
           !is_guarded(write_.access) && !is_guarded(other_.access);
  }

  Wide gap() const {
    return other_.origin + other_.facts.constant - write_.origin - write_.facts.constant;
  }

  // Whether another iteration of `sought` reaches the element of one sample of `given`.
  bool meets(const Side& given, const Side& sought, int sample) const {
    if (nest_.depends_on_data(given.access.index) || nest_.depends_on_data(sought.access.index)) {
      return false;
    }
    const std::optional<Values> from =
        sample_iteration(nest_, arguments_.scalars, given.access, sample);
    const std::optional<Scalar> index =
        from ? try_evaluate(given.access.index, *from) : std::nullopt;
    if (!index) {
      return false;
    }
    const Wide wanted = given.origin + index->i - sought.origin;
    const int64_t own = from->at(counter_.get()).i;
    auto reaches = [&](const Values& fixed, int64_t counter) {
      const auto to =
          iteration_at(nest_, arguments_.scalars, sought.access, [&](int loop, int64_t) {
            const VariableInfo* variable = nest_.loops[loop].counter.get();
            return loop == loop_ ? counter : fixed.contains(variable) ? fixed.at(variable).i : 0;
          });
      const std::optional<Scalar> found =
          to ? try_evaluate(sought.access.index, *to) : std::nullopt;
      return counter != own && found && found->i == wanted;
    };
    if (reaches(*from, own + 1) || reaches(*from, own - 1)) {
      return true;
    }

    std::vector<Unknown> unknowns;
    Wide target = wanted - sought.facts.constant;
    for (const auto& [symbol, coefficient, range] : sought.facts.terms) {
      if (!nest_.varies_in(symbol, loop_)) {
        target -= coefficient * try_evaluate(symbol, *from).value_or(Scalar()).i;
      } else if (symbol->op == Op::Read) {
        unknowns.push_back({coefficient, range, false, symbol->variable.get()});
      } else {
        return false;
      }
    }
    Equation equation(std::move(unknowns));
    return equation.solve(target, [&] {
      Values solution = *from;
      for (const Unknown& unknown : equation.unknowns()) {
        solution[unknown.counter].i = static_cast<int64_t>(unknown.value);
      }
      if (sought.facts.coefficient_of(counter_) != 0) {
        return reaches(solution, solution.at(counter_.get()).i);
      }
      return reaches(solution, own + 1) || reaches(solution, own - 1);
    });
  }

  const Nest& nest_;
  const Arguments& arguments_;
  int loop_;
  Variable counter_;
  Side write_;
  Side other_;
};

AccessFacts in_bytes(AccessFacts facts, Wide size, Wide start) {
  facts.constant = start + facts.constant * size;
  for (AccessFacts::Term& term : facts.terms) {
    term.coefficient *= size;
  }
  return facts;
}

// For accesses of different types, or that lie part of an element apart.
Dependence test_bytes(const Nest& nest, const Arguments& arguments, const Facts& facts, int loop,
                      size_t first, size_t second) {
  const Access& write = nest.accesses[first];
  const Access& other = nest.accesses[second];
  const Variable& written = nest.arrays[write.array].pointer;
  const Variable& used = nest.arrays[other.array].pointer;
  const AccessFacts one = in_bytes(facts.accesses[first], size_of(written->type),
                                   arguments.arrays[write.array].byte_offset);
  const AccessFacts two = in_bytes(facts.accesses[second], size_of(used->type),
                                   arguments.arrays[other.array].byte_offset);
  Wide period = 0;
  for (const AccessFacts* side : {&one, &two}) {
    for (const AccessFacts::Term& term : side->terms) {
      for (Wide rest = magnitude(term.coefficient); rest != 0;) {
        period = std::exchange(rest, period % rest);
      }
    }
  }
  // Only views that were made for it may share bytes, even within one iteration.
  const bool may_share = written->is_punned && used->is_punned && written->viewed == used->viewed;
  for (Wide apart = 1 - size_of(written->type); apart < size_of(used->type); apart++) {
    const Wide gap = two.constant + apart - one.constant;
    if (period == 0 ? gap != 0 : gap % period != 0) {
      continue;
    }
    if (!may_share) {
      return Dependence::Found;
    }
    if (!PairTest(nest, arguments, loop, {write, one, 0}, {other, two, apart}).is_independent()) {
      const auto is_unsure = [&](const Access& access) {
        return nest.scopes[access.scope].is_uncertain || nest.depends_on_data(access.index);
      };
      return !is_unsure(write) && !is_unsure(other)           ? Dependence::Found
             : facts.loops[loop].marking == Marking::Parallel ? Dependence::Denied
                                                              : Dependence::Unknown;
    }
  }
  return Dependence::None;
}

Dependence test_pair(const Nest& nest, const Arguments& arguments, const Facts& facts, int loop,
                     size_t first, size_t second) {
  const Access& write = nest.accesses[first];
  const Access& other = nest.accesses[second];
  const Marking marking = facts.loops[loop].marking;
  const bool is_one_array = write.array == other.array;
  const Wide size = size_of(nest.arrays[write.array].pointer->type);
  const Wide other_size = size_of(nest.arrays[other.array].pointer->type);
  const Wide start = arguments.arrays[write.array].byte_offset;
  const Wide other_start = arguments.arrays[other.array].byte_offset;
  auto bytes = [&](size_t site, Wide origin, Wide element) {
    const Interval& range = facts.accesses[site].range;
    return Interval{origin + range.low * element, origin + (range.high + 1) * element - 1};
  };
  if (!bytes(first, start, size).overlaps(bytes(second, other_start, other_size))) {
    return Dependence::None;
  }
  if (nest.arrays[write.array].pointer->type != nest.arrays[other.array].pointer->type ||
      (start - other_start) % size != 0) {
    return test_bytes(nest, arguments, facts, loop, first, second);
  }
  if (write.kind == AccessKind::Atomic && other.kind == AccessKind::Atomic) {
    // Only a directive may reorder atomics whose order shows.
    const bool is_free = write.is_commutative || marking >= Marking::Simd;
    return is_one_array && is_free ? Dependence::None : Dependence::Found;
  }
  if (!is_one_array && (write.is_commutative || other.is_commutative)) {
    return Dependence::Found;
  }
  const PairTest test(nest, arguments, loop, {write, facts.accesses[first], 0},
                      {other, facts.accesses[second], (other_start - start) / size});
  if (store_same_value(nest, write, other, loop) || test.is_independent()) {
    return Dependence::None;
  }
  const bool is_in_place = start == other_start && same(write.index, other.index);
  if (!is_one_array && !is_in_place) {
    return Dependence::Found;
  }
  // `simd` allows the dependences that lockstep keeps, as in a[i] = a[i + skip[i]]. One between
  // equal indices runs both ways, and lockstep would break it.
  const bool is_denied =
      marking == Marking::Parallel || (marking == Marking::Simd && same(write.index, other.index));
  if (!is_denied) {
    return Dependence::Unknown;
  }
  return test.has_conflict(facts.loops[loop].trips) ? Dependence::Found : Dependence::Denied;
}

}  // namespace

void test_dependence(const Nest& nest, const Arguments& arguments, const Facts& facts, int loop,
                     LoopFacts& verdict) {
  std::vector<size_t> sites;
  for (size_t site = 0; site < nest.accesses.size(); site++) {
    const Access& access = nest.accesses[site];
    const bool is_own = nest.is_inside(nest.arrays[access.array].scope, loop);
    if (facts.accesses[site].is_reached && nest.is_inside(access.scope, loop) && !is_own) {
      sites.push_back(site);
    }
  }
  for (const size_t first : sites) {
    const Access& write = nest.accesses[first];
    for (const size_t second : sites) {
      const Access& other = nest.accesses[second];
      const Array& written = nest.arrays[write.array];
      const Array& used = nest.arrays[other.array];
      if (!write.value || written.binding != used.binding || !nest.may_alias(written, used)) {
        continue;
      }
      const Dependence found = test_pair(nest, arguments, facts, loop, first, second);
      if (found > verdict.dependence) {
        verdict.dependence = found;
        verdict.array = write.array;
        const bool is_one = whole_of(written.pointer) == whole_of(used.pointer);
        verdict.other_array = is_one ? -1 : other.array;
      }
      if (found == Dependence::Found) {
        return;
      }
    }
  }
}

}  // namespace pp::compiler
