#include "schedule/widen.hpp"

#include <algorithm>
#include <map>

#include "analysis/polynomial.hpp"
#include "schedule/lockstep.hpp"

namespace pp::compiler {
namespace {

Renaming fresh_names(const Block& body, const std::vector<Accumulator>& accumulators) {
  Renaming names;
  for (const Variable& variable : assigned_variables(body)) {
    // Copies that have a private array run one after the other, and reuse it.
    if (!variable->is_pointer) {
      names[variable] = make_variable(variable->name, variable->type);
    }
  }
  for (const Variable& variable : variables_of(accumulators)) {
    names.erase(variable);
  }
  return names;
}

void find_unconditional_loads(const Expr& expr, std::vector<Expr>& loads) {
  for (size_t i = 0; i < (is_lazy(expr->op) ? 1 : expr->operands.size()); i++) {
    find_unconditional_loads(expr->operands[i], loads);
  }
  if (expr->op == Op::Load) {
    loads.push_back(expr);
  }
}

class Widener {
 public:
  Widener(const Builder& builder, const Block& body, const Variable& counter,
          const std::vector<Expr>& firsts, int width, const std::vector<Accumulator>& accumulators)
      : nest_(builder.nest),
        layouts_(builder.choice.layouts),
        counter_(counter),
        firsts_(firsts),
        width_(width),
        varying_(varying_variables(body, counter)) {
    for (int copy = 0; copy < std::ssize(firsts) * width; copy++) {
      names_.push_back(fresh_names(body, accumulators));
    }
  }

  // Elements already in variables, by family, vector and offset from the family's first index.
  using Loaded = std::map<std::tuple<int, int, int>, Variable>;

  Block widen(const Block& block, Loaded loaded) {
    Block wide;
    std::vector<Expr> loads;
    for (const Stmt& stmt : block) {
      find_loads(stmt, true, loads);
    }
    load_vectors(loads, loaded, wide);
    for (const Stmt& stmt : block) {
      if (runs_in_lockstep(nest_, stmt, varying_)) {
        wide.push_back(widen_inside(stmt, loaded));
        continue;
      }
      // These go stale at the statement's first store, so only one that has no body may use them.
      Loaded current = loaded;
      if (stmt.body.empty() && stmt.otherwise.empty()) {
        loads.clear();
        find_loads(stmt, false, loads);
        load_vectors(loads, current, wide);
      }
      Block copies;
      for (int copy = 0; copy < std::ssize(names_); copy++) {
        copies.push_back(copy_of(stmt, copy, current));
      }
      append(wide, stmt.kind == StmtKind::Store ? store_vectors(copies) : copies);
    }
    return wide;
  }

 private:
  Layout layout(int site) const { return site < 0 || width_ == 1 ? Layout() : layouts_[site]; }

  int elements(const Variable& array) const {
    return static_cast<int>(std::min<int64_t>(width_, kVectorBytes / size_of(array->type)));
  }

  Stmt widen_inside(const Stmt& stmt, const Loaded& loaded) {
    Stmt wide = stmt;
    for (Renaming& names : names_) {
      names.erase(stmt.variable);
    }
    wide.body = widen(stmt.body, loaded);
    wide.otherwise = widen(stmt.otherwise, loaded);
    return wide;
  }

  void find_loads(const Stmt& stmt, bool of_constant_arrays, std::vector<Expr>& loads) const {
    std::vector<Expr> found;
    for_each_operand(stmt, [&](const Expr& operand) { find_unconditional_loads(operand, found); });
    for (const Expr& load : found) {
      if (layout(load->site).stride > 0 &&
          !mentions(substitute(load->operands[0], {{counter_, integer(0)}}), varying_) &&
          nest_.arrays[nest_.array_of(load->variable)].is_constant == of_constant_arrays) {
        loads.push_back(load);
      }
    }
  }

  // Loads each aligned vector all of whose elements the copies will read, and no other: one that is
  // partly unused might reach outside the array.
  void load_vectors(const std::vector<Expr>& loads, Loaded& loaded, Block& wide) const {
    auto is_needed = [&](int family, int element) {
      return std::ranges::any_of(loads, [&](const Expr& load) {
        const Layout other = layout(load->site);
        const int step = element - other.offset;
        return other.family == family && step >= 0 && step % other.stride == 0 &&
               step / other.stride < width_;
      });
    };
    for (int vector = 0; vector < std::ssize(firsts_); vector++) {
      for (const Expr& load : loads) {
        const Layout own = layout(load->site);
        const int length = elements(load->variable);
        for (int start = -own.phase; start < own.stride * width_; start += length) {
          bool is_whole = !loaded.contains({own.family, vector, own.offset + start});
          for (int i = 0; i < length; i++) {
            is_whole = is_whole && is_needed(own.family, own.offset + start + i);
          }
          if (!is_whole) {
            continue;
          }
          Stmt stmt = simple_stmt(StmtKind::LoadVector, load->position);
          stmt.variable = load->variable;
          stmt.index =
              simplify_index(substitute(load->operands[0], {{counter_, firsts_[vector]}}) + start);
          for (int i = 0; i < length; i++) {
            stmt.results.push_back(make_variable(load->variable->name, load->type));
            loaded[{own.family, vector, own.offset + start + i}] = stmt.results.back();
          }
          wide.push_back(std::move(stmt));
        }
      }
    }
  }

  Stmt copy_of(const Stmt& stmt, int copy, const Loaded& loaded) const {
    Block block = {stmt};
    rewrite(block, [&](const Expr& node) {
      const Layout own = layout(node->site);
      const auto found =
          loaded.find({own.family, copy / width_, own.offset + own.stride * (copy % width_)});
      return own.stride > 0 && found != loaded.end() ? read(found->second) : node;
    });
    const Expr counter = firsts_[copy / width_] + copy % width_;
    return substitute(rename(std::move(block), names_[copy]), {{counter_, counter}})[0];
  }

  Block store_vectors(const Block& stores) const {
    const Layout own = layout(stores[0].site);
    if (own.stride != 1 || own.phase != 0) {
      return stores;
    }
    Block vectors;
    for (size_t i = 0; i < stores.size(); i++) {
      if (i % elements(stores[i].variable) == 0) {
        vectors.push_back(stores[i]);
        vectors.back().kind = StmtKind::StoreVector;
        vectors.back().value = nullptr;
      }
      vectors.back().values.push_back(stores[i].value);
    }
    return vectors;
  }

  const Nest& nest_;
  const std::vector<Layout>& layouts_;
  const Variable& counter_;
  const std::vector<Expr>& firsts_;
  int width_;
  VariableSet varying_;
  std::vector<Renaming> names_;  // for each copy
};

}  // namespace

Block widen(const Builder& builder, const Block& body, const Variable& counter,
            const std::vector<Expr>& firsts, int width,
            const std::vector<Accumulator>& accumulators) {
  return Widener(builder, body, counter, firsts, width, accumulators).widen(body, {});
}

Block fresh_copy(const Block& body, const std::vector<Accumulator>& accumulators) {
  return rename(body, fresh_names(body, accumulators));
}

}  // namespace pp::compiler
