#include "frontend/jumps.hpp"

#include <algorithm>
#include <iterator>

#include "frontend/limits.hpp"
#include "ir/walk.hpp"

namespace pp::compiler::frontend {
namespace {

class JumpResolver {
 public:
  explicit JumpResolver(int label) : label_(label) {}

  void resolve(Block& block) {
    const auto first = std::ranges::find_if(block, [&](const Stmt& s) { return has_jump(s); });
    if (first == block.end()) {
      return;
    }
    const NestingGuard guard(depth_, kMaxInlinedNesting, first->position);
    Stmt stmt = std::move(*first);
    Block rest(std::make_move_iterator(first + 1), std::make_move_iterator(block.end()));
    block.erase(first, block.end());
    block.shrink_to_fit();  // Or each level would keep room for all that follows it.
    if (is_jump(stmt)) {
      return;
    }
    if (stmt.kind == StmtKind::If &&
        (rest.empty() || always_leaves(stmt.body) || always_leaves(stmt.otherwise))) {
      append(always_leaves(stmt.body) ? stmt.otherwise : stmt.body, std::move(rest));
      resolve(stmt.body);
      resolve(stmt.otherwise);
      block.push_back(std::move(stmt));
      return;
    }
    const Position position = stmt.position;
    const Variable flag = make_variable("left", Type::Bool, position);
    block.push_back(assign(flag, boolean(false), position));
    raise_flag(stmt.body, flag, is_loop(stmt));
    raise_flag(stmt.otherwise, flag, false);
    resolve(stmt.body);
    resolve(stmt.otherwise);
    block.push_back(std::move(stmt));
    resolve(rest);
    if (!rest.empty()) {
      block.push_back(if_then(unary(Op::Not, read(flag)), std::move(rest), {}, position));
    }
  }

 private:
  bool is_jump(const Stmt& stmt) const {
    return stmt.kind == StmtKind::Break && stmt.site == label_;
  }

  bool has_jump(const Stmt& stmt) const {
    const auto test = [&](const Stmt& inner) { return has_jump(inner); };
    return is_jump(stmt) || std::ranges::any_of(stmt.body, test) ||
           std::ranges::any_of(stmt.otherwise, test);
  }

  // Sets the flag before each jump. Inside loops, the jump becomes a Break out of each in turn.
  void raise_flag(Block& block, const Variable& flag, bool in_loop) const {
    Block result;
    for (Stmt& stmt : block) {
      const Position position = stmt.position;
      const bool leaves_loop = is_loop(stmt) && has_jump(stmt);
      if (is_jump(stmt)) {
        result.push_back(assign(flag, boolean(true), position));
        stmt = in_loop ? simple_stmt(StmtKind::Break, position) : stmt;
      }
      raise_flag(stmt.body, flag, in_loop || leaves_loop);
      raise_flag(stmt.otherwise, flag, in_loop);
      result.push_back(std::move(stmt));
      if (leaves_loop) {
        const Stmt exit =
            in_loop ? simple_stmt(StmtKind::Break, position) : jump_to(label_, position);
        result.push_back(if_then(read(flag), {exit}, {}, position));
      }
    }
    block = std::move(result);
  }

  int label_;
  size_t depth_ = 0;
};

void check_nesting(const Block& block, size_t depth) {
  for (const Stmt& stmt : block) {
    NestingGuard::check(depth, kMaxInlinedNesting, stmt.position);
    check_nesting(stmt.body, depth + 1);
    check_nesting(stmt.otherwise, depth + 1);
  }
}

}  // namespace

Stmt jump_to(int label, const Position& position) {
  Stmt stmt = simple_stmt(StmtKind::Break, position);
  stmt.site = label;
  return stmt;
}

bool always_leaves(const Block& block) {
  return std::ranges::any_of(block, [](const Stmt& stmt) {
    return stmt.kind == StmtKind::Break ||
           (stmt.kind == StmtKind::If && always_leaves(stmt.body) && always_leaves(stmt.otherwise));
  });
}

bool may_exit(const Block& body) {
  const auto is_jump = [](const Stmt& stmt) { return stmt.site >= 0; };
  return breaks_out(body) ||
         std::ranges::any_of(body, [&](const Stmt& stmt) { return any_stmt(stmt, is_jump); });
}

void resolve_jumps(Block& block, int label) {
  JumpResolver(label).resolve(block);
  check_nesting(block, 1);
}

}  // namespace pp::compiler::frontend
