#include "analysis/scan_terms.hpp"

#include <algorithm>
#include <unordered_set>

#include "analysis/form.hpp"
#include "analysis/liveness.hpp"
#include "analysis/pointers.hpp"
#include "analysis/polynomial.hpp"
#include "ir/build.hpp"
#include "ir/primitives.hpp"

namespace pp::compiler {
namespace {

// A loop of unknown length is surely longer than this.
constexpr int64_t kShortDistance = 16;

struct Reach {
  Expr place;   // an Address
  Expr stride;  // null if it is not linear
  int order = 0;
  bool is_top_level = false;  // so each iteration makes it just once
  Position position;
  bool is_forwarded = false;  // a store whose value the terms use

  const Expr& index() const { return place->operands[0]; }
  int64_t size() const { return size_of(place->type); }
  int64_t step() const { return stride && is_constant(stride) ? stride->value.i * size() : 0; }
};

// Removes the arrays and While loops that lead to nothing live, which remove_dead_code keeps.
bool remove_idle(Block& body, const VariableSet& live) {
  VariableSet loaded;
  for_each_stmt(body, [&](const Stmt& stmt) {
    for_each_operand(stmt, [&](const Expr& operand) {
      for_each_node(operand, [&](const Expr& node) {
        if (node->op == Op::Load && node->variable != stmt.variable) {
          loaded.insert(node->variable);
        }
      });
    });
  });
  std::unordered_set<int> idle;
  for_each_live_after(body, live, [&](const Stmt& stmt, const VariableSet& after) {
    const auto is_live = [&](const Variable& variable) { return after.contains(variable); };
    const bool is_of_array = stmt.kind == StmtKind::Store || stmt.kind == StmtKind::Declare;
    if (is_of_array ? !loaded.contains(stmt.variable)
                    : stmt.kind == StmtKind::While && !any_stmt(stmt, writes_memory) &&
                          std::ranges::none_of(assigned_variables(stmt), is_live)) {
      idle.insert(stmt.site);
    }
  });
  replace_stmts(body,
                [&](const Stmt& stmt) { return idle.contains(stmt.site) ? Block() : Block{stmt}; });
  return !idle.empty();
}

class TermFinder {
 public:
  TermFinder(const ScanPhases& phases, const Expr& count) : phases_(phases), count_(count) {
    for (const Scanned& scanned : phases.scanned) {
      updated_.insert(scanned.variable);
    }
  }

  ScanTerms run() {
    auto [flat, obstacle] = flatten_pointers(phases_.loop, {});
    if (!flat) {
      return {cat("it has ", obstacle)};
    }
    loop_ = std::move(flat->loop);
    terms_.tests = std::move(flat->before);
    terms_.is_safe = boolean(true);
    declared_ = declared_arrays(loop_);
    replace_stmts(loop_.body, [](const Stmt& stmt) {
      return stmt.kind == StmtKind::Atomic ? without_atomicity(stmt) : Block{stmt};
    });
    expose_updates(loop_.body, updated_);

    slice();
    check_scalars();
    for (const Reach& load : find_loads(terms_.body)) {
      for (const Reach& store : stores_) {
        compare(load, store);
      }
    }
    compare_with_scatters();
    edit_each_stmt(terms_.body, [](Stmt& stmt) { stmt.site = -1; });
    return std::move(terms_);
  }

 private:
  Reach reach(Type type, const Variable& array, const Expr& index, const Stmt& stmt) const {
    const bool is_scanned = std::ranges::any_of(
        phases_.scanned, [&](const Scanned& scanned) { return mentions(index, scanned.prefix); });
    return {address_as(type, array, index), is_scanned ? nullptr : find_stride(index, loop_),
            stmt.site, top_level_.contains(stmt.site), stmt.position};
  }

  bool is_outer_store(const Stmt& stmt) const {
    return stmt.kind == StmtKind::Store && !declared_.contains(stmt.variable);
  }

