// The wrapper's core part. This program is C++17, and does not link the compiler.
#include <filesystem>
#include <optional>
#include <perfport/perfport.hpp>

#include "expect.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"

namespace pp::test {
namespace {

using Ints = std::vector<int32_t>;
using Shift = Kernel<const int32_t, int32_t>;

template <typename View, typename = void>
constexpr bool kPassesAsRowMajor = false;
template <typename View>
constexpr bool kPassesAsRowMajor<View, std::void_t<decltype(std::declval<View>().row_major())>> =
    true;
static_assert(kPassesAsRowMajor<View<float, 2, Order::RowMajor>>);
static_assert(!kPassesAsRowMajor<View<float, 2, Order::ColumnMajor>>);
static_assert(!kPassesAsRowMajor<BufferView<float, 3, Order::ColumnMajor>>);

Ints contents(Slice<const int32_t> slice) {
  Ints values(slice.size(), -1);
  slice.read(values);
  return values;
}

Ints shifted(Ints values, int32_t amount) {
  for (int32_t& value : values) {
    value += amount;
  }
  return values;
}

TEST(Handles, OutliveTheirContextsHandle) {
  std::optional<Context> context(std::in_place);
  const Ints values = random_numbers<int32_t>(7, 1);
  Buffer first(*context, values);
  const Context shared(context->get());
  context.reset();
  const Buffer<int32_t> second = std::move(first);
  EXPECT_EQ(contents(second.slice()), values);
  EXPECT_EQ(shared.statistics().launches, 0);
  EXPECT_TRUE(throws(PP_ERROR_NOT_FOUND, "nonesuch", [&] { shared.device("nonesuch"); }));
  EXPECT_TRUE(refuses("not one device", [&] { shared.device("auto"); }));
}

TEST(Buffers, SliceAndMap) {
  const Context context;
  Buffer<int32_t> buffer(context, 5);
  buffer.slice(1, 2).write(Ints{7, 8});
  buffer.slice(4, 1).overwrite([](Span<int32_t> last) { last[0] = 9; });
  EXPECT_EQ(buffer.map([](Span<int32_t> all) { return ++all[1]; }), 8);
  EXPECT_EQ(contents(buffer.slice()), (Ints{0, 8, 8, 0, 9}));
  EXPECT_EQ(Buffer<int32_t>(context, 0).map([](Span<int32_t> none) { return none.size(); }), 0);
}

TEST(Buffers, RefuseWrongSizes) {
  const Context context;
  Buffer<int32_t> buffer(context, 5);
  EXPECT_TRUE(refuses("within 5", [&] { buffer.slice(4, 2); }));
  EXPECT_TRUE(refuses("within 5", [&] { buffer.slice(2, SIZE_MAX); }));
  EXPECT_TRUE(refuses("has 4 elements", [&] { buffer.write(Ints(4)); }));
  EXPECT_TRUE(refuses("whole", [&] { return Slice<double>(buffer.slice().get()); }));
  EXPECT_TRUE(refuses("too large", [&] { return Buffer<double>(context, (1UL << 61) + 1); }));
}

TEST(Views, IndexInTheirOwnOrder) {
  Ints values = random_numbers<int32_t>(30, 2);
  const auto rows = row_major(values, 2, 3, 5);
  const auto columns = column_major(values, 2, 3, 5);
  for (int index = 0; index < 30; ++index) {
    EXPECT_EQ(&rows.at(index / 15, index / 5 % 3, index % 5), &values[index]);
    EXPECT_EQ(&columns.at(index % 2, index / 2 % 3, index / 6), &values[index]);
    EXPECT_EQ(&rows.transposed().at(index % 5, index / 5 % 3, index / 15), &values[index]);
  }
  const Context context;
  const Buffer buffer(context, values);
  EXPECT_EQ(column_major(buffer, 2, 3, 5).map([](auto host) { return host(1, 0, 4); }), values[25]);
}

TEST(Views, CheckExtentsAndIndices) {
  Ints values(6);
  EXPECT_TRUE(refuses("2 x 4 do not match 6", [&] { row_major(values, 2, 4); }));
  EXPECT_TRUE(refuses("-2 is negative", [&] { row_major(values, -2, -3); }));
  // The product wraps around to 0, and then to 6.
  EXPECT_TRUE(refuses("do not match", [&] { row_major(Span<int>(), 1L << 32, 1L << 32); }));
  EXPECT_TRUE(refuses("do not match", [&] { row_major(values, 7, 0x6DB6DB6DB6DB6DB7, 6); }));
  EXPECT_EQ(row_major(Span<int>(), 1L << 40, 1L << 40, 0).size(), 0);
  const auto view = column_major(values, 2, 3);
  EXPECT_TRUE(refuses("(2, 0) is outside 2 x 3", [&] { view.at(2, 0); }));
  EXPECT_TRUE(refuses("(0, -1)", [&] { view.at(0, -1); }));
  EXPECT_TRUE(refuses("no dimension 2", [&] { view.extent(2); }));
}

class OnCpu : public testing::Test {
 protected:
  void SetUp() override {
    if (!is_present("tbb:0")) {
      GTEST_SKIP() << "needs the tbb plugin";
    }
    const std::string source = read_file(source_dir() / "tests/embedding/kernels/shift.c");
    shift_.add_source(PP_DIALECT_C, source, "shift", 1);
  }

