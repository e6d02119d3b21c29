// Generated functions, called from C++ and from C, against serial gcc.
#include <sys/param.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <perfport/perfport.hpp>
#include <span>

#include "2 odd-names.pp.h"
#include "c_calls.h"
#include "expect.hpp"
#include "run_calls.pp.h"
#include "serial.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace pp::test {
namespace {

using Doubles = std::vector<double>;
using Words = std::vector<std::string>;

template <typename A, typename X, typename Y>
constexpr bool kAxpyTakes = requires(Module kernels, A n, X&& x, Y&& y) {
  run_axpy(kernels, n, 2, std::forward<X>(x), std::forward<Y>(y));
};
static_assert(kAxpyTakes<size_t, const Doubles&, Doubles&>);
static_assert(kAxpyTakes<int, Doubles, std::span<double>>);
static_assert(kAxpyTakes<int, const Buffer<double>&, Slice<double>>);
static_assert(kAxpyTakes<int, std::array<double, 3>&, Buffer<double>&>);
static_assert(!kAxpyTakes<double, Doubles&, Doubles&>);
static_assert(!kAxpyTakes<int, std::vector<float>&, Doubles&>);
static_assert(!kAxpyTakes<int, Buffer<float>&, Doubles&>);
static_assert(!kAxpyTakes<int, double*, Doubles&>);
static_assert(!kAxpyTakes<int, View<double, 2, Order::RowMajor>, Doubles&>);
static_assert(!kAxpyTakes<int, Doubles&, const Doubles&>);
static_assert(!kAxpyTakes<int, Doubles&, Doubles>);
static_assert(!kAxpyTakes<int, Doubles&, const Buffer<double>&>);
static_assert(!kAxpyTakes<int, Doubles&, Slice<const double>>);

std::string kernel(const std::string& name) {
  return source_dir() / "tests/embedding/kernels" / name;
}

class Calls : public testing::Test {
 protected:
  static constexpr int kCount = 1031;

  Doubles serial_axpy() const {
    Doubles expected = y_;
    axpy(kCount, 3, x_.data(), expected.data());
    return expected;
  }

  const Context context_;
  Module kernels_ = run_calls_load(context_).on("reference");
  const Doubles x_ = random_numbers<double>(kCount, 1);
  Doubles y_ = random_numbers<double>(kCount, 2);
};

class OnDevice : public Calls, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() != "reference" && !is_present(GetParam())) {
      GTEST_SKIP() << "no " << GetParam();
    }
    kernels_ = kernels_.on(GetParam());
  }
};

TEST_P(OnDevice, HostArrays) {
  Doubles expected = serial_axpy();
  Report report;
  run_axpy(kernels_.reporting(report), x_.size(), 3, x_, y_);
  EXPECT_EQ(y_, expected);
  ASSERT_EQ(report.count_loops(), 1);
  EXPECT_EQ(report.loop(0).device, GetParam());

  expected = serial_axpy();
  run_axpy(kernels_, kCount, 3, {x_.data(), kCount}, std::span(y_));
  run_axpy(kernels_, 0, 3, Doubles(), std::span<double>());
  EXPECT_EQ(y_, expected);
}

TEST_P(OnDevice, BuffersBesideHostArrays) {
  Buffer y(context_, y_);
  Doubles results(kCount, -1);
  for (int call = 0; call < 2; ++call) {
    run_axpy(kernels_.expecting(2 - call), kCount, 3, x_, y);
    y_ = serial_axpy();
  }
  y.read(results);
  EXPECT_EQ(results, y_);
}

TEST_P(OnDevice, ALoanAcrossCalls) {
  Doubles results = y_;
  const auto twice = [&](Slice<const double> x, Slice<double> y) {
    run_axpy(kernels_, kCount, 3, x, y);
    run_axpy(kernels_, kCount, 3, x, y);
  };
  lend(context_, twice, x_, results);
  y_ = serial_axpy();
  EXPECT_EQ(results, serial_axpy());
}

