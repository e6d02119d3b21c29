// PP_TRACE and NVTX.
#include <perfport/observe.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

#include <clocale>
#include <csignal>
#include <nlohmann/json.hpp>
#include <set>
#include <thread>

#include "runtime/fixture.hpp"
#include "support/process.hpp"

namespace pp::test {
namespace {

using Json = nlohmann::json;

// Checks that each track has a name, and that its events nest. Gives the names of its events.
std::map<std::string, Names> read_trace(const std::string& path) {
  struct Slice {
    int64_t start;
    int64_t end;
  };
  const Json trace = Json::parse(read_file(path));
  std::map<std::string, Names> names;  // by category
  std::map<int64_t, std::vector<Slice>> tracks;
  std::set<int64_t> named;
  for (const Json& event : trace.at("traceEvents")) {
    if (event.at("ph") == "M") {
      named.insert(event.at("tid").get<int64_t>());
      continue;
    }
    EXPECT_EQ(event.at("ph").get<std::string>(), "X");
    names[event.at("cat")].push_back(event.at("name"));
    const int64_t start = std::llround(event.at("ts").get<double>() * 1000);
    tracks[event.at("tid")].push_back(
        {start, start + std::llround(event.at("dur").get<double>() * 1000)});
  }
  for (auto& [track, slices] : tracks) {
    EXPECT_TRUE(named.contains(track));
    std::ranges::sort(slices, {}, [](Slice each) { return std::pair(each.start, -each.end); });
    std::vector<int64_t> open;
    for (const auto [start, end] : slices) {
      std::erase_if(open, [from = start](int64_t outer) { return outer <= from; });
      EXPECT_TRUE(open.empty() || end <= open.back()) << "at " << start << " ns on " << track;
      open.push_back(end);
    }
  }
  return names;
}

class Trace : public Runtime {
 protected:
  void SetUp() override { install({"gpu", "cpu"}); }

  void mark(pp_context* context, const std::string& name) {
    check(pp_range_begin(context, name.c_str()));
    check(pp_range_end());
  }

  // The shell's script ends in `"$@"`.
  ProcessResult run_traced(int launches, const char* mode = "", const char* script = "\"$@\"") {
    const ScopedEnv trace("PP_TRACE", path_);
    const ScopedEnv cache("PP_CACHE_DIR", dir_ / "cache");
    const ScopedEnv quiet("MOCK_JOURNAL", std::nullopt);
    return run_process({"sh", "-c", script, "sh", build_dir() / "tests/pp-traced", dir_ / "plugins",
                        std::to_string(launches), mode});
  }

