#include "analysis/facts.hpp"

#include <algorithm>

#include "analysis/dependence.hpp"
#include "analysis/iterations.hpp"
#include "analysis/loaded_indices.hpp"
#include "analysis/names.hpp"
#include "analysis/private_extents.hpp"
#include "analysis/uneven.hpp"

namespace pp::compiler {
namespace {

// Trips assumed for a loop whose length depends on data.
constexpr double kGuessedTrips = 32;

// An index that data lets range this widely is limited by nothing but its type.
constexpr Wide kUnbounded = Wide{1} << 30;

std::vector<Ranges> enter_scopes(const Nest& nest, const Arguments& arguments, Facts& facts) {
  std::vector<Ranges> scopes;
  scopes.reserve(nest.scopes.size());
  for (const Scope& scope : nest.scopes) {
    Ranges ranges = scope.parent < 0 ? Ranges(arguments.scalars) : scopes[scope.parent];
    double executions = scope.parent < 0 ? 1 : facts.executions[scope.parent];
    if (const auto& [input, low, high] = arguments.span; input && scope.parent < 0) {
      ranges.assume(binary(Op::GreaterEqual, read(input), integer(low, input->type)));
      ranges.assume(binary(Op::LessEqual, read(input), integer(high, input->type)));
    }
    if (scope.loop >= 0) {
      const LoopInfo& loop = nest.loops[scope.loop];
      const Interval count = ranges.add_counter(loop.counter, loop.count, loop.has_stable_count);
      const bool is_guess = count.size() >= kUnbounded && nest.depends_on_data(loop.count);
      const Wide twice_mean = std::max<Wide>(count.low, 0) + std::max<Wide>(count.high, 0);
      // A count that divides by zero belongs to a loop that is never entered.
      const bool is_undefined =
          nest.depends_on_inputs_only(loop.count) && !try_evaluate(loop.count, arguments.scalars);
      const double mean = static_cast<double>(twice_mean) / 2;
      // A row whose ends are clamped has a range, but is no longer for that.
      const std::optional<double> row = is_guess || nest.depends_on_data(loop.count)
                                            ? estimate_row_length(nest, arguments, scope.loop)
                                            : std::nullopt;
      facts.loops[scope.loop].trips = is_undefined ? 0
                                      : is_guess   ? row.value_or(kGuessedTrips)
                                                   : std::min(mean, row.value_or(mean));
      executions *= facts.loops[scope.loop].trips;
    } else if (scope.guard) {
      ranges.assume(scope.guard);
    }
    executions *= !ranges.is_reachable() ? 0 : scope.is_repeated ? kGuessedTrips : 1;
    facts.executions.push_back(executions);
    facts.work.operations += executions * scope.operations;
    facts.work.fp64_operations += executions * scope.fp64_operations;
    scopes.push_back(std::move(ranges));
  }
  return scopes;
}

// Refuses the access if one of its extreme iterations is outside the array. An index loaded as 8
// bits is taken to have every value.
void refuse_if_outside(const Nest& nest, const Arguments& arguments, const Access& access,
                       const ArrayArgument& array) {
  if (nest.scopes[access.scope].is_uncertain) {
    return;
  }
  for (const bool greatest : {true, false}) {
    const Expr index = rewrite(access.index, [&](const Expr& node) {
      if (node->op != Op::Load || size_of(node->type) != 1) {
        return node;
      }
      const Interval values = range_of(node->type);
      return integer(static_cast<int64_t>(greatest ? values.high : values.low), node->type);
    });
    for (int sample = 0; sample < kCornerSamples; sample++) {
      const std::optional<Values> point = sample_iteration(nest, arguments.scalars, access, sample);
      const std::optional<Scalar> value = point ? try_evaluate(index, *point) : std::nullopt;
      if (value && (value->i < array.low || value->i >= array.high)) {
        const SourceIndices source(nest.arrays[access.array].pointer);
        const std::string& name = source.name();
        throw SourceError(
            access.position,
            cat('\'', name, "' is too short: the loop ",
                has_load(access.index) ? "can reach " : "reaches ", name, '[', source.of(value->i),
                "], but ", extent_text(source.of(array.low), source.of(array.high)),
                has_load(access.index) ? "; an 8-bit index is taken to have every value, so pad "
                                         "the array, or guard or mask the index"
                                       : ""));
      }
    }
  }
}

// A CPU would trap, and a GPU would carry on with a wrong value.
void refuse_division_by_zero(const Nest& nest, const Arguments& arguments,
                             const Division& division) {
  const std::optional<Scalar> divisor = try_evaluate(division.divisor, arguments.scalars);
  if (!divisor || divisor->i != 0 || nest.scopes[division.scope].is_uncertain) {
    return;
  }
  for (int sample = 0; sample < kSamples; sample++) {
    if (sample_iteration(nest, arguments.scalars, {.scope = division.scope}, sample)) {
      throw SourceError(division.position, "integer division by zero");
    }
  }
}

// It is loaded, or runs up to a loaded count, as along a list of neighbours.
bool comes_from_data(const Nest& nest, const Access& access) {
  const auto is_counted_by_data = [&](const LoopInfo& loop) {
    return has_load(loop.count) && mentions(access.index, loop.counter);
  };
  return has_load(access.index) || (!nest.arrays[access.array].is_private &&
                                    (std::ranges::any_of(nest.loops, is_counted_by_data) ||
                                     (nest.depends_on_data(access.index) &&
                                      mentions(access.index, find_loaded_variables(nest.body)))));
}

AccessFacts bound_access(const Nest& nest, const Arguments& arguments, const Access& access,
                         const PrivateExtent& extent, Ranges& ranges) {
  if (!ranges.is_reachable()) {
    return {};
  }
  const Linear form = ranges.linear(access.index);
  AccessFacts facts{.is_reached = true, .constant = form.constant, .range = ranges.bound(form)};
  for (const auto& [number, coefficient] : form.terms) {
    facts.terms.push_back({ranges.symbol(number).expr, coefficient, ranges.symbol(number).range});
  }
  const Array& own = nest.arrays[access.array];
  const ArrayArgument array =
      own.is_private ? ArrayArgument{.high = extent.capacity} : arguments.arrays[access.array];
  const Interval valid{array.low, array.high - 1};
  if (facts.range.empty() || !valid.contains(facts.range) ||
      (own.is_private && !is_inside_private(nest, own, access.index, ranges))) {
    refuse_if_outside(nest, arguments, access, array);
    const bool is_trusted = nest.is_parallel && comes_from_data(nest, access) && !valid.empty() &&
                            !extent.is_capped && facts.range.size() >= kUnbounded;
    facts.safety = is_trusted ? Safety::Trusted : Safety::Checked;
    // A failed check is sent to the first element.
    facts.range = {array.low, std::max<Wide>(array.low, std::min(facts.range.high, valid.high))};
  }
  return facts;
}

// Whether the store surely writes every element of its range.
bool is_dense(const Nest& nest, const Access& access, const AccessFacts& facts) {
  if (access.kind != AccessKind::Write || !facts.is_reached || facts.safety != Safety::Proved ||
      nest.scopes[access.scope].is_uncertain) {
    return false;
  }
  for (const int scope : nest.path_to(access.scope)) {
    const int loop = nest.scopes[scope].loop;
    if (nest.scopes[scope].guard ||
        (loop >= 0 && !nest.depends_on_inputs_only(nest.loops[loop].count))) {
      return false;
    }
  }
  std::vector<AccessFacts::Term> terms = facts.terms;
  std::ranges::sort(terms, {}, [](const auto& term) { return magnitude(term.coefficient); });
  Wide covered = 1;
  for (const auto& [symbol, coefficient, range] : terms) {
    if (symbol->op != Op::Read || nest.depends_on_data(symbol) ||
        (range.size() > 1 && magnitude(coefficient) > covered)) {
      return false;
    }
    covered += magnitude(coefficient) * (range.size() - 1);
  }
  return covered == facts.range.size();
}

void measure_bindings(const Nest& nest, const Arguments& arguments, Facts& facts) {
  facts.bindings.resize(nest.results_binding + 1);
  std::vector<Interval> overwritten(facts.bindings.size());
  std::vector<double> traffic(2 * nest.arrays.size());
  for (size_t site = 0; site < nest.accesses.size(); site++) {
    const Access& access = nest.accesses[site];
    const AccessFacts& known = facts.accesses[site];
    const Array& array = nest.arrays[access.array];
    if (!known.is_reached || array.is_private) {
      continue;
    }
    const Wide size = size_of(array.pointer->type);
    const Wide start = arguments.arrays[access.array].byte_offset;
    const Interval bytes{start + known.range.low * size, start + (known.range.high + 1) * size - 1};
    BindingFacts& binding = facts.bindings[array.binding];
    binding.bytes = hull(binding.bytes, bytes);
    binding.is_read = binding.is_read || access.kind != AccessKind::Write;
    if (access.kind != AccessKind::Read && access.value) {
      binding.access = PP_ACCESS_READ_WRITE;
    }
    if (bytes.size() > overwritten[array.binding].size() && is_dense(nest, access, known)) {
      overwritten[array.binding] = bytes;
    }
    facts.touched[access.array] = hull(facts.touched[access.array], known.range);
    traffic[2 * access.array + (access.kind == AccessKind::Read ? 0 : 1)] += known.executions;
  }
  for (const Variable& variable : used_variables(nest.finale)) {
    if (const int array = nest.array_of(variable); array >= 0) {
      const Wide start = arguments.arrays[array].byte_offset;
      BindingFacts& binding = facts.bindings[nest.arrays[array].binding];
      binding = {hull(binding.bytes, {start, start + size_of(variable->type) - 1}),
                 PP_ACCESS_READ_WRITE, true};
    }
  }
  for (size_t i = 0; i < facts.bindings.size(); i++) {
    BindingFacts& binding = facts.bindings[i];
    if (!binding.is_read && !overwritten[i].empty() && overwritten[i].contains(binding.bytes)) {
      binding.access = PP_ACCESS_DISCARD;
    }
  }
  for (size_t i = 0; i < traffic.size(); i++) {
    facts.work.bytes += std::min(traffic[i], static_cast<double>(facts.touched[i / 2].size())) *
                        static_cast<double>(size_of(nest.arrays[i / 2].pointer->type));
  }
}

Marking marking_in_force(const LoopInfo& loop, const Arguments& arguments) {
  const bool holds =
      !loop.promise || try_evaluate(loop.promise, arguments.scalars).value_or(Scalar()).i != 0;
  return holds ? loop.marking : std::min(loop.marking, Marking::Auto);
}

void judge_loops(const Nest& nest, const Arguments& arguments, Facts& facts) {
  std::vector<double> parallelism(nest.scopes.size(), 1);
  for (size_t scope = 1; scope < nest.scopes.size(); scope++) {
    parallelism[scope] = parallelism[nest.scopes[scope].parent];
    const int site = nest.scopes[scope].loop;
    if (site < 0 || !nest.loops[site].obstacle.empty() ||
        (site > 0 && !facts.loops[0].is_parallel)) {
      continue;
    }
    LoopFacts& loop = facts.loops[site];
    loop.marking = marking_in_force(nest.loops[site], arguments);
    test_dependence(nest, arguments, facts, site, loop);
    loop.is_parallel = loop.dependence <= Dependence::Denied;
    if (loop.is_parallel && nest.loops[site].ordered.empty()) {
      parallelism[scope] *= std::max(loop.trips, 1.0);
    }
  }
  facts.work.parallelism = std::ranges::max(parallelism);
}

}  // namespace

Wide AccessFacts::coefficient_of(const Variable& counter) const {
  const auto found = std::ranges::find_if(
      terms, [&](const Term& term) { return is_read_of(term.symbol, counter); });
  return found == terms.end() ? 0 : found->coefficient;
}

bool needs_checks(const Facts& facts) {
  return std::ranges::count(facts.accesses, Safety::Checked, &AccessFacts::safety) > 0;
}

std::string extent_text(int64_t low, int64_t high) {
  return cat("it has ", high - low, high - low == 1 ? " element" : " elements",
             low == 0 ? "" : cat(", numbered from ", low, " through this pointer"));
}

Facts find_facts(const Nest& nest, const Arguments& arguments) {
  Facts facts;
  facts.loops.resize(nest.loops.size());
  for (const Division& division : nest.divisions) {
    refuse_division_by_zero(nest, arguments, division);
  }
  std::vector<Ranges> scopes = enter_scopes(nest, arguments, facts);
  std::vector<PrivateExtent> extents;
  for (const Array& array : nest.arrays) {
    extents.push_back(array.length ? find_private_extent(nest, array, scopes[array.scope])
                                   : PrivateExtent());
    facts.touched.push_back({0, extents.back().capacity - 1});
  }
  for (const Access& access : nest.accesses) {
    facts.accesses.push_back(
        bound_access(nest, arguments, access, extents[access.array], scopes[access.scope]));
    facts.accesses.back().executions = facts.executions[access.scope];
  }
  measure_bindings(nest, arguments, facts);
  facts.work.parallelism = 1;
  if (nest.is_parallel) {
    judge_loops(nest, arguments, facts);
  }
  return facts;
}

}  // namespace pp::compiler
