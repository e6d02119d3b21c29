// Sizes past 32 bits and the accuracy of libm, on every device of this machine.
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <cmath>
#include <limits>
#include <random>

#include "calls.hpp"
#include "support/devices.hpp"

namespace pp::test {
namespace {

constexpr int64_t k2To31 = int64_t{1} << 31;
constexpr int64_t k2To32 = int64_t{1} << 32;

// 0 + 1 + ... + (n - 1), modulo 2^64.
uint64_t triangle(uint64_t n) {
  return n % 2 == 0 ? n / 2 * (n - 1) : (n - 1) / 2 * n;
}

template <typename Real>
long double ulps_off(Real seen, long double right) {
  const int exponent = std::max(std::ilogb(right), std::numeric_limits<Real>::min_exponent - 1);
  return std::abs(seen - right) /
         std::ldexp(1.0L, exponent + 1 - std::numeric_limits<Real>::digits);
}

class Numbers : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!is_present(GetParam())) {
      GTEST_SKIP() << "no " << GetParam();
    }
  }

  uint64_t run(const apps::Module& module, const char* name, const std::vector<pp_value>& values) {
    pp_scalar result{};
    apps::check(call(module, name, values, {.device = GetParam().c_str()}, &result));
    return result.u;
  }

  template <typename Real>
  void check_libm(const char* function, pp_type type) {
    constexpr int kCount = 4001;
    constexpr int kMostRows = 40;
    std::mt19937 random(7);
    std::vector<Real> arguments;
    for (const auto& [low, high] : {std::pair(-0.999, 0.999), {-80, 80}, {0.001, 30}}) {
      for (int i = 0; i < kCount; ++i) {
        arguments.push_back(static_cast<Real>(std::uniform_real_distribution(low, high)(random)));
      }
    }
    std::vector<Real> results(size_t{kMostRows} * kCount, std::numeric_limits<Real>::quiet_NaN());
    run(load_kernels(context_.get(), "libm.c"), function,
        {scalar(kCount), host_array(arguments, type), host_array(results, type)});
    for (int i = 0; i < kCount && !HasFailure(); ++i) {
      const long double u = arguments[i];
      const long double w = arguments[kCount + i];
      const long double p = arguments[2 * kCount + i];
      const long double q = arguments[2 * kCount + i] + 1;
      const Real* seen = &results[i];
      // The reference has errors of its own, a thousand times smaller.
      const auto check = [&](const char* name, long double right, double bound) {
        EXPECT_LE(ulps_off(*seen, right), bound + 0.002) << name << " in " << function << ": " << i;
        seen += kCount;
      };
      check("division", w / p, 0.5);
      const auto rsqrtl = [](long double x) { return 1 / sqrtl(x); };
#define CASE(name, list, ulps) check(#name, name##l list, ulps);
#include "kernels/libm.def"
#undef CASE
    }
  }

  apps::Context context_ = make_context();
};

TEST_P(Numbers, ExtentsAround2To31And2To32AreCoveredOnce) {
  pp_device* device = nullptr;
  apps::check(pp_context_find_device(context_.get(), GetParam().c_str(), &device));
  const auto info = apps::query<pp_device_info>(pp_device_get_info, device);
  if (info.kind != PP_DEVICE_GPU && info.dialect != std::string(PP_DIALECT_C) &&
      std::getenv("PP_TEST_DEVICES") == nullptr) {
    GTEST_SKIP() << "it takes half a minute on this device; name it in PP_TEST_DEVICES";
  }
  const apps::Module module = load_kernels(context_.get(), "extents.c");
  EXPECT_EQ(run(module, "sum_signed", {scalar(-2), scalar(k2To31 - 1)}), triangle(k2To31 - 1) - 3);
  EXPECT_EQ(run(module, "sum_unsigned", {scalar(k2To32 - 1, PP_TYPE_U32)}), triangle(k2To32 - 1));
  EXPECT_EQ(run(module, "sum_long", {scalar(k2To32 + 1, PP_TYPE_I64)}), triangle(k2To32 + 1));
  EXPECT_EQ(run(module, "sum_grid", {scalar(65537), scalar(65539)}),
            triangle(uint64_t{65537} * 65539));
}

// Only the pages that are touched exist.
TEST_P(Numbers, OffsetsPast4GiBReachTheirOwnBytes) {
  constexpr int kCount = 201;
  constexpr int64_t kSize = k2To32 + (1 << 20);
  void* pages = mmap(nullptr, kSize, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  ASSERT_NE(pages, MAP_FAILED);
  const auto* bytes = static_cast<const uint8_t*>(pages);
  const apps::Module module = load_kernels(context_.get(), "extents.c");
  for (const int64_t first : {k2To31 - 100, k2To32 - 100, k2To32 + 4099}) {
    run(module, "mark",
        {scalar(first, PP_TYPE_I64),
         scalar(kCount),
         {PP_VALUE_HOST, PP_TYPE_U8, {.host = {pages, kSize}}}});
    for (int i = -1; i <= kCount; ++i) {
      ASSERT_EQ(bytes[first + i], i < kCount ? i + 1 : 0) << first << " + " << i;
    }
  }
  EXPECT_EQ(std::count(bytes, bytes + 8192, 0), 8192) << "an offset wrapped around";
  munmap(pages, kSize);
}

TEST_P(Numbers, LibmKeepsItsErrorBounds) {
  if (GetParam().starts_with("webgpu")) {
    GTEST_SKIP() << "it lacks some of these functions; tests/webgpu checks the others";
  }
  check_libm<float>("libm_f32", PP_TYPE_F32);
  check_libm<double>("libm_f64", PP_TYPE_F64);
}

INSTANTIATE_TEST_SUITE_P(All, Numbers, testing::ValuesIn(devices_to_test()),
                         [](const auto& each) { return test_name(each.param); });

}  // namespace
}  // namespace pp::test
