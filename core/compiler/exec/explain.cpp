#include "exec/explain.hpp"

#include <algorithm>
#include <charconv>

#include "analysis/names.hpp"

namespace pp::compiler {
namespace {

std::string array_name(const Nest& nest, int array) {
  return cat('\'', nest.arrays[array].pointer->name, '\'');
}

std::string dependence_text(const Nest& nest, const LoopInfo& written, const LoopFacts& loop) {
  if (loop.other_array >= 0) {
    return cat(array_name(nest, loop.array), " and ", array_name(nest, loop.other_array),
               " overlap, so its iterations may depend on each other");
  }
  const std::string through = " on each other through " + array_name(nest, loop.array);
  if (loop.dependence == Dependence::Found) {
    return "its iterations depend" + through;
  }
  return cat("its iterations may depend", through,
             loop.marking != written.marking ? ", and a clause may leave it to one thread"
             : loop.marking == Marking::Simd ? ", which 'simd' allows; 'parallel for' would deny it"
                                             : "");
}

std::string duration_text(double seconds) {
  const auto [scale, unit] = seconds >= 1      ? std::pair(1.0, " s")
                             : seconds >= 1e-3 ? std::pair(1e3, " ms")
                                               : std::pair(1e6, " us");
  char digits[400];
  const auto end =
      std::to_chars(digits, std::end(digits), seconds * scale, std::chars_format::fixed, 1);
  return std::string(digits, end.ptr) + unit;
}

void explain_loop(const Nest& nest, const Facts& facts, int site, std::vector<std::string>& notes) {
  const LoopInfo& loop = nest.loops[site];
  const LoopFacts& known = facts.loops[site];
  const std::string subject = cat("the loop at line ", loop.position.line);
  if (!known.is_parallel) {
    notes.push_back(
        cat(subject, " is serial: ",
            loop.obstacle.empty() ? dependence_text(nest, loop, known) : loop.obstacle));
    return;
  }
  if (known.dependence == Dependence::Denied) {
    notes.push_back(cat("the directive is trusted that ", subject, " has no dependence through ",
                        array_name(nest, known.array)));
  }
  for (const Reduction& reduction : loop.ordered) {
    const Variable& variable = reduction.accumulator.variable;
    const bool is_element = variable->name.find_first_of(".[") != std::string::npos ||
                            std::ranges::any_of(nest.arrays, [&](const Array& array) {
                              return array.pointer->name == variable->name;
                            });
    notes.push_back(
        cat(subject, " keeps the serial order of its updates to '", variable->name, "'; ",
            is_element ? "a variable with " : "", "'simd ",
            clause_text(reduction.accumulator.combine, is_element ? "sum" : variable->name),
            "', or --fp reorder, would free it"));
  }
}

}  // namespace

std::string explain_serial(const Nest& nest, const Facts& facts) {
  return dependence_text(nest, nest.loops[0], facts.loops[0]);
}

std::string explain_serial_around(const Position& outer, const std::string& why) {
  return cat("the loop around it at line ", outer.line, " is serial: ", why);
}

std::vector<std::string> explain_analysis(const Nest& nest, const Facts& facts) {
  std::vector<std::string> notes;
  for (int site = 0; nest.is_parallel && site < std::ssize(nest.loops); site++) {
    explain_loop(nest, facts, site, notes);
  }
  for (size_t site = 0; site < nest.accesses.size(); site++) {
    const Access& access = nest.accesses[site];
    if (facts.accesses[site].safety != Safety::Proved) {
      notes.push_back(cat("the index of ", array_name(nest, access.array), " at line ",
                          access.position.line,
                          facts.accesses[site].safety == Safety::Trusted
                              ? " comes from data, and is trusted"
                              : " could not be bounded, and is checked as the loop runs"));
    }
  }
  return notes;
}

std::string explain_fault(const Nest& nest, const Arguments& arguments, const Facts& facts,
                          int site) {
  const int number = nest.accesses[site].array;
  const Array& array = nest.arrays[number];
  const SourceIndices source(array.pointer);
  const std::string cause = cat("an index of '", source.name(), "' was out of range: ");
  if (!array.is_private) {
    const ArrayArgument& argument = arguments.arrays[number];
    return cause + extent_text(source.of(argument.low), source.of(argument.high));
  }
  const int64_t capacity = source.of(static_cast<int64_t>(facts.touched[number].size()));
  return nest.depends_on_inputs_only(array.length)
             ? cause + extent_text(0, capacity)
             : cat(cause, "it has the length that its iteration declared, up to a limit of ",
                   capacity, " elements; a fixed length allows more");
}

std::string explain_fp64(const Nest& nest) {
  const bool has_double_data =
      std::ranges::any_of(nest.arrays,
                          [](const Array& a) { return a.pointer->type == Type::F64; }) ||
      std::ranges::any_of(nest.inputs,
                          [](const Input& i) { return i.variable->type == Type::F64; });
  const bool computes_doubles = std::ranges::any_of(
      nest.scopes, [](const Scope& scope) { return scope.fp64_operations > 0; });
  const bool has_float_data =
      std::ranges::any_of(nest.arrays, [](const Array& a) { return a.pointer->type == Type::F32; });
  return computes_doubles && has_float_data && !has_double_data
             ? "the data is float, but double literals, functions or variables make the loop need "
               "fp64; write 0.5f for 0.5, sqrtf for sqrt, and float for double"
             : "";
}

std::string explain_fusion(const std::vector<Position>& loops) {
  // A stencil file has several loops on a line, as has a function that is called twice.
  std::vector<uint32_t> numbers;
  for (const Position& loop : loops) {
    if (std::ranges::count(numbers, loop.line) == 0) {
      numbers.push_back(loop.line);
    }
  }
  std::string lines;
  for (size_t i = 0; i < numbers.size(); i++) {
    lines += cat(i == 0 ? "" : i + 1 < numbers.size() ? ", " : " and ", numbers[i]);
  }
  return cat("fused: the loops at line", numbers.size() > 1 ? "s " : " ", lines,
             " run as one launch");
}

std::string explain_candidate(const pp_candidate& candidate) {
  if (candidate.can_serve == 0) {
    return cat(candidate.device, ": ", candidate.reason);
  }
  return cat(candidate.device, candidate.chosen != 0 ? " (chosen)" : "", ": predicted ",
             duration_text(candidate.predicted_seconds), " a trip",
             candidate.samples > 0 ? ", measured " + duration_text(candidate.measured_seconds) : "",
             *candidate.reason != '\0' ? "; " : "", candidate.reason);
}

}  // namespace pp::compiler
