// Drivers that crash or hang, and how long their failures are believed.
#include <sys/wait.h>

#include <csignal>

#include "discovery/probe_cache.hpp"
#include "discovery/start.hpp"
#include "fixture.hpp"
#include "support/error.hpp"

namespace pp::test {
namespace {

using namespace runtime;
using namespace std::chrono_literals;

class Probes : public Runtime {
 protected:
  std::string path_of(const std::string& plugin) { return dir_ / "plugins" / (plugin + ".so"); }

  const std::string helper_ = build_dir() / "lib/perfport/pp-probe";
  const DiskCache disk_{dir_ / "cache"};
};

// This one waits for the real deadline.
TEST_F(Probes, ACrashAbortExitOrHangAtAnyStepIsSurvivedAndNamed) {
  const std::map<std::string, std::string> hows{{"crash", "it crashed with signal 11"},
                                                {"abort", "it crashed with signal 6"},
                                                {"exit", "it exited with status 3"},
                                                {"hang", "it hung and timed out"}};
  const std::map<std::string, std::string> whens{{"_dlopen", "while it was loaded"},
                                                 {"_entry", "while it was loaded"},
                                                 {"_enumerate", "while it listed its devices"},
                                                 {"_identity", "while it looked for its compiler"}};
  for (const auto& [how, ending] : hows) {
    for (const auto& [when, step] : whens) {
      install({how + when});
    }
  }
  start({"cpu", "throw_enumerate"});
  auto found = reasons();
  for (const auto& [how, ending] : hows) {
    for (const auto& [when, step] : whens) {
      EXPECT_TRUE(contains(found[concat("plugins/", how, when, ".so")], ending));
      EXPECT_TRUE(contains(found[concat("plugins/", how, when, ".so")], step));
    }
  }
  EXPECT_TRUE(contains(found["plugins/throw_enumerate.so"], "a stray exception"));
  EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1) << "a helper was left behind";
  open();
  EXPECT_EQ(place_long_work(make_kernel("mix")), "cpu:0");
  EXPECT_EQ(count("hang_entry dlopen in a probe"), 1) << "the next run does not wait again";
}

TEST_F(Probes, ADriverThatDiesAsItOpensTheDeviceIsSurvived) {
  install({"abort_open", "cpu", "crash_open", "exit_open"});
  open();
  EXPECT_EQ(place_long_work(make_kernel("mix")), "cpu:0");
  EXPECT_TRUE(fails(pp_device_start(device("crash_open")), PP_ERROR_DEVICE,
                    "signal 11 (Segmentation fault) while it opened the device"));
  EXPECT_EQ(count("crash_open dlopen"), 0);
}

TEST_F(Probes, ADriverThatDiesOnlyBesideAnotherIsSurvived) {
  install({"cpu", "jealous"});
  const ScopedEnv rival("MOCK_RIVAL", path_of("cpu"));
  open();
  EXPECT_OK(pp_device_start(device("cpu")));
  EXPECT_TRUE(fails(pp_device_start(device("jealous")), PP_ERROR_DEVICE, path_of("cpu")));
  EXPECT_EQ(count("jealous dlopen"), 0);
}

TEST_F(Probes, OnlyAChosenDeviceIsTriedAndOnlyOnce) {
  install({"cpu", "duo"});
  for (int run = 0; run < 2; ++run) {
    open();
    EXPECT_OK(pp_device_start(device("duo:1")));
  }
  EXPECT_EQ(count("duo open in a probe"), 1);
  EXPECT_EQ(count("duo uses card 1 in a probe"), 1);
  EXPECT_EQ(count("cpu open in a probe"), 0);
}

TEST_F(Probes, ADeviceThatKeepsHangingAsItOpensIsNotWaitedFor) {
  install({"hang_open"});
  const Plugin plugin{path_of("hang_open"), {}};
  for (int run = 0; run < 4; ++run) {
    try {
      try_start_in_helper({&plugin, 0}, disk_, helper_, 500ms);
      ADD_FAILURE() << "it started";
    } catch (const Error& error) {
      EXPECT_TRUE(contains(error.what(), "timed out"));
    }
  }
  EXPECT_EQ(count("hang_open open in a probe"), 2);
}

TEST_F(Probes, APluginThatKeepsHangingIsTriedAgainOnlyByListingPlugins) {
  install({"gpu"});
  ProbeCache(disk_).store(
      path_of("gpu"),
      {.reason = "it hung", .remedy = "wait", .outcome = Outcome::kHang, .failures = 2});
  open({.device = "gpu"});
  EXPECT_EQ(devices(), Names{});
  open();
  EXPECT_EQ(reasons()["plugins/gpu.so"], "");
}

TEST_F(Probes, OnlyAFailureThatMayPassIsRetriedAndEverLessOften) {
  const ScopedEnv absent("MOCK_ABSENT", "far");
  const ScopedEnv busy("MOCK_BUSY", "gpu");
  install({"far", "gpu"});
  const auto is_believed_after = [&](const char* plugin, std::chrono::seconds age) {
    const PluginRecord record = ProbeCache(disk_).load(path_of(plugin)).value_or(PluginRecord());
    return is_fresh(record, record.probed_at + age.count());
  };
  for (const std::chrono::seconds lifetime : {1min, 8min, 64min, 512min, 1440min, 1440min}) {
    open();
    reasons();
    EXPECT_TRUE(is_believed_after("gpu", lifetime - 1s));
    EXPECT_FALSE(is_believed_after("gpu", lifetime));
    EXPECT_TRUE(is_believed_after("far", 23h));
    EXPECT_FALSE(is_believed_after("far", 24h));
  }
}

TEST_F(Probes, APluginsOwnRemedyIsPassedOn) {
  const ScopedEnv absent("MOCK_ABSENT", "gpu");
  start({"gpu"});
  pp_plugin_info info = PP_INIT(pp_plugin_info);
  check(pp_context_get_plugin(context_.get(), 0, &info));
  EXPECT_STREQ(info.remedy, "plug a card in");
}

TEST_F(Probes, ADeviceWithNoCompilerRunsOnlyBinaries) {
  const ScopedEnv no_compiler("MOCK_NO_COMPILER", "gpu");
  start({"gpu"});
  const auto out = make_buffer(3);
  const auto kernel = make_kernel("mix");
  MockLaunch launch(whole(out), {}, nullptr, 4);
  EXPECT_TRUE(fails(launch.run(kernel), PP_ERROR_NO_DEVICE, "mockcc is not installed"));
  EXPECT_FALSE(contains(pp_last_error(), "\n")) << "a single cause is on the first line";
  program_ = make_program({.code = "compiled before", .binary_target = "mock_1"});
  check(add_plan(kernel, {dispatch("mix")}));
  EXPECT_OK(launch.run(kernel));
  EXPECT_EQ(read(whole(out)), Bytes(3, 4));
}

TEST_F(Probes, AHostMayIgnoreItsChildren) {
  const auto previous = std::signal(SIGCHLD, SIG_IGN);
  start({"crash_entry", "gpu"});
  EXPECT_TRUE(contains(reasons()["plugins/crash_entry.so"], "crashed or exited"));
  EXPECT_EQ(place_long_work(make_kernel("mix")), "gpu:0");
  std::signal(SIGCHLD, previous);
}

TEST_F(Probes, ADriversDaemonIsNotWaitedFor) {
  install({"daemon"});
  Probe probe({helper_, "describe", path_of("daemon")});
  // The daemon holds the pipe open for ever, and so does a test that waits for it.
  EXPECT_TRUE(Probe::collect({&probe, 1}, 24h).front().usable());
}

TEST_F(Probes, AMissingHelperIsNamed) {
  Probe probe({dir_ / "gone", "describe", "a.so"});
  const PluginRecord record = Probe::collect({&probe, 1}).front();
  EXPECT_TRUE(contains(record.reason, "gone"));
  EXPECT_TRUE(contains(record.remedy, "reinstall"));
}

}  // namespace
}  // namespace pp::test
