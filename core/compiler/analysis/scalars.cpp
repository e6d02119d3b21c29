#include "analysis/scalars.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/names.hpp"
#include "analysis/propagate.hpp"
#include "analysis/tables.hpp"
#include "analysis/unroll.hpp"
#include "ir/arithmetic.hpp"

namespace pp::compiler {
namespace {

// More would not stay in a lane's registers.
constexpr int64_t kMaxElements = 128;

// Scalars from outside a loop are arguments of its launch: so many of one array, and of all.
constexpr int64_t kMaxInputs = 32;
constexpr int64_t kMaxLoopInputs = 64;

// Each that a marked loop assigns may need a reduction of its own.
constexpr int64_t kMaxOutputs = 12;

// A larger array under inner parallel loops is a gang's tile, and those loops are its lanes.
constexpr int64_t kMaxUntiled = 31;

// One for each level of nesting, or of tables that index tables.
constexpr int kMaxRounds = 12;

struct Use {
  Expr index;
  Type type = Type::Void;
  bool is_write = false;
  Expr known;                  // the constant that it stores, if it does
  const Stmt* loop = nullptr;  // that will be launched, and holds it
  const Block* block = nullptr;
};

struct Candidate {
  Use declaration;  // whose `index` is the length
  std::vector<Use> uses;
  bool escapes = false;
};

// Where the function's local arrays and tables are used.
class Census {
 public:
  Census(const Block& body, const VariableSet& tables) : tables_(tables) { visit(body, nullptr); }

  VariableSet declared;
  std::unordered_map<Variable, Candidate> candidates;
  std::vector<Expr> table_indices;  // in marked loops

  bool has_variable_index() const {
    const auto varies = [](const Use& use) { return !is_constant(use.index); };
    return !table_indices.empty() || std::ranges::any_of(candidates, [&](const auto& entry) {
      return std::ranges::any_of(entry.second.uses, varies);
    });
  }

 private:
  static bool is_launched(const Stmt& stmt) {
    const auto stays_on_host = [](const Stmt& inner) {
      return inner.marking != Marking::None || is_request(inner);
    };
    return is_loop(stmt) && (stmt.marking != Marking::None || !any_stmt(stmt, stays_on_host));
  }

  void visit(const Block& block, const Stmt* around) {
    for (const Stmt& stmt : block) {
      const Stmt* loop = around == nullptr && is_launched(stmt) ? &stmt : around;
      for_each_operand(stmt, [&](const Expr& operand) {
        for_each_node(operand, [&](const Expr& node) { visit(node, loop); });
      });
      if (stmt.kind == StmtKind::Declare) {
        Candidate& candidate = candidates[stmt.variable];
        candidate.escapes |= !declared.insert(stmt.variable);
        candidate.declaration = {.index = stmt.value, .loop = loop, .block = &block};
      } else if (accesses_memory(stmt) && declared.contains(stmt.variable)) {
        const bool is_known = stmt.kind == StmtKind::Store && is_constant(stmt.value);
        candidates[stmt.variable].uses.push_back(
            {stmt.index, accessed_type(stmt), true, is_known ? stmt.value : nullptr, loop, &block});
      }
      visit(stmt.body, loop);
      visit(stmt.otherwise, loop);
    }
  }

  void visit(const Expr& node, const Stmt* loop) {
    if (node->op == Op::Address && declared.contains(node->variable)) {
      candidates[node->variable].escapes = true;
    } else if (node->op == Op::Load && declared.contains(node->variable)) {
      candidates[node->variable].uses.push_back(
          {.index = node->operands[0], .type = node->type, .loop = loop});
    } else if (node->op == Op::Load && tables_.contains(node->variable) && loop != nullptr &&
               loop->marking != Marking::None) {
      table_indices.push_back(node->operands[0]);
    }
  }

