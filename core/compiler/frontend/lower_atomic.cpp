// Every form of `atomic` becomes one Atomic, whose operands are computed before it.
#include "frontend/lowering.hpp"

namespace pp::compiler::frontend {
namespace {

bool is_plain_assignment(const Node* node) {
  return node != nullptr && node->kind == NodeKind::Assign && node->text == "=";
}

bool is_written_alike(const Node* left, const Node* right) {
  return left->kind == right->kind && left->text == right->text &&
         std::ranges::equal(left->operands, right->operands, is_written_alike);
}

const Statement& without_braces(const Statement& statement) {
  const bool is_wrapper =
      statement.kind == StatementKind::Compound && statement.children.size() == 1;
  return is_wrapper ? without_braces(*statement.children[0]) : statement;
}

const Node* expression_of(const Statement& statement) {
  const Statement& inner = without_braces(statement);
  return inner.kind == StatementKind::Expression ? inner.value : nullptr;
}

bool is_if(const Statement* statement) {
  return statement->kind == StatementKind::If;
}

bool holds_if(const Statement& statement) {
  return is_if(&statement) || std::ranges::any_of(statement.children, is_if);
}

[[noreturn]] void wrong_form(const Position& position, std::string_view form) {
  throw SourceError(position, cat("this 'atomic' needs a statement of the form ", form,
                                  "; compute the rest before it"));
}

// Rewrites a new value in terms of the old one, and of temporaries for everything else.
class OperandHoister {
 public:
  OperandHoister(Expr target, Expr old, const Position& position)
      : target_(std::move(target)), old_(std::move(old)), position_(position) {}

  Expr run(const Expr& value) {
    const Expr result = around_target(value);
    return result ? result : hoist(value);
  }

  Block& statements() { return statements_; }

 private:
  // Null if the target is not inside.
  Expr around_target(const Expr& expr) {
    if (same(expr, target_)) {
      return old_;
    }
    std::vector<Expr> operands;
    bool has_target = false;
    for (const Expr& operand : expr->operands) {
      const bool is_index = expr->op == Op::Load || expr->op == Op::Address;
      operands.push_back(is_index ? nullptr : around_target(operand));
      has_target |= operands.back() != nullptr;
    }
    for (size_t i = 0; has_target && i < operands.size(); i++) {
      operands[i] = operands[i] ? operands[i] : hoist(expr->operands[i]);
    }
    return has_target ? with_operands(expr, std::move(operands)) : nullptr;
  }

  Expr hoist(const Expr& expr) {
    if (is_constant(expr)) {
      return expr;
    }
    for (const Stmt& stmt : statements_) {
      if (same(stmt.value, expr)) {
        return read(stmt.variable);
      }
    }
    statements_.push_back(assign(make_variable("operand", expr->type, position_), expr, position_));
    return read(statements_.back().variable);
  }

