#include "stencil/frame.hpp"

#include <algorithm>

#include "analysis/liveness.hpp"
#include "ir/verify.hpp"

namespace pp::compiler::stencil {
namespace {

class Expander {
 public:
  Expander(const Terms& terms, int root, int count, Block& block, Frame::Leaf leaf)
      : terms_(terms), count_(count), block_(block), leaf_(std::move(leaf)) {
    for (const int number : terms.below(root)) {
      for (const int operand : terms[number].operands) {
        uses_[operand]++;
      }
    }
  }

  // Only the side that a known condition chooses is expanded.
  const std::vector<Expr>& expand(int number) {
    if (const auto known = done_.find(number); known != done_.end()) {
      return known->second;
    }
    const Term& term = terms_[number];
    if (term.op == Op::Select) {
      for (const int side : {0, 1}) {
        const auto decides = [&](const Expr& condition) { return is_constant(condition, side); };
        if (std::ranges::all_of(expand(term.operands[0]), decides)) {
          return done_[number] = expand(term.operands[2 - side]);
        }
      }
    }
    std::vector<std::vector<Expr>> operands(count_);
    for (const int operand : term.operands) {
      const std::vector<Expr>& values = expand(operand);
      for (int cell = 0; cell < count_; cell++) {
        operands[cell].push_back(values[cell]);
      }
    }
    // Naming the steps of a sum interleaves the cells' chains of dependent operations.
    const bool is_named = term.kind == TermKind::Operation &&
                          (uses_[number] > 1 || term.op == Op::Add || term.op == Op::Subtract);
    std::vector<Expr> values;
    for (int cell = 0; cell < count_; cell++) {
      const Expr value =
          term.kind == TermKind::Operation ? to_expr(term, operands[cell]) : leaf_(term, cell);
      values.push_back(is_named ? let(block_, "t", value) : value);
    }
    return done_[number] = std::move(values);
  }

