#include "schedule/formula.hpp"

#include <algorithm>
#include <charconv>
#include <optional>

#include "ir/arithmetic.hpp"
#include "ir/math.hpp"

namespace pp::compiler {
namespace {

struct Operation {
  Op op;
  std::string_view name;
  size_t arity;
};

// Bundles hold these names. A cast is "to_" and a type, and a call is the function's name in C.
constexpr Operation kOperations[] = {
    {Op::Negate, "neg", 1},     {Op::BitNot, "bitnot", 1}, {Op::Not, "not", 1},
    {Op::Add, "add", 2},        {Op::Subtract, "sub", 2},  {Op::Multiply, "mul", 2},
    {Op::Divide, "div", 2},     {Op::Remainder, "rem", 2}, {Op::BitAnd, "bitand", 2},
    {Op::BitOr, "bitor", 2},    {Op::BitXor, "bitxor", 2}, {Op::ShiftLeft, "shl", 2},
    {Op::ShiftRight, "shr", 2}, {Op::Min, "min", 2},       {Op::Max, "max", 2},
    {Op::Equal, "eq", 2},       {Op::NotEqual, "ne", 2},   {Op::Less, "lt", 2},
    {Op::LessEqual, "le", 2},   {Op::Greater, "gt", 2},    {Op::GreaterEqual, "ge", 2},
    {Op::And, "and", 2},        {Op::Or, "or", 2},         {Op::Select, "select", 3}};
constexpr std::string_view kCast = "to_";

std::string name_operation(const ExprNode& node) {
  if (node.op == Op::Cast || node.op == Op::ExactCast) {
    return cat(kCast, name_of(node.type));
  }
  if (node.op == Op::Call) {
    return std::string(node.function->name);
  }
  const auto* found = std::ranges::find(kOperations, node.op, &Operation::op);
  if (found == std::end(kOperations)) {
    throw InternalError("a plan's arithmetic reads memory");
  }
  return std::string(found->name);
}

// Empty after a division by zero, which a later choice may still discard.
using Value = std::optional<Scalar>;

class Evaluator {
 public:
  Evaluator(std::string_view formula, const NamedValues& values)
      : formula_(formula), values_(values) {}

  Scalar run() {
    for (std::string_view rest = formula_; !rest.empty();) {
      const size_t length = std::min(rest.find(' '), rest.size());
      const Value value = evaluate(rest.substr(0, length));
      stack_.push_back(value);
      rest.remove_prefix(std::min(length + 1, rest.size()));
    }
    require(stack_.size() == 1 && stack_[0]);
    return stack_[0].value_or(Scalar());
  }

 private:
  void require(bool condition) const {
    if (!condition) {
      throw InternalError(cat("the formula '", formula_, "' of a plan has no value"));
    }
  }

  Type type_named(std::string_view name) const {
    auto type = Type::Bool;
    for (; name_of(type) != name; type = static_cast<Type>(static_cast<int>(type) + 1)) {
      require(type != Type::F64);
    }
    return type;
  }

  std::vector<Value> pop(size_t count) {
    require(count <= stack_.size());
    std::vector<Value> operands(stack_.end() - static_cast<ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return operands;
  }

  Value evaluate(std::string_view word) {
    const size_t mark = word.find_first_of("#.");
    if (mark == std::string_view::npos) {
      const auto found = values_.find(word);
      require(found != values_.end());
      return found->second;
    }
    const Type type = type_named(word.substr(0, mark));
    const std::string_view rest = word.substr(mark + 1);
    if (word[mark] == '#') {
      Scalar constant;
      require(std::from_chars(rest.begin(), rest.end(), constant.i).ptr == rest.end());
      return constant;
    }
    if (rest.starts_with(kCast)) {
      const Value operand = pop(1)[0];
      return operand ? convert(*operand, type, type_named(rest.substr(kCast.size()))) : operand;
    }
    const auto* found = std::ranges::find(kOperations, rest, &Operation::name);
    return found != std::end(kOperations) ? apply(found->op, type, pop(found->arity)) : call(rest);
  }

  static Value apply(Op op, Type type, const std::vector<Value>& operands) {
    const Value& first = operands.front();
    const Value& last = operands.back();
    if (!first) {
      return first;
    }
    if (op == Op::Select) {
      return operands[first->i != 0 ? 1 : 2];
    }
    if (op == Op::And || op == Op::Or) {
      return (first->i != 0) == (op == Op::Or) ? first : last;
    }
    if (operands.size() == 1) {
      return apply_unary(op, type, *first);
    }
    return last ? apply_binary(op, type, *first, *last) : last;
  }

  Value call(std::string_view name) {
    const MathFunction* function = find_math_function(name);
    require(function != nullptr);
    std::vector<Scalar> arguments;
    for (const Value& operand : pop(function->arity)) {
      if (!operand) {
        return operand;
      }
      arguments.push_back(*operand);
    }
    return function->evaluate(arguments.data());
  }

  std::string_view formula_;
  const NamedValues& values_;
  std::vector<Value> stack_;
};

}  // namespace

Formula make_formula(const Expr& expr, const std::map<Variable, std::string>& names) {
  if (expr->op == Op::Constant) {
    return cat(name_of(expr->type), '#', expr->value.i);
  }
  if (expr->op == Op::Read) {
    return names.at(expr->variable);
  }
  Formula formula;
  for (const Expr& operand : expr->operands) {
    formula += make_formula(operand, names) + ' ';
  }
  const std::string operation = name_operation(*expr);
  return cat(formula, name_of(expr->operands[0]->type), '.', operation);
}

Scalar evaluate_formula(std::string_view formula, const NamedValues& values) {
  return Evaluator(formula, values).run();
}

}  // namespace pp::compiler