TEST_P(OnDevice, Views) {
  const int rows = 37;
  const int columns = 11;
  const auto a = random_numbers<int>(size_t{rows} * columns, 3);
  const auto x = random_numbers<int>(columns, 4);
  std::vector<int> expected(rows);
  multiply(rows, columns, a.data(), x.data(), expected.data());

  std::vector<int> y(rows, -1);
  const auto matrix = column_major(a, rows, columns);
  run_multiply(kernels_, matrix.extent(0), matrix.extent(1), matrix.column_major(), x, y);
  EXPECT_EQ(y, expected);

  y.assign(rows, -1);
  const Buffer resident(context_, a);
  const auto turned = row_major(resident, columns, rows).transposed();
  run_multiply(kernels_, turned.extent(0), turned.extent(1), turned.column_major(), x, y);
  EXPECT_EQ(y, expected);
}

TEST_P(OnDevice, EveryKindOfScalar) {
  const auto text = random_numbers<char>(5, 5);
  const bool keep[] = {true, false, true, true, false};
  const unsigned long large = 0xF123456789ABCDEF;
  std::array<unsigned char, 5> expected = {};
  std::array<unsigned char, 5> out = {9, 9, 9, 9, 9};
  EXPECT_EQ(run_mix_types(kernels_, 5, true, 'a', 65535, large, 0.1F, text, keep, out),
            mix_types(5, true, 'a', 65535, large, 0.1F, text.data(), keep, expected.data()));
  EXPECT_EQ(out, expected);
  EXPECT_EQ(run_largest(kernels_), UINT64_MAX);
}

TEST_P(OnDevice, FromC) {
  const Report report;
  const pp_call_desc options = {
      .struct_size = sizeof options, .device = GetParam().c_str(), .report = report.get()};
  Buffer y(context_, y_);
  check(c_axpy_resident(kernels_.get(), &options, kCount, x_.data(), y.slice().get()));
  const Doubles expected = serial_axpy();
  y.read(y_);
  EXPECT_EQ(y_, expected);
  EXPECT_EQ(report.loop(0).device, GetParam());

  const auto values = random_numbers<long>(kCount, 6);
  const Buffer resident(context_, values);
  int64_t sum = 0;
  check(c_negated_sum(kernels_.get(), &options, kCount, resident.slice().get(), &sum));
  EXPECT_EQ(sum, negated_sum(kCount, values.data()));
}

Words reference_and_devices() {
  Words devices = devices_to_test();
  devices.emplace_back("reference");
  return devices;
}

INSTANTIATE_TEST_SUITE_P(Embedding, OnDevice, testing::ValuesIn(reference_and_devices()),
                         [](const auto& device) { return test_name(device.param); });

TEST_F(Calls, CLoadsAndCallsWithNoOptions) {
  pp_module* loaded = nullptr;
  check(c_load(context_.get(), &loaded));
  const Doubles expected = serial_axpy();
  EXPECT_EQ(c_axpy(loaded, kCount, x_.data(), y_.data(), kCount), PP_OK) << pp_last_error();
  EXPECT_EQ(y_, expected);
  pp_module_release(loaded);
}

TEST_F(Calls, RefusesWhatDoesNotFit) {
  const Doubles before = y_;
  EXPECT_TRUE(refuses("'n' does not fit", [&] { run_axpy(kernels_, (1L << 32) + 5, 3, x_, y_); }));
  EXPECT_TRUE(refuses("does not fit", [&] { run_axpy(kernels_, SIZE_MAX, 3, x_, y_); }));
  // Times 8, the second length wraps around to a valid one.
  for (const long length : {-1L, (1L << 61) + kCount}) {
    EXPECT_TRUE(refuses("'x' has a negative or huge length", [&] {
      check(c_axpy(kernels_.get(), kCount, x_.data(), y_.data(), length));
    }));
  }
  EXPECT_THROW(run_axpy(kernels_, 1, 3, Doubles(), y_), Error);
  EXPECT_THROW(run_axpy(kernels_.on("nonesuch"), 1, 3, x_, y_), Error);
  EXPECT_EQ(y_, before);
}