  void slice() {
    Block& body = terms_.body = loop_.body;
    int order = 0;
    edit_each_stmt(body, [&](Stmt& stmt) { stmt.site = order++; });
    for (const Stmt& stmt : body) {
      top_level_.insert(stmt.site);
    }
    for_each_stmt(body, [&](const Stmt& stmt) {
      if (is_loop(stmt)) {
        for_each_stmt(stmt, [&](const Stmt& inner) { repeated_.insert(inner.site); });
      } else if (is_outer_store(stmt)) {
        stores_.push_back(reach(stmt.value->type, stmt.variable, stmt.index, stmt));
      }
    });
    for (const Reach& store : stores_) {
      if (store.stride && !repeated_.contains(store.order)) {
        forward(store, body);
      }
    }
    replace_stmts(body,
                  [&](const Stmt& stmt) { return is_outer_store(stmt) ? Block() : Block{stmt}; });
    do {
      remove_dead_code(body, updated_);
    } while (remove_idle(body, updated_));
  }

  // As in `y[i] = f(i); s += y[i]`.
  static void forward(const Reach& store, Block& block) {
    const auto stmt = std::ranges::find(block, store.order, &Stmt::site);
    if (stmt == block.end()) {
      for (Stmt& outer : block) {
        forward(store, outer.body);
        forward(store, outer.otherwise);
      }
      return;
    }
    const Variable value = make_variable(stmt->variable->name, store.place->type, stmt->position);
    *stmt = assign(value, stmt->value, stmt->position);
    stmt->site = store.order;
    Block rest(stmt + 1, block.end());
    rewrite(rest, [&](const Expr& node) {
      const bool is_it =
          node->op == Op::Load &&
          same(address_as(node->type, node->variable, node->operands[0]), store.place);
      return is_it ? read(value) : node;
    });
    std::ranges::move(rest, stmt + 1);
  }

  void check_scalars() {
    const VariableSet assigned = assigned_variables(loop_);
    for (const Variable& variable : exposed_variables(terms_.body)) {
      const auto scanned = std::ranges::find(phases_.scanned, variable, &Scanned::prefix);
      if (scanned != phases_.scanned.end()) {
        throw SourceError(
            phases_.position,
            cat("the updates use what was computed from the scan of '", variable->name,
                "', or a local array or struct that holds it; store that value into ",
                "another array or variable, or remove the directives"));
      }
      if (assigned.contains(variable) && !updated_.contains(variable) &&
          variable != loop_.variable) {
        terms_.obstacle =
            cat("the terms of its scan may use '", variable->name, "' of an earlier iteration");
      }
    }
  }

  // Compaction in place stores where other iterations have yet to read, whatever the terms are.
  void compare_with_scatters() {
    std::vector<Reach> others = find_loads(loop_.body);
    std::ranges::copy_if(stores_, std::back_inserter(others),
                         [](const Reach& store) { return store.stride != nullptr; });
    for (const Reach& store : stores_) {
      for (const Reach& other : others) {
        if (!store.stride && !same(other.place, store.place)) {
          compare(other, store);
        }
      }
    }
  }

  std::vector<Reach> find_loads(const Block& body) const {
    std::vector<Reach> loads;
    for_each_stmt(body, [&](const Stmt& stmt) {
      for_each_operand(stmt, [&](const Expr& operand) {
        for_each_node(operand, [&](const Expr& node) {
          if (node->op == Op::Load && !declared_.contains(node->variable)) {
            loads.push_back(reach(node->type, node->variable, node->operands[0], stmt));
          }
        });
      });
      // No other store may come between a forwarded one and its loads.
      if (const auto store = std::ranges::find(stores_, stmt.site, &Reach::order);
          store != stores_.end()) {
        loads.push_back(*store);
        loads.back().is_forwarded = true;
      }
    });
    return loads;
  }

  Expr address_in(const Reach& reach, const Expr& iteration) const {
    return substitute(reach.place, {{loop_.variable, iteration}});
  }

