// Whole processes: where they are installed, how they end, and the disk that they share.
#include "support/process.hpp"

#include <algorithm>
#include <csignal>
#include <future>
#include <thread>

#include "runtime/fixture.hpp"
#include "support/devices.hpp"

namespace pp::test {
namespace {

namespace fs = std::filesystem;

fs::path host_path() {
  return build_dir() / "tests/survival-host";
}

testing::AssertionResult is_clean(const ProcessResult& result) {
  return testing::AssertionResult(result.status == 0 && result.err.empty()) << result;
}

class Processes : public Runtime {
 protected:
  static ProcessResult run_job(const std::string& setting = "UNUSED=") {
    return run_process({"env", setting, host_path(), "job", "auto"});
  }

  std::vector<fs::path> cache_files() {
    std::vector<fs::path> files;
    std::ranges::copy_if(fs::recursive_directory_iterator(dir_ / "cache"),
                         std::back_inserter(files),
                         [](const fs::directory_entry& entry) { return entry.is_regular_file(); });
    return files;
  }

  ScopedEnv plugins_{"PP_PLUGIN_PATH", dir_ / "plugins"};
  ScopedEnv cache_{"PP_CACHE_DIR", fs::canonical(dir_.path()) / "cache"};
};

TEST_F(Processes, AMovedOrLinkedInstallFindsItsPluginsFromAnyDirectory) {
  const ScopedEnv no_path("PP_PLUGIN_PATH", std::nullopt);
  install({"c_cpu"}, "first/lib/perfport/plugins");
  install({"crash_dlopen"}, "elsewhere/perfport/plugins");
  fs::create_directories(dir_ / "first/tests");
  for (const char* file : {"lib/libperfport.so.1", "lib/libperfport-compiler.so.1",
                           "lib/perfport/pp-probe", "tests/survival-host"}) {
    fs::copy_file(build_dir() / file, dir_ / "first" / file);
  }
  const auto runs = [&](const fs::path& program, const std::string& setting = "UNUSED=") {
    return is_clean(run_process({"env", setting, program, "job", "c_cpu"}, dir_ / "elsewhere"));
  };
  EXPECT_TRUE(runs(dir_ / "first/tests/survival-host"));
  const fs::path moved = dir_ / "moved here";
  fs::rename(dir_ / "first", moved);
  EXPECT_TRUE(runs("../moved here/tests/survival-host"));
  fs::create_symlink(moved, dir_ / "linked");
  EXPECT_TRUE(runs(dir_ / "linked/tests/survival-host"));
  fs::create_symlink(moved / "tests/survival-host", dir_ / "elsewhere/program");
  EXPECT_TRUE(runs("./program"));
  fs::create_symlink(moved / "lib/libperfport.so.1", dir_ / "elsewhere/libperfport.so.1");
  const char* libraries = std::getenv("LD_LIBRARY_PATH");
  EXPECT_TRUE(
      runs(host_path(), "LD_LIBRARY_PATH=.:" + std::string(libraries != nullptr ? libraries : "")));
  EXPECT_EQ(count("crash_dlopen dlopen in a probe"), 0);
}

TEST_F(Processes, ASmallCachedJobTouchesNoOtherPlugin) {
  const ScopedEnv absent("MOCK_ABSENT", "far");
  install({"c_cpu", "c_gpu", "crash_enumerate", "far"});
  EXPECT_TRUE(is_clean(run_job()));
  EXPECT_EQ(count("c_gpu dlopen") + count("c_gpu open in a probe"), 0);
  fs::remove(dir_ / "journal");
  EXPECT_EQ(run_job().out, "compiles 0\n");
  EXPECT_EQ(count("c_cpu open"), 1);
  for (const char* other : {"probe", "c_gpu", "crash_enumerate", "far"}) {
    EXPECT_FALSE(contains(read_file(dir_ / "journal"), other));
  }
}

#ifndef __SANITIZE_ADDRESS__  // which makes each process slow to start and end
TEST_F(Processes, ThirtyTwoShareAColdCacheWhileOneIsKilledMidWrite) {
  using namespace std::chrono_literals;
  install({"c_cpu"});
  auto victim = std::async(std::launch::async, [] { return run_job("DISK_FAULT=killed"); });
  while (!fs::exists(dir_ / "cache/stalled") && victim.wait_for(1ms) != std::future_status::ready) {
  }
  std::vector<std::future<ProcessResult>> others;
  for (int i = 1; i < 32; ++i) {
    others.push_back(std::async(std::launch::async, [] { return run_job(); }));
  }
  EXPECT_EQ(victim.get().status, 128 + SIGKILL);
  for (std::future<ProcessResult>& other : others) {
    EXPECT_TRUE(is_clean(other.get()));
  }
  EXPECT_EQ(run_job().out, "compiles 0\n");
  for (const fs::path& file : cache_files()) {
    fs::resize_file(file, fs::file_size(file) / 2);
  }
  EXPECT_EQ(run_job().out, "compiles 2\n") << "a truncated entry is a miss";
}
#endif

TEST_F(Processes, AFailingDiskNeverFailsALaunch) {
  install({"c_cpu"});
  for (const char* fault : {"DISK_FAULT=read-only", "DISK_FAULT=full", "DISK_FAULT=rename"}) {
    EXPECT_TRUE(is_clean(run_job(fault))) << fault;
    EXPECT_EQ(cache_files().size(), 0U) << fault;
  }
  EXPECT_EQ(run_job().out, "compiles 2\n");
  EXPECT_EQ(run_job("DISK_FAULT=read-only").out, "compiles 0\n") << "it can still be read";
}

TEST_F(Processes, AHostMayCloseItsDescriptorsAndIgnoreItsChildren) {
  install({"chatty", "crash_entry"});
  fs::create_symlink(build_dir() / "lib/perfport/plugins/tbb.so", dir_ / "plugins/tbb.so");
  for (const char* level : {"off", "debug"}) {
    const ScopedEnv log("PP_LOG", level);
    fs::remove_all(dir_ / "cache");
    EXPECT_TRUE(is_clean(run_process({host_path(), "daemon", "tbb"}))) << level;
    open({.plugin_path = (dir_ / "plugins").c_str()});
    EXPECT_NE(device("chatty"), nullptr);
  }
  EXPECT_EQ(count("chatty enumerate in a probe"), 2) << "its answers were whole, and cached";
}

TEST_F(Processes, ExitWaitsForQueuedWorkBeforeADriversOwnHandlersRun) {
  install({"c_gpu"});
  EXPECT_TRUE(is_clean(run_process({host_path(), "static-handles", "c_gpu"})));
  EXPECT_EQ(count("c_gpu close"), 1);
  fs::remove(dir_ / "journal");
  EXPECT_TRUE(is_clean(run_process({host_path(), "live-handles", "c_gpu"})));
  EXPECT_TRUE(read_file(dir_ / "journal").ends_with("c_gpu finish\nc_gpu exit handler\n"));
}

TEST_F(Processes, ForkAndExitAreSafeBesideBackgroundThreads) {
  install({"gpu"});
  const ScopedEnv trace("PP_TRACE", dir_ / "trace.json");
  // To a forked child, whatever the other threads held looks leaked.
  const ScopedEnv no_leak_check("LSAN_OPTIONS", "detect_leaks=0");
  EXPECT_TRUE(is_clean(run_process({host_path(), "background", "gpu"})));
  const std::string journal = read_file(dir_ / "journal");
  EXPECT_EQ(count("gpu held compile goes on"), 1);
  EXPECT_LT(journal.find("gpu held compile goes on"), journal.rfind("gpu exit handler"));
  EXPECT_TRUE(contains(read_file(dir_ / "trace.json"), "tuned"));
}

TEST_F(Processes, EightThreadsShareAFunction) {
  install({"c_cpu", "c_gpu"});
  EXPECT_TRUE(is_clean(run_process({host_path(), "threads", "c_gpu"})));
}

class ProcessesOnDevice : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!is_present(GetParam())) {
      GTEST_SKIP() << "no " << GetParam();
    }
  }

  static ProcessResult run(const char* scenario) {
    return run_process({host_path(), scenario, GetParam()});
  }
};

TEST_P(ProcessesOnDevice, EndCleanlyWithStaticHandlesAndWorkInFlight) {
  EXPECT_TRUE(is_clean(run("static-handles")));
  EXPECT_TRUE(is_clean(run("live-handles")));
}

TEST_P(ProcessesOnDevice, MayForkBeforeTheFirstLaunchAndAreToldAfterIt) {
  EXPECT_TRUE(is_clean(run("forks")));
}

INSTANTIATE_TEST_SUITE_P(All, ProcessesOnDevice, testing::ValuesIn(devices_to_test()),
                         [](const auto& each) { return test_name(each.param); });

}  // namespace
}  // namespace pp::test