  const VariableSet& tables_;
};

using Elements = std::map<int64_t, Variable>;  // by their first byte

int64_t first_byte(const Expr& index, Type type) {
  return index->value.i * size_of(type);
}

// Those that have any of these bytes.
auto overlapping(const Elements& elements, int64_t byte, Type type) {
  auto first = elements.upper_bound(byte);
  if (first != elements.begin() &&
      std::prev(first)->first + size_of(std::prev(first)->second->type) > byte) {
    --first;
  }
  return std::ranges::subrange(first, elements.lower_bound(byte + size_of(type)));
}

// Empty if an index is out of range, or bytes are used in two ways. A constant may be stored over
// several elements, as `memset` does.
std::optional<Elements> find_elements(const Variable& array, const Candidate& candidate) {
  const int64_t bytes = candidate.declaration.index->value.i * size_of(array->type);
  Elements elements;
  for (const bool of_constants : {false, true}) {
    for (const Use& use : candidate.uses) {
      if (use.index->value.i < 0 || use.index->value.i >= bytes / size_of(use.type)) {
        return std::nullopt;
      }
      if (of_constants != (use.known != nullptr)) {
        continue;
      }
      const int64_t byte = first_byte(use.index, use.type);
      for (const auto& [start, element] : overlapping(elements, byte, use.type)) {
        if (of_constants ? size_of(element->type) > size_of(use.type) : element->type != use.type) {
          return std::nullopt;
        }
      }
      if (!of_constants && !elements.contains(byte)) {
        const bool is_scalar = !array->layout && bytes == size_of(use.type);
        elements[byte] =
            make_variable(is_scalar ? array->name : element_name(array, byte, use.type), use.type,
                          array->position);
      }
    }
  }
  return elements;
}

class Replacer {
 public:
  Replacer(Block& body, const VariableSet& tables) : body_(body), tables_(tables) {}

  // Gives whether it changed anything.
  bool run() {
    const Census census(body_, tables_);
    const Block nothing;
    const Unroller unroller(census.has_variable_index() ? body_ : nothing, tables_);
    for (const Variable& array : census.declared) {
      consider(array, census.candidates.at(array), unroller);
    }
    for (const Expr& index : census.table_indices) {
      if (VariableSet counters; unroller.find_counters(index, false, counters)) {
        unrolled_.insert(counters);
      }
    }
    if (!replaced_.empty()) {
      replace(body_);
    }
    return (!unrolled_.empty() && Unroller::unroll(body_, unrolled_)) || !replaced_.empty();
  }

 private:
  void consider(const Variable& array, const Candidate& candidate, const Unroller& unroller) {
    const Expr& length = candidate.declaration.index;
    if (candidate.escapes || !is_constant(length)) {
      return;
    }
    VariableSet counters;
    bool is_ready = true;
    for (const Use& use : candidate.uses) {
      is_ready = is_ready && is_constant(use.index);
      if (!unroller.find_counters(use.index, length->value.i <= kMaxUntiled, counters)) {
        return;
      }
    }
    std::optional<Elements> elements = is_ready ? find_elements(array, candidate) : std::nullopt;
    const int64_t count = elements ? std::ssize(*elements) : length->value.i;
    if (count > kMaxElements || is_ready != elements.has_value() ||
        !admit_as_inputs(candidate, counters)) {
      return;
    }
    if (elements) {
      replaced_[array] = std::move(*elements);
    }
    unrolled_.insert(counters);
  }

  bool admit_as_inputs(const Candidate& candidate, const VariableSet& unrolled) {
    const Use& declaration = candidate.declaration;
    if (std::ranges::all_of(candidate.uses, [&](const Use& use) {
          return !use.is_write || (use.known && use.block == declaration.block);
        })) {
      return true;  // Its values are compiled in.
    }
    struct Need {
      std::set<int64_t> bytes;
      int64_t count = 0;
      bool is_assigned = false;
    };
    std::unordered_map<const Stmt*, Need> needs;
    for (const Use& use : candidate.uses) {
      if (use.loop == nullptr || use.loop == declaration.loop ||
          unrolled.contains(use.loop->variable)) {
        continue;
      }
      Need& need = needs[use.loop];
      if (is_constant(use.index)) {
        need.bytes.insert(first_byte(use.index, use.type));
      }
      need.count = std::max(
          need.count, is_constant(use.index) ? std::ssize(need.bytes) : declaration.index->value.i);
      need.is_assigned |= use.is_write && use.loop->marking != Marking::None;
    }
    // NOLINTBEGIN(bugprone-nondeterministic-pointer-iteration-order): any order gives the same
    for (const auto& [loop, need] : needs) {
      if (need.count > (need.is_assigned ? kMaxOutputs : kMaxInputs) ||
          inputs_[loop] + need.count > kMaxLoopInputs) {
        return false;
      }
    }
    for (const auto& [loop, need] : needs) {
      inputs_[loop] += need.count;
    }
    // NOLINTEND(bugprone-nondeterministic-pointer-iteration-order)
    return true;
  }

  Expr replace(const Expr& node) const {
    const auto found = replaced_.find(node->variable);
    return found == replaced_.end()
               ? node
               : read(found->second.at(first_byte(node->operands[0], node->type)));
  }

