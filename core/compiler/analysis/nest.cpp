#include "analysis/nest.hpp"

#include <algorithm>

#include "analysis/accesses.hpp"
#include "analysis/chosen_indices.hpp"
#include "analysis/forward.hpp"
#include "analysis/induction.hpp"
#include "analysis/liveness.hpp"
#include "analysis/pointers.hpp"
#include "analysis/polynomial.hpp"
#include "analysis/promote.hpp"
#include "analysis/propagate.hpp"
#include "analysis/winners.hpp"

namespace pp::compiler {
namespace {

void find_constant_arrays(Nest& nest) {
  const VariableSet written = written_pointers(nest.body);
  for (Array& array : nest.arrays) {
    array.is_constant = array.binding < nest.results_binding &&
                        std::ranges::none_of(nest.arrays, [&](const Array& other) {
                          return nest.may_alias(array, other) && written.contains(other.pointer);
                        });
  }
}

int part_of(const Loop& loop, const Variable& pointer) {
  const auto found = loop.parts.find(pointer);
  return found == loop.parts.end() ? -1 : found->second;
}

void add_private_arrays(Nest& nest, const Loop& loop) {
  int binding = nest.results_binding;
  const VariableSet used = used_variables(nest.body);
  for (const Variable& declared : declared_arrays(loop.source)) {
    nest.arrays.push_back({.pointer = declared, .binding = ++binding, .is_private = true});
    for (const Variable& view : used) {
      if (view->viewed == declared) {
        nest.arrays.push_back(
            {.pointer = view, .binding = binding, .part = part_of(loop, view), .is_private = true});
      }
    }
  }
}

void add_arrays(Nest& nest, const Loop& loop, const Sharing& sharing) {
  for (size_t i = 0; i < loop.pointers.size(); i++) {
    nest.arrays.push_back({.pointer = loop.pointers[i],
                           .binding = sharing.bindings[i],
                           .part = part_of(loop, loop.pointers[i])});
    nest.results_binding = std::max(nest.results_binding, sharing.bindings[i] + 1);
  }
  for (const Result& result : nest.results) {
    nest.arrays.push_back({result.slot, nest.results_binding});
  }
  add_private_arrays(nest, loop);
  find_constant_arrays(nest);
}

Expr add_input(Nest& nest, const std::string& name, const Expr& source) {
  nest.inputs.push_back({make_variable(name, source->type), source});
  return read(nest.inputs.back().variable);
}

void add_inputs(Nest& nest, const Loop& loop, const Sharing& sharing) {
  if (nest.is_parallel && has_load(nest.body[0].end)) {
    nest.body[0].end = add_input(nest, "count", nest.body[0].end);
  }
  // So that a shape depends on the answer, and not on all that goes into it.
  if (nest.is_parallel && nest.body[0].promise) {
    nest.body[0].promise = add_input(nest, "promise", nest.body[0].promise);
  }
  for (size_t i = 0; i < loop.fixed_loads.size(); i++) {
    const Expr& fixed = loop.fixed_loads[i];
    if (sharing.fixed_loads[i]) {
      const Expr input = add_input(nest, fixed->variable->name, fixed);
      rewrite(nest.body, [&](const Expr& node) { return same(node, fixed) ? input : node; });
    }
  }
  // A fused loop is right only while its members' counts stay equal, so they are part of its shape.
  for (const Loop* member : loop.members) {
    for (size_t i = 0; i < member->counts.size(); i++) {
      const Expr& count = member->counts[i];
      if (has_load(count) || !same(count, loop.members[0]->counts[i])) {
        nest.shape_inputs.insert(add_input(nest, "count", count)->variable);
      }
    }
  }
  VariableSet exposed = nest.exposed();
  for (const Input& input : nest.inputs) {
    exposed.erase(input.variable);
  }
  const VariableSet assigned = assigned_variables(nest.body);
  for (const Variable& variable : exposed) {
    if (variable->is_pointer) {
      continue;
    }
    if (assigned.contains(variable)) {
      if (nest.is_parallel) {
        throw InternalError(cat('\'', variable->name, "' is carried by a parallel loop"));
      }
      nest.body.insert(nest.body.begin(),
                       assign(variable, add_input(nest, variable->name, read(variable))));
    } else {
      nest.inputs.push_back({variable, read(variable)});
    }
  }
}

VariableSet constant_arrays(const Nest& nest) {
  VariableSet arrays;
  for (const Array& array : nest.arrays) {
    if (array.is_constant) {
      arrays.insert(array.pointer);
    }
  }
  return arrays;
}

void simplify(Nest& nest, const VariableSet& followed = {}) {
  const VariableSet live = nest.accumulated();
  Propagation options{.followed = live, .constant_arrays = constant_arrays(nest)};
  options.followed.insert(followed);
  propagate(nest.body, options);
  if (name_tests_of_indices(nest.body, options)) {
    propagate(nest.body, options);
  }
  rewrite(nest.body, [](const Expr& node) {
    return node->op == Op::Load ? with_operands(node, {simplify_index(node->operands[0])}) : node;
  });
  edit_each_stmt(nest.body, [](Stmt& stmt) {
    for (Expr* index : {&stmt.index, &stmt.end}) {
      *index = *index ? simplify_index(*index) : nullptr;
    }
  });
  // The outer loop stays even if nothing is left in it.
  remove_dead_code(nest.is_parallel ? nest.body[0].body : nest.body, live);
}

// The variables that inner loops carry, which may turn out to be reductions.
VariableSet inner_carried(const Nest& nest) {
  VariableSet carried;
  for_each_stmt(nest.body[0].body, [&](const Stmt& stmt) {
    if (stmt.kind == StmtKind::For) {
      const VariableSet exposed = exposed_variables(stmt.body);
      for (const Variable& variable : assigned_variables(stmt.body)) {
        if (exposed.contains(variable)) {
          carried.insert(variable);
        }
      }
    }
  });
  return carried;
}

void promote(Nest& nest) {
  auto may_alias = [&](const Variable& a, const Variable& b) {
    return nest.may_alias(nest.arrays[nest.array_of(a)], nest.arrays[nest.array_of(b)]);
  };
  promote_elements(nest.body[0].body, may_alias, constant_arrays(nest));
  simplify(nest, inner_carried(nest));
}

Nest start_nest(const Loop& loop, const Form& form, const Sharing& sharing, pp_fp_mode fp) {
  Nest nest;
  static_cast<Form&>(nest) = form;
  nest.position = loop.source.position;
  nest.fp = fp;
  nest.is_cautious = sharing.is_cautious;
  add_arrays(nest, loop, sharing);
  add_inputs(nest, loop, sharing);
  simplify(nest);
  if (nest.is_parallel &&
      count_trips(nest.body[0].body, constant_arrays(nest), nest.accumulated())) {
    simplify(nest);
  }
  if (replace_inductions(nest.is_parallel ? nest.body[0].body : nest.body, nest.accumulated())) {
    simplify(nest);
  }
  return nest;
}

}  // namespace

Sharing no_sharing(const Loop& loop) {
  Sharing sharing{.fixed_loads = std::vector<bool>(loop.fixed_loads.size(), true)};
  std::unordered_map<Variable, int> bindings;
  for (const Variable& pointer : loop.pointers) {
    const auto next = static_cast<int>(bindings.size());
    sharing.bindings.push_back(bindings.emplace(whole_of(pointer), next).first->second);
  }
  for (size_t i = 0; i < loop.fixed_loads.size(); i++) {
    sharing.fixed_loads[i] = std::ranges::none_of(loop.written, [&](const Variable& written) {
      return whole_of(written) == whole_of(loop.fixed_loads[i]->variable);
    });
  }
  return sharing;
}

Sharing cautious(Sharing sharing) {
  sharing.is_cautious = true;
  sharing.fixed_loads.assign(sharing.fixed_loads.size(), false);
  return sharing;
}

bool Nest::may_alias(const Array& a, const Array& b) const {
  if (a.pointer->viewed && a.pointer->viewed == b.pointer->viewed && a.part != b.part) {
    return false;
  }
  return a.binding == b.binding ||
         (is_cautious && a.binding < results_binding && b.binding < results_binding);
}

int Nest::pointer_count() const {
  return static_cast<int>(std::ranges::count_if(
      arrays, [&](const Array& array) { return array.binding < results_binding; }));
}

int Nest::array_of(const Variable& pointer) const {
  const auto found = std::ranges::find(arrays, pointer, &Array::pointer);
  return found == arrays.end() ? -1 : static_cast<int>(found - arrays.begin());
}

bool Nest::is_inside(int scope, int loop) const {
  while (scope >= 0 && scopes[scope].loop != loop) {
    scope = scopes[scope].parent;
  }
  return scope >= 0;
}

std::vector<int> Nest::path_to(int scope) const {
  std::vector<int> path;
  for (; scope >= 0; scope = scopes[scope].parent) {
    path.insert(path.begin(), scope);
  }
  return path;
}

bool Nest::loads_written_array(const Expr& expr) const {
  return any_node(expr, [&](const Expr& node) {
    return node->op == Op::Load && !arrays[array_of(node->variable)].is_constant;
  });
}

bool Nest::varies_in(const Expr& expr, int loop) const {
  return mentions(expr, loops[loop].assigned) || loads_written_array(expr);
}

bool Nest::depends_on_data(const Expr& expr) const {
  return any_node(expr, [&](const Expr& node) {
    return node->variable && std::ranges::count(inputs, node->variable, &Input::variable) == 0 &&
           std::ranges::count(loops, node->variable, &LoopInfo::counter) == 0;
  });
}

bool Nest::depends_on_inputs_only(const Expr& expr) const {
  return !any_node(expr, [&](const Expr& node) {
    return node->variable && std::ranges::count(inputs, node->variable, &Input::variable) == 0;
  });
}

Nest make_nest(const Loop& loop, const Form& form, const Sharing& sharing, pp_fp_mode fp) {
  Nest nest = start_nest(loop, form, sharing, fp);
  if (!loop.members.empty()) {
    Renaming twins;
    for (const auto& [pointer, earlier] : sharing.twins) {
      twins[loop.pointers[pointer]] = loop.pointers[earlier];
    }
    nest.body = rename(std::move(nest.body), twins);
    forward_elements(nest);
  } else if (nest.is_parallel) {
    promote(nest);
    bound_winners(nest);
  }
  collect_accesses(nest);
  return nest;
}

Nest with_body(Nest nest, Stmt outer) {
  nest.body = {std::move(outer)};
  nest.scopes.clear();
  nest.accesses.clear();
  nest.loops.clear();
  nest.divisions.clear();
  nest.shape_inputs = {};
  find_constant_arrays(nest);
  simplify(nest);
  promote(nest);
  collect_accesses(nest);
  return nest;
}

Nest make_plain_nest(const Loop& loop, const Form& form) {
  Nest nest = start_nest(loop, form, no_sharing(loop), PP_FP_FUSED);
  collect_accesses(nest);
  return nest;
}

}  // namespace pp::compiler
