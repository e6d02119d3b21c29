#include "frontend/counted_loop.hpp"
#include "frontend/jumps.hpp"
#include "frontend/last_words.hpp"
#include "frontend/lowering.hpp"

namespace pp::compiler::frontend {
namespace {

void leave_unless(const Expr& condition, Block& body, const Position& position) {
  if (!is_constant(condition, 1)) {
    body.push_back(
        if_then(unary(Op::Not, condition), {simple_stmt(StmtKind::Break, position)}, {}, position));
  }
}

}  // namespace

void Lowering::lower(const Statement& statement) {
  const NestingGuard guard = nest(statement.position);
  switch (statement.kind) {
  case StatementKind::Compound:
    frame().scopes.emplace_back();
    for (std::span rest(statement.children); !rest.empty(); rest = rest.subspan(1)) {
      if (parallel_loops_ == 0 || !are_last_words(rest)) {
        lower_item(*rest[0]);
      }
    }
    frame().scopes.pop_back();
    return;
  case StatementKind::Declarations:
    for (const Declaration& declaration : statement.declarations) {
      if (!attempt([&] { declare(declaration); })) {
        frame().scopes.back()[declaration.name].has_failed = true;
      }
    }
    return;
  case StatementKind::Expression:
    return discard(*statement.value);
  case StatementKind::StaticAssert:
    return check_assertion(statement);
  case StatementKind::If:
    return lower_if(statement);
  case StatementKind::Switch:
    return lower_switch(statement);
  case StatementKind::For:
    return lower_for(statement);
  case StatementKind::Do:
    return lower_do(statement);
  case StatementKind::Break:
  case StatementKind::Continue:
    return lower_exit(statement);
  case StatementKind::Return:
    return lower_return(statement);
  case StatementKind::Directive:
    return lower_directive(statement);
  case StatementKind::Error:
    throw SourceError(*statement.error);
  case StatementKind::Label:
    throw InternalError("a label outside a switch");
  }
}

// After an error in it, lowering goes on with the next.
void Lowering::lower_item(const Statement& statement) {
  attempt([&] { lower(statement); });
}

void Lowering::lower_if(const Statement& statement) {
  const Expr condition =
      condition_before(*statement.value, {first_assigned_value(*statement.body)});
  // A branch that is unreachable is not checked.
  Block body;
  if (!is_constant(condition, 0)) {
    body = collect([&] { lower(*statement.body); });
  }
  Block otherwise;
  if (statement.otherwise != nullptr && !is_constant(condition, 1)) {
    otherwise = collect([&] { lower(*statement.otherwise); });
  }
  if (is_constant(condition)) {
    append(block_, std::move(is_constant(condition, 1) ? body : otherwise));
  } else {
    emit(if_then(condition, std::move(body), std::move(otherwise), statement.position));
  }
}

void Lowering::lower_exit(const Statement& statement) {
  const bool is_break = statement.kind == StatementKind::Break;
  const std::string_view keyword = is_break ? "'break'" : "'continue'";
  const std::vector<Enclosure>& enclosures = frame().enclosures;
  for (auto around = enclosures.rbegin(); around != enclosures.rend(); ++around) {
    if (!is_break && around->continue_label >= 0) {
      emit(jump_to(around->continue_label, statement.position));
      return;
    }
    if (!around->barrier.empty()) {
      throw SourceError(statement.position,
                        cat(keyword, " cannot leave ", around->barrier, "; set a flag instead"));
    }
    if (is_break && around->takes_break) {
      emit(around->break_label >= 0 ? jump_to(around->break_label, statement.position)
                                    : simple_stmt(StmtKind::Break, statement.position));
      return;
    }
  }
  throw SourceError(
      statement.position,
      cat(keyword, " is not inside a loop; use 'return', or an 'if' around what follows"));
}

void Lowering::lower_return(const Statement& statement) {
  for (const Enclosure& around : frame().enclosures) {
    if (!around.barrier.empty()) {
      throw SourceError(statement.position,
                        cat("'return' cannot leave ", around.barrier, "; set a flag instead"));
    }
  }
  const Value value = statement.value != nullptr ? value_of(*statement.value) : Value{};
  if (value.type.is_void() != frame().result_type.is_void()) {
    throw SourceError(
        statement.position,
        cat('\'', frame().function->declaration.name, "' returns '", describe(frame().result_type),
            "', so this 'return' ", value.expr ? "cannot have" : "needs",
            " a value; change it, or the function's type"));
  }
  if (value.expr) {
    write(variable_value(frame().result, frame().result_type),
          convert(value, frame().result_type, statement.position), statement.position);
  }
  frame().has_return = true;
  emit(jump_to(frame().return_label, statement.position));
}

// The label that ends the program, if the entry point is `main` and a jump can get there.
std::optional<int> Lowering::program_end() const {
  const auto is_closed = [](const Frame& caller) {
    return std::ranges::any_of(caller.enclosures,
                               [](const Enclosure& around) { return !around.barrier.empty(); });
  };
  const FunctionSyntax* entry = frames_.size() > 1 ? frames_[1].function : nullptr;
  if (entry == nullptr || entry->declaration.name != "main" || around_.in_region ||
      std::ranges::any_of(frames_, is_closed)) {
    return std::nullopt;
  }
  return frames_[1].return_label;
}

Block Lowering::lower_enclosed(const Statement& body, Enclosure enclosure) {
  const int continue_label = enclosure.continue_label;
  frame().enclosures.push_back(std::move(enclosure));
  Block block = collect([&] { lower(body); });
  frame().enclosures.pop_back();
  if (continue_label >= 0) {
    resolve_jumps(block, continue_label);
  }
  return block;
}

void Lowering::lower_for(const Statement& loop) {
  LoopPlan plan{.marking =
                    around_.acc_region == AccRegion::Kernels ? Marking::Auto : Marking::None};
  if (auto planned = plans_.extract(&loop)) {
    plan = std::move(planned.mapped());
  }
  const bool is_marked = plan.marking == Marking::Parallel || plan.marking == Marking::Simd;

  LoopParts parts{.position = loop.position, .marking = plan.marking, .test = boolean(true)};
  frame().scopes.emplace_back();
  if (loop.init != nullptr) {
    parts.init = collect([&] { lower(*loop.init); });
  }
  if (loop.value != nullptr) {
    parts.before_test = collect([&] { parts.test = condition_of(*loop.value); });
    parts.test_assigns =
        loop.value->has_assignment ||
        std::ranges::any_of(assigned_variables(parts.before_test),
                            [&](const Variable& variable) { return exposed_.contains(variable); });
  }
  if (loop.step != nullptr) {
    parts.step = collect([&] { discard(*loop.step); });
  }
  parallel_loops_ += is_marked ? 1 : 0;
  // What is declared in a parallel loop belongs to one iteration, whose inner loops share it.
  const int owner = around_.owner;
  around_.owner = is_marked ? ThreadStorage::kNobody : owner;
  parts.body = lower_with_private_copies(*loop.body,
                                         {.takes_break = true,
                                          .continue_label = labels_++,
                                          .barrier = is_marked ? "a parallel loop" : ""},
                                         plan);
  around_.owner = owner;
  parallel_loops_ -= is_marked ? 1 : 0;
  frame().scopes.pop_back();

  parts.may_pun = has_mixed_union_;
  parts.are_apart = [&](const Variable& first, const Variable& second) {
    const int locals = int{local_objects_.contains(first)} + int{local_objects_.contains(second)};
    const bool has_outer = outer_objects_.contains(first) || outer_objects_.contains(second);
    return first != second && (locals == 2 || (locals == 1 && has_outer));
  };
  CountedLoop counted = count_loop(parts);
  if (!counted.counter && plan.marking == Marking::Parallel) {
    throw SourceError(loop.position,
                      cat("a parallel loop must know its trip count when it starts, but ",
                          counted.why_not, "; write it as 'for (i = first; i < end; i += step)'"));
  }
  if (!counted.counter) {
    append(block_, std::move(parts.init));
    Block body = std::move(parts.before_test);
    leave_unless(parts.test, body, loop.position);
    append(body, std::move(parts.body));
    append(body, std::move(parts.step));
    emit(while_true(std::move(body), loop.position));
    return;
  }
  for (const Listed& linear : plan.linear) {
    if (linear.variable != counted.counter) {
      throw SourceError(linear.position,
                        cat("'linear' is not supported for '", linear.variable->name,
                            "'; compute it from the loop's counter"));
    }
  }
  counted.loop.promise = plan.promise;
  counted.loop.clauses = std::move(plan.clauses);
  for (const int team : plan.owners) {
    thread_storage_.distrust(counted.loop, team);
  }
  append(block_, std::move(counted.before));
  emit(std::move(counted.loop));
  append(block_, std::move(counted.after));
}

void Lowering::lower_do(const Statement& loop) {
  // Macros wrap statements in `do ... while (0)`, which is no loop.
  const bool runs_once = loop.value->kind == NodeKind::Number && loop.value->text == "0";
  const int label = labels_++;
  Block body = lower_enclosed(
      *loop.body,
      {.takes_break = true, .break_label = runs_once ? label : -1, .continue_label = label});
  if (runs_once) {
    append(block_, std::move(body));
    return;
  }
  Expr condition;
  append(body, collect([&] { condition = condition_of(*loop.value); }));
  leave_unless(condition, body, loop.position);
  emit(while_true(std::move(body), loop.position));
}

}  // namespace pp::compiler::frontend
