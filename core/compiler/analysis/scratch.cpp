#include "analysis/scratch.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <span>

#include "analysis/liveness.hpp"
#include "analysis/names.hpp"
#include "analysis/pointers.hpp"
#include "analysis/propagate.hpp"
#include "analysis/tallies.hpp"
#include "ir/build.hpp"
#include "ir/primitives.hpp"

namespace pp::compiler {
namespace {

bool is_parallel(const Stmt& stmt) {
  return stmt.marking == Marking::Parallel;
}

struct Scratch {
  Variable array;
  Expr length;
  bool starts_set = false;
  VariableSet aliases;  // it, and the pointers that may be derived from it
  bool is_read_by_caller = false;

  bool is_used_in(const Stmt& stmt) const {
    return std::ranges::any_of(used_variables(stmt),
                               [&](const Variable& used) { return aliases.contains(used); });
  }

  bool is_written_in(const Stmt& stmt) const {
    return any_stmt(stmt, [&](const Stmt& inner) {
      const bool frees = is_request(inner) && inner.service == Service::Free;
      return !frees && std::ranges::any_of(
                           pointers_written_by(inner),
                           [&](const Variable& pointer) { return aliases.contains(pointer); });
    });
  }
};

// The loop's counter, and all that it computes from it.
VariableSet following_counter(const Stmt& loop) {
  VariableSet varying;
  for (bool changed = varying.insert(loop.variable); changed;) {
    changed = false;
    for_each_stmt(loop.body, [&](const Stmt& stmt) {
      changed |= stmt.kind == StmtKind::Assign && mentions(stmt.value, varying) &&
                 varying.insert(stmt.variable);
    });
  }
  return varying;
}

// Follows code in the order of its text, to see whether it reads what the array held before.
// Elements at other than constant indices are not told apart, so that much is left to the
// directive.
class Contents {
 public:
  // In an iteration of `loop`, or outside any.
  explicit Contents(const Scratch& scratch, const Stmt* loop = nullptr)
      : scratch_(&scratch),
        loop_(loop),
        varying_(loop != nullptr ? following_counter(*loop) : VariableSet()) {}

  bool is_stored_alike() const { return has_common_store_; }  // in any two iterations

  bool are_read_by(std::span<const Stmt> block) {
    return std::ranges::any_of(block, [&](const Stmt& stmt) { return are_read_by(stmt); });
  }

 private:
  bool are_read_by(const Stmt& stmt) {
    if (is_filled_) {
      return false;
    }
    if (loop_ == nullptr && is_parallel(stmt)) {
      return scratch_->is_used_in(stmt) && Contents(*scratch_, &stmt).are_read_by(stmt.body);
    }
    bool reads = stmt.kind == StmtKind::Atomic && is_old(stmt.variable, stmt.index, stmt.old->type);
    for_each_operand(stmt, [&](const Expr& operand) {
      const bool is_passed = is_request(stmt) && stmt.service != Service::Free;
      reads = reads || any_node(operand, [&](const Expr& node) {
                return (node->op == Op::Load || (node->op == Op::Address && is_passed)) &&
                       is_old(node->variable, node->operands[0], node->type);
              });
    });
    if (stmt.kind == StmtKind::If) {
      return reads || are_read_by_branches(stmt);
    }
    if (stmt.kind == StmtKind::Store && scratch_->aliases.contains(stmt.variable)) {
      store(stmt);
    } else if (stmt.variable == scratch_->array && !accesses_memory(stmt)) {
      is_filled_ = true;  // It is another array now.
    }
    depth_ += is_loop(stmt) ? 1 : 0;
    reads = reads || are_read_by(stmt.body);
    depth_ -= is_loop(stmt) ? 1 : 0;
    return reads;
  }

