// Initialiser lists, and the designators that they share with `offsetof`.
#include "frontend/parser.hpp"

namespace pp::compiler::frontend {

const Node* Parser::parse_initializer() {
  if (!at("{")) {
    return parse_assignment();
  }
  const Node* list = nullptr;
  if (DeferredError error = attempt([&] { list = parse_braces(); })) {
    list = unsupported(peek().position, std::move(error));
    skip_brackets();
  }
  return list;
}

const Node* Parser::parse_braces() {
  const NestingGuard guard = nest();
  const Token& open = next();
  std::vector<const Node*> items;
  while (!at("}")) {
    const Token& first = peek();
    std::vector<const Node*> parts;
    parse_designators(parts);
    if (!parts.empty()) {
      expect("=");
    }
    parts.push_back(at("{") ? parse_braces() : parse_assignment());
    items.push_back(parts.size() == 1 ? parts[0] : add(NodeKind::Designated, first, parts));
    if (!accept(",")) {
      break;
    }
  }
  expect("}");
  return add(NodeKind::Braces, open, std::move(items));
}

void Parser::parse_designators(std::vector<const Node*>& designators) {
  while (at_any(". [")) {
    const Token& open = next();
    if (open.text == ".") {
      designators.push_back(add(NodeKind::Designator, expect_identifier()));
      continue;
    }
    designators.push_back(add(NodeKind::Designator, open, {parse_conditional()}));
    if (at("...")) {
      throw SourceError(peek().position, "a range of elements is not supported; list each one");
    }
    expect("]");
  }
}

const Node* Parser::parse_offsetof(const Position& position) {
  expect("(");
  const TypeSyntax* type = parse_type_name();
  expect(",");
  std::vector<const Node*> designators = {add(NodeKind::Designator, expect_identifier())};
  parse_designators(designators);
  expect(")");
  return add(NodeKind::Offsetof, {.position = position}, std::move(designators), type);
}

}  // namespace pp::compiler::frontend
