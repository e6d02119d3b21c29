// Calls to functions that the module does not define. Those of <math.h> are here.
#include <cfloat>
#include <limits>

#include "frontend/library.hpp"
#include "ir/build.hpp"
#include "ir/math.hpp"

namespace pp::compiler::frontend {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Refusal {
  std::string_view names;
  std::string_view advice;
};

constexpr Refusal kRefusals[] = {
    {"alloca", "declare an array of that length, as in 'double t[n]'"},
    {"sprintf snprintf vprintf vfprintf", "print with 'printf' or 'fprintf'"},
    {"scanf fscanf sscanf getchar fgets fgetc fopen fclose fread fwrite fseek feof getenv atoi "
     "atol atof strtol strtod",
     "read and write files and options in the calling program, and pass the values"},
    {"strcpy strncpy strcat", "write a loop"},
    {"qsort bsearch",
     "use pp_array_sort_by_key or pp_array_lower_bound, of <perfport/primitives.h>"},
    {"omp_get_thread_num omp_get_team_num omp_get_ancestor_thread_num",
     "results may not depend on a thread's number, so index by the loop's counter"},
    {"omp_init_lock omp_destroy_lock omp_set_lock omp_unset_lock omp_test_lock omp_init_nest_lock "
     "omp_destroy_nest_lock omp_set_nest_lock omp_unset_nest_lock omp_test_nest_lock",
     "replace locks with 'atomic' or 'reduction'"},
    {"assert", "include <assert.h>"},
    {"ilogb ilogbf", "convert the result of logb"},
    {"scalbln scalblnf", "use ldexp"},
    {"remquo remquof", "use functions that return their results"},
};

// A function of <math.h> that is another one, with its result converted.
struct Synonym {
  std::string_view names;
  std::string_view base_name;
  bool gives_long = false;
};

constexpr Synonym kSynonyms[] = {{"nearbyint", "rint"},
                                 {"scalbn", "ldexp"},
                                 {"lround llround", "round", true},
                                 {"lrint llrint", "rint", true}};

Expr apply(const MathFunction& function, std::vector<Expr> arguments) {
  for (size_t i = 0; i < arguments.size(); i++) {
    arguments[i] = cast(function.parameters[i], arguments[i]);
  }
  return call(function, std::move(arguments));
}

// `plain` is the name without `__builtin_`.
[[noreturn]] void refuse_call(const std::string& name, const std::string& plain,
                              const Position& position) {
  for (const Refusal& refusal : kRefusals) {
    if (is_among(plain, refusal.names)) {
      throw SourceError(position, cat('\'', name, "' is not supported; ", refusal.advice));
    }
  }
  if (plain.ends_with('l') && find_math_function(plain.substr(0, plain.size() - 1)) != nullptr) {
    throw SourceError(position, cat('\'', name,
                                    "' works on 'long double', which is not supported; drop the "
                                    "final 'l' for the 'double' one"));
  }
  throw SourceError(position,
                    cat("unknown function '", name, "'; define it in this file or in a header"));
}

}  // namespace

// Evaluates them from the last to the first, as gcc does. `skipped` is the number, from 1, of one
// that is known by its name and has no value.
std::vector<Value> Lowering::library_arguments(const Node& call, size_t skipped) {
  std::vector<Value> arguments(call.operands.size() - 1);
  for (size_t i = arguments.size(); i-- > 0;) {
    if (i + 1 == skipped) {
      continue;
    }
    Block effects = collect([&] { arguments[i] = value_of(*call.operands[i + 1]); });
    for (size_t later = i + 1; later < arguments.size() && !effects.empty(); later++) {
      if (may_change(effects, arguments[later])) {
        arguments[later] = temporary(arguments[later], call.position);
      }
    }
    append(block_, std::move(effects));
  }
  return arguments;
}

std::vector<Expr> Lowering::arithmetic_arguments(const Node& call, size_t count) {
  const std::string& name = call.operands[0]->text;
  if (call.operands.size() != count + 1) {
    throw SourceError(call.position,
                      cat('\'', name, "' takes ", count, " argument(s), not ",
                          call.operands.size() - 1, "; call it as its manual page says"));
  }
  const std::vector<Value> given = library_arguments(call);
  std::vector<Expr> arguments;
  for (size_t i = 1; i <= count; i++) {
    const Value& argument = given[i - 1];
    if (!argument.type.is_arithmetic()) {
      throw SourceError(call.operands[i]->position,
                        cat('\'', name, "' takes a number, not '", describe(argument.type),
                            "'; pass an element or a member"));
    }
    arguments.push_back(argument.expr);
  }
  return arguments;
}

