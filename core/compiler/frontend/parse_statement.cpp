#include "frontend/parser.hpp"

namespace pp::compiler::frontend {

Statement& Parser::add(StatementKind kind, const Position& position) {
  return statements_.emplace_back(Statement{.kind = kind, .position = position});
}

const Statement* Parser::parse_statement(bool is_body) {
  const NestingGuard guard = nest();
  while (at_identifier() && at(":", 1) && !at(":", 2)) {  // Without goto, a label does nothing.
    next_ += 2;
  }
  if (peek().kind == TokenKind::PragmaBegin) {
    return parse_directive_statement(is_body);
  }
  if (at("{")) {
    return parse_compound();
  }
  if (at("if")) {
    return parse_if();
  }
  if (at("switch")) {
    return parse_switch();
  }
  if (at_any("for while do")) {
    return at("for") ? parse_for() : at("while") ? parse_while() : parse_do();
  }
  if (at_any("break continue return goto")) {
    return parse_jump();
  }
  if (at_any("case default")) {
    throw SourceError(
        peek().position,
        cat("a '", peek().text,
            "' label that is not directly inside a 'switch' is not supported; use 'if'"));
  }
  Statement& statement =
      add(at(";") ? StatementKind::Compound : StatementKind::Expression, peek().position);
  if (!at(";")) {
    statement.value = parse_expression();
  }
  expect(";");
  return &statement;
}

const Statement* Parser::parse_block_item() {
  if (at("_Static_assert")) {
    return parse_static_assert();
  }
  if (at_any("asm __asm __asm__")) {
    throw SourceError(peek().position, "inline assembly is not supported; write it in C");
  }
  return at_declaration() ? parse_declarations() : parse_statement(false);
}

const Statement* Parser::parse_or_skip_item() {
  const Statement* item = nullptr;
  DeferredError error = attempt([&] { item = parse_block_item(); });
  if (!error) {
    return item;
  }
  Statement& failed = add(StatementKind::Error, peek().position);
  failed.error = std::move(error);
  const size_t first = next_;
  if (at("}") || peek().kind == TokenKind::End) {
    throw SourceError(*failed.error);
  }
  // Past the errors that can be reported, the rest of the block is not worth trying.
  skipped_++;
  do {
    skip_statement();
  } while (skipped_ > kMaxErrors && !at("}") && peek().kind != TokenKind::End);
  for (size_t i = first; i < next_; i++) {
    function_->doubtful_names.insert(tokens_[i].text);
  }
  return &failed;
}

const Statement* Parser::parse_compound() {
  Statement& compound = add(StatementKind::Compound, peek().position);
  expect("{");
  scopes_.emplace_back();
  while (!accept("}")) {
    compound.children.push_back(parse_or_skip_item());
  }
  scopes_.pop_back();
  return &compound;
}

const Statement* Parser::parse_declarations() {
  Statement& statement = add(StatementKind::Declarations, peek().position);
  const Specifiers specifiers = parse_specifiers();
  finish_declaration(specifiers, at(";") ? Declaration{} : parse_declarator(specifiers),
                     statement.declarations);
  return &statement;
}

const Statement* Parser::parse_static_assert() {
  Statement& statement = add(StatementKind::StaticAssert, next().position);
  expect("(");
  statement.value = parse_conditional();
  if (accept(",")) {
    while (peek().kind == TokenKind::String) {
      statement.text += next().text;
    }
  }
  expect(")");
  expect(";");
  return &statement;
}

const Node* Parser::parse_condition() {
  expect("(");
  const Node* condition = parse_expression();
  expect(")");
  return condition;
}

const Statement* Parser::parse_if() {
  Statement& statement = add(StatementKind::If, next().position);
  statement.value = parse_condition();
  statement.body = parse_statement();
  if (accept("else")) {
    statement.otherwise = parse_statement();
  }
  return &statement;
}

const Statement* Parser::parse_switch() {
  Statement& statement = add(StatementKind::Switch, next().position);
  statement.value = parse_condition();
  const bool has_braces = accept("{");
  scopes_.emplace_back();
  while (!has_braces || !accept("}")) {
    if (at_any("case default")) {
      Statement& label = add(StatementKind::Label, peek().position);
      label.value = next().text == "case" ? parse_conditional() : nullptr;
      expect(":");
      statement.children.push_back(&label);
    } else {
      statement.children.push_back(parse_or_skip_item());
      if (!has_braces) {
        break;
      }
    }
  }
  scopes_.pop_back();
  return &statement;
}

const Statement* Parser::parse_for() {
  Statement& loop = add(StatementKind::For, peek().position);
  loop.text = next().text;
  expect("(");
  scopes_.emplace_back();
  if (at_declaration()) {
    loop.init = parse_declarations();
  } else if (!accept(";")) {
    Statement& init = add(StatementKind::Expression, peek().position);
    init.value = parse_expression();
    loop.init = &init;
    expect(";");
  }
  loop.value = at(";") ? nullptr : parse_expression();
  expect(";");
  loop.step = at(")") ? nullptr : parse_expression();
  expect(")");
  loop.body = parse_statement();
  scopes_.pop_back();
  return &loop;
}

const Statement* Parser::parse_while() {
  Statement& loop = add(StatementKind::For, peek().position);
  loop.text = next().text;
  loop.value = parse_condition();
  loop.body = parse_statement();
  return &loop;
}

const Statement* Parser::parse_do() {
  Statement& loop = add(StatementKind::Do, next().position);
  loop.body = parse_statement();
  expect("while");
  loop.value = parse_condition();
  expect(";");
  return &loop;
}

const Statement* Parser::parse_jump() {
  const Token& keyword = next();
  if (keyword.text == "goto") {
    throw SourceError(keyword.position,
                      "'goto' is not supported; use 'break', 'continue', 'return' or a flag");
  }
  Statement& statement = add(keyword.text == "break"      ? StatementKind::Break
                             : keyword.text == "continue" ? StatementKind::Continue
                                                          : StatementKind::Return,
                             keyword.position);
  if (statement.kind == StatementKind::Return && !at(";")) {
    statement.value = parse_expression();
  }
  expect(";");
  return &statement;
}

}  // namespace pp::compiler::frontend
