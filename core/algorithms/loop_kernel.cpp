#include "loop_kernel.hpp"

#include <algorithm>

#include "ir/arithmetic.hpp"
#include "ir/evaluate.hpp"

namespace pp::algorithms {
namespace {

Function lower_loop(const Task& task, const Macros& macros) {
  const std::string entry(task.is(PP_ALGORITHM_RANDOM) ? "draw" : task.signature().name);
  return task.is_product() ? lower_kernel({"products.c"}, macros, entry)
                           : lower_kernel({"order.c", "elements.c"}, macros, entry);
}

// The loops' parameters that are neither arrays nor the task's scalars.
std::map<std::string, uint64_t> numbers_of(const Task& task) {
  const pp_problem& problem = task.problem;
  const uint64_t* lengths = problem.lengths;
  switch (problem.algorithm) {
  case PP_ALGORITHM_HISTOGRAM:
    return {{"length", lengths[0]}, {"bins", lengths[1]}};
  case PP_ALGORITHM_SEARCH:
  case PP_ALGORITHM_GATHER:
    return {{"length", lengths[1]}, {"extent", lengths[0]}};
  case PP_ALGORITHM_SCATTER:
    return {{"length", lengths[1]}, {"extent", lengths[2]}};
  case PP_ALGORITHM_SPMV:
    return {{"rows", lengths[4]}, {"entries", lengths[2]}, {"extent", lengths[3]}};
  case PP_ALGORITHM_GEMV:
  case PP_ALGORITHM_GEMM: {
    std::map<std::string, uint64_t> numbers = {
        {"rows", problem.rows}, {"columns", problem.columns}, {"depth", problem.depth}};
    for (size_t array = 0; array < std::size(problem.strides); array++) {
      numbers[cat(task.signature().arrays[array], "_row")] = problem.strides[array][0];
      numbers[cat(task.signature().arrays[array], "_column")] = problem.strides[array][1];
    }
    return numbers;
  }
  default:
    return {{"length", lengths[0]}};
  }
}

int find_slot(const Task& task, const Variable& variable) {
  const auto& names = task.signature().scalars;
  const auto* found = std::ranges::find(names, variable->name);
  return found == names.end() ? -1 : static_cast<int>(found - names.begin());
}

// The arguments have been checked, and these loops stay inside them.
void trust(Facts& facts) {
  for (AccessFacts& access : facts.accesses) {
    access.safety = access.safety == Safety::Checked ? Safety::Trusted : access.safety;
  }
}

}  // namespace

LoopKernel::LoopKernel(const Task& task, const Macros& macros)
    : program_(outline(lower_loop(task, macros), PP_FP_FUSED)) {
  const Loop& loop = program_.loops.at(0);
  nest_ = make_nest(loop, loop.parallel.value(), no_sharing(loop), program_.fp);
  arrangements_ = list_arrangements(nest_);
  for (const Variable& pointer : loop.pointers) {
    arrays_.push_back(task.find(pointer->name));
  }
  Substitution before;
  for (const Stmt& stmt : program_.host) {
    if (stmt.kind == StmtKind::Assign) {
      before[stmt.variable] = substitute(stmt.value, before);
    }
  }
  for (const Input& input : nest_.inputs) {
    const Expr& source = sources_.emplace_back(substitute(input.source, before));
    slots_.push_back(source->op == Op::Read ? find_slot(task, source->variable) : -1);
  }
}

LoopShape LoopKernel::analyse(const Task& task) const {
  const std::map<std::string, uint64_t> numbers = numbers_of(task);
  Values known;
  for (const Parameter& parameter : program_.source.parameters) {
    const Variable& variable = parameter.variable;
    if (numbers.contains(variable->name)) {
      known[variable.get()].u = numbers.at(variable->name);
    } else if (const int slot = find_slot(task, variable);
               slot >= 0 && task.is(PP_ALGORITHM_HISTOGRAM)) {  // as in Task::plan_key
      known[variable.get()] = task.scalar(slot);
    }
  }
  LoopShape shape;
  for (size_t i = 0; i < sources_.size(); i++) {
    const Variable& input = nest_.inputs[i].variable;
    const std::optional<Scalar> value = try_evaluate(sources_[i], known);
    if (!value && (slots_[i] < 0 || nest_.shape_inputs.contains(input))) {
      throw InternalError(cat("the plans of ", task.title(), " depend on '", input->name, '\''));
    }
    if (nest_.shape_inputs.contains(input)) {
      shape.arguments.scalars[input.get()] = *value;
    }
    if (slots_[i] < 0) {
      store_scalar(&shape.numbers.emplace_back(), input->type, *value);
    }
  }
  shape.arguments.arrays.resize(nest_.arrays.size());
  for (size_t i = 0; i < arrays_.size(); i++) {
    shape.arguments.arrays[i] = {.high = task.length(arrays_[i]),
                                 .alignment = task.alignments[arrays_[i]]};
  }
  shape.facts = find_facts(nest_, shape.arguments);
  trust(shape.facts);
  shape.arranged = prove_arrangement(arrangements_, nest_, shape.arguments, shape.facts);
  if (shape.arranged) {
    std::ranges::for_each(shape.arranged->facts, trust);
  }
  return shape;
}

void LoopKernel::arrange_scalars(std::vector<Variable>& inputs,
                                 std::vector<Variable>& constants) const {
  std::vector<Variable> scalars = {make_variable("unused", Type::U64),
                                   make_variable("unused", Type::U64)};
  std::vector<Variable> others;
  for (size_t i = 0; i < slots_.size(); i++) {
    (slots_[i] >= 0 ? scalars[slots_[i]] : others.emplace_back()) = inputs[i];
  }
  constants.insert(constants.begin(), others.begin(), others.end());
  inputs = std::move(scalars);
}

}  // namespace pp::algorithms
