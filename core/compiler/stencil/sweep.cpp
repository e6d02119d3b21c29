#include "stencil/sweep.hpp"

#include <algorithm>

#include "stencil/index.hpp"

namespace pp::compiler::stencil {
namespace {

// Of the store that runs most often.
double count_stores(const Nest& nest, const Facts& facts) {
  double most = 0;
  for (size_t site = 0; site < nest.accesses.size(); site++) {
    const bool is_store = nest.accesses[site].kind == AccessKind::Write;
    most = std::max(most, is_store ? facts.accesses[site].executions : 0);
  }
  return most;
}

}  // namespace

bool Box::is_empty() const {
  return std::ranges::any_of(kDimensions, [&](int d) { return low[d] >= high[d]; });
}

Box hull(const Box& a, const Box& b) {
  if (a.is_empty() || b.is_empty()) {
    return a.is_empty() ? b : a;
  }
  Box box;
  for (const int d : kDimensions) {
    box.low[d] = std::min(a.low[d], b.low[d]);
    box.high[d] = std::max(a.high[d], b.high[d]);
  }
  return box;
}

Box overlap(const Box& a, const Box& b) {
  Box box;
  for (const int d : kDimensions) {
    box.low[d] = std::max(a.low[d], b.low[d]);
    box.high[d] = std::min(a.high[d], b.high[d]);
  }
  return box;
}

Box moved(const Box& box, const Extents& by) {
  Box result = box;
  for (const int d : kDimensions) {
    result.low[d] += by[d];
    result.high[d] += by[d];
  }
  return result;
}

std::optional<Offset> find_offset(int64_t elements, const Extents& strides) {
  Offset offset{};
  for (const int d : kDimensions) {
    if (strides[d] == 0) {
      continue;
    }
    const auto nearest = static_cast<int64_t>(floor_divide(elements + strides[d] / 2, strides[d]));
    if (std::abs(nearest) > kMaxReach) {
      return std::nullopt;
    }
    offset[d] = static_cast<int>(nearest);
    elements -= nearest * strides[d];
  }
  return elements == 0 ? std::optional(offset) : std::nullopt;
}

int64_t elements_between(const Extents& offset, const Extents& strides) {
  return offset[kZ] * strides[kZ] + offset[kY] * strides[kY] + offset[kX] * strides[kX];
}

double count_stencil_cells(const Nest& nest, const Facts& facts) {
  const auto first = std::ranges::find(nest.accesses, AccessKind::Write, &Access::kind);
  if (first == nest.accesses.end()) {
    return 0;
  }
  const AccessFacts& store = facts.accesses[first - nest.accesses.begin()];
  const auto is_counter = [](const AccessFacts::Term& term) { return term.symbol->op == Op::Read; };
  std::map<int, Expr> indices;
  for (size_t site = 0; site < nest.accesses.size(); site++) {
    const Access& access = nest.accesses[site];
    const AccessFacts& load = facts.accesses[site];
    const auto is_followed = [&](const AccessFacts::Term& term) {
      return is_counter(term) && load.coefficient_of(term.symbol->variable) != 0;
    };
    const bool is_linear = std::ranges::all_of(load.terms, is_counter);
    if (access.kind != AccessKind::Read ||
        (is_linear && !std::ranges::all_of(store.terms, is_followed))) {
      continue;
    }
    const auto is_near = [&](const LoopInfo& loop) {
      return nest.is_inside(access.scope, static_cast<int>(&loop - nest.loops.data())) &&
             !mentions(first->index, loop.counter) && mentions(access.index, loop.counter) &&
             facts.loops[&loop - nest.loops.data()].trips <= 2 * kMaxReach + 1;
    };
    if (!same(indices.try_emplace(access.array, access.index).first->second, access.index) ||
        std::ranges::any_of(nest.loops, is_near)) {
      return count_stores(nest, facts);
    }
  }
  return 0;
}

bool reads_shifted(const Nest& nest, const Facts& facts) {
  const auto first = std::ranges::find(nest.accesses, AccessKind::Write, &Access::kind);
  if (first == nest.accesses.end()) {
    return false;
  }
  const AccessFacts& store = facts.accesses[first - nest.accesses.begin()];
  const auto is_same = [](const AccessFacts::Term& a, const AccessFacts::Term& b) {
    return a.coefficient == b.coefficient && same(a.symbol, b.symbol);
  };
  for (size_t site = 0; site < nest.accesses.size(); site++) {
    const AccessFacts& load = facts.accesses[site];
    if (nest.accesses[site].kind == AccessKind::Read && nest.accesses[site].array != first->array &&
        !store.terms.empty() && load.constant != store.constant &&
        std::ranges::is_permutation(load.terms, store.terms, is_same)) {
      return true;
    }
  }
  return false;
}

}  // namespace pp::compiler::stencil
