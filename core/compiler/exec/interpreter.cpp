#include "exec/interpreter.hpp"

#include <algorithm>
#include <utility>

#include "ir/walk.hpp"

namespace pp::compiler {

Pointer Interpreter::pointer(const Variable& variable) {
  const VariableInfo* root = variable.get();
  while (root != nullptr && root->viewed) {
    root = root->viewed.get();
  }
  return pointers_[root];
}

Pointer Interpreter::pointer_of(const Expr& address) {
  const int64_t index = value_of(address->operands[0]).i;
  return pointer(address->variable).moved(index, size_of(address->type));
}

Touch Interpreter::touch(const Variable& base, Type type, int64_t index, const Position& position) {
  return {pointer(base).moved(index, size_of(type)), size_of(type), type, base, position};
}

void Interpreter::save_state(const Variable& except, std::vector<uint64_t>& state) const {
  state.clear();
  for (const auto& [variable, value] : scalars_) {
    state.push_back(reinterpret_cast<uintptr_t>(variable));
    state.push_back(variable == except.get() ? 0 : value.u);
  }
  for (const auto& [variable, pointer] : pointers_) {
    state.push_back(reinterpret_cast<uintptr_t>(variable));
    state.push_back(pointer.object);
    state.push_back(pointer.offset);
    state.push_back(memory_.is_dangling(pointer) ? 1 : 0);
  }
  memory_.save_state(state);
  if (watcher_ != nullptr) {
    watcher_->save_state(state);
  }
}

Scalar Interpreter::scalar(const Variable& variable) {
  if (watcher_ != nullptr) {
    watcher_->before_read(variable);
  }
  return scalars_[variable.get()];
}

Scalar Interpreter::read(const ExprNode& node) {
  has_read_watched_ = has_read_watched_ || node.variable.get() == watched_;
  return scalar(node.variable);
}

Scalar Interpreter::load(const ExprNode& node, int64_t index) {
  const Touch source = touch(node.variable, node.type, index, node.position);
  before_access(source);
  return memory_.load(source);
}

int64_t Interpreter::byte_address(const ExprNode& node, int64_t index) {
  return memory_.byte_address(pointer(node.variable).moved(index, size_of(node.type)));
}

Scalar Interpreter::divide_by_zero(const ExprNode& node) {
  throw SourceError(node.position, "integer division by zero");
}

bool Interpreter::run(const Block& block) {
  for (const Stmt& stmt : block) {
    if (!run_statement(stmt)) {
      return false;
    }
  }
  return true;
}

void Interpreter::resume(const Block& block, const Trip& trip) {
  const auto holds_it = [&](const Stmt& outer) {
    return any_stmt(outer, [&](const Stmt& stmt) { return &stmt == trip.loop; });
  };
  auto next = std::ranges::find_if(block, holds_it);
  if (&*next == trip.loop) {
    resumed_ = trip;
  } else {
    resume(std::ranges::any_of(next->body, holds_it) ? next->body : next->otherwise, trip);
    ++next;
  }
  std::for_each(next, block.end(), [&](const Stmt& stmt) { run_statement(stmt); });
}

bool Interpreter::run_statement(const Stmt& stmt) {
  switch (stmt.kind) {
  case StmtKind::Assign:
    if (stmt.variable->is_pointer) {
      set(stmt.variable, pointer_of(stmt.value));
    } else {
      set(stmt.variable, value_of(stmt.value));
    }
    break;
  case StmtKind::Store:
    run_store(stmt);
    break;
  case StmtKind::Atomic:
    run_atomic(stmt);
    break;
  case StmtKind::If:
    return run(value_of(stmt.value).i != 0 ? stmt.body : stmt.otherwise);
  case StmtKind::For:
  case StmtKind::While:
    run_loop(stmt);
    break;
  case StmtKind::Break:
    return false;
  case StmtKind::Region:
  case StmtKind::Critical:
    return run(stmt.body);
  case StmtKind::Declare:
    declare(stmt);
    break;
  case StmtKind::Request:
    serve(stmt);
    break;
  case StmtKind::Launch:
    launch(stmt);
    break;
  default:
    throw InternalError("a device-level statement on the host");
  }
  return true;
}

void Interpreter::run_loop(const Stmt& loop) {
  const bool is_counted = loop.kind == StmtKind::For;
  const Trip first = resumed_.loop == &loop
                         ? std::exchange(resumed_, {})
                         : Trip{&loop, 0, is_counted ? value_of(loop.end).i : -1};
  const int64_t total = first.total;
  for (int64_t done = first.done; !is_counted || done < total; done++) {
    if (is_counted) {
      set(loop.variable, Scalar{.i = done});
    }
    begin_trip(loop, done, total);
    if (const int64_t skipped = is_counted ? skip_trips(loop, done, total) : 0; skipped > 0) {
      done += skipped - 1;
      set(loop.variable, Scalar{.i = done});
    } else if (!run(loop.body)) {
      return;
    }
  }
  require_unchanged_bound(loop, total);
  end_trips(loop, total);
}

void Interpreter::require_unchanged_bound(const Stmt& loop, int64_t trips) {
  if (loop.marking != Marking::None && loop.kind == StmtKind::For && has_load(loop.end) &&
      !mentions(loop.end, assigned_variables(loop)) && value_of(loop.end).i != trips) {
    throw SourceError(loop.position,
                      "the loop changed the array element that is its own bound; copy the bound to "
                      "a variable first");
  }
}

void Interpreter::run_store(const Stmt& stmt) {
  Touch target = touch(stmt.variable, stmt.value->type, value_of(stmt.index).i, stmt.position);
  target.is_store = true;
  const Scalar value = value_of(stmt.value);
  before_access(target);
  memory_.store(target, value);
}

void Interpreter::run_atomic(const Stmt& stmt) {
  if (!stmt.index) {
    set(stmt.old, scalar(stmt.variable));
    if (stmt.value) {
      set(stmt.variable, value_of(stmt.value));
    }
    return;
  }
  Touch target = touch(stmt.variable, stmt.old->type, value_of(stmt.index).i, stmt.position);
  target.is_store = stmt.value != nullptr;
  before_access(target);
  set(stmt.old, memory_.load(target));
  if (stmt.value) {
    memory_.store(target, value_of(stmt.value));
  }
}

}  // namespace pp::compiler
