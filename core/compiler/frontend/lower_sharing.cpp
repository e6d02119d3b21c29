// The clauses that say which variables a team shares.
#include "frontend/lowering.hpp"

namespace pp::compiler::frontend {
namespace {

void add_once(std::vector<Listed>& list, const Listed& listed) {
  if (std::ranges::find(list, listed.variable, &Listed::variable) == list.end()) {
    list.push_back(listed);
  }
}

void add_reduction(Clauses& clauses, ReduceOp op, const Listed& listed) {
  const std::string& name = listed.variable->name;
  const bool is_bitwise = op == ReduceOp::BitAnd || op == ReduceOp::BitOr || op == ReduceOp::BitXor;
  if (is_bitwise && is_float(listed.variable->type)) {
    throw SourceError(listed.position, cat("a bitwise reduction needs an integer, and '", name,
                                           "' is not one; declare it as one"));
  }
  const auto known =
      std::ranges::find(clauses.reductions, listed.variable, &ReductionClause::variable);
  if (known == clauses.reductions.end()) {
    clauses.reductions.push_back({op, listed.variable, listed.position});
  } else if (known->op != op) {
    throw SourceError(listed.position,
                      cat('\'', name, "' is in two different reductions; use a variable for each"));
  }
}

}  // namespace

void Lowering::add_clauses(const Directive& directive, LoopPlan& plan) {
  for (const Clause& clause : directive.clauses) {
    for (const ClauseItem& item : clause.items) {
      charge(1, item.position);
      add_item(clause, item, plan);
    }
  }
}

void Lowering::add_item(const Clause& clause, const ClauseItem& item, LoopPlan& plan) {
  const Symbol& symbol = look_up(item.name, item.position);
  const Value& value = symbol.value;
  const bool is_indexed = value.type.is_pointer() || value.type.is_array();
  if (symbol.is_type || (item.is_section && !is_indexed)) {
    throw SourceError(item.position,
                      cat('\'', item.name, "' in '", clause.name, "' is not ",
                          symbol.is_type ? "a variable; remove it" : "an array; list it plainly"));
  }
  if ((!value.is_lvalue && !is_indexed) || (value.type.is_const && !value.type.is_pointer())) {
    return;  // It is never assigned, and so needs no clause.
  }
  const Listed listed{value.expr->variable, item.position};
  if (clause.name == "reduction") {
    if (value.type.record) {
      throw SourceError(item.position, cat("a reduction of structs ('", item.name,
                                           "') is not supported; reduce a scalar for each member"));
    }
    add_reduction(plan.clauses, clause.op, listed);
  } else if (value.type.is_pointer() && item.is_section) {
    thread_storage_.add_pointer(listed.variable, around_.owner);
  } else if (value.type.is_pointer() && symbol.is_parameter && clause.name == "private" &&
             !frame().function->assigned_names.contains(item.name)) {
    throw SourceError(
        item.position,
        cat("'private' leaves the pointer '", item.name,
            "' unset, and does not copy its array; declare an array inside the loop"));
  } else if (!value.type.is_pointer() && listed.variable->is_pointer && clause.name != "linear") {
    add_private_object(clause, item, value, plan);
  } else if (value.is_lvalue) {
    add_once(clause.name == "private"        ? plan.clauses.privates
             : clause.name == "firstprivate" ? plan.clauses.first_privates
             : clause.name == "lastprivate"  ? plan.clauses.last_privates
                                             : plan.linear,
             listed);
  }
}

// A fresh array has the serial meaning only if no other code uses the original. Otherwise the
// original stays, as storage of each thread's own, and analysis must prove what it can.
void Lowering::add_private_object(const Clause& clause, const ClauseItem& item, const Value& object,
                                  LoopPlan& plan) {
  if (clause.name == "private" && !lessons_.used_outside.contains(&item)) {
    plan.private_objects.push_back(&item);
    return;
  }
  thread_storage_.add_object(object.expr->variable, around_.owner);
  if (clause.name == "lastprivate") {
    add_once(plan.clauses.last_privates, {object.expr->variable, item.position});
  }
}

Block Lowering::lower_with_private_copies(const Statement& body, Enclosure enclosure,
                                          const LoopPlan& plan) {
  frame().scopes.emplace_back();
  Block block = collect([&] {
    for (const ClauseItem* item : plan.private_objects) {
      if (!frame().scopes.back().contains(item->name)) {
        const Value original = look_up(item->name, item->position).value;
        const Value copy = new_object(item->name, original.type, original.expr->variable->position);
        private_copies_.push_back({item, original.expr->variable, copy.expr->variable});
        frame().scopes.back()[item->name] = {copy};
      }
    }
  });
  append(block, lower_enclosed(body, std::move(enclosure)));
  frame().scopes.pop_back();
  return block;
}

}  // namespace pp::compiler::frontend
