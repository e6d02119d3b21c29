#include "schedule/bursts.hpp"

#include <algorithm>
#include <bit>

#include "analysis/polynomial.hpp"
#include "analysis/tallies.hpp"

namespace pp::compiler {
namespace {

// A copy that later statements cannot change.
Expr keep(Block& block, const std::string& name, const Expr& value) {
  const Variable variable = make_variable(name, value->type);
  block.push_back(assign(variable, value));
  return read(variable);
}

class BurstFinder {
 public:
  BurstFinder(const Nest& nest, const Variable& array, int depth)
      : nest_(nest), array_(array), depth_(depth) {}

  void run(Block& block, const std::function<Block(const Burst&)>& replace) {
    std::vector<Block> pieces(block.size());
    for (size_t at = 0; at < block.size(); at++) {
      Stmt& stmt = block[at];
      const bool is_update = stmt.kind == StmtKind::Atomic && stmt.variable == array_;
      if (const Expr amount = is_update ? added_amount(stmt) : nullptr) {
        add(stmt.index, keep(pieces[at], "amount", amount), pieces[at]).last = at;
        continue;
      }
      close_at(stmt);
      BurstFinder(nest_, array_, depth_ + 1).run(stmt.body, replace);
      BurstFinder(nest_, array_, depth_ + 1).run(stmt.otherwise, replace);
      pieces[at].push_back(std::move(stmt));
    }
    for (const Found& found : found_) {
      append(pieces[found.last], replace(found.burst));
    }
    block.clear();
    for (Block& piece : pieces) {
      append(block, std::move(piece));
    }
  }

 private:
  struct Found {
    Burst burst;
    Expr written;  // its first index, as the source has it
    size_t last = 0;
    bool is_open = false;
  };

  Found& add(const Expr& index, const Expr& amount, Block& piece) {
    for (Found& found : found_) {
      if (!found.is_open || std::ssize(found.burst.amounts) == kLongestBurst) {
        continue;
      }
      const Polynomial own = polynomials_.expand(index);
      const Expr offset =
          polynomials_.to_expr(add_scaled(own, polynomials_.expand(found.written), -1));
      if (nest_.depends_on_inputs_only(offset)) {
        found.burst.offsets.push_back(offset);
        found.burst.amounts.push_back(amount);
        return found;
      }
    }
    const bool may_change = any_node(index, [&](const Expr& node) {
      const int array = node->op == Op::Load ? nest_.array_of(node->variable) : -1;
      return node->op == Op::Load && (array < 0 || !nest_.arrays[array].is_constant);
    });
    found_.push_back({.burst = {keep(piece, "index", index), {integer(0)}, {amount}, depth_},
                      .written = index,
                      .is_open = !may_change});
    return found_.back();
  }

  void close_at(const Stmt& stmt) {
    if (std::ranges::none_of(found_, &Found::is_open)) {
      return;
    }
    const VariableSet assigned = assigned_variables(stmt);
    const bool leaves = breaks_out({stmt});
    for (Found& found : found_) {
      found.is_open = found.is_open && !leaves && !mentions(found.written, assigned);
    }
  }

  const Nest& nest_;
  const Variable& array_;
  int depth_;
  Polynomials polynomials_;
  std::vector<Found> found_;
};

}  // namespace

void replace_bursts(const Nest& nest, Block& block, const Variable& array,
                    const std::function<Block(const Burst&)>& replace) {
  BurstFinder(nest, array, 0).run(block, replace);
}

std::vector<Burst> find_bursts(const Nest& nest, Block block, const Variable& array) {
  std::vector<Burst> bursts;
  replace_bursts(nest, block, array, [&](const Burst& burst) {
    bursts.push_back(burst);
    return Block();
  });
  return bursts;
}

Stmt atomic_update(const Variable& array, const Expr& index, const ExprRewriter& update) {
  Stmt atomic = store(array, index, nullptr);
  atomic.kind = StmtKind::Atomic;
  atomic.old = make_variable("old", array->type);
  atomic.value = update(read(atomic.old));
  return atomic;
}

Stmt atomic_add(const Variable& array, const Expr& index, const Expr& amount) {
  return atomic_update(array, index, [&](const Expr& old) { return old + amount; });
}

Expr hashed_slot(const Expr& key, int64_t slots) {
  constexpr int64_t kGoldenRatio = 0x9e3779b1;
  return cast(Type::I64, binary(Op::ShiftRight, cast(Type::U32, key) * kGoldenRatio,
                                integer(32 - std::countr_zero<uint64_t>(slots), Type::U32)));
}

}  // namespace pp::compiler
