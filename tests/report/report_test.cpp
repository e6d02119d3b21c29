// The page of `pprun --report`, in a browser. checks.js says what each page must show.
#include <gtest/gtest.h>

#include <random>
#include <sstream>

#include "report/timeline.hpp"
#include "support/environment.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace pp::apps::page {
namespace {

using Words = std::vector<std::string>;

class Report : public testing::Test {
 protected:
  test::ProcessResult pprun(Words arguments, const std::string& page = "page.html") const {
    arguments.insert(arguments.begin(), test::build_dir() / "bin/pprun");
    arguments.insert(arguments.end(), {"--report", page});
    return test::run_process(arguments, scratch_.path());
  }

  std::string page() const { return test::read_file(scratch_ / "page.html"); }

  const std::filesystem::path here_ = test::source_dir() / "tests/report";
  const std::string phases_ = here_ / "kernels/phases.c";
  const test::TempDir scratch_;
  // The skeleton's device has memory of its own, so a run has copies.
  const test::ScopedEnv plugins_{"PP_PLUGIN_PATH",
                                 test::build_dir() / "tests/third-party/skeleton"};
  const test::ScopedEnv mask_{"PP_DEVICE_MASK", "cuda,hip,opencl,webgpu"};
  const test::ScopedEnv cache_{"PP_CACHE_DIR", scratch_ / "cache"};
};

class Browser : public Report {
 protected:
  void SetUp() override {
    static const bool is_installed = test::run_process({"chromium", "--version"}).status == 0;
    if (!is_installed) {
      GTEST_SKIP() << "chromium is not installed";
    }
  }

  // Runs `call` in the page, wide and narrow. Script errors and refused fetches reach the console
  // too, so all that it may hold is each frame's "passed".
  void expect_passes(const std::string& html, const std::string& call) const {
    test::write_file(scratch_ / "checks.html", html + script(call));
    test::write_file(scratch_ / "frames.html",
                     "<iframe src=checks.html width=1280 height=800></iframe>"
                     "<iframe src=checks.html width=400 height=800></iframe>");
    const test::ProcessResult run = test::run_process(
        {"chromium", "--headless", "--no-sandbox", "--disable-gpu",
         "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
         "--enable-logging=stderr", "--user-data-dir=" + (scratch_ / "profile").string(),
         "--virtual-time-budget=60000", "--dump-dom",
         "file://" + (scratch_ / "frames.html").string()});
    Words console;
    std::istringstream log(run.err);
    for (std::string line; std::getline(log, line);) {
      if (line.find(":CONSOLE") != std::string::npos) {
        console.push_back(line.find("] \"passed\"") != std::string::npos ? "passed" : line);
      }
    }
    EXPECT_EQ(console, (Words{"passed", "passed"})) << (console.empty() ? run.err : "");
  }

