// Several devices in one process.
#include "support/devices.hpp"

#include <nlohmann/json.hpp>
#include <regex>

#include "split_test.hpp"

namespace pp::test {
namespace {

using Json = nlohmann::json;

class Devices : public SplitTest {
 protected:
  // On one line.
  std::string explain(const Case& call, const std::string& devices) const {
    const ProcessResult result = start(call, {devices}, {"--explain"});
    EXPECT_TRUE(succeeded(result));
    return std::regex_replace(result.out, std::regex("\\s+"), " ");
  }

  std::vector<Json> trace(const Case& call, const std::string& devices,
                          const std::string& category) const {
    const ScopedEnv file("PP_TRACE", folder_ / "trace.json");
    EXPECT_TRUE(succeeded(start(call, {devices})));
    const Json all = Json::parse(read_file(folder_ / "trace.json"));
    std::vector<Json> events;
    for (const Json& event : all.is_array() ? all : all["traceEvents"]) {
      if (event.value("cat", "") == category) {
        events.push_back(event);
      }
    }
    return events;
  }

  const Case plate_ = {"", "heat.stencil", "run steps=24 u=random:400x256", {"u"}};
};

TEST_F(Devices, ExplainSaysWhoHasWhatAndWhyALoopIsNotSplit) {
  const std::string text =
      explain({"", "loops.c", "mixed n=40 a=random:40x40 turned=zeros:40x40 counts=zeros:16"},
              "paced:0,paced:1");
  EXPECT_TRUE(contains(text, "loop on paced:0 and paced:1"));
  EXPECT_TRUE(
      contains(text, "paced:1: split among 2 devices: this one has trips 800 to 1599 of 1600"));
  EXPECT_TRUE(contains(text, "not split, because the elements of 'turned' that its trips write"));
  EXPECT_TRUE(contains(text, "not split, because all its trips update 'counts'"));
  EXPECT_TRUE(contains(text, "not split, because it is serial"));
}

TEST_F(Devices, FusedStepsExchangeDeepHalosOncePerPass) {
  const std::vector<Json> copies = trace(plate_, "paced:0,paced:1", "peer copy");
  ASSERT_FALSE(copies.empty());
  EXPECT_LT(copies.size(), 24U);
  int64_t rows = 0;
  for (const Json& copy : copies) {
    rows += copy["args"]["bytes"].get<int64_t>() / 1024;
  }
  EXPECT_LE(rows, 2 * 24 * 3 / 2);
}

TEST_F(Devices, TwoLogicalGpusCopyAsPeers) {
  if (!is_present("cuda:0")) {
    GTEST_SKIP() << "there is no CUDA device";
  }
  EXPECT_FALSE(trace(plate_, "cuda:0,cuda:0", "peer copy").empty());
}

TEST_F(Devices, AJobMayBeLargerThanAnyOfThem) {
  const ScopedEnv memory("PACED_MEMORY", "600000");
  const ScopedEnv mask("PP_DEVICE_MASK", "cuda,hip,opencl,tbb,webgpu");
  const Case torus = {"",
                      "loops.c",
                      "torus n=400 m=128 pitch=128 steps=5 a=random:400x128 b=random:400x128",
                      {"a", "b"}};
  for (const Case& call : {plate_, torus}) {
    EXPECT_TRUE(refused(start(call, {"paced:0"}), 1, {"paced:0"}));
    EXPECT_TRUE(is_as_reference(call, start(call, {"paced:0,paced:1,paced:2"})));
    EXPECT_TRUE(is_as_reference(call, start(call, {"all"})));
  }
  EXPECT_TRUE(
      refused(start({"", "heat.stencil", "run steps=9 u=zeros:4000x256"}, {"paced:0,paced:1"}), 1,
              {"the 2 devices together allow"}));
}

TEST_F(Devices, StepsGoSinglyWhereSlabsHaveNoRoomForScratch) {
  const ScopedEnv memory("PACED_MEMORY", "450000");
  const Case call = {"", "loops.c", "copy_back n=400 m=256 steps=4 u=random:400x256", {"u"}};
  EXPECT_TRUE(is_as_reference(call, start(call, {"paced:0,paced:1"})));
}

TEST_F(Devices, AnIndexThatWrapsNeedsNoRoomForTheWholeArray) {
  const ScopedEnv memory("PACED_MEMORY", "350000");
  const Case call = {
      "", "loops.c", "rotate n=100000 by=700 steps=3 a=random:100000 b=random:100000", {"a", "b"}};
  EXPECT_TRUE(is_as_reference(call, start(call, {"paced:0,paced:1,paced:2"})));
  if (has_mpi()) {
    EXPECT_TRUE(is_as_reference(call, start(call, {"paced", 3})));
  }
}

TEST_F(Devices, AStencilFileIsVerifiedThoughItsStepsAreFused) {
  for (const char* devices : {"tbb", "paced:0,paced:1"}) {
    EXPECT_TRUE(contains(
        start({"", "wave.stencil", "run steps=2 u=random:40x50 prev=random:40x50 c=random:40x50"},
              {devices}, {"--verify"})
            .out,
        "an ordinary call gives the same"));
  }
}

// The two state the same rates.
TEST_F(Devices, TheSlowerOneIsLeftFewerPlanes) {
  const ScopedEnv speeds("PACED_SLOWDOWN", "20,200");
  const std::string text =
      explain({"", "heat.stencil", "run steps=150 u=random:400x256"}, "paced:0,paced:1");
  EXPECT_TRUE(std::regex_search(
      text,
      std::regex("paced:0: split among 2 devices: this one has planes 0 to (2[3-9]|3\\d)\\d of")))
      << text;
}

TEST_F(Devices, ASumIsTheSameWhicheverFinishesFirst) {
  const Case dot = {"", "loops.c", "dot n=100003 x=random:100003 y=random:100003"};
  const auto sum = [&](const char* links) {
    const ScopedEnv speeds("PACED_LINK", links);
    return take_outcome(dot, start(dot, {"paced:0,paced:1,paced:2"}));
  };
  const std::string first = sum("1e7,1e9");
  EXPECT_TRUE(contains(first, "result: 2"));
  EXPECT_EQ(sum("1e9,1e9,1e7"), first);
}

TEST_F(Devices, AllLeavesAShortLoopWhole) {
  EXPECT_TRUE(contains(explain({"", "loops.c", "dot n=1000 x=random:1000 y=random:1000"}, "all"),
                       "not split, because"));
}

TEST_F(Devices, VerifyTuneAndReportWorkOnAList) {
  const ProcessResult result =
      start({"", "loops.c", "heat n=40 m=41 steps=6 a=random:40x41 b=random:40x41"},
            {"paced:0,paced:1"}, {"--verify", "--tune", "--repeat", "2", "--report", "page.html"});
  ASSERT_TRUE(succeeded(result));
  EXPECT_TRUE(contains(result.out, "an ordinary call gives the same"));
  EXPECT_TRUE(contains(read_file(folder_ / "page.html"), "paced:1"));
}

TEST_F(Devices, AFaultOnOneEndsTheRunWithNoFile) {
  const ScopedEnv fault("PACED_FAULT", "0,4");
  EXPECT_TRUE(
      refused(start(plate_, {"paced:0,paced:1"}), 1, {"paced:1", "the paced device has failed"}));
  EXPECT_FALSE(std::filesystem::exists(folder_ / "u.npy"));
}

TEST_F(Devices, ABadListIsRefused) {
  EXPECT_TRUE(refused(start(plate_, {"tbb,nonesuch"}), 1, {"nonesuch"}));
  EXPECT_TRUE(refused(start(plate_, {"tbb,auto"}), 1, {"'auto' cannot stand in a list"}));
}

}  // namespace
}  // namespace pp::test
