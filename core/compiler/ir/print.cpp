#include "ir/print.hpp"

#include <charconv>

#include "ir/math.hpp"

namespace pp::compiler {
namespace {

std::string list_text(const std::vector<Expr>& exprs) {
  std::vector<std::string> parts;
  for (const Expr& expr : exprs) {
    parts.push_back(to_text(expr));
  }
  return join(parts, ", ");
}

std::string element_text(const Variable& pointer, Type type, const Expr& index) {
  return cat(pointer->name, type == pointer->type ? "" : cat('.', name_of(type)), '[',
             to_text(index), ']');
}

std::string target_text(const Stmt& stmt) {
  return stmt.index ? element_text(stmt.variable, accessed_type(stmt), stmt.index)
                    : stmt.variable->name;
}

std::string request_text(const Stmt& stmt) {
  constexpr std::string_view kServices[] = {"allocate", "reallocate", "free",    "copy", "fill",
                                            "print",    "clock",      "library", "fail", "inspect"};
  return cat(
      stmt.variable ? stmt.variable->name + " = " : "",
      stmt.service == Service::Library ? stmt.text : kServices[static_cast<int>(stmt.service)], '(',
      list_text(stmt.values), ')');
}

std::string header_text(const Stmt& stmt) {
  constexpr std::string_view kMarkings[] = {"", "auto ", "simd ", "parallel "};
  constexpr std::string_view kHints[] = {"", "vector ", "unrolled ", "rolled "};
  switch (stmt.kind) {
  case StmtKind::Assign:
  case StmtKind::Store:
    return cat(target_text(stmt), " = ", to_text(stmt.value));
  case StmtKind::Atomic:
    return cat("atomic ", stmt.old->name, " = ", target_text(stmt),
               stmt.value ? " <- " + to_text(stmt.value) : "");
  case StmtKind::If:
    return "if " + to_text(stmt.value);
  case StmtKind::For:
    return cat(kMarkings[static_cast<int>(stmt.marking)], kHints[static_cast<int>(stmt.hint)],
               "for ", stmt.variable->name, " in [", to_text(stmt.begin), ", ", to_text(stmt.end),
               ')', is_constant(stmt.step, 1) ? "" : " by " + to_text(stmt.step),
               stmt.promise ? " if " + to_text(stmt.promise) : "");
  case StmtKind::While:
    return "loop";
  case StmtKind::Break:
    return "break";
  case StmtKind::Region:
    return "region";
  case StmtKind::Critical:
    return "critical";
  case StmtKind::Declare:
    return cat(name_of(stmt.variable->type), ' ', stmt.variable->name, '[', to_text(stmt.value),
               ']');
  case StmtKind::Request:
    return request_text(stmt);
  case StmtKind::Launch:
    return cat("launch ", stmt.site);
  case StmtKind::LoadVector: {
    std::vector<Expr> results;
    for (const Variable& result : stmt.results) {
      results.push_back(read(result));
    }
    return cat('<', list_text(results), "> = ", target_text(stmt));
  }
  case StmtKind::StoreVector:
    return cat(target_text(stmt), " = <", list_text(stmt.values), '>');
  case StmtKind::StreamStore:
    return cat("stream ", target_text(stmt), " = ", stmt.old->name);
  case StmtKind::StreamCopy:
    return cat("stream ", target_text(stmt), " = ", to_text(stmt.end), " from ",
               to_text(stmt.value));
  case StmtKind::Fetch:
    return cat("fetch ", target_text(stmt), " = ", to_text(stmt.end), " from ",
               to_text(stmt.value));
  case StmtKind::Await:
    return cat("await all but ", to_text(stmt.value));
  case StmtKind::Barrier:
    return "barrier";
  }
  return "?";
}

}  // namespace

std::string_view symbol_of(Op op) {
  constexpr std::pair<Op, std::string_view> kSymbols[] = {
      {Op::Negate, "-"},      {Op::BitNot, "~"},   {Op::Not, "!"},           {Op::Add, "+"},
      {Op::Subtract, "-"},    {Op::Multiply, "*"}, {Op::Divide, "/"},        {Op::Remainder, "%"},
      {Op::BitAnd, "&"},      {Op::BitOr, "|"},    {Op::BitXor, "^"},        {Op::ShiftLeft, "<<"},
      {Op::ShiftRight, ">>"}, {Op::Equal, "=="},   {Op::NotEqual, "!="},     {Op::Less, "<"},
      {Op::LessEqual, "<="},  {Op::Greater, ">"},  {Op::GreaterEqual, ">="}, {Op::And, "&&"},
      {Op::Or, "||"},         {Op::Distance, "-"}};
  for (const auto& [candidate, symbol] : kSymbols) {
    if (candidate == op) {
      return symbol;
    }
  }
  return "";
}

std::string number_text(Scalar value, Type type) {
  if (!is_float(type)) {
    return is_signed(type) ? cat(value.i) : cat(value.u);
  }
  char digits[32];
  const auto written = type == Type::F32
                           ? std::to_chars(digits, std::end(digits), static_cast<float>(value.f))
                           : std::to_chars(digits, std::end(digits), value.f);
  const std::string text(digits, written.ptr);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

std::string to_text(const Expr& expr) {
  const std::vector<Expr>& operands = expr->operands;
  auto as_call = [&](std::string_view name) { return cat(name, '(', list_text(operands), ')'); };
  switch (expr->op) {
  case Op::Constant:
    return number_text(expr->value, expr->type);
  case Op::Read:
    return expr->variable->name;
  case Op::Load:
    return element_text(expr->variable, expr->type, operands[0]);
  case Op::Address:
    return expr->variable ? "&" + element_text(expr->variable, expr->type, operands[0]) : "null";
  case Op::Cast:
  case Op::ExactCast:
    return as_call(name_of(expr->type));
  case Op::Min:
    return as_call("min");
  case Op::Max:
    return as_call("max");
  case Op::Select:
    return as_call("select");
  case Op::Call:
    return as_call(expr->function->name);
  case Op::Checked:
    return as_call("checked");
  case Op::Group:
    return "group";
  case Op::Lane:
    return "lane";
  case Op::Shuffle:
    return as_call(cat("shuffle", expr->value.i));
  case Op::Neighbour:
    return as_call(cat("neighbour", expr->value.i));
  default:
    if (operands.size() == 1) {
      return cat(symbol_of(expr->op), to_text(operands[0]));
    }
    return cat('(', to_text(operands[0]), ' ', symbol_of(expr->op), ' ', to_text(operands[1]), ')');
  }
}

std::string to_text(const Block& block, int indent) {
  const std::string margin(static_cast<size_t>(indent) * 2, ' ');
  std::string text;
  for (const Stmt& stmt : block) {
    text += cat(margin, header_text(stmt), '\n', to_text(stmt.body, indent + 1));
    if (!stmt.otherwise.empty()) {
      text += cat(margin, "else\n", to_text(stmt.otherwise, indent + 1));
    }
  }
  return text;
}

std::string to_text(const Function& function) {
  std::vector<std::string> parameters;
  for (const Parameter& parameter : function.parameters) {
    const VariableInfo& variable = *parameter.variable;
    parameters.push_back(
        cat(name_of(variable.type), variable.is_pointer ? "* " : " ", variable.name));
  }
  return cat(name_of(function.result ? function.result->type : Type::Void), ' ', function.name, '(',
             join(parameters, ", "), ")\n", to_text(function.body, 1));
}

}  // namespace pp::compiler