  void replace(Block& block) const {
    Block done;
    done.reserve(block.size());
    for (Stmt& stmt : block) {
      rewrite_operands(stmt, [&](const Expr& operand) {
        return rewrite(operand, [&](const Expr& node) { return replace(node); });
      });
      replace(stmt.body);
      replace(stmt.otherwise);
      replace(stmt.clauses);
      const auto found = replaced_.find(stmt.variable);
      if (found == replaced_.end()) {
        done.push_back(std::move(stmt));
      } else if (stmt.kind == StmtKind::Declare) {
        for (const auto& [byte, element] : found->second) {
          done.push_back(begin_lifetime(element, stmt.position));
        }
      } else {
        replace_store(std::move(stmt), found->second, done);
      }
    }
    block = std::move(done);
  }

  static void replace_store(Stmt stmt, const Elements& elements, Block& done) {
    const Type type = accessed_type(stmt);
    const int64_t byte = first_byte(stmt.index, type);
    if (stmt.kind == StmtKind::Store && is_constant(stmt.value)) {
      char bytes[sizeof(Scalar)] = {};
      store_scalar(bytes, type, stmt.value->value);
      for (const auto& [start, element] : overlapping(elements, byte, type)) {
        const Scalar part = load_scalar(bytes + (start - byte), element->type);
        done.push_back(assign(element, constant(element->type, part), stmt.position));
      }
    } else if (const auto found = elements.find(byte); found != elements.end()) {
      stmt.kind = stmt.kind == StmtKind::Store ? StmtKind::Assign : stmt.kind;
      stmt.variable = found->second;
      stmt.index = nullptr;
      done.push_back(std::move(stmt));
    }
  }

  // Scalars are private wherever they can be, and keep their last values, with no clause.
  void replace(Clauses& clauses) const {
    const auto is_replaced = [&](const auto& item) { return replaced_.contains(item.variable); };
    std::vector<ReductionClause> reductions;
    for (const ReductionClause& clause : clauses.reductions) {
      if (!is_replaced(clause)) {
        reductions.push_back(clause);
        continue;
      }
      for (const auto& [byte, element] : replaced_.at(clause.variable)) {
        reductions.push_back({clause.op, element, clause.position, clause.is_implied});
      }
    }
    clauses.reductions = std::move(reductions);
    for (auto* list : {&clauses.privates, &clauses.first_privates, &clauses.last_privates}) {
      std::erase_if(*list, is_replaced);
    }
  }

  Block& body_;
  const VariableSet& tables_;
  std::unordered_map<Variable, Elements> replaced_;
  VariableSet unrolled_;
  std::unordered_map<const Stmt*, int64_t> inputs_;  // added to each loop's
};

// Compiles in the elements of tables, and drops the branches that constants rule out. Unrolling
// leaves such branches, with indices out of range in them.
struct Folder {
  const Tables& tables;
  bool has_changed = false;
  bool has_table_loads = false;  // that are left

  Expr fold(const Expr& node) {
    Expr folded = tables.fold(node);
    has_changed |= folded != node;
    has_table_loads |= folded->op == Op::Load && tables.pointers().contains(folded->variable);
    return folded;
  }

  static bool is_decided(const Stmt& stmt) {
    return stmt.kind == StmtKind::If && is_constant(stmt.value);
  }

  void fold(Block& block) {
    for (Stmt& stmt : block) {
      rewrite_operands(stmt, [&](const Expr& operand) {
        return rewrite(operand, [&](const Expr& node) { return fold(node); });
      });
      fold(stmt.body);
      fold(stmt.otherwise);
    }
    if (std::ranges::none_of(block, is_decided)) {
      return;
    }
    has_changed = true;
    Block kept;
    for (Stmt& stmt : block) {
      if (is_decided(stmt)) {
        append(kept, std::move(stmt.value->value.i != 0 ? stmt.body : stmt.otherwise));
      } else {
        kept.push_back(std::move(stmt));
      }
    }
    block = std::move(kept);
  }
};

bool declares_array(const Block& block) {
  return std::ranges::any_of(block, [](const Stmt& stmt) {
    return stmt.kind == StmtKind::Declare || declares_array(stmt.body) ||
           declares_array(stmt.otherwise);
  });
}

}  // namespace

void replace_with_scalars(Function& function) {
  const Tables tables(function);
  Block& body = function.body;
  bool has_table_loads = !tables.pointers().empty();
  for (int round = 0; round < kMaxRounds && (has_table_loads || declares_array(body)); round++) {
    propagate(body, {.constant_arrays = tables.pointers()});
    Folder folder{tables};
    folder.fold(body);
    has_table_loads = folder.has_table_loads;
    if (!Replacer(body, tables.pointers()).run() && !folder.has_changed) {
      break;
    }
  }
}

}  // namespace pp::compiler
