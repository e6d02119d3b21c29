#include "stencil/terms.hpp"

#include <algorithm>

#include "ir/math.hpp"

namespace pp::compiler::stencil {

Expr to_expr(const Term& term, std::vector<Expr> operands) {
  switch (term.op) {
  case Op::Constant:
    return constant(term.type, {.i = term.amount});
  case Op::Cast:
  case Op::ExactCast:
    return cast(term.type, operands[0]);
  case Op::Select:
    return select(operands[0], operands[1], operands[2]);
  case Op::Call:
    return call(*term.function, std::move(operands));
  default:
    return operands.size() == 1 ? unary(term.op, operands[0])
                                : binary(term.op, operands[0], operands[1]);
  }
}

// Gives -1 if the operation has to be done.
int Terms::fold(const Term& term) {
  const std::vector<int>& operands = term.operands;
  const auto is_known = [&](int number) { return terms_[number].kind == TermKind::Constant; };
  if (term.op == Op::Select && (is_known(operands[0]) || operands[1] == operands[2])) {
    return operands[terms_[operands[0]].amount != 0 ? 1 : 2];
  }
  if (term.op == Op::And || term.op == Op::Or) {
    for (const int side : {0, 1}) {
      if (is_known(operands[side])) {
        const bool decides = (terms_[operands[side]].amount != 0) == (term.op == Op::Or);
        return operands[decides ? side : 1 - side];
      }
    }
  }
  if (!std::ranges::all_of(operands, is_known)) {
    return -1;
  }
  std::vector<Expr> values;
  for (const int operand : operands) {
    values.push_back(to_expr(terms_[operand]));
  }
  const Expr result = to_expr(term, std::move(values));
  return is_constant(result) ? constant(result) : -1;
}

int Terms::add(Term term) {
  if (const int folded = term.kind == TermKind::Operation ? fold(term) : -1; folded >= 0) {
    return folded;
  }
  const auto [entry, is_new] = numbers_.try_emplace(term, size());
  if (is_new) {
    terms_.push_back(std::move(term));
  }
  return entry->second;
}

int Terms::constant(const Expr& value) {
  return add({.type = value->type, .amount = value->value.i});
}

int Terms::tap(Type type, int subject, const Offset& offset) {
  return add({.kind = TermKind::Tap, .type = type, .subject = subject, .offset = offset});
}

int Terms::edge(int dimension, int64_t amount) {
  return amount == 0 ? constant(boolean(false))
                     : add({TermKind::Edge, Type::Bool, dimension, amount});
}

int Terms::operation(Op op, Type type, std::vector<int> operands) {
  return add(
      {.kind = TermKind::Operation, .type = type, .op = op, .operands = std::move(operands)});
}

int Terms::select(int condition, int if_true, int if_false) {
  return operation(Op::Select, terms_[if_true].type, {condition, if_true, if_false});
}

std::vector<int> Terms::below(int root) const {
  std::vector<bool> is_used(root + 1);
  is_used[root] = true;
  std::vector<int> found;
  for (int number = root; number >= 0; number--) {
    if (is_used[number]) {
      found.push_back(number);
      for (const int operand : terms_[number].operands) {
        is_used[operand] = true;
      }
    }
  }
  std::ranges::reverse(found);
  return found;
}

std::vector<Term> Terms::leaves(int root, TermKind kind) const {
  std::vector<Term> found;
  for (const int number : below(root)) {
    if (terms_[number].kind == kind) {
      found.push_back(terms_[number]);
    }
  }
  return found;
}

int Terms::import(const Terms& from, int root, const std::function<int(const Term&)>& leaf) {
  std::map<int, int> made;
  for (const int number : from.below(root)) {
    Term term = from[number];
    for (int& operand : term.operands) {
      operand = made.at(operand);
    }
    made[number] = term.kind == TermKind::Operation ? add(std::move(term)) : leaf(term);
  }
  return made.at(root);
}

std::string Terms::text(int root) const {
  std::string text;
  std::map<int, size_t> places;
  const std::function<void(int)> write = [&](int number) {
    if (const auto [place, is_new] = places.try_emplace(number, places.size()); !is_new) {
      text += cat('#', place->second, ' ');
      return;
    }
    const Term& term = terms_[number];
    text += cat("ciwtexo"[static_cast<int>(term.kind)], name_of(term.type), ':');
    if (term.kind != TermKind::Operation) {
      text += cat(term.subject, ',', term.amount, ',', term.offset[kZ], ',', term.offset[kY], ',',
                  term.offset[kX], ' ');
      return;
    }
    text += cat(static_cast<int>(term.op), term.function ? term.function->name : "", ' ');
    std::ranges::for_each(term.operands, write);
  };
  write(root);
  return text;
}

}  // namespace pp::compiler::stencil
