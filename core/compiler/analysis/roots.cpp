#include "analysis/roots.hpp"

#include <algorithm>

#include "analysis/liveness.hpp"
#include "analysis/offsets.hpp"
#include "analysis/pointers.hpp"

namespace pp::compiler {
namespace {

bool allocates(const Stmt& stmt) {
  return is_request(stmt) && stmt.service == Service::Allocate && stmt.variable;
}

// What a region allocates takes the name and type of the pointer that the program keeps it in.
void name_allocations(Block& block, bool is_in_region, VariableSet& named) {
  for (auto stmt = block.begin(); stmt != block.end(); ++stmt) {
    const bool is_inside = is_in_region || stmt->kind == StmtKind::Region;
    name_allocations(stmt->body, is_inside, named);
    name_allocations(stmt->otherwise, is_inside, named);
    if (!is_in_region || !allocates(*stmt)) {
      continue;
    }
    Variable kept = stmt->variable;
    for (auto next = stmt + 1;
         next != block.end() && assigns_pointer(*next) && next->value->variable == kept; ++next) {
      kept = next->variable;
    }
    const Variable result = stmt->variable;
    stmt->variable = std::make_shared<const VariableInfo>(*kept);
    named.insert(stmt->variable);
    const Stmt copy = assign(result, address_as(result->type, stmt->variable, integer(0)));
    stmt = block.insert(stmt + 1, copy);
  }
}

class Resolver {
 public:
  explicit Resolver(Function& function) : function_(function) {}

  void run() {
    name_allocations(function_.body, false, allocated_);
    arrays_ = allocated_;
    survey();
    std::ranges::for_each(arrays_, [&](const Variable& array) { spread(array, array); });
    if (!roots_.empty()) {
      find_unsafe();
      keep_overlapping_names(function_.body, false);
    }
    for (const Variable& pointer : assigned_) {
      if (roots_.contains(pointer) && !excluded_.contains(pointer)) {
        offsets_.add(pointer, roots_.at(pointer));
      }
    }
    rewrite(function_.body, [&](const Expr& node) { return restate(node); });
    edit_each_stmt(function_.body, [&](Stmt& stmt) { restate(stmt); });
  }

 private:
  void survey() {
    std::vector<Variable> outside;
    for (const Parameter& parameter : function_.parameters) {
      outside.push_back(parameter.variable);
    }
    for (const Global& global : function_.globals) {
      if (global.is_in_memory()) {
        arrays_.insert(global.variable);
      } else {
        outside.push_back(global.variable);
      }
    }
    outside.push_back(function_.result);
    for_each_stmt(function_.body, [&](const Stmt& stmt) {
      if (stmt.kind == StmtKind::Declare) {
        arrays_.insert(stmt.variable);
      } else if (assigns_pointer(stmt)) {
        assigned_.insert(stmt.variable);
        if (stmt.value->variable) {
          copies_[stmt.value->variable].push_back(stmt.variable);
        }
      } else if (is_request(stmt) && !arrays_.contains(stmt.variable)) {
        outside.push_back(stmt.variable);
      }
    });
    std::ranges::for_each(outside, [&](const Variable& pointer) { exclude(pointer); });
  }

  void spread(const Variable& from, const Variable& root) {
    for (const Variable& copy : copies_[from]) {
      const auto [known, is_new] = roots_.emplace(copy, root);
      if (is_new) {
        spread(copy, root);
      } else if (known->second != root) {
        exclude(copy);
      }
    }
  }

  void exclude(const Variable& pointer) {
    if (pointer && excluded_.insert(pointer)) {
      std::ranges::for_each(copies_[pointer], [&](const Variable& copy) { exclude(copy); });
    }
  }

  // An offset can say neither that its pointer is null, nor that it is in an earlier allocation.
  void find_unsafe() {
    for_each_live_after(function_.body, {}, [&](const Stmt& stmt, const VariableSet& live) {
      const bool may_be_null =
          assigns_pointer(stmt) && (!stmt.value->variable || is_always_null(stmt.value->variable));
      if (may_be_null && live.contains(stmt.variable) && !is_always_null(stmt.variable)) {
        exclude(stmt.variable);
      } else if (allocates(stmt)) {
        for (const Variable& pointer : live) {
          if (roots_.contains(pointer) && roots_.at(pointer) == stmt.variable) {
            exclude(pointer);
          }
        }
      }
    });
  }