TEST_F(Calls, RefusesAModuleThatDoesNotMatch) {
  const auto call_stale = [&](std::vector<const char*> defines) {
    const std::string path = kernel("stale.c");
    const Module stale(context_, {.struct_size = sizeof(pp_module_desc),
                                  .path = path.c_str(),
                                  .defines = defines.data(),
                                  .define_count = defines.size()});
    run_axpy(stale.on("reference"), 1, 3, x_, y_);
  };
  const Doubles before = y_;
  const std::vector<std::pair<std::string, std::vector<const char*>>> changes = {
      {"result", {"RESULT=int"}},
      {"number of arguments", {"PARAMETERS=int n, double* y"}},
      {"'n' has another type", {"PARAMETERS=long n, double a, const double* x, double* y"}},
      {"'a' has another type", {"PARAMETERS=int n, double* a, const double* x, double* y"}},
      {"'y' stands where", {"PARAMETERS=int n, double a, double* y, const double* x"}},
      {"'x' is written", {"PARAMETERS=int n, double a, double* x, double* y", "WRITTEN=x"}}};
  for (const auto& change : changes) {
    EXPECT_TRUE(refuses(change.first, [&] { call_stale(change.second); }));
  }
  EXPECT_TRUE(throws(PP_ERROR_NOT_FOUND, "axpy",
                     [&] { run_axpy(kernels_2_odd_names_load_(context_), 1, 3, x_, y_); }));
  EXPECT_EQ(y_, before);
  call_stale({});
  EXPECT_EQ(y_[0], 42);
}

TEST_F(Calls, OddNames) {
  const Module odd = kernels_2_odd_names_load_(context_).on("reference");
  EXPECT_EQ(new__(odd, 1, 10, 100, 1000, 10000, 100000, 1000000), 7654321);
  EXPECT_EQ((MAX)(odd, 8, 9), 9);
  const std::vector<int> results = {new_(odd), stdin_(odd),    kernel_pp_status(odd),
                                    step(odd), step_with(odd), kernels_2_odd_names_load(odd)};
  EXPECT_EQ(results, (std::vector{1, 2, 3, 4, 5, 6}));

  std::array<int32_t, 2> from_c = {};
  check(c_odd_names(context_.get(), from_c.data()));
  EXPECT_EQ(from_c, (std::array{7654321, 9}));
}

TEST_F(Calls, AFunctionWithNoHeader) {
  const Module loaded = Module(context_, kernel("calls.c")).on("reference");
  const auto values = random_numbers<long>(kCount, 7);
  const auto function = loaded.function<long(long, const long*)>("negated_sum");
  EXPECT_EQ(function(kCount, values), negated_sum(kCount, values.data()));
  EXPECT_TRUE(refuses("'values'", [&] { loaded.function<long(long, int*)>("negated_sum"); }));
  EXPECT_TRUE(refuses("'y' is written", [&] {
    loaded.function<void(int, double, const double*, const double*)>("axpy");
  }));
  EXPECT_TRUE(throws(PP_ERROR_SOURCE, "calls.c:", [&] { loaded.function<int(int)>("depth"); }));
}

// With no warning turned on, and none made an error.
TEST(Mistakes, DoNotCompile) {
  const std::filesystem::path generated = build_dir() / "tests/embedding/calls-test-kernels";
  if (!exists(generated)) {
    GTEST_SKIP() << "the generated headers were not moved with this program";
  }
  for (const char* standard : {"-std=c99", "-std=c++11"}) {
    const auto compile = [&](const char* define) {
      return run_process({"gcc", standard == std::string("-std=c99") ? "-xc" : "-xc++", standard,
                          "-w", "-fsyntax-only", "-I", source_dir() / "abi/include", "-I",
                          generated, "-D", define, source_dir() / "tests/embedding/mistakes.c"});
    };
    for (const char* right : {"X=PP_IN(doubles, 4)", "Y=PP_INOUT_BUFFER(double, view)"}) {
      const ProcessResult result = compile(right);
      EXPECT_EQ(result.status, 0) << result;
    }
    for (const char* wrong :
         {"X=PP_IN(floats, 4)", "X=PP_IN(untyped, 4)", "X=doubles", "X=PP_IN_BUFFER(float, view)",
          "Y=PP_INOUT(floats, 4)", "Y=PP_INOUT(constants, 4)", "Y=PP_IN(doubles, 4)"}) {
      EXPECT_EQ(compile(wrong).status, 1) << standard << " " << wrong;
    }
  }
}

}  // namespace
}  // namespace pp::test
