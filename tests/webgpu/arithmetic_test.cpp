// The library that stands in for 64-bit integers and libm, over the whole range of each type.
#include <cmath>
#include <ranges>

#include "webgpu/fixture.hpp"

namespace pp::test {
namespace {

constexpr int kCount = 30000;

struct MathCase {
  const char* expression;  // `F` marks where a float's name has its suffix
  long double (*exact)(long double, long double);
  double ulps;  // as docs/language.md promises
};

#define PP_UNARY(name, ulps)                                                  \
  {                                                                           \
#name "F(a)", [](long double a, long double) { return name##l(a); }, ulps \
  }
#define PP_BINARY(name, ulps)                                                         \
  {                                                                                   \
#name "F(a, b)", [](long double a, long double b) { return name##l(a, b); }, ulps \
  }

const MathCase kMath[] = {{"a / b", [](long double a, long double b) { return a / b; }, 0.5},
                          {"a / 3", [](long double a, long double) { return a / 3; }, 0.5},
                          {"rsqrtF(a)", [](long double a, long double) { return 1 / sqrtl(a); }, 4},
                          {"ldexpF(a, i % 600 - 300)", nullptr, 0.5},
                          PP_UNARY(sqrt, 0.5),
                          PP_UNARY(floor, 0),
                          PP_UNARY(ceil, 0),
                          PP_UNARY(trunc, 0),
                          PP_UNARY(round, 0),
                          PP_UNARY(rint, 0),
                          PP_UNARY(logb, 0),
                          PP_BINARY(fmin, 0),
                          PP_BINARY(fmax, 0),
                          PP_BINARY(fdim, 0.5),
                          PP_BINARY(copysign, 0),
                          PP_BINARY(fmod, 0),
                          PP_BINARY(remainder, 0),
                          PP_UNARY(erf, 16),
                          PP_UNARY(erfc, 16),
                          PP_UNARY(cbrt, 4),
                          PP_BINARY(hypot, 4),
                          PP_BINARY(pow, 16),
                          PP_UNARY(exp, 4),
                          PP_UNARY(exp2, 4),
                          PP_UNARY(expm1, 4),
                          PP_UNARY(log, 4),
                          PP_UNARY(log2, 4),
                          PP_UNARY(log10, 4),
                          PP_UNARY(log1p, 4),
                          PP_UNARY(sin, 4),
                          PP_UNARY(cos, 4),
                          PP_UNARY(tan, 5),
                          PP_UNARY(asin, 4),
                          PP_UNARY(acos, 4),
                          PP_UNARY(atan, 4),
                          PP_BINARY(atan2, 6),
                          PP_UNARY(sinh, 4),
                          PP_UNARY(cosh, 4),
                          PP_UNARY(tanh, 5),
                          PP_UNARY(asinh, 4),
                          PP_UNARY(acosh, 4),
                          PP_UNARY(atanh, 5)};

template <typename T>
constexpr const char* kTypeName = std::is_same_v<T, float>      ? "float"
                                  : std::is_same_v<T, double>   ? "double"
                                  : std::is_same_v<T, int64_t>  ? "int64_t"
                                  : std::is_same_v<T, uint64_t> ? "uint64_t"
                                                                : "int";

class Arithmetic : public OnAdapter {
 protected:
  template <typename R, typename T>
  std::vector<R> apply(const std::string& expression, const std::vector<T>& x,
                       const std::vector<T>& y) {
    const std::string defines[] = {std::string("T=") + kTypeName<T>,
                                   std::string("R=") + kTypeName<R>, "EXPRESSION=" + expression};
    std::vector<R> results(x.size(), 77);
    load(context_, "each.c", PP_FP_DEFAULT,
         {defines[0].c_str(), defines[1].c_str(), defines[2].c_str()})
        .on(GetParam())
        .template function<void(int, const T*, const T*, R*)>("each")(static_cast<int>(x.size()), x,
                                                                      y, results);
    return results;
  }

  // Special values, halves, and numbers of every size; none is subnormal.
  template <typename T>
  std::vector<T> reals() {
    using Limits = std::numeric_limits<T>;
    const T special[] = {
        0, 1, 2, 3, 0.5, Limits::max(), Limits::min(), Limits::infinity(), Limits::quiet_NaN()};
    std::vector<T> values(kCount);
    for (T& value : values) {
      const T fraction = std::uniform_real_distribution<T>(0.5, 1)(random_);
      const int kind = static_cast<int>(random_() % 8);
      const int reach = kind == 2 ? Limits::max_exponent - 4 : kind == 3 ? 40 : kind == 4 ? 12 : 3;
      value = kind == 0 ? special[random_() % std::size(special)]
              : kind == 1
                  ? static_cast<T>(random_() % 100) / 2
                  : std::ldexp(fraction, std::uniform_int_distribution(-reach, reach)(random_));
      value = random_() % 2 == 0 ? value : -value;
    }
    return values;
  }

