#include "emit/forks.hpp"

#include <utility>

#include "ir/build.hpp"
#include "ir/walk.hpp"

namespace pp::compiler {
namespace {

bool is_barrier(const Stmt& stmt) {
  return stmt.kind == StmtKind::Barrier;
}

Stmt extra_barrier() {
  Stmt stmt = barrier();
  stmt.text = "PP_ISOLATE_FORKS";
  return stmt;
}

void end_with_barrier(Block& block) {
  if (block.empty() || !is_barrier(block.back())) {
    block.push_back(extra_barrier());
  }
}

// `breaks_fork`: the innermost loop holds barriers, so leaving it decides which one comes next.
// `is_enclosed`: the block is to start and end with a barrier.
Block isolated(Block block, bool breaks_fork, bool is_enclosed) {
  Block out;
  if (is_enclosed) {
    out.push_back(extra_barrier());
  }
  for (Stmt& stmt : block) {
    if (is_barrier(stmt)) {
      end_with_barrier(out);
      out.back() = std::move(stmt);
      continue;
    }
    if (stmt.kind == StmtKind::Break) {
      end_with_barrier(out);
      out.push_back(std::move(stmt));
      return out;
    }
    bool forks = any_stmt(stmt, is_barrier) || (breaks_fork && breaks_out({stmt}));
    if (forks) {
      // PoCL itself encloses the body of a counted loop.
      const bool is_counted = stmt.kind == StmtKind::For && !breaks_out(stmt.body);
      stmt.body = isolated(std::move(stmt.body), breaks_fork || is_loop(stmt), !is_counted);
      if (!stmt.otherwise.empty()) {
        stmt.otherwise = isolated(std::move(stmt.otherwise), breaks_fork, true);
      }
      forks = !is_counted || !is_constant(stmt.begin) || !is_constant(stmt.end);
    }
    if (forks) {
      end_with_barrier(out);
    }
    out.push_back(std::move(stmt));
    if (forks) {
      out.push_back(extra_barrier());
    }
  }
  if (is_enclosed) {
    end_with_barrier(out);
  }
  return out;
}

}  // namespace

Block isolate_forks(Block block) {
  return isolated(std::move(block), false, false);
}

}  // namespace pp::compiler
