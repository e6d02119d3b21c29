// Stencil files that perfport_add_kernels has embedded, and the C++ wrapper.
#include "dsl/fixture.hpp"
#include "embedding/expect.hpp"
#include "keywords.pp.h"
#include "shift.pp.h"

extern "C" pp_status c_keywords(pp_module* module, int rows, int columns, float* cells,
                                const double* more);

namespace pp::test {
namespace {

using Floats = std::vector<float>;
using Doubles = std::vector<double>;

static_assert(std::is_convertible_v<View<float, 2, Order::RowMajor>, Field<const float, 2>>);
static_assert(!std::is_convertible_v<View<const float, 2, Order::RowMajor>, Field<float, 2>>);
static_assert(!std::is_convertible_v<View<float, 2, Order::ColumnMajor>, Field<float, 2>>);
static_assert(!std::is_convertible_v<View<float, 3, Order::RowMajor>, Field<float, 2>>);
static_assert(!std::is_convertible_v<View<double, 2, Order::RowMajor>, Field<float, 2>>);
static_assert(!std::is_convertible_v<Floats&, Field<float, 2>>);
static_assert(!std::is_convertible_v<Floats, Field<float, 1>>);

class Header : public testing::Test {
 protected:
  Context context_;
  Floats cells_ = {3, 6, 9, 12, 15, 18};
  const Doubles more_ = {1, 2, 3, 4, 5, 6};
};

TEST_F(Header, GivesCTheExtentsAfterTheSteps) {
  const Module module = keywords_load(context_);
  EXPECT_OK(c_keywords(module.get(), 2, 3, cells_.data(), more_.data()));
  EXPECT_EQ(cells_, (Floats{131, 138, 127, 116, 123, 112}));
  EXPECT_TRUE(fails(c_keywords(module.get(), 3, 3, cells_.data(), more_.data()),
                    PP_ERROR_INVALID_ARGUMENT, "the field 'int' has the shape 3x3"));
}

TEST_F(Header, TakesViewsAndDefaultsFromCpp) {
  const Module module = keywords_load(context_).on("reference");
  keywords_run(module, 1, row_major(cells_, 2, 3), row_major(more_, 2, 3), 100);
  EXPECT_EQ(cells_, (Floats{103, 102, 98, 94, 93, 89}));
  EXPECT_TRUE(refuses("the field 'class' has the shape 3x2, but 'int' has 2x3", [&] {
    keywords_run(module, 1, row_major(cells_, 2, 3), row_major(more_, 3, 2), 100, 1, 1);
  }));
}

TEST_F(Header, TakesPlainArraysAndBuffersForOneDimension) {
  const Module module = shift_load(context_);
  Doubles u = more_;
  shift_run(module.on("reference"), 2, u);
  EXPECT_EQ(u, (Doubles{3, 4, 5, 6, 1, 2}));
  Buffer<double> resident(context_, u);
  shift_run(module, 3, resident);
  resident.slice().read(u);
  EXPECT_EQ(u, (Doubles{6, 1, 2, 3, 4, 5}));
}

TEST_F(Header, IsNotNeededForAFileThatIsLoadedAtRunTime) {
  const Module module = Module(context_, case_path("keywords")).on("reference");
  const auto run =
      module.function<void(int64_t, Field<float, 2>, Field<const double, 2>, float, float, double)>(
          "run");
  run(1, row_major(cells_, 2, 3), row_major(more_, 2, 3), 100, 2, 1);
  EXPECT_EQ(cells_, (Floats{131, 138, 127, 116, 123, 112}));
}

}  // namespace
}  // namespace pp::test
