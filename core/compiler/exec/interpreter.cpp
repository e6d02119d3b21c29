#include "exec/interpreter.hpp"

#include "ir/walk.hpp"

namespace pp::compiler {

Pointer Interpreter::element(const Variable& pointer, int64_t index) {
  const Pointer base = pointers_[pointer.get()];
  return {base.object, static_cast<int64_t>(static_cast<uint64_t>(base.index) + index)};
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
    state.push_back(pointer.index);
  }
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
  const Pointer source = element(node.variable, index);
  before_access(source, false);
  return memory_.load(source, node.variable, node.position);
}

int64_t Interpreter::byte_address(const ExprNode& node, int64_t index) {
  return memory_.byte_address(element(node.variable, index));
}

Scalar Interpreter::divide_by_zero(const ExprNode& node) {
  throw SourceError(node.position, "integer division by zero");
}

bool Interpreter::run(const Block& block) {
  for (const Stmt& stmt : block) {
    switch (stmt.kind) {
    case StmtKind::Assign:
      if (stmt.variable->is_pointer) {
        set(stmt.variable, element(stmt.value->variable, value_of(stmt.value->operands[0]).i));
      } else {
        set(stmt.variable, value_of(stmt.value));
      }
      break;
    case StmtKind::Store: {
      const Pointer target = element(stmt.variable, value_of(stmt.index).i);
      before_access(target, true);
      memory_.store(target, value_of(stmt.value), stmt.variable, stmt.position);
      break;
    }
    case StmtKind::Atomic:
      run_atomic(stmt);
      break;
    case StmtKind::If:
      if (!run(value_of(stmt.value).i != 0 ? stmt.body : stmt.otherwise)) {
        return false;
      }
      break;
    case StmtKind::For:
    case StmtKind::While:
      run_loop(stmt);
      break;
    case StmtKind::Break:
      return false;
    case StmtKind::Region:
    case StmtKind::Critical:
      if (!run(stmt.body)) {
        return false;
      }
      break;
    case StmtKind::Launch:
      launch(stmt);
      break;
    default:
      throw InternalError("a device-level statement on the host");
    }
  }
  return true;
}

void Interpreter::run_loop(const Stmt& loop) {
  const bool is_counted = loop.kind == StmtKind::For;
  const int64_t total = is_counted ? value_of(loop.end).i : -1;
  for (int64_t done = 0; !is_counted || done < total; done++) {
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
}

void Interpreter::require_unchanged_bound(const Stmt& loop, int64_t trips) {
  if (loop.marking != Marking::None && loop.kind == StmtKind::For && has_load(loop.end) &&
      !mentions(loop.end, assigned_variables(loop)) && value_of(loop.end).i != trips) {
    throw SourceError(loop.position,
                      "the loop changed the array element that is its own bound; copy the bound to "
                      "a variable first");
  }
}

void Interpreter::run_atomic(const Stmt& stmt) {
  const Pointer target = stmt.index ? element(stmt.variable, value_of(stmt.index).i) : Pointer();
  if (stmt.index) {
    before_access(target, true);
  }
  const Scalar old =
      stmt.index ? memory_.load(target, stmt.variable, stmt.position) : scalar(stmt.variable);
  set(stmt.old, old);
  if (stmt.value && stmt.index) {
    memory_.store(target, value_of(stmt.value), stmt.variable, stmt.position);
  } else if (stmt.value) {
    set(stmt.variable, value_of(stmt.value));
  }
}

}  // namespace pp::compiler
