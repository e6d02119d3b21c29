#include "analysis/pointers.hpp"

#include "analysis/liveness.hpp"
#include "ir/build.hpp"

namespace pp::compiler {
namespace {

bool assigns_pointer(const Stmt& stmt) {
  return stmt.kind == StmtKind::Assign && stmt.variable->is_pointer;
}

std::string may_be_null(const Variable& pointer) {
  return cat("a pointer that may be null or not yet set ('", pointer->name, "')");
}

class Flattener {
 public:
  Flattener(const Stmt& loop, const VariableSet& live_after)
      : flat_{.loop = loop}, live_after_(live_after) {}

  FlatResult run() {
    find_roots();
    Block body = {flat_.loop};
    if (obstacle_.empty()) {
      rewrite(body, [&](const Expr& node) { return flatten(node); });
      edit_each_stmt(body, [&](Stmt& stmt) { flatten(stmt); });
    }
    if (!obstacle_.empty()) {
      return {.obstacle = obstacle_};
    }
    flat_.loop = std::move(body[0]);
    for (const Variable& pointer : assigned_) {
      if (live_after_.contains(pointer) && roots_.contains(pointer)) {
        flat_.after.push_back(assign(pointer, address(root(pointer), read(offsets_.at(pointer)))));
      }
    }
    return {.flat = std::move(flat_)};
  }

 private:
  void find_roots() {
    const VariableSet live_in = live_before({flat_.loop}, live_after_);
    for (const Variable& variable : assigned_variables(flat_.loop)) {
      if (!variable->is_pointer) {
        continue;
      }
      assigned_.insert(variable);
      offsets_[variable] = make_variable(variable->name, Type::I64, variable->position);
      if (live_in.contains(variable)) {
        const Variable start = make_pointer(variable->name, variable->type, variable->position);
        roots_[variable] = start;
        flat_.before.push_back(assign(start, address(variable, integer(0))));
        flat_.before.push_back(assign(offsets_[variable], integer(0)));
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

  Expr offset(const Variable& pointer, const Expr& index) const {
    return assigned_.contains(pointer) ? read(offsets_.at(pointer)) + index : index;
  }

  Expr flatten(const Expr& node) {
    if (node->op == Op::Load && assigned_.contains(node->variable)) {
      return load(root(node->variable), offset(node->variable, node->operands[0]), node->position);
    }
    if (node->operands.size() == 2 && node->operands[0]->op == Op::Address) {
      const Expr distance = distance_between(*node->operands[0], *node->operands[1]);
      return node->op == Op::Distance ? distance : binary(node->op, distance, integer(0));
    }
    return node;
  }

  Expr distance_between(const ExprNode& left, const ExprNode& right) {
    auto start = [&](const ExprNode& side) {
      if (nullable_.contains(side.variable)) {
        obstacle_ = may_be_null(side.variable);
      }
      return side.variable ? address(root(side.variable), integer(0)) : null_address(side.type);
    };
    const Expr from = start(right);
    const Expr to = start(left);
    const Expr between = from->variable == to->variable
                             ? integer(0)
                             : let(flat_.before, "distance", binary(Op::Distance, to, from));
    return between + offset(left.variable, left.operands[0]) -
           offset(right.variable, right.operands[0]);
  }

  void flatten(Stmt& stmt) const {
    if (assigns_pointer(stmt)) {
      stmt.value = offset(stmt.value->variable, stmt.value->operands[0]);
      stmt.variable = offsets_.at(stmt.variable);
    } else if (accesses_memory(stmt)) {
      stmt.index = offset(stmt.variable, stmt.index);
      stmt.variable = root(stmt.variable);
    }
  }

  FlatLoop flat_;
  const VariableSet& live_after_;
  VariableSet assigned_;
  VariableSet nullable_;
  Renaming roots_;
  Renaming offsets_;
  std::string obstacle_;
};

}  // namespace

VariableSet written_pointers(const Block& block) {
  VariableSet written;
  for (bool changed = true; changed;) {
    changed = false;
    for_each_stmt(block, [&](const Stmt& stmt) {
      if (writes_memory(stmt)) {
        changed |= written.insert(stmt.variable);
      } else if (assigns_pointer(stmt) && written.contains(stmt.variable) && stmt.value->variable) {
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
