#include "frontend/literal.hpp"
#include "frontend/parser.hpp"
#include "frontend/precedence.hpp"

namespace pp::compiler::frontend {
namespace {

// 0 for a token that is no binary operator.
int precedence_of(const Token& token) {
  return token.kind == TokenKind::Punctuator ? static_cast<int>(frontend::precedence_of(token.text))
                                             : 0;
}

}  // namespace

const Node* Parser::add(NodeKind kind, const Token& token, std::vector<const Node*> operands,
                        const TypeSyntax* type) {
  Node& node =
      nodes_.emplace_back(Node{kind, token.position, token.text, std::move(operands), type});
  node.has_call = kind == NodeKind::Call;
  node.has_assignment =
      kind == NodeKind::Assign || kind == NodeKind::Prefix || kind == NodeKind::Postfix;
  if ((node.has_assignment || kind == NodeKind::AddressOf) && function_ != nullptr &&
      node.operands[0]->kind == NodeKind::Name) {
    function_->assigned_names.insert(node.operands[0]->text);
    if (kind == NodeKind::AddressOf) {
      function_->addressed_names.insert(node.operands[0]->text);
    }
  }
  if (kind == NodeKind::Call || kind == NodeKind::Index) {
    node.position = node.operands[0]->position;
  }
  for (const Node* operand : node.operands) {
    node.depth = std::max(node.depth, operand->depth + 1);
    node.has_call |= operand->has_call;
    node.has_assignment |= operand->has_assignment;
  }
  if (node.depth > kMaxExpressionDepth) {
    throw SourceError(token.position, cat("the expression is deeper than the limit of ",
                                          kMaxExpressionDepth, " operators; split it"));
  }
  return &node;
}

const Node* Parser::unsupported(const Position& position, const std::string& message) {
  return unsupported(position, std::make_shared<const SourceError>(position, message));
}

const Node* Parser::unsupported(const Position& position, DeferredError error) {
  return &nodes_.emplace_back(
      Node{.kind = NodeKind::Unsupported, .position = position, .error = std::move(error)});
}

const Node* Parser::parse_expression() {
  const Node* node = parse_assignment();
  while (at(",")) {
    const Token& comma = next();
    node = add(NodeKind::Binary, comma, {node, parse_assignment()});
  }
  return node;
}

const Node* Parser::parse_assignment() {
  const Node* target = parse_conditional();
  if (!at_any("= += -= *= /= %= &= |= ^= <<= >>=")) {
    return target;
  }
  const NestingGuard guard = nest();
  const Token& op = next();
  return add(NodeKind::Assign, op, {target, parse_assignment()});
}

const Node* Parser::parse_conditional() {
  const Node* condition = parse_binary(1);
  if (!at("?")) {
    return condition;
  }
  const NestingGuard guard = nest();
  const Token& op = next();
  const Node* if_true = parse_expression();
  expect(":");
  return add(NodeKind::Conditional, op, {condition, if_true, parse_conditional()});
}

const Node* Parser::parse_binary(int min_precedence) {
  const Node* left = parse_unary();
  for (int level = precedence_of(peek()); level >= min_precedence; level = precedence_of(peek())) {
    const Token& op = next();
    left = add(NodeKind::Binary, op, {left, parse_binary(level + 1)});
  }
  return left;
}

// `(T)x` and `(T *)` can only be casts, even where nobody has declared T.
bool Parser::at_cast() const {
  if (!at("(") || at_type_name(1)) {
    return at("(");
  }
  size_t ahead = 2;
  while (at("*", ahead)) {
    ahead++;
  }
  const TokenKind after = peek(ahead + 1).kind;
  const auto declares = [&](const Scope& scope) { return scope.is_typedef.contains(peek(1).text); };
  return at_identifier(1) && at(")", ahead) && std::ranges::none_of(scopes_, declares) &&
         (ahead > 2 || at("{", ahead + 1) || at_identifier(ahead + 1) ||
          after == TokenKind::Number);
}

const Node* Parser::parse_unary() {
  const NestingGuard guard = nest();
  if (at_any("+ - ! ~ * & ++ --")) {
    const Token& op = next();
    const NodeKind kind = op.text == "*"        ? NodeKind::Deref
                          : op.text == "&"      ? NodeKind::AddressOf
                          : op.text.size() == 2 ? NodeKind::Prefix
                                                : NodeKind::Unary;
    return add(kind, op, {parse_unary()});
  }
  if (at_any("sizeof _Alignof __alignof__")) {
    return parse_size_query();
  }
  if (accept("__extension__")) {
    return parse_unary();
  }
  if (!at_cast()) {
    return parse_postfix(parse_primary());
  }
  const Token& open = next();
  const TypeSyntax* type = parse_type_name();
  expect(")");
  if (at("{")) {
    return parse_postfix(add(NodeKind::CompoundLiteral, open, {parse_initializer()}, type));
  }
  return add(NodeKind::Cast, open, {parse_unary()}, type);
}

const Node* Parser::parse_size_query() {
  const Token& keyword = next();
  const NodeKind kind = keyword.text == "sizeof" ? NodeKind::Sizeof : NodeKind::Alignof;
  if (!at_cast()) {
    const Node* operand = parse_unary();
    return add(kind, keyword, {},
               add({.form = TypeForm::Typeof, .position = keyword.position, .operand = operand}));
  }
  next();
  const TypeSyntax* type = parse_type_name();
  expect(")");
  return add(kind, keyword, {}, type);
}

const Node* Parser::parse_postfix(const Node* operand) {
  while (at_any("[ ( ++ -- . ->")) {
    if (at("(")) {
      operand = parse_call(operand);
    } else if (at("[")) {
      const Token& open = next();
      operand = add(NodeKind::Index, open, {operand, parse_expression()});
      expect("]");
    } else if (at_any("++ --")) {
      operand = add(NodeKind::Postfix, next(), {operand});
    } else {
      const Token& op = next();
      operand = op.text == "." ? operand : add(NodeKind::Deref, op, {operand});
      operand = add(NodeKind::Member, expect_identifier(), {operand});
    }
  }
  return operand;
}

const Node* Parser::parse_call(const Node* callee) {
  if (callee->kind == NodeKind::Name && is_among(callee->text, "offsetof __builtin_offsetof")) {
    return parse_offsetof(callee->position);
  }
  if (callee->kind == NodeKind::Name && is_among(callee->text, "va_arg asm __asm__")) {
    skip_brackets();
    return unsupported(
        callee->position,
        cat('\'', callee->text, "' is not supported; write plain C with fixed parameters"));
  }
  const Token& open = next();
  std::vector<const Node*> operands = {callee};
  if (!at(")")) {
    do {
      operands.push_back(parse_assignment());
    } while (accept(","));
  }
  expect(")");
  return add(NodeKind::Call, open, std::move(operands));
}

const Node* Parser::parse_string() {
  Token joined{.position = peek().position};
  bool is_valid = true;
  while (peek().kind == TokenKind::String) {
    const std::optional<std::string> bytes = string_literal(next().text);
    is_valid = is_valid && bytes;
    joined.text += bytes.value_or("");
  }
  return is_valid ? add(NodeKind::String, joined)
                  : unsupported(joined.position,
                                "a string of wide characters, or with an unknown escape, is not "
                                "supported; write plain bytes");
}

const Node* Parser::parse_primary() {
  const Token& token = peek();
  if (token.kind == TokenKind::Number || token.kind == TokenKind::Character) {
    return add(token.kind == TokenKind::Number ? NodeKind::Number : NodeKind::Character, next());
  }
  if (token.kind == TokenKind::String) {
    return parse_string();
  }
  if (at_any("__func__ __FUNCTION__ __PRETTY_FUNCTION__") && function_ != nullptr) {
    return add(NodeKind::String,
               {.text = function_->declaration.name, .position = next().position});
  }
  if (at_identifier() && !at_typedef_name(0)) {
    return add(NodeKind::Name, next());
  }
  if (accept("_Generic")) {
    skip_brackets();
    return unsupported(token.position, "'_Generic' is not supported; name the choice directly");
  }
  if (at("(") && at("{", 1)) {
    skip_brackets();
    return unsupported(token.position, "a statement expression is not supported; use a function");
  }
  if (!accept("(")) {
    expected("an expression");
  }
  const Node* node = parse_expression();
  expect(")");
  return node;
}

}  // namespace pp::compiler::frontend
