#include "emit/wgsl/expressions.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "emit/expressions.hpp"
#include "emit/wgsl/library.hpp"
#include "emit/wgsl/values.hpp"
#include "ir/math.hpp"
#include "ir/print.hpp"

namespace pp::compiler::wgsl {
namespace {

bool may_be_sum(const Expr& expr) {
  return expr->op == Op::Add || expr->op == Op::Subtract || expr->op == Op::Negate ||
         expr->op == Op::Select || expr->op == Op::Read;
}

bool is_scaled(const Expr& expr) {
  return (expr->op == Op::Multiply || expr->op == Op::Divide) &&
         std::ranges::any_of(expr->operands,
                             [](const Expr& operand) { return is_constant(operand); });
}

bool is_negation(const Expr& expr) {
  const auto is_minus_one = [](const Expr& operand) {
    return is_constant(operand) && operand->value.f == -1;
  };
  return expr->op == Op::Negate ||
         (is_scaled(expr) && std::ranges::any_of(expr->operands, is_minus_one));
}

// Negative if it is not a constant power of two.
int exact_log2(const Expr& expr) {
  return is_constant(expr) && expr->value.i > 0 && std::has_single_bit(expr->value.u)
             ? std::countr_zero(expr->value.u)
             : -1;
}

bool has_exact_reciprocal(const Expr& expr) {
  int exponent = 0;
  return is_constant(expr) && std::abs(std::frexp(expr->value.f, &exponent)) == 0.5 &&
         std::abs(exponent) < 100;
}

std::string infix(const std::string& left, std::string_view symbol, const std::string& right) {
  return cat('(', left, ' ', symbol, ' ', right, ')');
}

}  // namespace

Printer::Printer(const Block& body, const Widths& widths, Memory& memory)
    : widths_(widths), memory_(memory) {
  for_each_stmt(body, [&](const Stmt& stmt) {
    if (stmt.kind == StmtKind::Assign && may_be_sum(stmt.value)) {
      sums_.insert(stmt.variable);
    }
    if (stmt.kind == StmtKind::Assign && is_scaled(stmt.value)) {
      scaled_.insert(stmt.variable);
    }
  });
}

const std::string& Printer::name(const Variable& variable) {
  std::string& known = names_[variable];
  if (known.empty()) {
    known = cat('v', names_.size(), '_', sanitised(variable->name));
  }
  return known;
}

bool Printer::is_narrowed(const Variable& variable) const {
  return is_wide(variable->type) && widths_.fits_i32(read(variable));
}

std::string_view Printer::type_of(const Variable& variable) const {
  return type_name(is_narrowed(variable) ? Type::I32 : variable->type);
}

std::string Printer::value_for(const Variable& variable, const Expr& value) {
  return is_narrowed(variable) ? as_i32(value) : text(value);
}

std::string Printer::place(const Variable& pointer, const Expr& index, int64_t count) {
  const std::string start = memory_.is_local(pointer) ? "" : name(pointer);
  const std::string element = start.empty() ? word(index) : infix(start, "+", word(index));
  return count == 1 ? element : infix(element, "/", cat(count, 'u'));
}

// Operands are printed one at a time throughout, so that variables are numbered alike whatever
// compiled this.
std::string Printer::arguments(const ExprNode& node) {
  std::vector<std::string> parts;
  for (const Expr& operand : node.operands) {
    parts.push_back(text(operand));
  }
  return join(parts, ", ");
}

std::string Printer::text(const Expr& expr) {
  const ExprNode& node = *expr;
  const std::vector<Expr>& operands = node.operands;
  if (node.op == Op::Constant) {
    return literal(node.value, node.type);
  }
  if (node.op == Op::Read && !is_narrowed(node.variable)) {
    return name(node.variable);
  }
  if (is_wide(node.type) && node.op != Op::Load && widths_.fits_i32(expr) &&
      needs_only_words(expr)) {
    return cat("pp_widen(", as_i32(expr), ')');
  }
  switch (node.op) {
  case Op::Load:
    return from_bits(node.type, memory_.load(node.variable, size_of(node.type),
                                             place(node.variable, operands[0])));
  case Op::Cast:
  case Op::ExactCast:
    return cast_text(expr);
  case Op::Select: {
    const std::string condition = text(operands[0]);
    const std::string if_true = text(operands[1]);
    return cat("select(", text(operands[2]), ", ", if_true, ", ", condition, ')');
  }
  case Op::Not:
    return cat("(!", text(operands[0]), ')');
  case Op::And:
  case Op::Or: {
    const std::string left = text(operands[0]);
    return infix(left, node.op == Op::And ? "&" : "|", text(operands[1]));
  }
  case Op::Neighbour:
    if (node.value.i == 0) {
      return text(operands[0]);
    }
    [[fallthrough]];
  case Op::Shuffle:
  case Op::Address:
  case Op::Distance:
  case Op::Checked:
    throw InternalError("an expression that WGSL cannot have");
  default:
    return is_comparison(node.op) ? comparison_text(node)
           : is_float(node.type)  ? float_text(node)
                                  : integer_text(expr);
  }
}

std::string Printer::cast_text(const Expr& expr) {
  const Expr& value = expr->operands[0];
  const Type from = value->type;
  const Type to = expr->type;
  if (to == Type::Bool) {
    return text(binary(Op::NotEqual, value, integer(0, from)));
  }
  if (is_float(to)) {
    // A driver may skip a rounding whose result is widened again.
    return is_float(from)
               ? cat(name_of(to), '(',
                     to == Type::F64 ? helper("keep", from, text(value)) : text(value), ')')
           : widths_.fits_i32(value) ? cat(name_of(to), '(', as_i32(value), ')')
                                     : helper(cat("of_", name_of(from)), to, text(value));
  }
  if (is_float(from)) {
    // A value out of range is undefined, but code relies on x86's wrapping; WGSL would saturate.
    const bool needs_more = is_wide(to) || to == Type::U32;
    const std::string whole = helper(needs_more ? "to_wide" : "to_word", from, text(value));
    return is_wide(to) ? whole : from_bits(to, needs_more ? whole + ".x" : whole);
  }
  if (!is_wide(to)) {
    return from_bits(to, word(value));
  }
  return is_wide(from)     ? text(value)
         : is_signed(from) ? cat("pp_widen(", text(value), ')')
                           : cat("vec2(", word(value), ", 0u)");
}

std::string Printer::comparison_text(const ExprNode& node) {
  const Expr& a = node.operands[0];
  const Expr& b = node.operands[1];
  const bool tests_equality = node.op == Op::Equal || node.op == Op::NotEqual;
  const auto negated_if = [](bool wanted, const std::string& test) {
    return wanted ? cat("(!", test, ')') : test;
  };
  if (is_float(a->type)) {
    // Drivers would fold x == x, and turn !(x < y) into x >= y. wgpu makes != false for a NaN.
    const std::string left = text(a);
    if (tests_equality && same(a, b)) {
      return negated_if(node.op == Op::Equal, helper("is_nan", a->type, left));
    }
    const std::string right = text(b);
    return tests_equality ? negated_if(node.op == Op::NotEqual,
                                       infix(helper("keep", a->type, left), "==", right))
                          : helper("keep", Type::Bool, infix(left, symbol_of(node.op), right));
  }
  const bool are_short = widths_.fits_i32(a) && widths_.fits_i32(b);
  const std::string left = are_short ? as_i32(a) : text(a);
  const std::string right = are_short ? as_i32(b) : text(b);
  if (are_short || !is_wide(a->type)) {
    return infix(left, symbol_of(node.op), right);
  }
  if (tests_equality) {
    return negated_if(node.op == Op::NotEqual, cat("all(", left, " == ", right, ')'));
  }
  const bool swaps = node.op == Op::Greater || node.op == Op::LessEqual;
  return negated_if(
      node.op == Op::LessEqual || node.op == Op::GreaterEqual,
      helper("less", a->type, swaps ? cat(right, ", ", left) : cat(left, ", ", right)));
}

// Drivers regroup. That is harmless unless terms then cancel, as in a compensated sum, or two
// factors overflow together. They also fold x * 0, whatever x is.
std::string Printer::term(const Expr& expr, bool may_cancel, bool is_factor) {
  const bool is_sum = expr->op == Op::Read ? sums_.contains(expr->variable) : may_be_sum(expr);
  const bool is_zero = is_constant(expr) && expr->value.f == 0;
  const bool has_factor =
      is_scaled(expr) || (expr->op == Op::Read && scaled_.contains(expr->variable));
  return (may_cancel && is_sum) || (is_factor && has_factor) || is_zero
             ? helper("keep", expr->type, text(expr))
             : text(expr);
}

std::string Printer::float_text(const ExprNode& node) {
  const std::vector<Expr>& operands = node.operands;
  if (node.op == Op::Negate) {
    return helper("negate", node.type, text(operands[0]));
  }
  if (node.op == Op::Call) {
    const std::string_view function = node.function->base_name;
    if (!library_has(cat("pp_", function, '_', name_of(node.type)))) {
      throw Error(PP_ERROR_UNSUPPORTED,
                  cat("WGSL has nothing that computes ", node.function->name));
    }
    return function == "pow" && is_constant(operands[1]) && operands[1]->value.f == 2
               ? helper("square", node.type, text(operands[0]))
               : helper(function, node.type, arguments(node));
  }
  if (node.op == Op::Divide && !has_exact_reciprocal(operands[1])) {
    return helper("divide", node.type, arguments(node));
  }
  const bool may_cancel =
      node.op == Op::Subtract ||
      (node.op == Op::Add && std::ranges::any_of(operands, [](const Expr& operand) {
         return is_constant(operand) || is_negation(operand);
       }));
  if (node.op == Op::Subtract && same(operands[0], operands[1])) {
    return helper("less_itself", node.type, text(operands[0]));
  }
  const bool are_factors = node.op == Op::Multiply || node.op == Op::Divide;
  const std::string left = term(operands[0], may_cancel, are_factors);
  return infix(left, symbol_of(node.op), term(operands[1], may_cancel, are_factors));
}

std::string Printer::integer_text(const Expr& expr) {
  if (is_wide(expr->type)) {
    return wide_text(*expr);
  }
  const std::string bits = arithmetic_word(expr);
  return expr->type == Type::Bool ? cat('(', bits, " != 0u)") : from_bits(expr->type, bits);
}

std::string Printer::wide_text(const ExprNode& node) {
  const std::vector<Expr>& operands = node.operands;
  const int bits = exact_log2(operands.back());
  const auto by_bits = [&](std::string_view function, Type type) {
    return helper(function, type, cat(text(operands[0]), ", ", bits, 'u'));
  };
  const bool divides = node.op == Op::Divide || node.op == Op::Remainder;
  const Type sign = divides && widths_.is_natural(operands[0]) && widths_.is_natural(operands[1])
                        ? Type::U64
                        : node.type;
  switch (node.op) {
  case Op::Negate:
    return cat("pp_subtract(vec2(0u), ", text(operands[0]), ')');
  case Op::BitNot:
    return cat("(~", text(operands[0]), ')');
  case Op::Add:
    return cat("pp_add(", arguments(node), ')');
  case Op::Subtract:
    return cat("pp_subtract(", arguments(node), ')');
  case Op::Multiply:
    return bits >= 0 ? by_bits("shift_left", Type::U64) : cat("pp_multiply(", arguments(node), ')');
  case Op::Divide:
    return bits >= 0 ? by_bits("halve", sign) : helper("divide", sign, arguments(node));
  case Op::Remainder:
    return bits >= 0 ? by_bits("low_bits", sign) : helper("remainder", sign, arguments(node));
  case Op::Min:
  case Op::Max:
    return helper(node.op == Op::Min ? "min" : "max", node.type, arguments(node));
  case Op::ShiftLeft:
  case Op::ShiftRight: {
    const std::string value = text(operands[0]);
    const std::string both = cat(value, ", ", word(operands[1]));
    return node.op == Op::ShiftLeft ? helper("shift_left", Type::U64, both)
                                    : helper("shift_right", node.type, both);
  }
  default: {
    const std::string left = text(operands[0]);
    return infix(left, symbol_of(node.op), text(operands[1]));
  }
  }
}

// Whether a wide expression's low word follows from its operands' low words.
bool Printer::needs_only_words(const Expr& expr) const {
  const std::vector<Expr>& operands = expr->operands;
  const auto fits = [&](const Expr& operand) { return widths_.fits_i32(operand); };
  const auto is_short_shift = [&] { return Interval{0, 31}.contains(widths_.range(operands[1])); };
  switch (expr->op) {
  case Op::Load:
    return false;
  case Op::Read:
    return is_narrowed(expr->variable);
  case Op::Cast:
  case Op::ExactCast:
    return is_integer(operands[0]->type);
  case Op::Divide:
    return fits(expr) && fits(operands[0]) && fits(operands[1]);
  case Op::Remainder:
  case Op::Min:
  case Op::Max:
    return fits(operands[0]) && fits(operands[1]);
  case Op::ShiftLeft:
    return is_short_shift();
  case Op::ShiftRight:
    return is_short_shift() && fits(operands[0]);
  default:
    return true;
  }
}

std::string Printer::as_i32(const Expr& expr) {
  if (is_constant(expr)) {
    return literal(expr->value, Type::I32);
  }
  if (expr->op == Op::Read && type_of(expr->variable) == "i32") {
    return name(expr->variable);
  }
  return cat("i32(", word(expr), ')');
}

std::string Printer::word(const Expr& expr) {
  const std::vector<Expr>& operands = expr->operands;
  if (is_constant(expr)) {
    return cat(expr->value.u & UINT32_MAX, 'u');
  }
  if (size_of(expr->type) < 4) {
    return to_bits(expr->type, text(expr));
  }
  if (is_wide(expr->type) && !needs_only_words(expr)) {
    return text(expr) + ".x";
  }
  switch (expr->op) {
  case Op::Read:
    return type_of(expr->variable) == "u32" ? name(expr->variable)
                                            : cat("u32(", name(expr->variable), ')');
  case Op::Group:
    return "group.x";
  case Op::Lane:
    return "lane.x";
  case Op::Load:
    return memory_.load(expr->variable, 4, place(expr->variable, operands[0]));
  case Op::Cast:
  case Op::ExactCast:
  case Op::Neighbour:
    return is_integer(operands[0]->type) ? word(operands[0]) : to_bits(expr->type, text(expr));
  case Op::Select: {
    const std::string condition = text(operands[0]);
    const std::string if_true = word(operands[1]);
    return cat("select(", word(operands[2]), ", ", if_true, ", ", condition, ')');
  }
  default:
    return arithmetic_word(expr);
  }
}

// All in u32, which wraps. WGSL refuses constants that overflow, so none may meet another.
std::string Printer::arithmetic_word(const Expr& expr) {
  const std::vector<Expr>& operands = expr->operands;
  const Op op = expr->op;
  if (const Expr negated = negated_integer(*expr)) {
    return infix("pp_zero", "-", word(negated));
  }
  if (op == Op::BitNot) {
    return cat("(~", word(operands[0]), ')');
  }
  if (op == Op::Divide || op == Op::Remainder) {
    return quotient_word(*expr);
  }
  const bool uses_sign =
      (op == Op::Min || op == Op::Max || op == Op::ShiftRight) && is_signed(expr->type);
  const auto operand = [&](int i) { return uses_sign ? as_i32(operands[i]) : word(operands[i]); };
  const std::string left = operand(0);
  std::string result;
  if (op == Op::ShiftLeft || op == Op::ShiftRight) {
    result = infix(left, symbol_of(op), infix(word(operands[1]), "&", "31u"));
  } else {
    result = op == Op::Min || op == Op::Max
                 ? cat(op == Op::Min ? "min(" : "max(", left, ", ", operand(1), ')')
                 : infix(left, symbol_of(op), operand(1));
  }
  return uses_sign ? cat("u32(", result, ')') : result;
}

std::string Printer::quotient_word(const ExprNode& node) {
  const Expr& a = node.operands[0];
  const Expr& b = node.operands[1];
  if (is_constant(b, 0)) {
    return "pp_zero";  // on a path that is never taken
  }
  if (widths_.is_natural(a) && widths_.is_natural(b)) {
    const std::string left = word(a);
    return infix(left, symbol_of(node.op), word(b));
  }
  const std::string left = as_i32(a);
  return cat(
      "u32(",
      helper(node.op == Op::Divide ? "divide" : "remainder", Type::I32, cat(left, ", ", as_i32(b))),
      ')');
}

}  // namespace pp::compiler::wgsl