  bool are_read_by_branches(const Stmt& stmt) {
    Contents other = *this;
    const bool reads = are_read_by(stmt.body) || other.are_read_by(stmt.otherwise);
    has_common_store_ = has_common_store_ || other.has_common_store_;
    if (is_filled_ && !other.is_filled_) {
      is_filled_ = false;
      bytes_ = other.bytes_;
    } else if (!other.is_filled_) {
      std::erase_if(bytes_, [&](int64_t byte) { return !other.bytes_.contains(byte); });
    }
    return reads;
  }

  void store(const Stmt& stmt) {
    has_common_store_ = has_common_store_ || !mentions(stmt.index, varying_);
    if (stmt.variable == scratch_->array && is_constant(stmt.index)) {
      const int64_t size = size_of(stmt.value->type);
      for (int64_t byte = 0; byte < size; byte++) {
        bytes_.insert(stmt.index->value.i * size + byte);
      }
    } else {
      is_filled_ = loop_ == nullptr ? depth_ > 0 : !mentions(stmt.index, varying_);
    }
  }

  bool is_old(const Variable& pointer, const Expr& index, Type type) const {
    if (!scratch_->aliases.contains(pointer)) {
      return false;
    }
    if (pointer == scratch_->array && is_constant(index)) {
      return !bytes_.contains(index->value.i * size_of(type));
    }
    // A recurrence starts from its first element, and has no use for values that were never set.
    const bool may_recur = loop_ != nullptr && !scratch_->starts_set && !bytes_.empty();
    return !may_recur &&
           !is_constant(scratch_->length, std::ssize(bytes_) / size_of(scratch_->array->type));
  }

  const Scratch* scratch_;
  const Stmt* loop_;
  VariableSet varying_;  // Stores that follow these fill another part in each iteration.
  int depth_ = 0;        // of loops
  bool is_filled_ = false;
  bool has_common_store_ = false;
  std::set<int64_t> bytes_;
};

bool is_filled_first(const Stmt& loop, const Scratch& scratch) {
  Contents contents(scratch, &loop);
  return !contents.are_read_by(loop.body) && contents.is_stored_alike();
}

// The clause under which the loop's updates of the array are a reduction, if there is one.
std::optional<ReductionClause> find_reduction(const Stmt& loop, const Variable& array) {
  for (const ReduceOp op : {ReduceOp::Add, ReduceOp::Multiply, ReduceOp::Min, ReduceOp::Max,
                            ReduceOp::BitAnd, ReduceOp::BitOr, ReduceOp::BitXor}) {
    Stmt trial = loop;
    trial.clauses.reductions = {{op, array, loop.position}};
    try {
      if (std::ranges::count(find_tallies(trial), array, &Tally::array) > 0) {
        return trial.clauses.reductions[0];
      }
    } catch (const SourceError&) {
      continue;
    }
  }
  return std::nullopt;
}

// The body of the innermost of the parallel loops that hold all the uses of the array.
Block& find_home(Stmt& loop, const Scratch& scratch) {
  const auto uses = [&](const Stmt& stmt) { return scratch.is_used_in(stmt); };
  const auto first = std::ranges::find_if(loop.body, uses);
  const bool is_sole = std::ranges::count_if(loop.body, uses) == 1 && is_parallel(*first) &&
                       !mentions(first->end, scratch.aliases);
  return is_sole ? find_home(*first, scratch) : loop.body;
}

class Privatiser {
 public:
  explicit Privatiser(Function& function) : function_(function) {}

  bool run() {
    add_arrays(function_.body);
    for (const Global& global : function_.globals) {
      if (global.is_in_memory()) {
        const int64_t length = total_size(global.type) / size_of(global.variable->type);
        arrays_[global.variable] = {global.variable, integer(length), true};
      }
    }
    VariableSet per_thread;
    visit(function_.body, nullptr, false, per_thread);
    // Inner loops first, since declaring moves the statements of a body.
    for (const auto& [loop, array] : privatised_ | std::views::reverse) {
      declare_inside(*loop, arrays_.at(array));
    }
    return !privatised_.empty();
  }