  // For ask_overlap.
  std::vector<Expr> stretch_of(const Reach& reach) const {
    if (!reach.stride) {
      return {with_operands(reach.place, {integer(0)}), integer(-1)};
    }
    const Expr first = address_in(reach, integer(0))->operands[0];
    const Expr last = address_in(reach, count_ - 1)->operands[0];
    const Expr low = minimum(first, last);
    return {with_operands(reach.place, {low}), maximum(first, last) - low + 1};
  }

  // In bytes, if the two go through one array in step.
  static std::optional<int64_t> find_gap(const Reach& load, const Reach& store) {
    if (load.place->variable != store.place->variable || load.step() == 0 ||
        load.step() != store.step()) {
      return std::nullopt;
    }
    const Expr gap = simplify_index(load.index() * load.size() - store.index() * store.size());
    return is_constant(gap) ? std::optional(gap->value.i) : std::nullopt;
  }

  void compare(const Reach& load, const Reach& store) {
    if (load.is_forwarded && load.order == store.order) {
      return;
    }
    // Then each iteration may read an element, and replace it afterwards.
    const bool may_coincide = load.step() != 0 && load.step() == store.step() &&
                              load.size() == store.size() && !load.is_forwarded &&
                              load.order <= store.order && !repeated_.contains(load.order);
    if (const std::optional<int64_t> gap = find_gap(load, store)) {
      const int64_t period = std::abs(load.step());
      const int64_t phase = (*gap % period + period) % period;
      if ((phase >= store.size() && phase + load.size() <= period) || (*gap == 0 && may_coincide)) {
        return;  // as with two members of a struct, or in place
      }
      if (*gap != 0 && phase == 0 && std::abs(*gap / period) < kShortDistance) {
        refuse_dependence(load, store);
      }
    }
    std::vector<Expr> stretches = stretch_of(load);
    std::ranges::copy(stretch_of(store), std::back_inserter(stretches));
    const Variable overlaps = make_variable("overlaps", Type::Bool, loop_.position);
    terms_.tests.push_back(ask_overlap(std::move(stretches), overlaps, loop_.position));
    Expr is_safe = negation(read(overlaps));
    if (may_coincide && load.place->type == store.place->type) {
      is_safe = either(is_safe, equal(address_in(load, integer(0)), address_in(store, integer(0))));
    }
    const Variable all = make_variable("is_safe", Type::Bool, loop_.position);
    terms_.tests.push_back(assign(all, both(terms_.is_safe, is_safe), loop_.position));
    terms_.is_safe = read(all);
  }

  void refuse_dependence(const Reach& load, const Reach& store) const {
    if (load.is_top_level && store.is_top_level && loop_.marking == Marking::Parallel &&
        !is_constant(loop_.end)) {
      throw SourceError(store.position,
                        cat("the iterations of the scan at line ", loop_.position.line,
                            " depend on each other: one stores an element of '",
                            store.place->variable->name, "' that another's update uses; store ",
                            "into a second array, or remove the directives"));
    }
  }

  const ScanPhases& phases_;
  const Expr& count_;
  VariableSet updated_;
  Stmt loop_;
  VariableSet declared_;
  std::unordered_set<int> top_level_;  // statements, by their order
  std::unordered_set<int> repeated_;   // by an inner loop
  std::vector<Reach> stores_;
  ScanTerms terms_;
};

}  // namespace

Expr find_stride(const Expr& index, const Stmt& loop) {
  // The host works the index out, whatever guards it in the loop.
  const bool may_fail = any_node(index, [](const Expr& node) {
    return node->op == Op::Load || node->op == Op::Divide || node->op == Op::Remainder;
  });
  if (may_fail || mentions(index, assigned_variables(loop.body))) {
    return nullptr;
  }
  Polynomials polynomials;
  const auto stride = polynomials.coefficient(polynomials.expand(index), loop.variable);
  return stride ? polynomials.to_expr(*stride) : nullptr;
}

ScanTerms find_terms(const ScanPhases& phases, const Expr& count) {
  return TermFinder(phases, count).run();
}

}  // namespace pp::compiler
