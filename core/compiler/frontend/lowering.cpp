// The entry point, and what all parts of lowering share.
#include "frontend/lowering.hpp"

#include "frontend/counted_loop.hpp"
#include "frontend/library.hpp"
#include "support/provenance.hpp"

namespace pp::compiler::frontend {
namespace {

// Larger expressions are computed once rather than repeated, or nesting would double them.
constexpr int kSmallNodes = 48;

// An error in a function recurs wherever it is inlined.
constexpr size_t kMaxFailures = 50 * kMaxErrors;

}  // namespace

std::optional<Function> Lowering::lower_entry(const FunctionSyntax& function) {
  const Declaration& declaration = function.declaration;
  Function result{.name = linker_.name_of(function), .position = declaration.position};
  for (size_t unit = 0; unit < linker_.unit_count(); unit++) {
    check_assertions(unit);
  }
  attempt([&] {
    enter(function, declaration.position);
    if (const CType& type = frame().result_type; type.is_pointer() || type.is_record()) {
      throw SourceError(
          declaration.position,
          type.is_pointer()
              ? "an entry point that returns a pointer is not supported; return an index"
              : "an entry point that returns a struct is not supported; store it "
                "through a pointer parameter");
    }
    std::span<const Declaration> parameters = declaration.type->members;
    if (declaration.name == "main" && parameters.size() == 2) {
      define_command_line(parameters[0], parameters[1]);
      parameters = {};
    }
    for (const Declaration& parameter : parameters) {
      if (!attempt([&] { result.parameters.push_back(take_parameter(parameter)); })) {
        frame().scopes.back()[parameter.name].has_failed = true;
      }
    }
    lower_body();
    result.result = frame().result;
    if (result.result && declaration.name == "main") {
      block_.insert(block_.begin(),
                    assign(result.result, integer(0, result.result->type), declaration.position));
    } else if (result.result && !frame().has_return && errors_.empty()) {
      throw SourceError(declaration.position,
                        cat('\'', declaration.name, "' returns '", describe(frame().result_type),
                            "' but has no 'return'; add one, or declare it 'void'"));
    }
  });
  if (!errors_.empty()) {
    throw SourceError(errors_);
  }
  if (default_has_threads_) {
    block_.insert(block_.begin(),
                  assign(default_has_threads_, boolean(true), declaration.position));
  }
  result.body = std::move(block_);
  VariableSet mentioned = used_variables(result.body);
  mentioned.insert(assigned_variables(result.body));
  result.globals = globals_among(mentioned);

  const auto lesson_count = [&] {
    return lessons_.in_memory.size() + lessons_.used_outside.size();
  };
  const size_t known = lesson_count();
  learn_escapes(result);
  lessons_.used_outside.merge(check_private_copies(result.body, private_copies_));
  settle_thread_counts(result, mentioned);
  add_random_state(result, mentioned);
  return lesson_count() == known ? std::optional(std::move(result)) : std::nullopt;
}

Parameter Lowering::take_parameter(const Declaration& declaration) {
  const CType type = resolve_parameter(declaration);
  const Value own = define_variable(declaration, type);
  frame().scopes.back()[declaration.name].is_parameter = true;
  Parameter parameter{own.expr->variable, type.is_plain_char, data_type_of(type).record,
                      type.is_record()};
  if (local_objects_.contains(parameter.variable)) {
    const Position& position = declaration.position;
    parameter.variable =
        new_variable(declaration.name, type.is_record() ? pointer_to(type) : type, position);
    write(own, variable_value(parameter.variable, type), position);
  } else if (type.is_pointer() && unchanging_.contains(parameter.variable)) {
    scalar_count(*type.element, declaration.position);  // The caller must know its size.
    outer_objects_.insert(parameter.variable);
  }
  return parameter;
}

// The program runs as if it were started with no arguments.
void Lowering::define_command_line(const Declaration& count, const Declaration& words) {
  const Value one = scalar_value(integer(1, Type::I32));
  if (frame().function->assigned_names.contains(count.name)) {
    write(define_variable(count, one.type), one, count.position);
  } else {
    define(count, {one});
  }
  define(words,
         {.refusal = std::make_shared<const SourceError>(
              words.position, cat("using '", words.name, "' is not supported, since 'main' has no ",
                                  "command line; call the function that does the work instead"))});
}

// Finds the scalars that must be in memory: a reference to them is left, or the module's pointers
// may lead to them.
void Lowering::learn_escapes(const Function& function) {
  const auto note = [&](const Variable& variable) {
    if (variable && !variable->is_pointer) {
      lessons_.in_memory.insert(exposed_.at(variable));
    }
  };
  for (const Stmt& top : function.body) {
    for_each_stmt(top,
                  [&](const Stmt& stmt) { note(accesses_memory(stmt) ? stmt.variable : nullptr); });
    for_each_node(top,
                  [&](const Expr& node) { note(node->op == Op::Read ? nullptr : node->variable); });
  }
  std::set<Type> pointed_to;
  for (const Global& global : function.globals) {
    if (global.is_pointer && !global.type.record) {
      pointed_to.insert(global.type.scalar);
    }
    if (!global.target.empty()) {
      note(module_variables_.at(global.target).global.variable);
    }
  }
  const auto may_point_to = [&](Type type) {
    return std::ranges::any_of(pointed_to, [&](Type other) { return may_alias(type, other); });
  };
  for (const Global& global : function.globals) {
    if (!global.is_const && may_point_to(global.type.scalar) &&
        linker_.is_addressed(global.variable->name)) {
      note(global.variable);
    }
  }
}

// Records an error that the action throws, and puts things back for what follows it. The IR is
// meaningless from then on.
bool Lowering::attempt(const std::function<void()>& action) {
  const size_t frames = frames_.size();
  const size_t scopes = frame().scopes.size();
  const size_t enclosures = frame().enclosures.size();
  const size_t parallel_loops = parallel_loops_;
  const Surroundings around = around_;
  const auto is_hopeless = [&] {
    return errors_.size() >= kMaxErrors || failures_ >= kMaxFailures ||
           operations_ > kMaxOperations;
  };
  try {
    action();
    return true;
  } catch (const SourceError& error) {
    const auto is_same = [&](const SourceError& other) {
      return std::string_view(other.what()).starts_with(error.what());  // through any calls
    };
    if (failures_ < kMaxFailures && std::ranges::none_of(errors_, is_same) &&
        (errors_.empty() || dynamic_cast<const Consequence*>(&error) == nullptr)) {
      errors_.push_back(error);
      // The first two frames are the file's and the entry point's.
      for (size_t at = frames_.size(); at-- > 2;) {
        if (const Frame& callee = frames_[at]; callee.function != nullptr) {
          errors_.back() =
              with_note(errors_.back(), callee.call,
                        cat('\'', callee.function->declaration.name, "' is called here"));
        }
      }
    }
    failures_ = is_hopeless() ? kMaxFailures : failures_ + 1;
  }
  if (is_hopeless()) {
    throw SourceError(errors_);
  }
  frames_.resize(frames);
  frame().scopes.resize(scopes);
  frame().enclosures.resize(enclosures);
  parallel_loops_ = parallel_loops;
  around_ = around;
  block_.clear();
  return false;
}

// An assertion about something that we do not support, such as a bit-field, cannot reject a file.
void Lowering::check_assertions(size_t unit) {
  frame().unit = unit;
  for (const Statement* assertion : top_level().assertions) {
    Lowering trial(linker_, lessons_);
    trial.frame().unit = unit;
    if (trial.attempt([&] { trial.evaluate(*assertion->value); })) {
      attempt([&] { check_assertion(*assertion); });
    }
  }
}

void Lowering::emit(Stmt stmt) {
  thread_storage_.note(stmt, around_.owner);
  block_.push_back(std::move(stmt));
}

NestingGuard Lowering::nest(const Position& position) {
  charge(1, position);
  return {depth_, kMaxInlinedNesting, position};
}

void Lowering::charge(size_t operations, const Position& position) {
  operations_ += operations;
  if (operations_ > kMaxOperations) {
    throw SourceError(
        position, cat("with its calls inlined, the function exceeds the limit of ", kMaxOperations,
                      " operations; use loops, or several entry points"));
  }
}

Variable Lowering::new_variable(const std::string& name, const CType& type,
                                const Position& position) {
  if (type.is_void()) {
    throw SourceError(position, cat('\'', name, "' cannot be void; give it a type"));
  }
  if (type.points_to_pointer()) {
    refuse_pointer_to_pointers(position);
  }
  return type.is_arithmetic() ? make_variable(name, type.scalar, position)
                              : make_typed_pointer(name, type, position);
}

// The value as it is now, whatever later statements change.
Value Lowering::temporary(const Value& value, const Position& position) {
  if (!value.expr || is_constant(value.expr) ||
      (is_reference(value) && is_constant(value.expr->operands[0]))) {
    return decayed(value);
  }
  if (value.type.is_array()) {
    return temporary(decayed(value), position);
  }
  const Value copy = value.type.is_record()
                         ? new_object("t", value.type, position)
                         : variable_value(new_variable("t", value.type, position), value.type);
  unchanging_.insert(copy.expr->variable);
  write(copy, value, position);
  return decayed(copy);
}

// Whether it reads anything that a called function can reach.
bool Lowering::call_may_change(const Expr& expr) const {
  return any_node(expr, [&](const Expr& node) {
    const bool reads_variable =
        node->op == Op::Read || (node->variable && node->variable->is_pointer);
    return node->op == Op::Load || (reads_variable && exposed_.contains(node->variable));
  });
}

// Whether a value must be saved before the effects of a later operand.
bool Lowering::may_change(const Block& effects, const Value& value) const {
  if (effects.empty() || !value.expr || value.type.points_to_pointer()) {
    return false;
  }
  const bool reads_memory = value.type.is_record() || has_load(value.expr);
  const auto changes = [&](const Stmt& stmt) {
    return writes_memory(stmt)
               ? reads_memory
               : exposed_.contains(stmt.variable) && mentions(value.expr, stmt.variable);
  };
  return std::ranges::any_of(effects, [&](const Stmt& stmt) { return any_stmt(stmt, changes); });
}

bool Lowering::is_small(const Expr& expr) {
  int nodes = 0;
  return !any_node(expr, [&](const Expr&) { return ++nodes > kSmallNodes; });
}

// The value in a form that may be written out several times.
Value Lowering::shareable(const Value& value, const Position& position) {
  if (!value.expr || is_small(value.expr)) {
    return value;
  }
  return value.type.is_record() ? pinned(value, position) : temporary(value, position);
}

// An expression that has, from now on, the value that the scalar `value` has now.
Expr Lowering::unchanging(const Expr& value, const Position& position) {
  const auto may_change = [&](const Expr& node) {
    return node->op == Op::Load || (node->variable && !unchanging_.contains(node->variable));
  };
  return is_small(value) && !any_node(value, may_change)
             ? value
             : temporary(scalar_value(value), position).expr;
}

}  // namespace pp::compiler::frontend
