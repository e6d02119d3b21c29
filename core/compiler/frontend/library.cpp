#include "frontend/library.hpp"

#include <cmath>

#include "frontend/jumps.hpp"
#include "ir/build.hpp"
#include "ir/math.hpp"

namespace pp::compiler::frontend {

std::optional<Value> Library::lower() {
  for (const auto part :
       {&Library::lower_allocation, &Library::lower_copy, &Library::lower_output,
        &Library::lower_timer, &Library::lower_random, &Library::lower_failure,
        &Library::lower_two_results, &Library::lower_frexp, &Library::lower_comparison,
        &Library::lower_length, &Library::lower_runtime_routine, &Library::lower_primitive}) {
    if (std::optional<Value> result = (this->*part)()) {
      return result;
    }
  }
  return std::nullopt;
}

void Library::take_arguments(size_t count, size_t skipped) {
  if (call_.operands.size() != count + 1) {
    throw SourceError(position_,
                      cat('\'', name_, "' takes ", count, " argument(s), not ",
                          call_.operands.size() - 1, "; call it as its manual page says"));
  }
  arguments_ = lowering_.library_arguments(call_, skipped);
}

void Library::refuse_argument(size_t index, std::string_view wanted) const {
  throw SourceError(call_.operands[index + 1]->position,
                    cat('\'', name_, "' needs ", wanted, " here, not '",
                        describe(arguments_[index].type), "'; pass that instead"));
}

Expr Library::number(size_t index, Type type) const {
  if (!arguments_[index].type.is_arithmetic()) {
    refuse_argument(index, "a number");
  }
  return cast(type, arguments_[index].expr);
}

Value Library::pointer(size_t index) const {
  const Value& given = arguments_[index];
  if (given.type.points_to_pointer()) {
    refuse_pointer_to_pointers(call_.operands[index + 1]->position);
  }
  if (given.type.is_pointer()) {
    return given;
  }
  if (!given.type.is_integral() || !is_constant(given.expr, 0)) {
    refuse_argument(index, "a pointer");
  }
  return {pointer_to({}), null_address(Type::U8)};
}

Value Library::destination(size_t index) const {
  Value given = pointer(index);
  if (given.type.element->is_const) {
    refuse_argument(index, "a pointer to memory that is not const");
  }
  return given;
}

void Library::set(const Value& target, const Expr& value) {
  lowering_.write(target, converted(scalar_value(value), target.type, position_), position_);
}

Expr Library::saved(const Expr& value) {
  return lowering_.temporary(scalar_value(value), position_).expr;
}

Variable Library::ask(Service service, std::vector<Expr> arguments, std::string text,
                      const Variable& result) {
  Stmt stmt = request(service, std::move(arguments), result, position_);
  stmt.text = std::move(text);
  lowering_.emit(std::move(stmt));
  return result;
}

void Library::require_serial_code(std::string_view advice) const {
  if (lowering_.parallel_loops_ > 0) {
    throw SourceError(position_,
                      cat('\'', name_, "' is not supported inside a parallel loop; ", advice));
  }
}

// Unless the entry point is `main`, even exit(0) is a failure: the function has no result, and much
// code ends so on bad input.
std::optional<Value> Library::lower_failure() {
  if (is_among(name_, "exit _Exit _exit quick_exit")) {
    take_arguments(1);
    const Expr status = number(0, Type::I32);
    const std::optional<int> end = lowering_.program_end();
    if (end && !(is_constant(status) && !is_constant(status, 0))) {
      append_if(lowering_.block_, equal(status, integer(0, Type::I32)), {jump_to(*end, position_)});
    }
    if (!end || !is_constant(status, 0)) {
      ask(Service::Fail, {status}, cat("the function called '", name_, '\''));
    }
  } else if (is_among(name_, "abort trap")) {
    take_arguments(0);
    ask(Service::Fail, {}, cat("the function called '", name_, '\''));
  } else if (name_ == "__assert_that" && call_.operands.size() == 3) {  // as <assert.h> spells it
    const Expr holds = lowering_.condition_of(*call_.operands[1]);
    Block failure = lowering_.collect([&] {
      ask(Service::Fail, {}, cat("the assertion '", call_.operands[2]->text, "' failed"));
    });
    lowering_.emit(if_then(negation(holds), std::move(failure), {}, position_));
  } else {
    return std::nullopt;
  }
  return Value();
}

std::optional<Value> Library::lower_two_results() {
  if (!is_among(name_, "sincos sincosf modf modff")) {
    return std::nullopt;
  }
  const Type type = is_among(name_, "sincosf modff") ? Type::F32 : Type::F64;
  const bool is_sincos = name_[0] == 's';
  take_arguments(is_sincos ? 3 : 2);
  const Expr x = saved(number(0, type));
  const auto apply = [&](std::string_view function, std::vector<Expr> arguments) {
    return call(math_function(function, type), std::move(arguments));
  };
  const auto give = [&](size_t index, std::string_view function) {
    const Value target = dereferenced(destination(index), position_);
    if (!target.type.is_arithmetic() || target.type.scalar != type) {
      refuse_argument(index, type == Type::F32 ? "a 'float *'" : "a 'double *'");
    }
    set(target, apply(function, {x}));
  };
  if (is_sincos) {
    give(1, "sin");
    give(2, "cos");
    return Value();
  }
  give(1, "trunc");
  const Expr whole = apply("trunc", {x});
  return scalar_value(apply("copysign", {select(equal(x, whole), integer(0, type), x - whole), x}));
}

std::optional<Value> Library::lower_frexp() {
  if (!is_among(name_, "frexp frexpf")) {
    return std::nullopt;
  }
  const Type type = name_ == "frexpf" ? Type::F32 : Type::F64;
  take_arguments(2);
  const Value target = dereferenced(destination(1), position_);
  if (!target.type.is_integral() || size_of(target.type.scalar) != sizeof(int)) {
    refuse_argument(1, "an 'int *'");
  }
  const Expr x = saved(number(0, type));
  const Expr power = saved(call(math_function("logb", type), {x}));
  const Expr is_finite = less(call(math_function("fabs", type), {power}), floating(INFINITY, type));
  const Expr exponent = saved(select(is_finite, cast(Type::I32, power) + 1, integer(0, Type::I32)));
  set(target, exponent);
  return scalar_value(call(math_function("ldexp", type), {x, unary(Op::Negate, exponent)}));
}

}  // namespace pp::compiler::frontend
