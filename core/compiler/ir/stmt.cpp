#include "ir/stmt.hpp"

#include <iterator>

namespace pp::compiler {

Stmt simple_stmt(StmtKind kind, Position position) {
  return {.kind = kind, .position = std::move(position)};
}

Stmt assign(const Variable& variable, Expr value, Position position) {
  Stmt stmt = simple_stmt(StmtKind::Assign, std::move(position));
  stmt.variable = variable;
  stmt.value = std::move(value);
  return stmt;
}

Stmt begin_lifetime(const Variable& variable, Position position) {
  const Type type = variable->type;
  return assign(variable, variable->is_pointer ? null_address(type) : integer(0, type),
                std::move(position));
}

Stmt store(const Variable& pointer, Expr index, Expr value, Position position) {
  Stmt stmt = simple_stmt(StmtKind::Store, std::move(position));
  stmt.variable = pointer;
  stmt.index = std::move(index);
  stmt.value = std::move(value);
  return stmt;
}

Stmt if_then(Expr condition, Block body, Block otherwise, Position position) {
  Stmt stmt = simple_stmt(StmtKind::If, std::move(position));
  stmt.value = std::move(condition);
  stmt.body = std::move(body);
  stmt.otherwise = std::move(otherwise);
  return stmt;
}

Stmt for_range(const Variable& counter, Expr begin, Expr end, Expr step, Block body) {
  Stmt stmt = simple_stmt(StmtKind::For);
  stmt.variable = counter;
  stmt.begin = std::move(begin);
  stmt.end = std::move(end);
  stmt.step = std::move(step);
  stmt.body = std::move(body);
  return stmt;
}

Stmt for_count(const Variable& counter, Expr count, Block body, Position position) {
  Stmt stmt = for_range(counter, integer(0), std::move(count), integer(1), std::move(body));
  stmt.position = std::move(position);
  return stmt;
}

Stmt while_true(Block body, Position position) {
  Stmt stmt = simple_stmt(StmtKind::While, std::move(position));
  stmt.body = std::move(body);
  return stmt;
}

Stmt declare_array(const Variable& pointer, Expr length, Position position) {
  Stmt stmt = assign(pointer, std::move(length), std::move(position));
  stmt.kind = StmtKind::Declare;
  return stmt;
}

Stmt request(Service service, std::vector<Expr> arguments, const Variable& result,
             Position position) {
  Stmt stmt = simple_stmt(StmtKind::Request, std::move(position));
  stmt.service = service;
  stmt.values = std::move(arguments);
  stmt.variable = result;
  return stmt;
}

void append(Block& block, Block more) {
  block.insert(block.end(), std::make_move_iterator(more.begin()),
               std::make_move_iterator(more.end()));
}

}  // namespace pp::compiler
