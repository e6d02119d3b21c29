// The arithmetic that a device promises. The expected results are computed here, with no fusing.
#include <cmath>
#include <cstring>
#include <limits>
#include <sstream>

#include "ppinfo/conformance/core.hpp"

namespace pp::conformance {
namespace {

// Triples (a, b, c): every pair of special values, then random bits, and cases where a * b + c is
// zero only if the product is rounded.
template <typename T>
std::vector<T> arithmetic_inputs() {
  using Limits = std::numeric_limits<T>;
  const T special[] = {0,
                       -T(0),
                       1,
                       -3,
                       Limits::denorm_min(),
                       Limits::min() / 3,
                       Limits::min(),
                       std::sqrt(Limits::min()) / 5,
                       Limits::max(),
                       Limits::infinity(),
                       -Limits::infinity(),
                       Limits::quiet_NaN()};
  std::vector<T> inputs;
  for (const T a : special) {
    for (const T b : special) {
      inputs.insert(inputs.end(), {a, b, 0});
    }
  }
  for (int i = 0; i < 500; ++i) {
    T any[3];
    std::memcpy(any, random_bytes(sizeof any).data(), sizeof any);
    const T a = static_cast<T>(random_words(1)[0]) / 7;
    const T b = static_cast<T>(random_words(1)[0]) / 3;
    inputs.insert(inputs.end(), {any[0], any[1], any[2], a, b, -(a * b)});
  }
  return inputs;
}

template <typename T>
bool same(T left, T right) {
  return std::isnan(left) ? std::isnan(right)
                          : left == right && std::signbit(left) == std::signbit(right);
}

class Arithmetic : public Core {
 public:
  using Core::Core;

 protected:
  void require_exact(uint32_t flags) {
    skip_if(capability(PP_CAP_EXACT_FP) == 0, "the device does not list exact_fp");
    require_exact<float>("arithmetic32", flags);
    if (capability(PP_CAP_FP64) != 0) {
      require_exact<double>("arithmetic64", flags);
    }
  }

 private:
  template <typename T>
  void require_exact(const char* entry, uint32_t flags) {
    const std::vector<T> x = arithmetic_inputs<T>();
    const size_t n = x.size() / 3;
    const pp_view result = upload(random_bytes(8 * n * sizeof(T)));
    launch(kernel(2, {dispatch(entry, flags)}), {result, upload(x)}, {static_cast<int64_t>(n)});
    const std::vector<T> y = read<T>(result);
    for (size_t i = 0; i < n; ++i) {
      const T a = x[3 * i];
      const T b = x[3 * i + 1];
      const T c = x[3 * i + 2];
      const auto require_same = [&](const char* formula, T found, T expected) {
        if (!same(found, expected)) {
          std::ostringstream text;
          text << "in " << 8 * sizeof(T) << " bits, " << formula << " is " << std::hexfloat << found
               << ", not " << expected << ", for a = " << a << ", b = " << b << ", c = " << c;
          throw std::runtime_error(text.str());
        }
      };
      require_same("sqrt(a)", y[8 * i], std::sqrt(a));
      require_same("a / b", y[8 * i + 1], a / b);
      require_same("a < b ? a + b : a * a", y[8 * i + 2], a < b ? a + b : a * a);
      if (flags == PP_COMPILE_NO_FUSING || !same(y[8 * i + 3], std::fma(a, b, c))) {
        require_same("a * b + c", y[8 * i + 3], a * b + c);
      }
      // What the parts of fast-math would fold away.
      require_same("a != a", y[8 * i + 4], std::isnan(a) ? 1 : 0);
      require_same("(a + 0x1p60) - 0x1p60", y[8 * i + 5], (a + T(0x1p60)) - T(0x1p60));
      require_same("a / 10", y[8 * i + 6], a / 10);
      require_same("a + 0", y[8 * i + 7], a + 0);
    }
  }
};

PP_CHECK(Arithmetic, "core/rounding",
         "With PP_CAP_EXACT_FP, + * / and sqrt round correctly, with subnormals and NaN.",
         "Turn off the compiler's fast-math and flush-to-zero, or do not list the capability.") {
  require_exact(0);
}

PP_CHECK(Arithmetic, "core/no-fusing", "Under PP_COMPILE_NO_FUSING, a * b + c rounds twice.",
         "Give the compiler its option for that, such as -ffp-contract=off.") {
  require_exact(PP_COMPILE_NO_FUSING);
}

PP_CHECK(Core, "core/atomics64", "With PP_CAP_ATOMICS64, atomic addition carries past 32 bits.",
         "Do not list the capability unless the device has it.") {
  skip_if(capability(PP_CAP_ATOMICS64) == 0, "the device does not list atomics64");
  const uint64_t start = (uint64_t{1} << 32) - 100;
  const pp_view count = upload(std::vector{start});
  check(try_launch(kernel(1, {dispatch("count_lanes")}), {count}, {6400}, 0));
  require_equal(read<uint64_t>(count), {start + 6400});
}

}  // namespace
}  // namespace pp::conformance
