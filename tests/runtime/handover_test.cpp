// A plan's final copy from scratch, which a whole buffer replaces by taking the scratch memory.
#include <perfport/interop.h>
#include <perfport/loop.h>

#include <algorithm>

#include "fixture.hpp"

namespace pp::test {
namespace {

constexpr uint64_t kSize = 100;

class Handovers : public Runtime {
 protected:
  void SetUp() override {
    mock_.keeps_work = true;
    start_controlled({"gpu"});
    kernel_ = with_plan({dispatch("set", {2, 0}), step(PP_STEP_COPY, {0, 2}, kSize)}, {kSize});
  }

  // Each launch reads what the one before it left, and may get the memory that it gave up.
  void expect_three_additions(const Handle<pp_buffer>& buffer, uint64_t offset) {
    Bytes expected = read(whole(buffer));
    for (const uint64_t k : {1, 2, 4}) {
      MockLaunch launch({buffer.get(), offset, kSize}, {}, device("gpu"), k);
      EXPECT_OK(launch.run(kernel_));
    }
    for (uint64_t i = offset; i < offset + kSize; i++) {
      expected[i] += 7;
    }
    EXPECT_EQ(read(whole(buffer)), expected);
  }

  int64_t count_copies() const { return std::ranges::count(mock_.work, "copy", &MockWork::entry); }

  Handle<pp_kernel> kernel_;
};

TEST_F(Handovers, AWholeBufferNeedsNoCopy) {
  expect_three_additions(make_buffer(random_bytes(kSize, 1)), 0);
  EXPECT_EQ(count_copies(), 0);
}

TEST_F(Handovers, PartOfABufferIsCopied) {
  for (const uint64_t offset : {0, 16}) {
    expect_three_additions(make_buffer(random_bytes(kSize + 16, 2)), offset);
  }
  EXPECT_EQ(count_copies(), 6);
}

TEST_F(Handovers, AnExportedBufferKeepsItsMemory) {
  const auto buffer = make_buffer(random_bytes(kSize, 3));
  pp_native_span span{};
  EXPECT_OK(pp_buffer_export(whole(buffer), device("gpu"), &span));
  expect_three_additions(buffer, 0);
  EXPECT_EQ(count_copies(), 3);
  EXPECT_OK(pp_buffer_unexport(buffer.get()));
}

// A replay remembers where its buffers are.
TEST_F(Handovers, AReplayFollowsTheBuffer) {
  constexpr size_t kLaunches = 401;
  const auto buffer = make_buffer(Bytes(kSize, 5));
  const MockLaunch launch(whole(buffer), {}, device("gpu"), 1);
  const std::vector<MockScalars> scalars(kLaunches, launch.scalars);
  const pp_loop_step only{kernel_.get(), &launch.desc};
  const pp_loop_desc loop{.struct_size = sizeof loop,
                          .steps = &only,
                          .step_count = 1,
                          .launch_count = kLaunches,
                          .scalars = scalars.data()};
  for (int round = 0; round < 2; round++) {
    EXPECT_OK(pp_launch_loop(&loop));
  }
  EXPECT_EQ(read(whole(buffer)), Bytes(kSize, static_cast<uint8_t>(5 + 2 * kLaunches)));
}

}  // namespace
}  // namespace pp::test
