#include "analysis/pointers.hpp"

#include <algorithm>

#include "analysis/liveness.hpp"
#include "analysis/offsets.hpp"
#include "ir/build.hpp"
#include "ir/primitives.hpp"

namespace pp::compiler {
namespace {

std::string may_be_null(const Variable& pointer) {
  return cat("a pointer that may be null or not yet set ('", pointer->name, "')");
}

// Makes two arrays that one block declares the halves of one, as for rows that are swapped.
bool join_arrays(Block& block, const Variable& one, const Variable& other) {
  const auto declares = [&](const Stmt& stmt) {
    return stmt.kind == StmtKind::Declare && (stmt.variable == one || stmt.variable == other);
  };
  const auto first = std::ranges::find_if(block, declares);
  if (first == block.end()) {
    return std::ranges::any_of(block, [&](Stmt& stmt) {
      return join_arrays(stmt.body, one, other) || join_arrays(stmt.otherwise, one, other);
    });
  }
  const auto second = std::find_if(first + 1, block.end(), declares);
  if (second == block.end() || one->type != other->type || has_load(first->value) ||
      has_load(second->value)) {
    return false;
  }
  const VariableSet between = assigned_variables(Block(first, second));
  if (mentions(first->value, between) || mentions(second->value, between)) {
    return false;
  }
  const Variable both = make_pointer(first->variable->name, one->type, first->variable->position);
  const Stmt whole = declare_array(both, first->value + second->value, first->position);
  *second = assign(second->variable, address(both, first->value), second->position);
  *first = assign(first->variable, address(both, integer(0)), first->position);
  block.insert(first, whole);
  return true;
}

class Flattener {
 public:
  Flattener(const Stmt& loop, const VariableSet& live_after)
      : flat_{.loop = loop}, live_after_(live_after), declared_(declared_arrays(loop)) {}

  FlatResult run() {
    find_roots();
    if (rivals_.first && join_arrays(flat_.loop.body, rivals_.first, rivals_.second)) {
      return flatten_pointers(flat_.loop, live_after_);
    }
    Block body = {flat_.loop};
    if (obstacle_.empty()) {
      for (const Variable& pointer : assigned_) {
        offsets_.add(pointer, root(pointer));
      }
      for (const Variable& pointer : started_) {
        flat_.before.push_back(assign(root(pointer), address(pointer, integer(0))));
        flat_.before.push_back(assign(offsets_.variable(pointer), integer(0)));
      }
      for_each_node(flat_.loop, [&](const Expr& node) { refuse_null(node); });
      rewrite(body, [&](const Expr& node) { return flatten(node); });
      edit_each_stmt(body, [&](Stmt& stmt) { offsets_.restate(stmt); });
    }
    if (!obstacle_.empty()) {
      return {.obstacle = obstacle_};
    }
    flat_.loop = std::move(body[0]);
    for (const Variable& pointer : assigned_) {
      if (live_after_.contains(pointer) && !declared_.contains(root(pointer))) {
        flat_.after.push_back(assign(pointer, offsets_.restate(address(pointer, integer(0)))));
      }
    }
    return {.flat = std::move(flat_)};
  }

 private:
  void find_roots() {
    const VariableSet live_in = live_before({flat_.loop}, live_after_);
    for (const Variable& variable : assigned_variables(flat_.loop)) {
      if (!variable->is_pointer || declared_.contains(variable)) {
        continue;
      }
      assigned_.insert(variable);
      if (live_in.contains(variable)) {
        started_.insert(variable);
        roots_[variable] = std::make_shared<const VariableInfo>(*variable);
      }
    }
    for (size_t known = SIZE_MAX; known != roots_.size() + nullable_.size();) {
      known = roots_.size() + nullable_.size();
      for_each_stmt(flat_.loop, [&](const Stmt& stmt) {
        if (!assigns_pointer(stmt)) {
          return;
        }
        if (!stmt.value->variable) {
          nullable_.insert(stmt.variable);
        } else if (const Variable from = root(stmt.value->variable)) {
          const Variable& first = roots_.emplace(stmt.variable, from).first->second;
          if (first != from) {
            rivals_ = {first, from};
            obstacle_ = cat("a pointer that may point into either '", first->name, "' or '",
                            from->name, '\'');
          }
          if (nullable_.contains(stmt.value->variable)) {
            nullable_.insert(stmt.variable);
          }
        }
      });
    }
    for (const Variable& pointer : assigned_) {
      if (!roots_.contains(pointer) ||
          (nullable_.contains(pointer) && live_after_.contains(pointer))) {
        obstacle_ = may_be_null(pointer);
      }
    }
  }

  Variable root(const Variable& pointer) const {
    if (!assigned_.contains(pointer)) {
      return pointer;
    }
    const auto found = roots_.find(pointer);
    return found == roots_.end() ? nullptr : found->second;
  }

  // An offset cannot say that its pointer is null.
  void refuse_null(const Expr& node) {
    for (const Expr& side : node->operands) {
      if (relates_addresses(node) && nullable_.contains(side->variable)) {
        obstacle_ = may_be_null(side->variable);
      }
    }
  }

  Expr flatten(const Expr& node) {
    if (!relates_addresses(node)) {
      return offsets_.restate(node);
    }
    const Variable& to = node->operands[0]->variable;
    const Variable& from = node->operands[1]->variable;
    if (to == from) {
      return relate_addresses(node, integer(0));
    }
    if (declared_.contains(to) || declared_.contains(from)) {
      return relate_addresses(node, integer(kFarApart));
    }
    const auto start = [&](const Variable& array) {
      return address_as(common_unit(node), array, integer(0));
    };
    return relate_addresses(
        node, let(flat_.before, "distance", binary(Op::Distance, start(to), start(from))));
  }

  FlatLoop flat_;
  const VariableSet& live_after_;
  VariableSet declared_;
  VariableSet assigned_;
  VariableSet started_;  // those of them that bring a value into the loop
  VariableSet nullable_;
  Renaming roots_;
  Offsets offsets_;
  std::pair<Variable, Variable> rivals_;  // arrays that one pointer may point into
  std::string obstacle_;
};

}  // namespace

VariableSet declared_arrays(const Stmt& stmt) {
  VariableSet declared;
  for_each_stmt(stmt, [&](const Stmt& inner) {
    if (inner.kind == StmtKind::Declare) {
      declared.insert(inner.variable);
    }
  });
  return declared;
}

Expr length_as(Type type, const Variable& array, const Expr& length) {
  const int64_t own = size_of(array->type);
  return own >= size_of(type) ? length * (own / size_of(type)) : length / (size_of(type) / own);
}

VariableSet written_pointers(const Block& block) {
  VariableSet written;
  for (bool changed = true; changed;) {
    changed = false;
    for_each_stmt(block, [&](const Stmt& stmt) {
      for (const Variable& pointer : pointers_written_by(stmt)) {
        changed |= written.insert(pointer);
      }
      if (assigns_pointer(stmt) && written.contains(stmt.variable) && stmt.value->variable) {
        changed |= written.insert(stmt.value->variable);
      }
    });
  }
  return written;
}

FlatResult flatten_pointers(const Stmt& loop, const VariableSet& live_after) {
  return Flattener(loop, live_after).run();
}

}  // namespace pp::compiler