  // Pointers that overlap are never an error. Where a parallel loop could be proved to depend on
  // itself through two of them, they keep their names, and their overlap is judged at each call.
  void keep_overlapping_names(const Block& block, bool is_in_region) {
    for (const Stmt& stmt : block) {
      if (stmt.marking == Marking::Parallel) {
        keep_overlapping_names(stmt);
        continue;
      }
      if (is_in_region && (stmt.kind == StmtKind::Declare || allocates(stmt))) {
        threads_own_.insert(stmt.variable);
      }
      const bool is_inside =
          is_in_region || stmt.kind == StmtKind::Region || stmt.marking != Marking::None;
      keep_overlapping_names(stmt.body, is_inside);
      keep_overlapping_names(stmt.otherwise, is_inside);
    }
  }

  void keep_overlapping_names(const Stmt& loop) {
    const auto root_of = [&](const Variable& pointer) {
      return roots_.contains(pointer) ? roots_.at(pointer) : pointer;
    };
    VariableSet unprovable = threads_own_;
    for_each_stmt(loop, [&](const Stmt& stmt) {
      if (stmt.kind == StmtKind::Store && has_load(stmt.index)) {
        unprovable.insert(root_of(stmt.variable));
      }
    });
    const VariableSet assigned = assigned_variables(loop);
    const VariableSet declared = declared_arrays(loop);
    const VariableSet written = written_pointers(loop.body);
    std::unordered_map<Variable, std::vector<Variable>> names;
    for (const Variable& pointer : used_variables(loop)) {
      if (pointer->is_pointer && !assigned.contains(pointer) && !declared.contains(pointer) &&
          !unprovable.contains(root_of(pointer))) {
        names[root_of(pointer)].push_back(pointer);
      }
    }
    for (const auto& [root, pointers] : names) {
      const auto is_written = [&](const Variable& pointer) { return written.contains(pointer); };
      if (pointers.size() > 1 && std::ranges::any_of(pointers, is_written)) {
        for (const Variable& pointer : pointers) {
          exclude(pointer == root ? nullptr : pointer);
        }
      }
    }
  }

  // As for a helper that is passed NULL.
  bool is_always_null(const Variable& pointer) const {
    return assigned_.contains(pointer) && !roots_.contains(pointer) && !excluded_.contains(pointer);
  }

  Expr restate(const Expr& node) const {
    if (!relates_addresses(node)) {
      return offsets_.restate(node);
    }
    const auto array_of = [&](const Expr& side) {
      return is_always_null(side->variable) ? nullptr : side->variable;
    };
    const Variable left = array_of(node->operands[0]);
    const Variable right = array_of(node->operands[1]);
    if (left == right) {
      return relate_addresses(node, integer(0));
    }
    // An allocation may fail.
    const auto is_known = [&](const Variable& array) {
      return !array || (arrays_.contains(array) && !allocated_.contains(array));
    };
    const bool is_equality = node->op == Op::Equal || node->op == Op::NotEqual;
    return is_known(left) && is_known(right) && is_equality ? boolean(node->op == Op::NotEqual)
                                                            : node;
  }

  void restate(Stmt& stmt) const {
    offsets_.restate(stmt);
    Clauses& clauses = stmt.clauses;
    for (auto* list : {&clauses.privates, &clauses.first_privates, &clauses.last_privates}) {
      for (Listed& listed : *list) {
        if (offsets_.contains(listed.variable)) {
          listed.variable = offsets_.variable(listed.variable);
        }
      }
    }
    for (ReductionClause& clause : clauses.reductions) {
      if (offsets_.contains(clause.variable)) {
        clause.variable = roots_.at(clause.variable);
      }
    }
  }

  Function& function_;
  VariableSet arrays_;
  VariableSet allocated_;    // those of them that a region allocates
  VariableSet assigned_;     // pointers
  VariableSet threads_own_;  // arrays
  VariableSet excluded_;
  std::unordered_map<Variable, std::vector<Variable>> copies_;
  Renaming roots_;
  Offsets offsets_;
};

}  // namespace

void resolve_pointers(Function& function) {
  Resolver(function).run();
}

}  // namespace pp::compiler
