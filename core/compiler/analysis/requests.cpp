#include "analysis/requests.hpp"

#include <algorithm>

#include "analysis/copy_loops.hpp"
#include "analysis/liveness.hpp"
#include "ir/build.hpp"
#include "ir/walk.hpp"

namespace pp::compiler {
namespace {

bool is_copy(const Stmt& stmt) {
  return is_request(stmt) && (stmt.service == Service::Copy || stmt.service == Service::Fill);
}

bool is_failure(const Stmt& stmt) {
  return is_request(stmt) && stmt.service == Service::Fail;
}

// Whether the loop becomes one kernel, rather than running on the host around others.
bool is_compiled_whole(const Stmt& loop) {
  const auto keeps_on_host = [](const Stmt& stmt) {
    return stmt.marking != Marking::None ||
           (is_request(stmt) && !is_copy(stmt) && !is_failure(stmt));
  };
  return loop.marking == Marking::Parallel ||
         std::ranges::none_of(loop.body,
                              [&](const Stmt& stmt) { return any_stmt(stmt, keeps_on_host); });
}

// Sets what the block is sure to set, so that skipping it seems to carry no value anywhere.
Block stand_in_for(const Block& block) {
  VariableSet assigned;
  for_each_stmt(block, [&](const Stmt& stmt) {
    if (stmt.kind == StmtKind::Assign && !stmt.variable->is_pointer) {
      assigned.insert(stmt.variable);
    }
  });
  const VariableSet surviving = live_before(block, assigned);
  Block stand_in;
  for (const Variable& variable : assigned) {
    if (!surviving.contains(variable)) {
      stand_in.push_back(begin_lifetime(variable, variable->position));
    }
  }
  return stand_in;
}

// Has a loop note the number of the Fail that it reaches, and do as little as it can after that.
class Trap {
 public:
  Block run(Stmt loop) {
    const Variable failed = make_variable("failed", Type::I32, loop.position);
    Block block = {begin_lifetime(failed, loop.position)};
    enter(loop, failed);
    block.push_back(std::move(loop));
    for (size_t i = 0; i < failures_.size(); i++) {
      block.push_back(if_then(equal(read(failed), code(i + 1)), {failures_[i]}));
    }
    return block;
  }

 private:
  static Expr code(size_t number) { return integer(static_cast<int64_t>(number), Type::I32); }

  void enter(Stmt& stmt, const Variable& failed, bool can_break = false) {
    if (is_failure(stmt)) {
      failures_.push_back(stmt);
      // An exit status that the loop computes stays there.
      std::erase_if(failures_.back().values, [](const Expr& e) { return !is_constant(e); });
      stmt = assign(failed, code(failures_.size()), stmt.position);
    } else if (stmt.marking != Marking::None) {
      const Variable own = make_variable("failed", Type::I32, stmt.position);
      guard(stmt.body, own, false);
      stmt.body.insert(stmt.body.begin(), begin_lifetime(own, stmt.position));
      stmt.body.push_back(assign(failed, maximum(read(failed), read(own)), stmt.position));
      stmt.clauses.reductions.push_back({ReduceOp::Max, failed, stmt.position});
    } else {
      guard(stmt.body, failed, can_break || is_loop(stmt));
      guard(stmt.otherwise, failed, can_break);
    }
  }

  void guard(Block& block, const Variable& failed, bool can_break) {
    const Expr is_well = equal(read(failed), code(0));
    for (size_t i = block.size(); i-- > 0;) {
      if (!any_stmt(block[i], is_failure)) {
        continue;
      }
      enter(block[i], failed, can_break);
      const auto next = block.begin() + static_cast<ptrdiff_t>(i) + 1;
      if (can_break) {
        block.insert(next, if_then(negation(is_well), {simple_stmt(StmtKind::Break)}));
      } else if (next != block.end()) {
        Block rest(std::make_move_iterator(next), std::make_move_iterator(block.end()));
        block.erase(next, block.end());
        Block stand_in = stand_in_for(rest);
        block.push_back(if_then(is_well, std::move(rest), std::move(stand_in)));
      }
    }
  }

  Block failures_;
};

void visit(Block& block, const std::optional<CopyLoops>& copies) {
  Block done;
  for (Stmt& stmt : block) {
    if (is_copy(stmt)) {
      append(done, copies->expand(stmt, Marking::Auto));
    } else if (is_loop(stmt) && is_compiled_whole(stmt)) {
      if (any_stmt(stmt, is_copy)) {
        replace_stmts(stmt.body, [&](const Stmt& inner) {
          return is_copy(inner) ? copies->expand(inner, Marking::None) : Block{inner};
        });
      }
      append(done, any_stmt(stmt, is_failure) ? Trap().run(stmt) : Block{stmt});
    } else {
      visit(stmt.body, copies);
      visit(stmt.otherwise, copies);
      done.push_back(std::move(stmt));
    }
  }
  block = std::move(done);
}

}  // namespace

void compile_requests(Block& body) {
  const auto holds = [&](bool (*test)(const Stmt&)) {
    return std::ranges::any_of(body, [&](const Stmt& stmt) { return any_stmt(stmt, test); });
  };
  if (holds(is_copy)) {
    visit(body, CopyLoops(body));
  } else if (holds(is_failure)) {
    visit(body, std::nullopt);
  }
}

}  // namespace pp::compiler
