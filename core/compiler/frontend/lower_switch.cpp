// A switch becomes Ifs on its value, never a loop, so a Break inside still means the loop around.
#include <span>

#include "frontend/jumps.hpp"
#include "frontend/lowering.hpp"

namespace pp::compiler::frontend {
namespace {

// An if-else chain shows that exactly one arm runs, but nests as deep as it is long.
constexpr size_t kLongestChain = 64;

// The statements after some labels. Its tests are those from `first_test` to the next section's.
struct Section {
  size_t first_test = 0;
  size_t last_test = 0;
  bool is_default = false;
  Block body;
};

// Sections that fall through into each other.
struct Arm {
  Expr condition;
  bool is_default = false;
  Block body;
};

bool declares_fixed_array(const Stmt& stmt) {
  return stmt.kind == StmtKind::Declare && is_constant(stmt.value);
}

// Balanced, to stay shallow.
Expr any_holds(std::span<const Expr> tests) {
  if (tests.size() <= 1) {
    return tests.empty() ? boolean(false) : tests[0];
  }
  const size_t half = tests.size() / 2;
  return binary(Op::Or, any_holds(tests.first(half)), any_holds(tests.subspan(half)));
}

Arm join_sections(std::span<Section> sections, std::span<const Expr> tests,
                  const Position& position) {
  const auto any_between = [&](size_t first, size_t last) {
    return any_holds(tests.subspan(first, last - first));
  };
  const size_t first = sections.front().first_test;
  const size_t last = sections.back().last_test;
  Arm arm;
  for (Section& section : sections) {
    arm.is_default |= section.is_default;
    if (&section == &sections.back()) {
      append(arm.body, std::move(section.body));
    } else {
      const Expr is_reached = arm.is_default ? unary(Op::Not, any_between(section.last_test, last))
                                             : any_between(first, section.last_test);
      arm.body.push_back(if_then(is_reached, std::move(section.body), {}, position));
    }
  }
  arm.condition =
      arm.is_default
          ? unary(Op::Not, binary(Op::Or, any_between(0, first), any_between(last, tests.size())))
          : any_between(first, last);
  return arm;
}

Block choose_among(std::vector<Arm> arms, const Position& position) {
  std::stable_partition(arms.begin(), arms.end(), [](const Arm& arm) { return !arm.is_default; });
  Block result;
  if (arms.size() > kLongestChain) {
    for (Arm& arm : arms) {
      result.push_back(if_then(arm.condition, std::move(arm.body), {}, position));
    }
    return result;
  }
  for (auto arm = arms.rbegin(); arm != arms.rend(); ++arm) {
    Block otherwise = std::exchange(result, {});
    if (arm->is_default) {
      result = std::move(arm->body);
    } else {
      result.push_back(
          if_then(arm->condition, std::move(arm->body), std::move(otherwise), position));
    }
  }
  return result;
}

}  // namespace

void Lowering::lower_switch(const Statement& statement) {
  const Value value = value_of(*statement.value);
  if (!value.type.is_integral()) {
    throw SourceError(
        statement.value->position,
        cat("a switch needs an integer, not '", describe(value.type), "'; cast it, or use 'if'"));
  }
  const Expr selector =
      unchanging(cast(promoted(value.type.scalar), value.expr), statement.position);
  const int label = labels_++;
  frame().enclosures.push_back({.takes_break = true, .break_label = label});
  frame().scopes.emplace_back();
  std::vector<Expr> tests;
  std::set<std::optional<int64_t>> seen;
  std::vector<Section> sections;
  for (const Statement* child : statement.children) {
    if (child->kind != StatementKind::Label) {
      Block block = collect([&] { lower_item(*child); });
      // An array is there for the labels that jump past it too.
      std::ranges::copy_if(block, std::back_inserter(block_), declares_fixed_array);
      std::erase_if(block, declares_fixed_array);
      if (!sections.empty()) {  // Nothing reaches what precedes the first label.
        append(sections.back().body, std::move(block));
      }
      continue;
    }
    if (sections.empty() || !sections.back().body.empty()) {
      sections.push_back({.first_test = tests.size()});
    }
    std::optional<int64_t> key;
    if (child->value != nullptr) {
      const Expr match = cast(selector->type, integer_constant(*child->value, "a case's value"));
      tests.push_back(binary(Op::Equal, selector, match));
      key = match->value.i;
    }
    if (!seen.insert(key).second) {
      throw SourceError(child->position, "the switch has this label already; remove one");
    }
    sections.back().is_default |= !key;
    sections.back().last_test = tests.size();
  }
  frame().scopes.pop_back();
  frame().enclosures.pop_back();

  std::vector<Arm> arms;
  for (size_t first = 0, last = 0; last < sections.size(); last++) {
    charge(sections[last].last_test - sections[first].first_test, statement.position);
    if (last + 1 == sections.size() || always_leaves(sections[last].body)) {
      arms.push_back(join_sections(std::span(sections).subspan(first, last + 1 - first), tests,
                                   statement.position));
      resolve_jumps(arms.back().body, label);
      first = last + 1;
    }
  }
  append(block_, choose_among(std::move(arms), statement.position));
}

}  // namespace pp::compiler::frontend