// Null if <math.h> has no such function.
Expr Lowering::lower_math(std::string_view name, const Node& call) {
  if (const MathFunction* function = find_math_function(name)) {
    return apply(*function, arithmetic_arguments(call, function->arity));
  }
  constexpr std::string_view kGeneric = "__generic_";  // as <tgmath.h> spells it
  if (const MathFunction* function =
          name.starts_with(kGeneric) ? find_math_function(name.substr(kGeneric.size())) : nullptr) {
    const std::vector<Expr> arguments = arithmetic_arguments(call, function->arity);
    Type type = Type::F32;
    for (size_t i = 0; i < arguments.size(); i++) {
      type =
          is_float(function->parameters[i]) && arguments[i]->type != Type::F32 ? Type::F64 : type;
    }
    return apply(math_function(function->base_name, type), arguments);
  }
  const bool is_single = name.ends_with('f');
  for (const Synonym& synonym : kSynonyms) {
    if (is_among(name.substr(0, name.size() - (is_single ? 1 : 0)), synonym.names)) {
      const MathFunction& function =
          math_function(synonym.base_name, is_single ? Type::F32 : Type::F64);
      const Expr result = apply(function, arithmetic_arguments(call, function.arity));
      return synonym.gives_long ? cast(Type::I64, result) : result;
    }
  }
  return nullptr;
}

Expr Lowering::lower_classification(std::string_view name, const Node& call) {
  Expr x = arithmetic_arguments(call, 1)[0];
  x = shareable(scalar_value(is_float(x->type) ? x : cast(Type::F64, x)), call.position).expr;
  const auto number = [&](double value) { return floating(value, x->type); };
  const Expr size = apply(math_function("fabs", x->type), {x});
  const Expr is_finite = binary(Op::Less, size, number(kInfinity));
  if (name.starts_with("isinf")) {  // glibc gives the sign.
    return binary(Op::Subtract, cast(Type::I32, binary(Op::Equal, x, number(kInfinity))),
                  cast(Type::I32, binary(Op::Equal, x, number(-kInfinity))));
  }
  const Expr least = number(x->type == Type::F32 ? FLT_MIN : DBL_MIN);
  if (name == "fpclassify") {
    // FP_NAN is 0, and FP_INFINITE, FP_ZERO, FP_SUBNORMAL and FP_NORMAL follow.
    const auto count = [](const Expr& holds) { return cast(Type::I32, holds); };
    const Expr if_finite = count(less(number(0), size)) + count(at_most(least, size)) + 2;
    return select(is_finite, if_finite, count(equal(x, x)));
  }
  if (name == "isnormal") {
    return cast(Type::I32, binary(Op::And, binary(Op::GreaterEqual, size, least), is_finite));
  }
  if (name == "signbit") {
    const Expr sign = apply(math_function("copysign", x->type), {number(1), x});
    return cast(Type::I32, binary(Op::Less, sign, number(0)));
  }
  return cast(Type::I32, name == "isfinite" ? is_finite : binary(Op::NotEqual, x, x));
}

Value Lowering::lower_library_call(const std::string& name, const Node& call) {
  constexpr std::string_view kBuiltin = "__builtin_";
  const bool is_builtin = name.starts_with(kBuiltin);
  const std::string plain = name.substr(is_builtin ? kBuiltin.size() : 0);
  if (Expr result = lower_math(plain, call)) {
    return scalar_value(std::move(result));
  }
  if (is_among(plain, "isnan isnanf isinf isinff isfinite isnormal signbit fpclassify")) {
    return scalar_value(lower_classification(plain, call));
  }
  if (is_among(plain, "abs labs llabs imaxabs")) {
    const Expr argument = arithmetic_arguments(call, 1)[0];
    const Value x = scalar_value(cast(plain == "abs" ? Type::I32 : Type::I64, argument));
    const Expr shared = shareable(x, call.position).expr;
    return scalar_value(binary(Op::Max, shared, unary(Op::Negate, shared)));
  }
  if (is_builtin && is_among(plain, "inf huge_val nan inff huge_valf nanf")) {
    const double value = plain[0] == 'n' ? std::numeric_limits<double>::quiet_NaN() : kInfinity;
    const bool is_single = is_among(plain, "inff huge_valf nanf");
    return scalar_value(floating(value, is_single ? Type::F32 : Type::F64));
  }
  if (name == "__builtin_expect") {
    return scalar_value(cast(Type::I64, arithmetic_arguments(call, 2)[0]));
  }
  if (name == "__builtin_assume_aligned" && call.operands.size() > 2) {
    return converted(value_of(*call.operands[1]), pointer_to({}), call.position);
  }
  if (std::optional<Value> result = Library(*this, plain, call).lower()) {
    return *result;
  }
  refuse_call(name, plain, call.position);
}

}  // namespace pp::compiler::frontend