 private:
  struct Place {
    const Stmt* parent;
    const Block* block;
    size_t index;
  };

  void add_arrays(Block& block) {
    for (auto stmt = block.begin(); stmt != block.end(); ++stmt) {
      add_arrays(stmt->body);
      add_arrays(stmt->otherwise);
      const Variable array = stmt->variable;
      const bool allocates = is_request(*stmt) && stmt->service == Service::Allocate && array;
      // A scan's terms are the whole team's, wherever they are declared.
      if (!allocates && (stmt->kind != StmtKind::Declare || stmt->text == "shared")) {
        continue;
      }
      Expr length =
          allocates ? cast(Type::I64, stmt->values[0]) / size_of(array->type) : stmt->value;
      const bool starts_set = allocates && stmt->text == "calloc";
      if (!is_constant(length)) {
        const Variable kept = make_variable(array->name + "_length", Type::I64);
        stmt = block.insert(stmt, assign(kept, length)) + 1;
        length = read(kept);
      }
      arrays_[array] = {array, length, starts_set};
    }
  }

  void visit(Block& block, const Stmt* parent, bool is_in_region, VariableSet& per_thread) {
    for (size_t i = 0; i < block.size(); i++) {
      Stmt& stmt = block[i];
      path_.push_back({parent, &block, i});
      if (is_parallel(stmt) || stmt.kind == StmtKind::Region) {
        visit_construct(stmt, per_thread);
      } else if (is_in_region && !accesses_memory(stmt) && arrays_.contains(stmt.variable)) {
        per_thread.insert(stmt.variable);
      } else {
        visit(stmt.body, &stmt, is_in_region, per_thread);
        visit(stmt.otherwise, &stmt, is_in_region, per_thread);
      }
      path_.pop_back();
    }
  }

  void visit_construct(Stmt& stmt, VariableSet per_thread) {
    const Clauses& clauses = stmt.clauses;
    for (const auto* list : {&clauses.privates, &clauses.first_privates, &clauses.last_privates}) {
      for (const Listed& listed : *list) {
        if (arrays_.contains(listed.variable)) {
          per_thread.insert(listed.variable);
        }
      }
    }
    if (stmt.kind == StmtKind::Region) {
      return visit(stmt.body, &stmt, true, per_thread);
    }
    for (const Variable& array : per_thread) {
      if (std::ranges::count(clauses.reductions, array, &ReductionClause::variable) == 0) {
        judge(stmt, survey(array));
      }
    }
    VariableSet none;
    visit(stmt.body, &stmt, false, none);
  }

  const Scratch& survey(const Variable& array) {
    Scratch& scratch = arrays_.at(array);
    if (!scratch.aliases.insert(array)) {
      return scratch;
    }
    for (bool changed = true; changed;) {
      changed = false;
      for_each_stmt(function_.body, [&](const Stmt& stmt) {
        const Expr& from = is_request(stmt) && stmt.service == Service::Reallocate ? stmt.values[0]
                           : assigns_pointer(stmt)                                 ? stmt.value
                                                                                   : nullptr;
        changed |= from && scratch.aliases.contains(from->variable) && stmt.variable &&
                   scratch.aliases.insert(stmt.variable);
      });
    }
    scratch.starts_set = scratch.starts_set || is_set_by(function_.body, scratch);
    scratch.is_read_by_caller =
        std::ranges::any_of(live_at_end(function_),
                            [&](const Variable& live) { return scratch.aliases.contains(live); });
    return scratch;
  }

  // Outside the loops that might have it to themselves.
  static bool is_set_by(const Block& block, const Scratch& scratch) {
    return std::ranges::any_of(block, [&](const Stmt& stmt) {
      if (is_parallel(stmt)) {
        return scratch.is_written_in(stmt) && !is_filled_first(stmt, scratch);
      }
      return stmt.body.empty() && stmt.otherwise.empty()
                 ? scratch.is_written_in(stmt)
                 : is_set_by(stmt.body, scratch) || is_set_by(stmt.otherwise, scratch);
    });
  }

