#include "schedule/lockstep.hpp"

#include <algorithm>

#include "ir/build.hpp"
#include "ir/division.hpp"
#include "ir/math.hpp"

namespace pp::compiler {
namespace {

// Calls that cost more are not single instructions.
constexpr int kCheapCall = 10;

bool is_plain_arithmetic(const Stmt& stmt) {
  bool is_plain = !any_stmt(stmt, [](const Stmt& inner) {
    return inner.kind != StmtKind::Assign && inner.kind != StmtKind::If &&
           inner.kind != StmtKind::Break;
  });
  for_each_node(stmt, [&](const Expr& node) {
    is_plain = is_plain && node->op != Op::Load && !may_divide_by_zero(node) &&
               (node->op != Op::Call || node->function->cost <= kCheapCall);
  });
  return is_plain;
}

Block while_inside(Block::const_iterator stmt, Block::const_iterator end, const Variable& inside) {
  Block block;
  for (; stmt != end; ++stmt) {
    if (stmt->kind == StmtKind::Break) {
      block.push_back(assign(inside, integer(0, inside->type)));
      break;
    }
    block.push_back(*stmt);
    if (breaks_out({*stmt})) {
      block.back().body = while_inside(stmt->body.begin(), stmt->body.end(), inside);
      block.back().otherwise = while_inside(stmt->otherwise.begin(), stmt->otherwise.end(), inside);
      append_if(block, cast(Type::Bool, read(inside)), while_inside(stmt + 1, end, inside));
      break;
    }
  }
  return block;
}

}  // namespace

VariableSet varying_variables(const Block& body, const Variable& counter) {
  VariableSet varying = assigned_variables(body);
  for_each_stmt(body, [&](const Stmt& stmt) {
    if (stmt.kind == StmtKind::For) {
      varying.erase(stmt.variable);
    }
  });
  varying.insert(counter);
  return varying;
}

bool runs_in_lockstep(const Nest& nest, const Stmt& stmt, const VariableSet& varying) {
  bool is_uniform =
      stmt.kind == StmtKind::If || (stmt.kind == StmtKind::For && !breaks_out(stmt.body));
  for_each_operand(stmt, [&](const Expr& operand) {
    is_uniform = is_uniform && !mentions(operand, varying) && !nest.loads_written_array(operand);
  });
  return is_uniform;
}

bool is_unconditional(const Nest& nest, int scope) {
  return std::ranges::all_of(nest.path_to(scope), [&](int around) {
    return around == 0 || (nest.scopes[around].loop >= 0 && !nest.scopes[around].is_uncertain);
  });
}

bool spans_strip(const Nest& nest, const Stmt& stmt, const VariableSet& varying) {
  // Neighbouring iterations' updates are scattered, where one iteration's may be contiguous.
  const auto scatters = [&](const Stmt& inner) {
    return inner.kind == StmtKind::Atomic && nest.depends_on_data(inner.index);
  };
  return runs_in_lockstep(nest, stmt, varying) && holds_loop(stmt) && !any_stmt(stmt, scatters);
}

bool can_mask(const Nest& nest, const Stmt& stmt, const VariableSet& varying) {
  return is_loop(stmt) && breaks_out(stmt.body) &&
         std::ranges::all_of(stmt.body, is_plain_arithmetic) &&
         (stmt.kind == StmtKind::While ||
          (!mentions(stmt.end, varying) && !nest.loads_written_array(stmt.end)));
}

Block mask_exits(const Nest& nest, Block body, const VariableSet& varying) {
  Block masked;
  for (Stmt& stmt : body) {
    if (spans_strip(nest, stmt, varying)) {
      stmt.body = mask_exits(nest, std::move(stmt.body), varying);
      stmt.otherwise = mask_exits(nest, std::move(stmt.otherwise), varying);
    } else if (can_mask(nest, stmt, varying)) {
      stmt.old = make_variable("inside", Type::I32);
      stmt.body = {if_then(cast(Type::Bool, read(stmt.old)),
                           while_inside(stmt.body.begin(), stmt.body.end(), stmt.old))};
      masked.push_back(assign(stmt.old, integer(1, Type::I32)));
    }
    masked.push_back(std::move(stmt));
  }
  return masked;
}

}  // namespace pp::compiler
