#include "emit/expressions.hpp"

#include <cmath>
#include <limits>

#include "ir/arithmetic.hpp"
#include "ir/math.hpp"
#include "ir/print.hpp"
#include "schedule/blocks.hpp"

namespace pp::compiler {
namespace {

// Of a float, unless it is NaN. It knows what a softened distance is made of.
bool is_at_least(const Expr& value, double least) {
  const std::vector<Expr>& operands = value->operands;
  if (value->op == Op::Add) {
    return (is_at_least(operands[1], least) && is_at_least(operands[0], 0)) ||
           (least > 0 && is_at_least(operands[1], 0) && is_at_least(operands[0], least));
  }
  return is_constant(value)
             ? value->value.f >= least
             : least == 0 && value->op == Op::Multiply && same(operands[0], operands[1]);
}

// Operators of one group associate to the left, so a long chain needs no nested parentheses, whose
// depth some compilers limit.
int chain_group(Op op) {
  return op == Op::Add || op == Op::Subtract ? static_cast<int>(Op::Add)
         : op == Op::Multiply || op == Op::And || op == Op::Or || op == Op::BitOr ||
                 op == Op::BitXor
             ? static_cast<int>(op)
             : -1;
}

}  // namespace

Expr negated_integer(const ExprNode& node) {
  const std::vector<Expr>& operands = node.operands;
  auto is_minus_one = [&](size_t side) { return same(operands[side], integer(-1, node.type)); };
  if (!is_integer(node.type)) {
    return nullptr;
  }
  if (node.op == Op::Negate || (node.op == Op::Subtract && is_constant(operands[0], 0)) ||
      (node.op == Op::Multiply && is_minus_one(0))) {
    return operands.back();
  }
  const bool scales = node.op == Op::Multiply || (node.op == Op::Divide && is_signed(node.type));
  return scales && is_minus_one(1) ? operands[0] : nullptr;
}

std::string sanitised(std::string_view name) {
  std::string kept;
  for (const char letter : name) {
    const bool is_plain = (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
                          (letter >= '0' && letter <= '9');
    if (is_plain || (!kept.empty() && kept.back() != '_')) {
      kept += is_plain ? letter : '_';
    }
  }
  return kept;
}

std::string_view c_type(Type type) {
  return name_of(type == Type::Bool ? Type::U8 : type);
}

const std::string& ExpressionPrinter::name(const Variable& variable) {
  std::string& known = names_[variable];
  if (known.empty()) {
    known = cat('v', names_.size(), '_', sanitised(variable->name));
  }
  return known;
}

std::string_view ExpressionPrinter::type(Type type) {
  needs.fp64 = needs.fp64 || type == Type::F64;
  return c_type(type);
}

std::string ExpressionPrinter::element(const Variable& array, const Expr& index) {
  const std::string& pointer = name(array);
  return cat(pointer, '[', text(index), ']');
}

std::string ExpressionPrinter::operand(const Expr& expr) {
  const bool is_primary = expr->operands.empty() || expr->op == Op::Load || expr->op == Op::Call ||
                          expr->op == Op::Min || expr->op == Op::Max || expr->op == Op::Cast ||
                          expr->op == Op::ExactCast;
  const std::string inner = text(expr);
  return is_primary && inner[0] != '-' ? inner : cat('(', inner, ')');
}

std::string ExpressionPrinter::constant_text(const ExprNode& node) {
  const Type of = node.type;
  if (is_float(of) && std::isfinite(node.value.f)) {
    return number_text(node.value, of) + (of == Type::F32 ? "f" : "");
  }
  if (is_float(of)) {
    Scalar bits;
    store_scalar(&bits, of, node.value);
    return cat(dialect.from_bits[width_index(of)], '(', bits.u, 'U',
               of == Type::F64 ? dialect.wide_suffix : "", ')');
  }
  const std::string suffix = cat(of == Type::U32 || of == Type::U64 ? "U" : "",
                                 size_of(of) == 8 ? dialect.wide_suffix : "");
  if ((of == Type::I64 && node.value.i == INT64_MIN) ||
      (of == Type::I32 && node.value.i == INT32_MIN)) {
    return cat('(', node.value.i + 1, suffix, " - 1)");
  }
  return number_text(node.value, of) + suffix;
}

// For the upper limit of what may be a clamp. NVIDIA's assembler makes `max(min(x, 1), 0)` one
// saturation, which gives 0 for a NaN.
std::optional<std::string> ExpressionPrinter::hidden_one(const Expr& expr) const {
  if (dialect.hidden_zero.empty() || !is_float(expr->type) ||
      !same(expr, floating(1, expr->type))) {
    return std::nullopt;
  }
  return cat("((", c_type(expr->type), ")(u32)", dialect.hidden_zero, " + 1)");
}

std::string ExpressionPrinter::cast_text(const ExprNode& node) {
  const std::string value = operand(node.operands[0]);
  if (node.type == Type::Bool) {
    return cat('(', value, " != 0)");
  }
  // A value out of range is undefined, but code relies on x86's wrapping; GPUs would saturate.
  const bool truncates = is_float(node.operands[0]->type) && is_integer(node.type);
  const std::string_view through = !truncates               ? ""
                                   : size_of(node.type) < 4 ? "(i32)"
                                   : node.type == Type::U32 ? "(i64)"
                                                            : "";
  return cat('(', c_type(node.type), ')', through, value);
}

std::string ExpressionPrinter::call_text(std::string_view function,
                                         const std::vector<Expr>& arguments, bool is_minimum) {
  std::vector<std::string> parts;
  for (const Expr& argument : arguments) {
    const std::optional<std::string> hidden = is_minimum ? hidden_one(argument) : std::nullopt;
    parts.push_back(hidden ? *hidden : text(argument));
  }
  return cat(function, '(', join(parts, ", "), ')');
}

std::string ExpressionPrinter::helper_text(std::string_view helper, Type of,
                                           const std::vector<Expr>& arguments) {
  needs.helpers.emplace(helper, of);
  return call_text(cat("pp_", helper, '_', c_type(of)), arguments, helper == "min");
}

std::string ExpressionPrinter::text(const Expr& expr) {
  const ExprNode& node = *expr;
  const std::vector<Expr>& operands = node.operands;
  type(node.type);
  switch (node.op) {
  case Op::Constant:
    return constant_text(node);
  case Op::Read:
    if (node.variable == register_row_bytes()) {
      needs.register_row = true;
      return "PP_REGISTER_ROW";
    }
    return name(node.variable);
  case Op::Load:
    return element(node.variable, operands[0]);
  case Op::Cast:
  case Op::ExactCast:
    return cast_text(node);
  case Op::Min:
    return helper_text("min", node.type, operands);
  case Op::Max:
    return helper_text("max", node.type, operands);
  case Op::Call:
    if (node.function->base_name == "pow" && is_constant(operands[1]) &&
        operands[1]->value.f == 2) {
      return helper_text("square", node.type, {operands[0]});
    }
    if (node.function->name == "place_among_equals") {
      return dialect.has_ptx ? helper_text(node.function->name, node.type, operands)
                             : cat("(i32)", dialect.lane);
    }
    // NVIDIA's rsqrtf spends three instructions of its four on subnormal arguments.
    if (dialect.has_ptx && node.function->name == "rsqrtf" &&
        is_at_least(operands[0], std::numeric_limits<float>::min())) {
      return helper_text("normal_rsqrt", node.type, operands);
    }
    needs.functions.insert(node.function->name);
    return call_text(dialect.overloads_math ? node.function->base_name : node.function->name,
                     operands, node.function->base_name == "fmin");
  case Op::Group:
    return std::string(dialect.group);
  case Op::Lane:
    return std::string(dialect.lane);
  case Op::Shuffle:
    return cat(dialect.shuffle, text(operands[0]), ", ", node.value.i, ')');
  case Op::Neighbour:
    if (node.value.i == 0) {
      needs.pins = needs.pins || dialect.has_ptx;
      return dialect.has_ptx ? cat("pp_pin(", text(operands[0]), ')') : operand(operands[0]);
    }
    return cat(dialect.shuffle_from[node.value.i > 0 ? 1 : 0], text(operands[0]), ", ",
               std::abs(node.value.i), ')');
  case Op::Address:
  case Op::Distance:
    throw InternalError("a pointer expression in device code");
  default:
    break;
  }
  if (const Expr negated = negated_integer(node); negated && !dialect.hidden_zero.empty()) {
    const std::string value = operand(negated);
    return cat("((", c_type(node.type), ')', dialect.hidden_zero, " - ", value, ')');
  }
  // One at a time, so that variables are numbered alike whatever compiled this.
  std::vector<std::string> parts;
  for (const Expr& inner : operands) {
    const bool continues = parts.empty() && chain_group(node.op) >= 0 &&
                           chain_group(node.op) == chain_group(inner->op);
    const bool orders = node.op >= Op::Less && node.op <= Op::GreaterEqual;
    const std::optional<std::string> hidden = orders ? hidden_one(inner) : std::nullopt;
    parts.push_back(hidden ? *hidden : continues ? text(inner) : operand(inner));
  }
  if (node.op == Op::Checked) {
    needs.checks = true;
    return cat("pp_check(", join(parts, ", "), ", ", name(node.variable), ", ", node.value.i, ')');
  }
  if (node.op == Op::Select) {
    return cat(parts[0], " ? ", parts[1], " : ", parts[2]);
  }
  return parts.size() == 1 ? cat(symbol_of(node.op), parts[0])
                           : cat(parts[0], ' ', symbol_of(node.op), ' ', parts[1]);
}

}  // namespace pp::compiler