  bool is_read_afterwards(const Scratch& scratch) const {
    Contents contents(scratch);
    for (auto place = path_.rbegin(); place != path_.rend(); ++place) {
      const std::span<const Stmt> block = *place->block;
      if (contents.are_read_by(block.subspan(place->index + 1)) ||
          (place->parent != nullptr && is_loop(*place->parent) &&
           Contents(contents).are_read_by(block))) {
        return true;
      }
    }
    return scratch.is_read_by_caller;
  }

  void judge(Stmt& loop, const Scratch& scratch) {
    if (!scratch.is_written_in(loop)) {
      return;
    }
    const Variable& array = scratch.array;
    const VariableSet exposed = exposed_variables({loop});
    const bool is_named = std::ranges::none_of(scratch.aliases, [&](const Variable& alias) {
      return alias != array && exposed.contains(alias);
    });
    const bool is_kept =
        std::ranges::count(loop.clauses.last_privates, array, &Listed::variable) > 0 ||
        is_read_afterwards(scratch);
    if (is_named && !is_kept && is_filled_first(loop, scratch)) {
      privatised_.emplace_back(&loop, array);
    } else if (const auto clause =
                   is_named && is_kept ? find_reduction(loop, array) : std::nullopt) {
      loop.clauses.reductions.push_back(*clause);
    } else {
      distrust(loop, scratch);
    }
    // So that a `critical` may merge it.
    loop.clauses.first_privates.push_back({array, loop.position});
  }

  static void distrust(Stmt& stmt, const Scratch& scratch) {
    if (scratch.is_written_in(stmt)) {
      stmt.marking = std::min(stmt.marking, Marking::Auto);
      for (Block* block : {&stmt.body, &stmt.otherwise}) {
        std::ranges::for_each(*block, [&](Stmt& inner) { distrust(inner, scratch); });
      }
    }
  }

  static void declare_inside(Stmt& loop, const Scratch& scratch) {
    const Variable& array = scratch.array;
    const Variable own = std::make_shared<const VariableInfo>(*array);
    Block& home = find_home(loop, scratch);
    Block body = {declare_array(own, scratch.length, loop.position)};
    if (scratch.starts_set) {
      const Variable element = make_variable("element", Type::I64);
      const Expr value = load(array, read(element), loop.position);
      body.push_back(for_count(element, scratch.length,
                               {store(own, read(element), value, loop.position)}, loop.position));
    }
    append(body, rename(std::move(home), {{array, own}}));
    home = std::move(body);
  }

  Function& function_;
  std::unordered_map<Variable, Scratch> arrays_;
  std::vector<Place> path_;
  std::vector<std::pair<Stmt*, Variable>> privatised_;
};

bool may_have_scratch(const Stmt& stmt) {
  const Clauses& clauses = stmt.clauses;
  const auto lists_array = [](const std::vector<Listed>& list) {
    return std::ranges::any_of(list, [](const Listed& one) { return one.variable->is_pointer; });
  };
  const auto makes_array = [](const Stmt& inner) {
    return inner.kind == StmtKind::Declare ||
           (is_request(inner) && inner.service == Service::Allocate);
  };
  return lists_array(clauses.privates) || lists_array(clauses.first_privates) ||
         lists_array(clauses.last_privates) ||
         (stmt.kind == StmtKind::Region && any_stmt(stmt, makes_array));
}

}  // namespace

bool privatise_scratch(Function& function) {
  if (std::ranges::none_of(function.body,
                           [](const Stmt& stmt) { return any_stmt(stmt, may_have_scratch); })) {
    return false;
  }
  propagate(function.body);
  return Privatiser(function).run();
}

}  // namespace pp::compiler
