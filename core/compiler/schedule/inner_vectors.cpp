#include "schedule/inner_vectors.hpp"

#include <algorithm>

#include "schedule/widen.hpp"

namespace pp::compiler {
namespace {

// The trips that a lane takes at once, whatever the size of an element.
constexpr int kWidth = 4;

constexpr int kSmallBody = 64;

// Several trips can advance together, statement by statement, and round as they would in turn.
bool is_plain_sum(const Survey& survey, const Stmt& loop) {
  if (loop.kind != StmtKind::For) {
    return false;
  }
  const std::vector<Reduction>& reductions = survey.nest.loops[loop.site].reductions;
  int nodes = 0;
  for_each_node(loop, [&](const Expr&) { nodes++; });
  const auto assigns = [](const Stmt& stmt) { return stmt.kind == StmtKind::Assign; };
  return survey.facts.loops[loop.site].is_parallel && survey.trips(loop.site) >= kWidth &&
         survey.is_uniform(loop) && nodes <= kSmallBody && !survey.updates_outer_state(loop) &&
         std::ranges::all_of(loop.body, assigns) &&
         std::ranges::all_of(reductions, &Reduction::has_single_term);
}

}  // namespace

void choose_inner_vectors(const Survey& survey, Choice& choice) {
  if (survey.is_generic || survey.nest.has_private_arrays() || choice.split_loop >= 0 ||
      choice.mapping.width > 1) {
    return;
  }
  std::vector<Layout> layouts;
  for_each_stmt(survey.body(), [&](const Stmt& loop) {
    if (!is_plain_sum(survey, loop)) {
      return;
    }
    std::vector<Layout> tried = layouts;
    survey.add_layouts(tried, loop.site, kWidth, 0);
    const auto is_own_row = [&](int site) {
      return tried[site].stride == 1 && tried[site].phase == 0 &&
             survey.facts.accesses[site].coefficient_of(
                 survey.band[survey.lane_dimension]->variable) != 0;
    };
    if (std::ranges::any_of(survey.sites_in(loop.site), is_own_row)) {
      layouts = std::move(tried);
    }
  });
  choice.layouts = std::move(layouts);
}

Block with_inner_vectors(const Builder& builder, Block body) {
  const std::vector<Layout>& layouts = builder.choice.layouts;
  if (builder.choice.mapping.width > 1 || layouts.empty()) {
    return body;
  }
  replace_stmts(body, [&](const Stmt& loop) {
    bool has_vectors = false;
    if (loop.kind == StmtKind::For && std::ranges::none_of(loop.body, [](const Stmt& stmt) {
          return stmt.kind != StmtKind::Assign;
        })) {
      for_each_node(loop, [&](const Expr& node) {
        has_vectors = has_vectors || (node->op == Op::Load && layouts[node->site].stride > 0);
      });
    }
    if (!has_vectors) {
      return Block{loop};
    }
    std::vector<Accumulator> sums;
    std::ranges::transform(builder.nest.loops[loop.site].reductions, std::back_inserter(sums),
                           &Reduction::accumulator);
    const Variable vector = make_variable("vector", Type::I64);
    const Expr vectors = maximum(loop.end, integer(0)) / kWidth;
    Block block = {
        for_count(vector, vectors,
                  widen(builder, loop.body, loop.variable, {read(vector) * kWidth}, kWidth, sums))};
    if (!same(vectors * kWidth, loop.end)) {
      block.push_back(for_range(loop.variable, vectors * kWidth, loop.end, integer(1), loop.body));
    }
    return block;
  });
  return body;
}

}  // namespace pp::compiler