 private:
  const Terms& terms_;
  int count_;
  Block& block_;
  Frame::Leaf leaf_;
  std::map<int, int> uses_;
  std::map<int, std::vector<Expr>> done_;
};

}  // namespace

// The constants are in make_dispatch's order.
Frame::Frame(const Prepared& given, const Tiling& chosen, const Fit& known)
    : prepared(given),
      pass(prepared.pass),
      pipeline(prepared.pipeline),
      tiling(chosen),
      fit(known),
      cut(find_cut(prepared, chosen)),
      edges(pass.edges()),
      coordinate_type_(chosen.scheme == Scheme::Caches ? Type::I64 : Type::I32) {
  for (const Type type : pass.inputs) {
    schedule_.inputs.push_back(make_variable("input", type));
  }
  for (const int d : kDimensions) {
    const Expr passed = add_constant(cat("extent_", "zyx"[d]));
    extents_[d] = !has_dimension(pass.rank, d) ? number(1)
                  : fit.fixed.empty()          ? coordinate(passed)
                                               : number(fit.fixed[0][d]);
  }
  pieces_ = coordinate(add_constant("pieces"));
  first_plane_ = fit.is_slab ? coordinate(add_constant("first_plane")) : number(0);
  end_plane_ = fit.is_slab ? coordinate(add_constant("end_plane")) : extent(kZ);
  for (const Slot& slot : pass.slots) {
    const int binding = schedule_.binding_count++;
    schedule_.arrays.push_back(
        {make_pointer(slot.is_output ? "out" : "in", slot.type), binding, add_constant("origin")});
    std::array<Expr, 3> strides = {nullptr, nullptr, integer(1)};
    for (const int d : {kZ, kY}) {
      strides[d] = slot.layout == binding ? add_constant("stride") : strides_[slot.layout][d];
      strides[d] = fit.fixed.empty() ? strides[d] : integer(fit.fixed[binding + 1][d]);
    }
    strides_.push_back(strides);
  }
}

Expr Frame::add_constant(const std::string& name) {
  return read(schedule_.constants.emplace_back(make_variable(name, Type::I64)));
}

Expr Frame::tiles(int dimension) const {
  return ceil_divide(maximum(extent(dimension) - cut.spare[dimension], number(1)),
                     number(cut.pitch[dimension]));
}

Expr Frame::along(int slot, int dimension, const Expr& coordinate) const {
  return pass.slots[slot].varies[dimension] ? wide(coordinate) * strides_[slot][dimension]
                                            : integer(0);
}

Expr Frame::wrap(int dimension, const Expr& coordinate) const {
  if (!pass.wraps[dimension]) {
    return coordinate;
  }
  const Expr rest = coordinate % extent(dimension);
  return select(less(rest, number(0)), rest + extent(dimension), rest);
}

Expr Frame::confine(int dimension, const Expr& coordinate, int length) const {
  return !has_dimension(pass.rank, dimension) ? number(0)
         : pass.wraps[dimension]
             ? wrap(dimension, coordinate)
             : minimum(maximum(coordinate, number(0)), extent(dimension) - length);
}

Expr Frame::is_near_edge(int dimension, int64_t amount, const Expr& cell) const {
  return amount == 0  ? boolean(false)
         : amount > 0 ? less(cell, number(amount))
                      : at_most(extent(dimension) + amount, cell);
}

bool Frame::may_be_near_edge(int64_t amount, int column) const {
  if (amount == 0 || tiling.skews ||
      (fit.residue != 0 && (pass.wraps[kX] || (amount < 0 && fit.residue < 0)))) {
    return amount != 0;
  }
  return modulo(amount > 0 ? column : fit.residue - 1 - column, tiling.width) < std::abs(amount);
}

Expr Frame::locate(const Term& leaf, const Expr& cell) const {
  return leaf.kind == TermKind::Edge ? is_near_edge(leaf.subject, leaf.amount, cell)
                                     : wide(cell) + leaf.amount;
}

std::vector<Expr> Frame::expand(int node, int count, Block& block, const Leaf& leaf) const {
  const auto any_leaf = [&](const Term& term, int cell) {
    return term.kind == TermKind::Constant ? to_expr(term)
           : term.kind == TermKind::Input  ? read(schedule_.inputs[term.subject])
           : term.kind == TermKind::Weight ? load(pointer(term.subject), integer(term.amount))
                                           : leaf(term, cell);
  };
  const int root = pass.nodes[node].value;
  return Expander(pass.terms, root, count, block, any_leaf).expand(root);
}

Variable Frame::add_shared(const std::string& name, Type type, int64_t length) {
  return schedule_.locals.emplace_back(LocalArray{make_pointer(name, type), length, true}).pointer;
}

Variable Frame::add_scratch(const std::string& name, Type type, int64_t byte_offset) {
  const auto binding = static_cast<int>(pass.slots.size());
  schedule_.binding_count = binding + 1;
  // Rings are reached through pointers that the C compiler cannot trace to their binding.
  schedule_.bindings_may_overlap = true;
  schedule_.arrays.push_back({make_pointer(name, type), binding, integer(byte_offset)});
  return schedule_.arrays.back().pointer;
}

Schedule Frame::finish(Block body, const Target& target) {
  remove_dead_code(body, {});
  verify(body);
  int64_t shared_bytes = 0;
  for (const LocalArray& local : schedule_.locals) {
    shared_bytes +=
        ceil_by(local.length * size_of(local.pointer->type), kVectorBytes) * kVectorBytes;
  }
  // Otherwise a compiler may put off the loads of planes to come until after the barriers.
  schedule_.bindings_may_overlap |=
      tiling.scheme == Scheme::Planes && pass.rank == 3 && !tiling.fetches;
  schedule_.has_dynamic_shared = shared_bytes > target.shared_bytes;
  // Tilings that differ only in their dispatches share their code.
  schedule_.name = "stencil";
  schedule_.description = describe_tiling(tiling, pass.rank);
  schedule_.stages.push_back({kStageName, std::move(body),
                              target.is_cpu ? 1 : tiling.across * tiling.down, integer(1),
                              tiling.resident});
  return std::move(schedule_);
}

Expr any_of(const Expr& a, const Expr& b) {
  return is_constant(b) ? either(b, a) : either(a, b);
}

Expr is_within(const Expr& value, const Expr& low, const Expr& high) {
  return both(at_most(low, value), less(value, high));
}

std::vector<Variable> make_variables(const std::string& name, Type type, int count) {
  std::vector<Variable> variables(count);
  std::ranges::generate(variables, [&] { return make_variable(name, type); });
  return variables;
}

std::vector<Expr> read_all(std::span<const Variable> variables) {
  std::vector<Expr> values;
  std::ranges::transform(variables, std::back_inserter(values), read);
  return values;
}

Stmt load_piece(std::span<const Variable> results, const Variable& pointer, const Expr& index) {
  if (results.size() == 1) {
    return assign(results[0], load(pointer, index));
  }
  Stmt stmt = simple_stmt(StmtKind::LoadVector);
  stmt.variable = pointer;
  stmt.index = index;
  stmt.results.assign(results.begin(), results.end());
  return stmt;
}

Stmt store_piece(const Variable& pointer, const Expr& index, std::span<const Expr> values,
                 bool is_streaming) {
  if (values.size() == 1) {
    return store(pointer, index, values[0]);
  }
  Stmt stmt = simple_stmt(StmtKind::StoreVector);
  stmt.variable = pointer;
  stmt.index = index;
  stmt.values.assign(values.begin(), values.end());
  stmt.is_streaming = is_streaming;
  return stmt;
}

}  // namespace pp::compiler::stencil