  Expr target_;
  Expr old_;
  const Position& position_;
  Block statements_;
};

}  // namespace

Lowering::Exchange Lowering::emit_atomic(const Value& target, const Expr& value,
                                         const Position& position) {
  if (!target.type.is_arithmetic()) {
    throw SourceError(position,
                      target.type.is_record()
                          ? "'atomic' on a struct is not supported; update one member at a time"
                          : "'atomic' on a pointer is not supported; use an index");
  }
  const bool is_element = target.expr->op == Op::Load;
  Stmt stmt = simple_stmt(StmtKind::Atomic, is_element ? target.expr->position : position);
  stmt.variable = target.expr->variable;
  stmt.index = is_element ? target.expr->operands[0] : nullptr;
  stmt.old = make_variable("old", target.type.scalar, position);
  if (value) {
    OperandHoister hoister(target.expr, read(stmt.old), position);
    stmt.value = hoister.run(value);
    append(block_, std::move(hoister.statements()));
  }
  Exchange exchange{{target.type, read(stmt.old)}, {target.type, stmt.value}};
  emit(std::move(stmt));
  return exchange;
}

Lowering::Exchange Lowering::atomic_update(const Node& node, bool may_overwrite) {
  constexpr std::string_view kForm = "'x op= value', 'x = x op value' or 'x++'";
  if (node.kind != NodeKind::Assign && node.kind != NodeKind::Prefix &&
      node.kind != NodeKind::Postfix) {
    wrong_form(node.position, kForm);
  }
  const Value target = target_of(node);
  const Expr value = assigned_value(node, target).expr;
  const bool reads_target = any_node(value, [&](const Expr& e) { return same(e, target.expr); });
  if (node.text == "=" && !may_overwrite && !reads_target) {
    wrong_form(node.position, kForm);
  }
  return emit_atomic(target, value, node.operands[0]->position);
}

void Lowering::capture(const Node& assignment, const Value& value) {
  const Value target = target_of(assignment);
  write(target, convert(value, target.type, assignment.position), assignment.position);
}

void Lowering::lower_atomic_capture(const Statement& body) {
  if (const Node* single = expression_of(body); is_plain_assignment(single)) {
    const Node& update = *single->operands[1];
    const Exchange exchange = atomic_update(update, false);
    capture(*single, update.kind == NodeKind::Postfix ? exchange.before : exchange.after);
    return;
  }
  const bool is_pair = body.kind == StatementKind::Compound && body.children.size() == 2;
  const Node* first = is_pair ? expression_of(*body.children[0]) : nullptr;
  const Node* second = is_pair ? expression_of(*body.children[1]) : nullptr;
  const auto reads_target_of = [](const Node* reader, const Node* update) {
    return is_plain_assignment(reader) && update != nullptr && !update->operands.empty() &&
           is_written_alike(reader->operands[1], update->operands[0]);
  };
  if (reads_target_of(first, second)) {
    capture(*first, atomic_update(*second, true).before);
  } else if (reads_target_of(second, first)) {
    capture(*second, atomic_update(*first, false).after);
  } else {
    wrong_form(body.position, "'v = x++', 'v = x op= value' or '{ v = x; x op= value; }'");
  }
}

// `if (test) x = value;`, perhaps with `else v = x;`, and with `v = x;` before or after it, or with
// `r = test;` before it and `r` as the condition.
void Lowering::lower_atomic_compare(const Statement& body) {
  constexpr std::string_view kForm = "'if (x < value) x = value;', with at most one 'v = x'";
  const bool is_pair = body.children.size() == 2;
  const bool is_first = !is_pair || is_if(body.children[0]);
  const Statement& choice = is_pair ? *body.children[is_first ? 0 : 1] : body;
  const Node* other = is_pair ? expression_of(*body.children[is_first ? 1 : 0]) : nullptr;
  const Node* update = is_if(&choice) ? expression_of(*choice.body) : nullptr;
  if (!is_plain_assignment(update) || (is_pair && !is_plain_assignment(other))) {
    wrong_form(body.position, kForm);
  }
  const Node* on_failure = choice.otherwise != nullptr ? expression_of(*choice.otherwise) : nullptr;
  const bool keeps_test = !is_first && is_written_alike(other->operands[0], choice.value);
  const auto reads_target = [&](const Node* reader) {
    return is_plain_assignment(reader) &&
           is_written_alike(reader->operands[1], update->operands[0]);
  };
  if ((is_pair && !keeps_test && !reads_target(other)) ||
      (choice.otherwise != nullptr && !reads_target(on_failure))) {
    wrong_form(body.position, kForm);
  }
  const Expr test = condition_of(keeps_test ? *other->operands[1] : *choice.value);
  const Value target = target_of(*update);
  const Expr value = assigned_value(*update, target).expr;
  const Exchange exchange = emit_atomic(target, select(test, value, target.expr), update->position);
  if (is_pair && !keeps_test) {
    capture(*other, is_first ? exchange.after : exchange.before);
  }
  if (!keeps_test && on_failure == nullptr) {
    return;
  }
  if (exchange.after.expr->op != Op::Select) {
    wrong_form(body.position, kForm);
  }
  const Expr has_held = exchange.after.expr->operands[0];
  if (keeps_test) {
    capture(*other, scalar_value(cast(Type::I32, has_held)));
  }
  if (on_failure != nullptr) {
    emit(if_then(unary(Op::Not, has_held), collect([&] { capture(*on_failure, exchange.before); }),
                 {}, choice.position));
  }
}

void Lowering::lower_atomic(const Directive& directive, const Statement& body) {
  const Statement& inner = without_braces(body);
  if (directive.find("compare") != nullptr && holds_if(inner)) {
    lower_atomic_compare(inner);
    return;
  }
  if (directive.find("capture") != nullptr) {
    lower_atomic_capture(inner);
    return;
  }
  const Node* node = expression_of(inner);
  if (directive.find("read") != nullptr) {
    const Value source = is_plain_assignment(node) ? evaluate(*node->operands[1]) : Value{};
    if (!source.is_lvalue && !(source.expr && node->operands[1]->kind == NodeKind::Name)) {
      wrong_form(inner.position, "'v = x'");
    }
    capture(*node, source.is_lvalue ? emit_atomic(source, nullptr, node->position).before : source);
    return;
  }
  const bool is_write = directive.find("write") != nullptr;
  if (node == nullptr || (is_write && !is_plain_assignment(node))) {
    wrong_form(inner.position, is_write ? "'x = value'" : "'x op= value'");
  }
  atomic_update(*node, is_write);
}

}  // namespace pp::compiler::frontend
