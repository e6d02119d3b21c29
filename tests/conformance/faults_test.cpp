// ppinfo on a third party's plugin, with each of the faults of faulty_plugin.c.
#include "common.hpp"
#include "ppinfo_run.hpp"
#include "support/environment.hpp"
#include "support/files.hpp"

namespace pp::conformance {
namespace {

using Words = std::vector<std::string>;

class Faulty : public testing::Test {
 protected:
  static PpinfoRun json(const std::string& fault, const Words& arguments) {
    const test::ScopedEnv chosen("FAULT", fault);
    return PpinfoRun(arguments);
  }

  static test::ProcessResult text(const std::string& fault, Words arguments) {
    const test::ScopedEnv chosen("FAULT", fault);
    arguments.insert(arguments.begin(), test::build_dir() / "bin/ppinfo");
    return test::run_process(arguments);
  }

  const std::filesystem::path folder_ = test::build_dir() / "tests/third-party";
  const test::ScopedEnv path_{"PP_PLUGIN_PATH", folder_ / "faulty"};
  const test::ScopedEnv inner_{"FAULTY_INNER", folder_ / "skeleton/skeleton.so"};
  const test::ScopedEnv others_{"PP_DEVICE_MASK", "cuda,hip,opencl,tbb,webgpu"};
};

TEST_F(Faulty, PassesWithNoFault) {
  const PpinfoRun run = json("", {"--test", "faulty"});
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_EQ(run.err, "");
  const auto skipped = run.checks("skipped");
  EXPECT_EQ(skipped.size(), 5U) << run;
  EXPECT_TRUE(skipped.contains("table/graph-order"));
  EXPECT_TRUE(skipped.contains("table/large-offset"));
  EXPECT_TRUE(skipped.contains("core/refuses-too-few-arguments"));
}

TEST_F(Faulty, PassesWithNothingOptional) {
  const PpinfoRun run = json("minimal", {"--test", "faulty:0"});
  EXPECT_EQ(run.status, 0) << run;
  for (const char* name : {"table/pinned-memory", "table/typical-device", "table/event-query",
                           "table/resources", "core/native-step"}) {
    EXPECT_TRUE(contains(run.checks("skipped")[name], "optional")) << name;
  }
}

TEST_F(Faulty, IsCaughtByTheCheckForEachFault) {
  const struct {
    const char* fault;
    const char* check;
    const char* found;
  } cases[] = {
      {"fill", "table/fill", "element 305 of the memory"},
      {"fill", "core/copy-and-fill", "element 367"},
      {"pitch", "table/copy-rows", "from the host (pitch 17)"},
      {"origin", "table/origin", "origin 37"},
      {"origin", "core/views-of-one-buffer", "element"},
      {"groups", "core/odd-and-zero-sizes", "element 0 of 1 results"},
      {"uuid", "table/identity", "GPU-0123"},
      {"boasts", "table/typical-device", "more shuffle"},
      {"any-target", "table/refuses-unknown-target", "no-such-target"},
      {"binary", "table/binary-targets", "a binary for older"},
      {"hidden-compiler", "table/compiler-identity", "but compiles"},
      {"prints", "table/refuses-bad-source", "printed 10 bytes"},
      {"occupancy", "table/resources", "occupancy is 50"},
      {"exit", "table/fill", "exited, with status 0"},
  };
  for (const auto& [fault, check, found] : cases) {
    const PpinfoRun run = json(fault, {"--test", "faulty", "--only", check});
    EXPECT_EQ(run.status, 1) << fault;
    EXPECT_TRUE(contains(run.checks("failed")[check], found)) << fault << run;
    EXPECT_NE(run.at("/devices/0/checks/0/contract"), "");
    EXPECT_NE(run.at("/devices/0/checks/0/remedy"), "");
  }
}

TEST_F(Faulty, IsNamedWhereItCrashesAndTheChecksGoOn) {
  const test::ProcessResult run =
      text("crash", {"--test", "faulty", "--only=table/fill", "--only=table/open-twice"});
  EXPECT_EQ(run.status, 1);
  for (const char* part :
       {"FAILED   table/fill", "crashed, with signal 6", "contract: `fill`",
        "what to do: A plugin must fail with a status", "gdb --args ppinfo --worker faulty:0 ",
        "ok       table/open-twice", "faulty:0: 2 passed, 1 failed, 0 skipped"}) {
    EXPECT_TRUE(contains(run.out, part));
  }
}

TEST_F(Faulty, IsCaughtCrashingAtExit) {
  const PpinfoRun run = json("at-exit", {"--test", "faulty", "--only=table/fill"});
  EXPECT_EQ(run.status, 1);
  EXPECT_TRUE(contains(run.checks("failed")["table/exit"], "crashed")) << run;
}

TEST_F(Faulty, IsEndedWhereItHangs) {
  const PpinfoRun run = json("hang", {"--test", "faulty", "--only=*fill", "--deadline=1"});
  EXPECT_EQ(run.status, 1);
  EXPECT_TRUE(contains(run.checks("failed")["table/fill"], "hung")) << run;
  EXPECT_EQ(run.checks("skipped")["core/copy-and-fill"], "an earlier check hung");
}

TEST_F(Faulty, GetsTheChecksThatNeedNoKernelIfNoneCanRun) {
  for (const auto& [fault, why] :
       {std::pair("dialect", "'esperanto'"), {"no-compiler", "faultycc"}}) {
    const PpinfoRun run = json(fault, {"--test"});
    EXPECT_EQ(run.status, 0) << run;
    EXPECT_TRUE(contains(run.at("/devices/0/note"), why));
    EXPECT_TRUE(contains(run.checks("skipped")["core/odd-and-zero-sizes"], why));
    for (const char* name : {"table/copy-rows", "table/compiler-identity", "core/copy-and-fill"}) {
      EXPECT_TRUE(run.checks("passed").contains(name)) << fault << ' ' << name;
    }
    const test::ProcessResult bench = text(fault, {"--bench", "faulty"});
    EXPECT_EQ(bench.status, 1);
    EXPECT_TRUE(contains(bench.out, why));
  }
}

TEST_F(Faulty, IsMeasuredOnlyIfItsResultsAreRight) {
  const PpinfoRun run = json("", {"--bench", "faulty"});
  ASSERT_EQ(run.status, 0) << run;
  for (const std::string name :
       {"bandwidth", "fp32", "fp64", "upload", "download", "launch", "round_trip"}) {
    EXPECT_GT(std::stod(run.at("/devices/0/measurements/" + name + "/measured")), 0) << name;
  }
  EXPECT_EQ(std::stod(run.at("/devices/0/measurements/upload/estimate")), 3e9);

  const PpinfoRun wrong = json("groups", {"--bench", "faulty"});
  EXPECT_EQ(wrong.status, 1);
  EXPECT_TRUE(contains(wrong.at("/devices/0/error"), "a wrong result"));
  EXPECT_TRUE(contains(wrong.at("/devices/0/remedy"), "ppinfo --test faulty:0"));
  EXPECT_EQ(wrong.at("/devices/0/measurements"), "{}");
}

TEST_F(Faulty, IsListedWithItsNoteTargetsAndMissingCompiler) {
  const PpinfoRun run = json("no-compiler", {});
  EXPECT_EQ(run.at("/plugins/0/note"), "for tests only");
  EXPECT_EQ(run.at("/plugins/0/remedy"), "");
  EXPECT_EQ(run.at("/devices/0/routes/0/no_compiler"), "install faultycc");
  EXPECT_EQ(run.at("/devices/0/routes/0/binary_targets"), R"(["generic","older"])");
  const std::string listing = text("no-compiler", {}).out;
  for (const char* part : {"note: for tests only", "bundles: install faultycc", "loads older"}) {
    EXPECT_TRUE(contains(listing, part));
  }
}

TEST_F(Faulty, ComesWithARemedyWhenItIsNotUsable) {
  EXPECT_NE(json("silent", {}).at("/plugins/0/remedy"), "");
  const test::ScopedEnv unplugged("SKELETON_UNPLUGGED", "1");
  EXPECT_EQ(json("", {}).at("/plugins/0/remedy"), "unset SKELETON_UNPLUGGED");
  EXPECT_TRUE(contains(text("", {}).out, "what to do: unset SKELETON_UNPLUGGED"));
  for (const char* mode : {"--test", "--bench"}) {
    const PpinfoRun run = json("", {mode, "faulty"});
    EXPECT_EQ(run.status, 1);
    EXPECT_EQ(run.out, "");
    EXPECT_TRUE(contains(run.err, "the device is unplugged"));
    EXPECT_TRUE(contains(run.err, "unset SKELETON_UNPLUGGED"));
    EXPECT_EQ(json("", {mode}).status, 1);
  }
}

TEST_F(Faulty, RefusesUnknownDevicesAndWrongUsage) {
  const struct {
    Words arguments;
    int status;
    const char* named;
  } cases[] = {
      {{"--test", "faulty:1"}, 1, "'faulty:1'"},
      {{"--bench", "nonesuch"}, 1, "faulty:0"},
      {{"--test", "reference"}, 1, "'reference'"},
      {{"faulty"}, 2, "--test"},
      {{"--test", "--bench"}, 2, "only one"},
      {{"--bench", "--only=table/fill"}, 2, "--only"},
      {{"--test", "--only=nonesuch"}, 2, "'nonesuch'"},
      {{"--test", "--except=*"}, 2, "no check"},
      {{"--test", "--deadline=0"}, 2, "'0'"},
      {{"--test", "--deadline=1s"}, 2, "'1s'"},
  };
  for (const auto& [arguments, status, named] : cases) {
    const PpinfoRun run = json("", arguments);
    EXPECT_EQ(run.status, status) << run;
    EXPECT_EQ(run.out, "");
    EXPECT_TRUE(contains(run.err, named));
  }
}

}  // namespace
}  // namespace pp::conformance
