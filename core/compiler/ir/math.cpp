#include "ir/math.hpp"

#include <cmath>

#include "support/error.hpp"

namespace pp::compiler {
namespace {

template <typename T>
constexpr Type kTypeOf = std::is_same_v<T, float>    ? Type::F32
                         : std::is_same_v<T, double> ? Type::F64
                                                     : Type::I32;

template <typename T>
T unpack(Scalar value) {
  return std::is_integral_v<T> ? static_cast<T>(value.i) : static_cast<T>(value.f);
}

template <auto kFunction, typename Result, typename... Parameters>
constexpr MathFunction describe(Result (*)(Parameters...), std::string_view name,
                                std::string_view base_name, int cost) {
  auto evaluate = [](const Scalar* arguments) {
    return [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
      return Scalar{.f = kFunction(unpack<Parameters>(arguments[kIndex])...)};
    }
    (std::index_sequence_for<Parameters...>{});
  };
  return {name, base_name, kTypeOf<Result>, {kTypeOf<Parameters>...}, sizeof...(Parameters),
          cost, evaluate};
}

// C23 has these, but glibc only from 2.41.
template <typename T>
T inverse_root(T x) {
  return 1 / std::sqrt(x);
}

#define PP_MATH(name, cost)                     \
  describe<::name>(::name, #name, #name, cost), \
      describe<::name##f>(::name##f, #name "f", #name, cost)

// clang-format off
constexpr MathFunction kFunctions[] = {
    PP_MATH(fabs, 1),       PP_MATH(fmin, 1),      PP_MATH(fmax, 1),     PP_MATH(fdim, 2),
    PP_MATH(copysign, 1),   PP_MATH(fma, 2),       PP_MATH(floor, 1),    PP_MATH(ceil, 1),
    PP_MATH(trunc, 1),      PP_MATH(round, 4),     PP_MATH(rint, 1),     PP_MATH(fmod, 40),
    PP_MATH(remainder, 40), PP_MATH(nextafter, 8), PP_MATH(ldexp, 8),    PP_MATH(logb, 8),
    PP_MATH(sqrt, 10),      PP_MATH(cbrt, 40),     PP_MATH(hypot, 30),   PP_MATH(pow, 80),
    PP_MATH(exp, 30),       PP_MATH(exp2, 30),     PP_MATH(expm1, 40),   PP_MATH(log, 40),
    PP_MATH(log2, 40),      PP_MATH(log10, 40),    PP_MATH(log1p, 40),   PP_MATH(sin, 40),
    PP_MATH(cos, 40),       PP_MATH(tan, 60),      PP_MATH(asin, 60),    PP_MATH(acos, 60),
    PP_MATH(atan, 60),      PP_MATH(atan2, 80),    PP_MATH(sinh, 60),    PP_MATH(cosh, 60),
    PP_MATH(tanh, 60),      PP_MATH(asinh, 80),    PP_MATH(acosh, 80),   PP_MATH(atanh, 80),
    PP_MATH(erf, 60),       PP_MATH(erfc, 80),     PP_MATH(tgamma, 200), PP_MATH(lgamma, 200),
    describe<inverse_root<double>>(inverse_root<double>, "rsqrt", "rsqrt", 10),
    describe<inverse_root<float>>(inverse_root<float>, "rsqrtf", "rsqrt", 4),
};
// clang-format on

}  // namespace

std::span<const MathFunction> math_functions() {
  return kFunctions;
}

const MathFunction* find_math_function(std::string_view name) {
  for (const MathFunction& function : kFunctions) {
    if (function.name == name) {
      return &function;
    }
  }
  return nullptr;
}

const MathFunction& math_function(std::string_view base_name, Type type) {
  for (const MathFunction& function : kFunctions) {
    if (function.base_name == base_name && function.result == type) {
      return function;
    }
  }
  throw InternalError(cat("no math function ", base_name));
}

}  // namespace pp::compiler