  const std::string path_ = dir_ / "trace.json";
};

TEST_F(Trace, HasEachLaunchOfEachThreadAndDevice) {
  write_file(path_, std::string(1 << 20, 'x'));
  open({.trace = path_.c_str()});
  {
    const Handle<pp_kernel> kernel = make_kernel("mix");
    std::vector<std::jthread> threads;
    for (unsigned i = 0; i < 3; ++i) {
      threads.emplace_back([&, i] {
        const Handle<pp_buffer> buffer = make_buffer(random_bytes(333, i));
        EXPECT_OK(pp_range_begin(context_.get(), "worker"));
        for (int k = 0; k < 100; ++k) {
          EXPECT_OK(MockLaunch(whole(buffer), {}, device(k % 10 == 9 ? "cpu" : "gpu")).run(kernel));
        }
        EXPECT_OK(pp_range_end());
      });
    }
  }
  context_.reset();
  auto events = read_trace(path_);
  EXPECT_EQ(events["launch"], Names(300, "sample"));
  EXPECT_EQ(events["range"], Names(3, "worker"));
  EXPECT_EQ(events["upload"].size(), 30);
  EXPECT_EQ(events["download"].size(), 30);
  EXPECT_EQ(events["startup"].size(), 2);
  EXPECT_TRUE(contains(read_file(path_), "gpu:0 queue 0"));
}

TEST_F(Trace, TakesAnyBytesInAnyLocale) {
  const std::filesystem::path definitions = source_dir() / "tests/survival/locale";
  run_process({"localedef", "-c", "-f", definitions / "charmap", "-i", definitions / "comma",
               dir_ / "comma"});
  const ScopedEnv folder("LOCPATH", dir_.path());
  {
#ifdef __SANITIZE_ADDRESS__
    const __lsan::ScopedDisabler glibc_leaks_its_copy_of_locpath;
#endif
    ASSERT_NE(std::setlocale(LC_NUMERIC, "comma"), nullptr);
  }
  open({.trace = path_.c_str()});
  const std::string text = "\"}]\\\n\t\x01\x7f caf\u00e9 \u20ac \U0010ffff";
  mark(context_.get(), text);
  // Stray, too long, a surrogate, past the last character, and cut short twice.
  mark(context_.get(), "\xff\x80\xc0\xaf\xed\xa0\x80\xf4\x90\x80\x80\xe2\x82-\xc3");
  std::string replaced;
  for (int i = 0; i < 14; ++i) {
    replaced += i < 13 ? "\uFFFD" : "-\uFFFD";
  }
  mark(context_.get(), "");
  context_.reset();
  std::setlocale(LC_NUMERIC, "C");
  EXPECT_EQ(read_trace(path_)["range"], (Names{text, replaced, ""}));
}

TEST_F(Trace, IsSharedByContextsTogetherAndInTurn) {
  const ScopedEnv trace("PP_TRACE", path_);
  open();
  Handle<pp_context> first = std::move(context_);
  open({.trace = (dir_ / "." / "trace.json").c_str()});
  mark(first.get(), "1");
  mark(context_.get(), "2");
  first.reset();
  mark(context_.get(), "3");
  open({.trace = ""});
  mark(context_.get(), "untraced");
  open();
  mark(context_.get(), "4");
  context_.reset();
  EXPECT_EQ(read_trace(path_)["range"], (Names{"1", "2", "3", "4"}));
}

TEST_F(Trace, ThatCannotBeWrittenIsRefusedAtOnce) {
  for (const std::string path : {dir_ / "absent/trace.json", dir_.path(), {"/dev/full"}}) {
    const pp_context_desc desc{.struct_size = sizeof desc, .trace = path.c_str()};
    pp_context* context = nullptr;
    EXPECT_TRUE(fails(pp_context_create(&desc, &context), PP_ERROR_INVALID_ARGUMENT,
                      "cannot write the trace '" + path + "'"));
  }
}

TEST_F(Trace, IsWholeAfterAnExitWithWorkInFlight) {
  for (const int launches : {700, 5}) {
    const ProcessResult result = run_traced(launches);
    ASSERT_EQ(result.status, 0) << result;
    EXPECT_EQ(read_trace(path_)["launch"].size(), launches);
  }
}

TEST_F(Trace, IsValidAfterAKillOrAFullDisk) {
  ASSERT_EQ(run_traced(2000, "kill").status, 128 + SIGKILL);
  EXPECT_GT(read_trace(path_)["launch"].size(), 500);
  EXPECT_TRUE(contains(read_file(path_), R"("writeFailed":false)"));

  const ProcessResult result = run_traced(2000, "", R"(trap '' XFSZ; ulimit -f 200; "$@")");
  ASSERT_EQ(result.status, 0) << result;
  EXPECT_LT(read_trace(path_)["launch"].size(), 2000);
  EXPECT_TRUE(contains(read_file(path_), R"("writeFailed":true)"));
}

TEST_F(Trace, OfAForkedChildIsAFileOfItsOwn) {
  const ProcessResult result = run_traced(4, "fork");
  ASSERT_EQ(result.status, 0) << result;
  auto parent = read_trace(path_);
  auto child = read_trace(path_ + "." + result.out);
  EXPECT_EQ(parent["range"], (Names{"before", "parent"}));
  EXPECT_EQ(parent["launch"].size(), 4);
  EXPECT_EQ(child["range"], Names{"child"});
  EXPECT_EQ(child["launch"].size(), 8);
}

TEST_F(Trace, InUseByAnotherProcessIsLeftAlone) {
  open({.trace = path_.c_str()});
  mark(context_.get(), "first");
  const ProcessResult result = run_traced(4, "", R"(printf $$; exec "$@")");
  ASSERT_EQ(result.status, 0) << result;
  context_.reset();
  EXPECT_EQ(read_trace(path_)["range"], Names{"first"});
  EXPECT_EQ(read_trace(path_ + "." + result.out)["launch"].size(), 4);
}

#ifndef __SANITIZE_ADDRESS__  // which holds freed memory back
TEST_F(Trace, TakesNoMoreMemoryForMoreLaunches) {
  const char* const script = R"(PP_TRACE=/dev/null exec "$@")";
  const ProcessResult few = run_traced(2000, "", script);
  const ProcessResult many = run_traced(100'000, "", script);
  ASSERT_EQ(many.status, 0) << many;
  EXPECT_LT(many.peak_bytes, few.peak_bytes + (2 << 20));
}
#endif

TEST_F(Trace, AnNvtxProfilerGetsRangesAndLaunches) {
  const std::filesystem::path profiler = build_dir() / "tests/libpp-nvtx-profiler.so";
  if (!exists(profiler)) {
    GTEST_SKIP() << "needs NVTX's headers";
  }
  const ScopedEnv injection("NVTX_INJECTION64_PATH", profiler);
  const ProcessResult result = run_traced(1, "", R"(PP_TRACE= "$@")");
  EXPECT_EQ(result.out,
            "perfport: push parent\nperfport: push sample\nperfport: pop\nperfport: pop\n")
      << result;
}

}  // namespace
}  // namespace pp::test
