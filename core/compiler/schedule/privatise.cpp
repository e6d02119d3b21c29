#include "schedule/privatise.hpp"

namespace pp::compiler {
namespace {

struct Span {
  Expr first;
  Expr length;
};

Span touched_span(const Builder& builder, const Tally& tally) {
  const ArrayParameters& parameters =
      builder.schedule.parameters[builder.nest.array_of(tally.array)];
  return {read(parameters.first), read(parameters.length)};
}

bool updates(const Stmt& stmt, const Tally& tally) {
  return stmt.kind == StmtKind::Atomic && stmt.variable == tally.array;
}

}  // namespace

void tally_per_group(Builder& builder, const Tally& tally, Stage& stage) {
  const Span span = touched_span(builder, tally);
  const Type type = tally.array->type;
  const Variable copy = builder.add_local(tally.array->name, type, kGroupTallyLength, true);
  edit_each_stmt(stage.body, [&](Stmt& stmt) {
    if (updates(stmt, tally)) {
      stmt.variable = copy;
      stmt.index = stmt.index - span.first;
    }
  });
  const Variable element = make_variable("element", Type::I64);
  auto for_each_element = [&](Block body) {
    return for_range(element, lane(), span.length, integer(stage.group_size), std::move(body));
  };
  const Expr nothing = identity(tally.combine, type);
  Block body = {for_each_element({store(copy, read(element), nothing)}), barrier()};
  append(body, std::move(stage.body));
  body.push_back(barrier());

  Block flush;
  const Expr part = let(flush, "part", load(copy, read(element)));
  Stmt update = store(tally.array, span.first + read(element), nullptr);
  update.kind = StmtKind::Atomic;
  update.old = make_variable("old", type);
  const bool is_sum = tally.combine == Combine::Add;
  update.value = is_sum ? read(update.old) + part : combined(tally.combine, read(update.old), part);
  // Zeros of either sign compare equal, so floating parts are all applied.
  append_if(flush, is_float(type) ? boolean(true) : negation(equal(part, nothing)), {update});
  body.push_back(for_each_element(std::move(flush)));
  stage.body = std::move(body);
}

std::pair<Band, SharedLoop> tally_per_worker(Builder& builder, const Tally& tally, Stage& stage) {
  const Span span = touched_span(builder, tally);
  const Type type = tally.array->type;
  const Expr workers = builder.on_host("copies", stage.groups * stage.group_size);
  // Threads must not share cache lines, whereas lanes should.
  constexpr int64_t kPadding = 64;
  const Expr pitch =
      builder.is_cpu() ? builder.on_host("pitch", span.length + kPadding) : span.length;
  const Variable copies = builder.add_scratch(tally.array->name, type, workers * pitch);
  auto place = [&](const Expr& worker, const Expr& element) {
    return builder.is_cpu() ? worker * pitch + element : element * workers + worker;
  };
  const Expr own = builder.is_cpu() ? group() : group() * stage.group_size + lane();
  replace_stmts(stage.body, [&](const Stmt& stmt) {
    if (!updates(stmt, tally)) {
      return Block{stmt};
    }
    Stmt update = stmt;
    update.variable = copies;
    update.index = place(own, stmt.index - span.first);
    return without_atomicity(update);
  });
  const Variable element = make_variable("element", Type::I64);
  stage.body.insert(
      stage.body.begin(),
      for_count(element, span.length,
                {store(copies, place(own, read(element)), identity(tally.combine, type))}));

  const SharedLoop loop{.accumulators = {{tally.combine, make_variable("total", type)}}};
  const Variable& total = loop.accumulators[0].variable;
  const Variable worker = make_variable("worker", Type::I64);
  const Expr index = span.first + read(element);
  Stmt sum =
      for_count(worker, workers,
                merge(loop.accumulators, {load(copies, place(read(worker), read(element)))}));
  sum.site = loop.site;
  return {{.dimensions = {{element, span.length}},
           .body = {assign(total, load(tally.array, index)), sum,
                    store(tally.array, index, read(total))}},
          loop};
}

}  // namespace pp::compiler
