#include "fusion/derive.hpp"

#include "analysis/liveness.hpp"
#include "fusion/merge.hpp"

namespace pp::compiler {
namespace {

Renaming fresh_names(const VariableSet& variables) {
  Renaming names;
  for (const Variable& variable : variables) {
    names[variable] = make_variable(variable->name, variable->type, variable->position);
  }
  return names;
}

Substitution cell_loads(const Program& program, const CellSet& cells) {
  Substitution loads;
  for (size_t i = 0; i < program.cells.size(); i++) {
    if (cells[i]) {
      const Cell& cell = program.cells[i];
      loads[cell.variable] = load(cell.pointer, integer(0), cell.variable->position);
    }
  }
  return loads;
}

// Host code for one lane: it takes `values`, and leaves all that it assigns in cells.
Block for_device(const Program& program, const Block& code, const Substitution& values,
                 CellSet& outputs) {
  const VariableSet assigned = assigned_variables(code);
  const Renaming locals = fresh_names(assigned);
  Block block;
  for (const Variable& variable : live_before(code, assigned)) {
    if (assigned.contains(variable)) {
      block.push_back(assign(locals.at(variable), read(variable)));
    }
  }
  append(block, rename(code, locals));
  for (const Variable& variable : assigned) {
    const int cell = program.cell_of(variable);
    outputs.set(cell);
    block.push_back(store(program.cells[cell].pointer, integer(0), read(locals.at(variable)),
                          variable->position));
  }
  return substitute(std::move(block), values);
}

// The finale reads the host's variables, so the body can no longer use their names.
void rename_locals(Form& form) {
  VariableSet own = assigned_variables(form.body);
  own.insert(form.accumulated());
  const Renaming names = fresh_names(own);
  form.body = rename(std::move(form.body), names);
  for (Accumulator& accumulator : form.accumulators) {
    accumulator.variable = names.at(accumulator.variable);
    accumulator.payload = accumulator.payload ? names.at(accumulator.payload) : nullptr;
  }
  for (Result& result : form.results) {
    result.variable = names.at(result.variable);
  }
}

void keep_results(const Program& program, Substitution values, DerivedLoop& derived) {
  Loop& loop = derived.loop;
  Form& form = *loop.parallel;
  rename_locals(form);
  for (const Result& result : form.results) {
    values[result.value] = read(result.variable);
  }
  Block code = std::move(form.epilogue);
  if (const int tail = (loop.members.empty() ? loop : *loop.members.back()).tail; tail >= 0) {
    append(code, program.loops[tail].source.body);
    derived.launches++;
  }
  form.finale = for_device(program, code, values, derived.outputs);
  form.results.clear();
  form.epilogue.clear();
}

}  // namespace

Derivation choose_derivation(const Program& program, int first, int count, const CellSet& on_device,
                             bool is_waiting_costly, int single_trips) {
  if (program.cells.empty()) {
    return {first, count};
  }
  CellSet takes;
  CellSet needs;
  CellSet finale_takes;
  bool has_results = false;
  bool may_keep = is_waiting_costly;
  const Loop* loop = nullptr;
  for (int i = 0; i < count; i++) {
    loop = &program.loops[i == 0 ? first : loop->next];
    takes |= loop->takes;
    needs |= loop->needs;
    finale_takes |= loop->epilogue_takes;
    if (loop->parallel && !loop->parallel->results.empty()) {
      has_results = true;
      may_keep = may_keep && loop->may_keep_results &&
                 (loop->futile_depth == 0 || single_trips < loop->futile_depth);
    }
  }
  const bool keeps = has_results && may_keep;
  if (keeps) {
    takes |= finale_takes | (loop->tail >= 0 ? program.loops[loop->tail].takes : CellSet());
  }
  return {first, count, takes & ~needs & on_device, keeps};
}

DerivedLoop derive_loop(const Program& program, const Derivation& derivation) {
  const auto& [first, count, taken, keeps] = derivation;
  DerivedLoop derived{count > 1 ? merge_loops(program, first, count) : program.loops[first], count};
  Loop& loop = derived.loop;
  const Substitution loads = cell_loads(program, taken);
  Form& form = loop.is_scalar ? loop.serial : *loop.parallel;
  if (loop.is_scalar) {
    form.is_host_code = true;
    form.body = {loop.source};
    form.body[0].body = for_device(program, loop.source.body, loads, derived.outputs);
  } else {
    if (keeps) {
      keep_results(program, loads, derived);
    }
    // Another loop's result may also be one of this loop's private variables.
    Substitution inputs;
    for (const Variable& input : form.exposed()) {
      if (loads.contains(input)) {
        inputs[input] = loads.at(input);
      }
    }
    form.body = substitute(std::move(form.body), inputs);
  }
  VariableSet used = used_variables(form.body);
  used.insert(used_variables(form.finale));
  for (const Cell& cell : program.cells) {
    if (used.contains(cell.pointer)) {
      loop.pointers.push_back(cell.pointer);
    }
  }
  return derived;
}

}  // namespace pp::compiler
