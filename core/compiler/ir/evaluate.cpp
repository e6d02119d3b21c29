#include "ir/evaluate.hpp"

#include "ir/arithmetic.hpp"
#include "ir/math.hpp"

namespace pp::compiler {
namespace {

class KnownValues final : public Environment {
 public:
  explicit KnownValues(const Values& values) : values_(values) {}
  bool failed() const { return failed_; }

  Scalar read(const ExprNode& node) override {
    const auto found = values_.find(node.variable.get());
    return found == values_.end() ? fail() : found->second;
  }
  Scalar load(const ExprNode&, int64_t) override { return fail(); }
  int64_t byte_address(const ExprNode&, int64_t) override { return fail().i; }
  Scalar divide_by_zero(const ExprNode&) override { return fail(); }

 private:
  Scalar fail() {
    failed_ = true;
    return {};
  }

  const Values& values_;
  bool failed_ = false;
};

}  // namespace

Scalar evaluate(const Expr& expr, Environment& environment) {
  const ExprNode& node = *expr;
  auto operand = [&](size_t index) { return evaluate(node.operands[index], environment); };
  switch (node.op) {
  case Op::Constant:
    return node.value;
  case Op::Read:
    return environment.read(node);
  case Op::Load:
    return environment.load(node, operand(0).i);
  case Op::Address:
    return {.i = environment.byte_address(node, operand(0).i)};
  case Op::Distance:
    return {.i = (operand(0).i - operand(1).i) / size_of(node.operands[0]->type)};
  case Op::Cast:
  case Op::ExactCast:
    return convert(operand(0), node.operands[0]->type, node.type);
  case Op::Negate:
  case Op::BitNot:
  case Op::Not:
    return apply_unary(node.op, node.type, operand(0));
  case Op::And:
    return {.i = operand(0).i != 0 && operand(1).i != 0};
  case Op::Or:
    return {.i = operand(0).i != 0 || operand(1).i != 0};
  case Op::Select:
    return operand(operand(0).i != 0 ? 1 : 2);
  case Op::Call: {
    Scalar arguments[3];
    for (size_t i = 0; i < node.operands.size(); i++) {
      arguments[i] = operand(i);
    }
    return node.function->evaluate(arguments);
  }
  case Op::Checked:
  case Op::Group:
  case Op::Lane:
  case Op::Shuffle:
  case Op::Neighbour:
    throw InternalError("a device-level expression on the host");
  default: {
    const ExprNode& first = *node.operands[0];
    const Scalar left = operand(0);
    const Type type = first.op == Op::Address ? Type::I64 : first.type;
    const std::optional<Scalar> result = apply_binary(node.op, type, left, operand(1));
    return result ? *result : environment.divide_by_zero(node);
  }
  }
}

std::optional<Scalar> try_evaluate(const Expr& expr, const Values& values) {
  KnownValues environment(values);
  const Scalar result = evaluate(expr, environment);
  return environment.failed() ? std::nullopt : std::optional(result);
}

}  // namespace pp::compiler
