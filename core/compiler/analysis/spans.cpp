#include "analysis/spans.hpp"

#include <algorithm>

namespace pp::compiler {
namespace {

// Times any coefficient, this still fits a Wide.
constexpr Wide kMaxReach = Wide{1} << 31;

// A trusted index may reach the whole array, at any value.
Wide slope_of(const AccessFacts& access, const Variable& input) {
  return access.safety == Safety::Proved ? access.coefficient_of(input) : 0;
}

Arguments with_span(Arguments arguments, const Variable& input, const Interval& values) {
  arguments.scalars.erase(input.get());
  arguments.span = {input, static_cast<int64_t>(values.low), static_cast<int64_t>(values.high)};
  return arguments;
}

// The steps in that direction, 1 or -1, before an index leaves its array.
Wide find_reach(const Nest& nest, const Arguments& arguments, const Facts& facts, int direction) {
  Wide reach = kMaxReach;
  for (size_t site = 0; site < nest.accesses.size(); site++) {
    const AccessFacts& access = facts.accesses[site];
    const ArrayArgument& array = arguments.arrays[nest.accesses[site].array];
    if (const Wide slope = slope_of(access, arguments.span.input) * direction; slope != 0) {
      const Wide room =
          slope > 0 ? array.high - 1 - access.range.high : access.range.low - array.low;
      reach = std::min(reach, room / magnitude(slope));
    }
  }
  return reach;
}

bool have_same_verdicts(const Facts& a, const Facts& b) {
  const auto of_loop = [](const LoopFacts& loop) {
    return std::tuple(loop.is_parallel, loop.dependence);
  };
  const auto of_access = [](const AccessFacts& access) {
    return std::tuple(access.is_reached, access.safety);
  };
  return std::ranges::equal(a.loops, b.loops, {}, of_loop, of_loop) &&
         std::ranges::equal(a.accesses, b.accesses, {}, of_access, of_access);
}

// Whether each range is the exact one, swept along by its slope.
bool only_slides(const Facts& wide, const Facts& exact, const Variable& input,
                 const Interval& steps) {
  return std::ranges::equal(wide.accesses, exact.accesses, [&](const auto& all, const auto& one) {
    const Interval sweep = scaled(steps, slope_of(all, input));
    const auto is_bent = [&](const AccessFacts::Term& term) {
      return mentions(term.symbol, input) && !is_read_of(term.symbol, input);
    };
    return all.safety != Safety::Proved || !all.is_reached ||
           (std::ranges::none_of(all.terms, is_bent) &&
            all.range.low == one.range.low + sweep.low &&
            all.range.high == one.range.high + sweep.high);
  });
}

// One store covers what the others touch only while they all move together.
void keep_contents(const Nest& nest, const Variable& input, Facts& facts) {
  std::vector<std::optional<Wide>> slopes(facts.bindings.size());
  for (size_t site = 0; site < nest.accesses.size(); site++) {
    const Array& array = nest.arrays[nest.accesses[site].array];
    const Wide slope = slope_of(facts.accesses[site], input) * size_of(array.pointer->type);
    pp_access& access = facts.bindings[array.binding].access;
    if (access == PP_ACCESS_DISCARD && slopes[array.binding].value_or(slope) != slope) {
      access = PP_ACCESS_READ_WRITE;
    }
    slopes[array.binding] = slope;
  }
}

}  // namespace

bool only_offsets_indices(const Nest& nest, const Variable& input) {
  const auto has = [&](const Expr& expr) { return expr && mentions(expr, input); };
  return is_integer(input->type) && size_of(input->type) >= 4 &&
         std::ranges::any_of(nest.accesses, has, &Access::index) &&
         std::ranges::none_of(nest.loops, has, &LoopInfo::count) &&
         std::ranges::none_of(nest.loops, has, &LoopInfo::promise) &&
         std::ranges::none_of(nest.scopes, has, &Scope::guard) &&
         std::ranges::none_of(nest.divisions, has, &Division::divisor);
}

bool extend_to_span(const Nest& nest, const Variable& input, bool is_rising, Arguments& arguments,
                    Facts& facts) {
  const int64_t value = arguments.scalars.at(input.get()).i;
  // These use all of the range that the facts give, whether or not a launch touches it.
  if (needs_checks(facts) || !nest.tallies.empty() || nest.has_private_arrays() ||
      magnitude(value) >= kMaxReach || (value < 0 && !is_signed(input->type))) {
    return false;
  }
  const Arguments here = with_span(arguments, input, {value, value});
  const Interval limits = range_of(input->type);
  const Wide reach = std::min(find_reach(nest, here, find_facts(nest, here), is_rising ? 1 : -1),
                              is_rising ? limits.high - value : value - limits.low);
  if (reach <= 0) {
    return false;
  }
  const Interval steps = is_rising ? Interval{0, reach} : Interval{-reach, 0};
  Arguments spanned = with_span(arguments, input, {value + steps.low, value + steps.high});
  Facts wide = find_facts(nest, spanned);
  if (!have_same_verdicts(wide, facts) || !only_slides(wide, facts, input, steps)) {
    return false;
  }
  // Only exact values can show that a directive is wrong, so the far end gets a look too.
  Arguments last = arguments;
  last.scalars[input.get()].i = is_rising ? spanned.span.high : spanned.span.low;
  try {
    if (!have_same_verdicts(find_facts(nest, last), facts)) {
      return false;
    }
  } catch (const SourceError&) {
    return false;
  }
  wide.work = facts.work;
  wide.bindings = facts.bindings;
  keep_contents(nest, input, wide);
  arguments = std::move(spanned);
  facts = std::move(wide);
  return true;
}

Interval bytes_at(const Nest& nest, const Arguments& arguments, const Facts& facts, int binding,
                  int64_t value) {
  const auto& [input, low, high] = arguments.span;
  Interval bytes;
  bool moves = false;
  for (size_t site = 0; site < nest.accesses.size(); site++) {
    const int array = nest.accesses[site].array;
    const AccessFacts& access = facts.accesses[site];
    if (access.is_reached && nest.arrays[array].binding == binding) {
      const Interval sweep =
          scaled({low - Wide{value}, high - Wide{value}}, slope_of(access, input));
      const Wide size = size_of(nest.arrays[array].pointer->type);
      const Wide start = arguments.arrays[array].byte_offset;
      bytes = hull(bytes, {start + (access.range.low - sweep.low) * size,
                           start + (access.range.high - sweep.high + 1) * size - 1});
      moves = moves || mentions(nest.accesses[site].index, input);
    }
  }
  return moves ? bytes : facts.bindings[binding].bytes;
}

}  // namespace pp::compiler