 private:
  std::string script(const std::string& call) const {
    return "<script>" + test::read_file(here_ / "checks.js") + call + "</script>";
  }
};

TEST_F(Browser, ShowsTheFiguresOfARealRun) {
  // Too few cells for the steps to be fused, so each is a launch.
  const auto run = pprun({phases_, "phases", "n=1001", "steps=5", "x=random:1001", "y=zeros:1001",
                          "--repeat=2", "--device=skeleton", "--json"});
  ASSERT_EQ(run.status, 0) << run;
  expect_passes(page(), "check('realRun', " + run.out + ")");
}

TEST_F(Browser, DrawsAndLinksEveryPartOfARunOnSeveralDevices) {
  ASSERT_EQ(pprun({phases_, "no_loops", "n=3"}).status, 0);
  std::string html = page();
  const size_t data = html.find('>', html.find("<script id=\"data\"")) + 1;
  html.replace(data, html.find('<', data) - data, test::read_file(here_ / "made_up_run.json"));
  expect_passes(html, "check('madeUpRun')");
}

TEST_F(Browser, KeepsUsersTextAsText) {
  const std::string name = "<img src=x> \"a\" 'b' & \xff%23#.c";
  test::write_file(scratch_ / name,
                   "\xef\xbb\xbf"
                   "/* </script><script>document.title = 'run'</script> <!-- <script> */\r\n"
                   "/* \"double\" 'single' &amp; \\u0041 \u2028 é 😀 \xe9 {{data}} */\r"
                   "/* <img src=x onerror=alert(1)> */\n"
                   "void f(int n, float* x) {\r\n"
                   "#pragma omp parallel for\r\n"
                   "\tfor (int i = 0; i < n; i++) x[i] = 1;\r\n"
                   "}");
  const auto run = pprun({name, "f", "n=3", "x=zeros:3", "--device=reference"});
  ASSERT_EQ(run.status, 0) << run;
  expect_passes(page(), "check('oddText')");
}

// A bundle may come from a stranger, and name any file.
TEST_F(Browser, ShowsABundlesLoopsButNotTheFilesThatItNames) {
  const std::string ppcc = test::build_dir() / "bin/ppcc";
  ASSERT_EQ(test::run_process({ppcc, phases_, "--bundle", "-o", scratch_ / "bundle"}).status, 0);
  const auto run =
      pprun({"bundle", "phases", "n=3", "steps=1", "x=zeros:3", "y=zeros:3", "--device=reference"});
  ASSERT_EQ(run.status, 0) << run;
  EXPECT_EQ(page().find("is no end"), std::string::npos);
  expect_passes(page(), "check('bundle')");
}

TEST_F(Browser, ShowsAFunctionWithNoLoops) {
  ASSERT_EQ(pprun({phases_, "no_loops", "n=3"}).status, 0);
  expect_passes(page(), "check('noLoops')");
}

TEST_F(Report, IsLeftAsItWasByARunThatFails) {
  test::write_file(scratch_ / "page.html", "earlier");
  const auto run =
      pprun({phases_, "phases", "n=9", "steps=1", "x=zeros:3", "y=zeros:3", "--device=reference"});
  EXPECT_EQ(run.status, 1) << run;
  EXPECT_EQ(page(), "earlier");
}

TEST_F(Report, RefusesAFileThatItShouldNotOrCannotWrite) {
  test::write_file(scratch_ / "page.html", "int f(void) { return 1; }\n");
  test::write_file(scratch_ / "f.c", "#include \"page.html\"\n");
  for (const auto& [target, status] :
       {std::pair("f.c", 2), {"page.html", 2}, {"no/such/folder.html", 1}}) {
    const auto run = pprun({"f.c", "f"}, target);
    EXPECT_EQ(run.status, status) << run;
    EXPECT_NE(run.err.find(std::string("--report ") + target), std::string::npos) << run;
    EXPECT_EQ(run.out, "");
  }
  EXPECT_EQ(page(), "int f(void) { return 1; }\n");
}

TEST(Timeline, KeepsFewEventsAsTheyAreAndManyInBoundedSpace) {
  constexpr int64_t kOrigin = 5'000;
  constexpr int64_t kLong = 1'000'000'000;
  Timeline timeline(kOrigin);
  std::mt19937 random(1);
  std::map<std::string, Span> expected;
  pp_event event = {.kind = PP_EVENT_LAUNCH, .start_ns = kOrigin, .variant = ""};
  for (size_t count = 1; count <= 200'000; ++count) {
    event.name = random() % 3 == 0 ? "a" : "b";
    event.duration_ns = count == 777 ? kLong : static_cast<int64_t>(random() % 5'000);
    event.bytes = random() % 100;
    timeline.add(event);
    Span& total = expected[event.name];
    total = {0, event.start_ns + event.duration_ns - kOrigin, total.busy + event.duration_ns,
             total.count + 1, total.bytes + event.bytes};
    event.start_ns += event.duration_ns + static_cast<int64_t>(random() % 2'000);
    ASSERT_EQ(timeline.grain_ns() == 0, count <= Timeline::kMaxSpans);
  }

  size_t kept = 0;
  size_t long_ones = 0;
  for (const auto& [key, spans] : timeline.tracks()) {
    Span total;
    for (const Span& span : spans) {
      ASSERT_GE(span.start, total.end);
      total = {0, span.end, total.busy + span.busy, total.count + span.count,
               total.bytes + span.bytes};
      long_ones += span.count == 1 && span.busy == kLong ? 1 : 0;
    }
    const Span& right = expected.at(std::get<4>(key));
    EXPECT_EQ(std::tie(total.end, total.busy, total.count, total.bytes),
              std::tie(right.end, right.busy, right.count, right.bytes));
    kept += spans.size();
  }
  EXPECT_LE(kept, Timeline::kMaxSpans);
  EXPECT_GT(kept, Timeline::kMaxSpans / 3);
  EXPECT_EQ(long_ones, 1U);
}

}  // namespace
}  // namespace pp::apps::page