  void shift(Slice<const int32_t> in, Slice<int32_t> out) const {
    const int32_t amount = 3;
    const Device cpu = context_.device("tbb");
    EXPECT_EQ(shift_(Launch(in.size()).on(cpu).scalars(amount), in, out).id(), "tbb:0");
  }

  const Context context_;
  Shift shift_{context_, "shift"};
  const Ints in_ = random_numbers<int32_t>(1001, 3);
  Ints out_ = Ints(1001, -1);
};

TEST_F(OnCpu, ALoanGivesResultsBackWhenItsBodyThrows) {
  const auto body = [&](Slice<const int32_t> in, Slice<int32_t> out) {
    shift(in, out);
    throw std::out_of_range("the application's own");
  };
  EXPECT_THROW(lend(context_, body, in_, out_), std::out_of_range);
  EXPECT_EQ(out_, shifted(in_, 3));
}

TEST_F(OnCpu, AnEmptyExtentRunsNothing) {
  const Buffer in(context_, in_);
  Buffer out(context_, out_);
  const int32_t amount = 3;
  shift_(Launch(in.size(), 0).scalars(amount), in, out);
  EXPECT_EQ(contents(out.slice()), out_);
}

TEST_F(OnCpu, DeviceMemoryIsLentAndBorrowed) {
  const Device cpu = context_.device("tbb");
  const Stream stream(cpu);
  const auto body = [&](Slice<const int32_t> in, Slice<int32_t> out) { shift(in, out); };
  const NativeSpan in(in_.data(), in_.size());
  const NativeSpan out(out_.data(), out_.size());
  lend(cpu, body, in, out);
  EXPECT_EQ(out_, shifted(in_, 3));

  out_.assign(out_.size(), -1);
  lend(stream, body, in, out);
  EXPECT_EQ(out_, shifted(in_, 3));

  Buffer buffer(context_, Ints{1, 2, 3});
  with_exported(

      stream, [](NativeSpan<int32_t> native) { native.data()[1] = 9; }, buffer.slice(1, 2));
  EXPECT_EQ(contents(buffer.slice()), (Ints{1, 2, 9}));
}

// A mock card that is lost while it alone holds the results.
class OnAFailingCard : public testing::Test {
 protected:
  static Context open(const TempDir& folder) {
    std::filesystem::copy_file(build_dir() / "tests/mock/mock.so", folder / "gpu.so");
    pp_context_desc desc = PP_INIT(pp_context_desc);
    desc.plugin_path = folder.path().c_str();
    desc.device = "gpu";
    desc.flags = PP_CONTEXT_ONLY_PLUGIN_PATH;
    return Context(desc);
  }

  void lose(Slice<int32_t> results) const {
    Kernel<int32_t, const int32_t> fault(context_, "fault");
    fault.add_source("mock", "source", "fault", 1);
    const uint64_t scalars[2] = {};
    fault(Launch(1).scalars(scalars), results, Slice<const int32_t>());
  }

  const TempDir folder_;
  const Context context_ = open(folder_);
  Ints results_ = Ints(10);
  Ints untouched_ = Ints(10);
};

TEST_F(OnAFailingCard, ALoanThrows) {
  const auto body = [&](Slice<int32_t> results, Slice<int32_t>) { lose(results); };
  EXPECT_TRUE(
      throws(PP_ERROR_DATA_LOST, "gpu:0", [&] { lend(context_, body, results_, untouched_); }));
}

TEST_F(OnAFailingCard, ALoanThrowsWhileAnotherExceptionPasses) {
  const auto body = [&](Slice<int32_t> results) {
    lose(results);
    throw std::out_of_range("the application's own");
  };
  try {
    lend(context_, body, results_);
    FAIL() << "nothing was thrown";
  } catch (const Error& error) {
    EXPECT_EQ(error.status(), PP_ERROR_DATA_LOST);
    EXPECT_THROW(std::rethrow_if_nested(error), std::out_of_range);
  }
}

}  // namespace
}  // namespace pp::test