  template <typename T>
  static long double ulps_off(T found, long double exact) {
    const T rounded = static_cast<T>(exact);
    if (!std::isfinite(rounded) || !std::isfinite(found)) {
      return found == rounded || (std::isnan(found) && std::isnan(rounded)) ? 0 : INFINITY;
    }
    if (std::abs(exact) < 2 * std::numeric_limits<T>::min()) {
      return std::abs(found) <= 2 * std::numeric_limits<T>::min() ? 0 : INFINITY;
    }
    return std::abs(found - exact) /
           std::ldexp(1.0L, std::ilogb(exact) + 1 - std::numeric_limits<T>::digits);
  }

  template <typename T>
  void check_libm() {
    const std::vector<T> x = reals<T>();
    const std::vector<T> y = reals<T>();
    for (const auto& [pattern, exact, ulps] : kMath) {
      std::string expression = pattern;
      if (const size_t mark = expression.find('F'); mark != std::string::npos) {
        expression.replace(mark, 1, sizeof(T) == 4 ? "f" : "");
      }
      const std::vector<T> found = apply<T>(expression, x, y);
      const auto excess = [&, &exact = exact, &ulps = ulps](int i) {
        const long double right =
            exact != nullptr ? exact(x[i], y[i]) : ldexpl(x[i], i % 600 - 300);
        const bool has_a_sign = right == 0 && !expression.starts_with("fm");
        if (has_a_sign && std::signbit(right) != std::signbit(found[i])) {
          return HUGE_VALL;
        }
        const bool grows = expression.starts_with("pow") && std::isnormal(static_cast<T>(right));
        return ulps_off(found[i], right) - ulps -
               (grows ? 2 * std::abs(log2l(std::abs(right))) : 0);
      };
      const int worst = std::ranges::max(std::views::iota(0, kCount), {}, excess);
      EXPECT_LE(excess(worst), 0.001) << expression << " of " << std::hexfloat << x[worst]
                                      << " and " << y[worst] << " is " << found[worst];
    }
  }

  // Of every length, and both signs.
  template <typename T>
  std::vector<T> wide_integers() {
    std::vector<T> values = random_integers<T>(kCount);
    for (T& value : values) {
      value >>= random_() % 64;
    }
    return values;
  }

  template <typename R, typename T, typename Exact>
  void check(const char* expression, const std::vector<T>& x, const std::vector<T>& y,
             const Exact& exact) {
    const std::vector<R> found = apply<R>(expression, x, y);
    for (int i = 0; i < kCount; i++) {
      ASSERT_EQ(found[i], static_cast<R>(exact(x[i], y[i])))
          << expression << " of " << x[i] << " and " << y[i];
    }
  }

#define PP_CHECK(R, expression) \
  check<R>(#expression, x, y,   \
           []([[maybe_unused]] auto a, [[maybe_unused]] auto b) { return expression; })

  template <typename T>
  void check_wide_integers() {
    const std::vector<T> x = wide_integers<T>();
    const std::vector<T> y = wide_integers<T>();
    PP_CHECK(T, ((uint64_t)a + b) ^ ((uint64_t)a - b) * b);
    PP_CHECK(T, b == 0 ? 0 : a / 2 / b + a / 2 % b / 4 * 3);
    PP_CHECK(T, a / 1024 + a % 64 + a / 0x200000000 + a % 0x400000000 + a / 1000 + a % 7);
    PP_CHECK(T, (a >> (b & 63)) ^ ((uint64_t)a << (b & 63)) ^ (a >> 40) ^ (a >> 3));
    PP_CHECK(T, (a < b) + 2 * (a <= b) + 4 * (a == b) + 8 * (a > -b / 2) + 16 * !a);
    PP_CHECK(T, (int)a % ((int)b | 2) + (T)(short)a * (unsigned char)b + (unsigned)a / 3);
    PP_CHECK(float, (float)a);
    PP_CHECK(float, (float)(unsigned)a);
    PP_CHECK(T, (T)(float)(a >> 1));
    if (device().capability(PP_CAP_FP64) != 0) {
      PP_CHECK(double, (double)a);
      PP_CHECK(T, (T)((double)a * 0.75));
    }
  }
};

TEST_P(Arithmetic, WideIntegersAreExact) {
  check_wide_integers<int64_t>();
  check_wide_integers<uint64_t>();
}

TEST_P(Arithmetic, LibmKeepsItsBoundsForFloats) {
  check_libm<float>();
  const std::vector<float> x = reals<float>();
  const std::vector<float> y = reals<float>();
  PP_CHECK(int, nextafterf(a, b) > a && a > 1 ? 1 : nextafterf(a, b) < a && a > 1 ? 2 : 0);
}

TEST_P(Arithmetic, LibmKeepsItsBoundsForDoubles) {
  if (device().capability(PP_CAP_FP64) == 0) {
    GTEST_SKIP() << "the adapter has no doubles";
  }
  check_libm<double>();
}

PP_ON_EACH_ADAPTER(Arithmetic);

}  // namespace
}  // namespace pp::test
