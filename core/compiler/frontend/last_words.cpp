#include "frontend/last_words.hpp"

#include <algorithm>

#include "frontend/parser.hpp"

namespace pp::compiler::frontend {
namespace {

bool calls(const Statement& statement, std::string_view names) {
  const Node* call = statement.kind == StatementKind::Expression ? statement.value : nullptr;
  return call != nullptr && call->kind == NodeKind::Call &&
         call->operands[0]->kind == NodeKind::Name && is_among(call->operands[0]->text, names);
}

}  // namespace

bool are_last_words(std::span<const Statement* const> statements) {
  const auto after = std::ranges::find_if_not(statements, [](const Statement* statement) {
    return calls(*statement, "printf fprintf puts fputs perror fflush");
  });
  return after != statements.begin() && after != statements.end() &&
         calls(**after, "exit _Exit _exit quick_exit abort");
}

}  // namespace pp::compiler::frontend
