// What fuses and what waits, counted on the mock's devices. Every call is also compared with the
// reference.
#include <perfport/compiler.h>

#include <algorithm>
#include <cstdlib>
#include <random>
#include <sstream>

#include "language/harness/compare.hpp"
#include "runtime/fixture.hpp"

namespace pp::test {
namespace {

using Module = std::unique_ptr<pp_module, decltype(&pp_module_release)>;
using Report = std::unique_ptr<pp_report, decltype(&pp_report_release)>;

const char* const kCases = "tests/language/cases/fusion.c";
const char* const kLimits = "tests/fusion/limits.c";
const char* const kKept = "tests/fusion/kept.c";

void append_to(void* text, const char* bytes, size_t size) {
  static_cast<std::string*>(text)->append(bytes, size);
}

size_t count_in(const std::string& text, const std::string& part) {
  size_t count = 0;
  for (size_t at = 0; (at = text.find(part, at)) != std::string::npos; at++) {
    count++;
  }
  return count;
}

struct Outcome {
  std::string error;
  uint64_t launches = 0;
  int waits = 0;
  int downloads = 0;
  std::vector<uint64_t> launches_by_loop;
  std::string explanation;
};

class Fusion : public Runtime {
 protected:
  void SetUp() override {
    mock_.keeps_work = true;
    start_controlled({"c_cpu", "c_gpu"});
  }

  void load(const char* file, const std::string& text = "") {
    const std::string path = source_dir() / file;
    const pp_module_desc desc{.struct_size = sizeof desc,
                              .path = path.c_str(),
                              .text = text.empty() ? nullptr : text.data(),
                              .text_size = text.size()};
    pp_module* loaded = nullptr;
    check(pp_module_load(context_.get(), &desc, &loaded));
    module_.reset(loaded);
  }

  pp_function* function(const char* name) {
    pp_function* found = nullptr;
    check(pp_module_find_function(module_.get(), name, &found));
    return found;
  }

  // `values` are in the language suite's notation.
  Arguments make_arguments(const char* name, const std::string& values) {
    std::vector<pp_parameter> parameters(pp_function_count_parameters(function(name)),
                                         PP_INIT(pp_parameter));
    for (size_t i = 0; i < parameters.size(); i++) {
      check(pp_function_get_parameter(function(name), i, &parameters[i]));
    }
    Call call;
    std::istringstream words(values);
    for (std::string word; words >> word;) {
      call.values[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
    }
    return {parameters, call};
  }

  Outcome run(const char* name, const std::string& values, const char* device = "c_gpu") {
    const Arguments expected = make_arguments(name, values);
    const Arguments actual = make_arguments(name, values);
    pp_scalar results[2] = {};
    pp_call_desc call{sizeof call, expected.values.data(), expected.values.size(), "reference"};
    const pp_status wanted = pp_function_call(function(name), &call, &results[0]);

    pp_report* created = nullptr;
    check(pp_report_create(&created));
    const Report report(created, pp_report_release);
    call = {sizeof call, actual.values.data(), actual.values.size(), device, PP_CALL_EXPLAIN};
    call.report = created;
    const uint64_t before = statistics().launches;
    mock_.calls.clear();
    mock_.work.clear();
    const pp_status status = pp_function_call(function(name), &call, &results[1]);
    Outcome outcome{status == PP_OK ? "" : pp_last_error(), statistics().launches - before,
                    mock_.calls["event_wait"] + mock_.calls["queue_finish"],
                    static_cast<int>(std::ranges::count(mock_.work, "download", &MockWork::entry))};
    EXPECT_EQ(status, wanted) << outcome.error;
    if (wanted == PP_OK) {
      const pp_type type = pp_function_result_type(function(name));
      EXPECT_EQ(difference(expected, actual, 1e-6), "") << values;
      EXPECT_EQ(type == PP_TYPE_VOID ? "" : difference(type, results[0], results[1], 1e-6), "");
    }
    for (size_t i = 0; i < pp_report_count_loops(created); i++) {
      pp_loop_report loop = PP_INIT(pp_loop_report);
      check(pp_report_get_loop(created, i, &loop));
      outcome.launches_by_loop.push_back(loop.launches);
      outcome.explanation += loop.explanation;
    }
    return outcome;
  }

  std::string listing(const char* name, const char* dialect) {
    pp_function* found = function(name);
    std::string text;
    check(pp_emit(&found, 1, dialect, append_to, &text));
    return text;
  }

  Module module_{nullptr, pp_module_release};
};

const std::string kChain = "n=1001 x=whole(-9,9):n y=whole(-9,9):n t=poison:n u=poison:n ";

TEST_F(Fusion, AChainIsOneLaunchAndEveryLoopIsReported) {
  load(kCases);
  const Outcome outcome = run("chain", kChain);
  EXPECT_EQ(outcome.launches, 1);
  EXPECT_EQ(outcome.launches_by_loop, std::vector<uint64_t>(4, 1));
  EXPECT_EQ(count_in(outcome.explanation, "fused:"), 4);
  EXPECT_EQ(run("chain", kChain + "u=@t").launches, 1);
  EXPECT_EQ(run("narrow", "n=99 x=random(0,250):n f=poison:n b=poison:n y=poison:n").launches, 1);
  EXPECT_EQ(run("nests", "n=7 m=9 a=random(-9,9):n*m b=poison:n*m").launches, 1);
}

TEST_F(Fusion, StoredValuesPassInRegistersAndAccessesStayWide) {
  load(kCases);
  const std::string all = listing("chain", "ir");
  const std::string fused = all.substr(all.find("_fused_"));
  const size_t vectors = count_in(fused, "<x, x> = x[");
  EXPECT_GT(vectors, 0) << fused;
  for (const char* access : {"<y, y> = y[", "] = <t, t>", "] = <u, u>", "] = <y, y>"}) {
    EXPECT_EQ(count_in(fused, access), vectors) << access;
  }
  // The loop at the ragged edge has one more of each.
  EXPECT_EQ(count_in(fused, "t["), vectors + 1);
  EXPECT_EQ(count_in(fused, "u["), vectors + 1);
  EXPECT_EQ(count_in(fused, "y["), 2 * (vectors + 1));
}

TEST_F(Fusion, TheLegalPartsOfAChainStillFuse) {
  load(kCases);
  const std::string offset = "n=99 m=n a=random(-9,9):n b=random(-9,9):n+1 c=poison:n ";
  EXPECT_EQ(run("offset", offset + "k=0").launches, 1);
  EXPECT_EQ(run("offset", offset + "k=1").launches, 2);
  EXPECT_EQ(run("offset", offset + "k=0 m=98").launches, 2);
  EXPECT_EQ(run("offset", offset + "k=0").launches, 1);
  EXPECT_TRUE(contains(run("offset", offset + "k=2").error, "the loop reaches b[100]"));
}

TEST_F(Fusion, LimitsAndSchedulesKeepLoopsApart) {
  const int64_t limit = pp_device_capability(device("c_gpu"), PP_CAP_MAX_BINDINGS);
  std::string parameters = "int n";
  std::string arrays = "n=99";
  std::string loops;
  for (int64_t i = 0; i < limit; i++) {
    const std::string name = "a" + std::to_string(i);
    parameters += ", int *" + name;
    arrays += " " + name + "=random(-9,9):n";
    loops += i % 4 == 0 ? ";\n#pragma omp parallel for\nfor (int i = 0; i < n; i++) " : " += ";
    loops += name + "[i]";
  }
  load("wide.c", "void wide(" + parameters + ") {" + loops + ";}\n");
  const Outcome wide = run("wide", arrays);
  EXPECT_EQ(wide.launches, 2);
  EXPECT_TRUE(contains(wide.explanation, "bindings of c_gpu:0"));
  EXPECT_EQ(run("wide", arrays, "c_cpu").launches, 1);
  load(kLimits);
  EXPECT_TRUE(contains(run("crossed", "n=200 a=all(1):n*n b=all(2):n*n").explanation,
                       "along different dimensions"));
  EXPECT_TRUE(contains(run("checked", "n=9 index=all(9):n a=all(1):n b=poison:n").error,
                       "an index of 'a' was out of range"));
}

TEST_F(Fusion, LoopsThatFitOnlyApartRunApart) {
  open({.memory_limit = 3500 << 10});
  load(kCases);
  const Outcome outcome = run("chain", kChain + "n=131072");
  EXPECT_EQ(outcome.error, "");
  EXPECT_GT(outcome.launches, 1);
}

TEST_F(Fusion, ABundleHoldsFusedCodeAndFallsBackOnItsMembers) {
  open({.plugin_path = (build_dir() / "lib/perfport/plugins").c_str(),
        .device_mask = "opencl,webgpu"});
  load(kCases);
  pp_function* chain = function("chain");
  const char* const target = "tbb:x86-64";
  const pp_bundle_desc desc{sizeof desc, &chain, 1, &target, 1};
  std::string bytes;
  check(pp_module_bundle(module_.get(), &desc, append_to, &bytes));
  const ScopedEnv no_compiler("PP_CC", "/nonexistent/cc");
  open({.plugin_path = (build_dir() / "lib/perfport/plugins").c_str(),
        .device_mask = "opencl,webgpu"});
  load(kCases, bytes);
  EXPECT_EQ(run("chain", kChain, "tbb").launches, 1);
  EXPECT_GT(run("chain", kChain + "u=@t", "tbb").launches, 1);
  EXPECT_EQ(statistics().compiles, 0);
}

TEST_F(Fusion, HundredsOfLoopsRunInGroups) {
  std::string text = "void many(int n, unsigned *a) {\n";
  for (int i = 0; i < 320; i++) {
    text += "#pragma omp parallel for\nfor (int i = 0; i < n; i++) a[i] = a[i] * 3 + 1;\n";
  }
  load("many.c", text + "}\n");
  EXPECT_EQ(run("many", "n=9 a=random:n").launches, 20);
}

const std::string kSolve = "n=301 x=all(0):n r=random:n p=all(0):n q=poison:n ";

TEST_F(Fusion, ConjugateGradientsWaitOnlyToTestConvergence) {
  load(kCases);
  const Outcome few = run("solve", kSolve + "steps=4 period=100");
  const Outcome many = run("solve", kSolve + "steps=24 period=100");
  EXPECT_LE(many.waits, few.waits + 2);  // of 40 more reductions; replaying them may take a wait
  EXPECT_TRUE(contains(many.explanation, "replayed in rounds"));
  EXPECT_EQ(many.downloads, few.downloads);
  EXPECT_EQ(many.launches - few.launches, 20 * 4);
  EXPECT_TRUE(contains(many.explanation, "stay on the device"));
  EXPECT_EQ(run("solve", kSolve + "steps=24 period=10").downloads, few.downloads + 2);
}

TEST_F(Fusion, ResultsAreFetchedOnlyWhereTheHostNeedsThem) {
  load(kCases);
  const Outcome normalised = run("normalise", "n=99 x=whole(1,9):n");
  EXPECT_EQ(normalised.launches, 2);
  EXPECT_TRUE(contains(normalised.explanation, "stay on the device"));
  EXPECT_EQ(run("normalise", "n=0 x=all(1):n").launches, 0);
  const std::string relax = "n=301 u=random(0,99):n+1 v=all(0):n+1 ";
  const Outcome few = run("relax", relax + "steps=3");
  EXPECT_EQ(run("relax", relax + "steps=40").downloads, few.downloads);
  EXPECT_LE(run("relax", relax + "steps=40").waits, few.waits);
  run("relax", relax + "steps=3 v=@u");
}

TEST_F(Fusion, ACpuAndAResultThatIsReadAtOnceKeepTheMailbox) {
  load(kCases);
  const Outcome on_cpu = run("solve", kSolve + "steps=4 period=100", "c_cpu");
  EXPECT_EQ(on_cpu.launches, 1 + 4 * 3);
  EXPECT_EQ(count_in(on_cpu.explanation, "stay on the device"), 0);
  load(kLimits);
  EXPECT_EQ(count_in(run("eager", "n=9 steps=5 a=all(1):n").explanation, "stay on the device"), 0);
}

TEST_F(Fusion, ReturningAKeptResultLaunchesNothing) {
  load(kKept);
  const Outcome outcome = run("breaks", "n=9 steps=5 a=all(1):n");
  EXPECT_TRUE(contains(outcome.explanation, "stay on the device"));
  EXPECT_EQ(outcome.launches, 5);
  EXPECT_EQ(statistics().compiles, 1);
}

TEST_F(Fusion, ALoopOfOneTripKeepsTheMailbox) {
  load(kKept);
  const Outcome once = run("smooth", "n=9 steps=1 x=random:n");
  EXPECT_EQ(count_in(once.explanation, "stay on the device"), 0);
  EXPECT_EQ(once.launches, 1);
  EXPECT_TRUE(contains(run("smooth", "n=9 steps=2 x=random:n").explanation, "stay on the device"));
}

TEST_F(Fusion, ALoopThatMayEndEarlyIsAsLongAsItsBound) {
  load(kKept);
  for (const char* name : {"breaks", "tests"}) {
    const auto keeps = [&](const std::string& steps) {
      return contains(run(name, "n=9 a=all(1):n steps=" + steps, "c_cpu").explanation,
                      "stay on the device");
    };
    EXPECT_FALSE(keeps("31")) << name;
    EXPECT_TRUE(keeps("32")) << name;
  }
}

TEST_F(Fusion, PlacementKeepsResultsOnlyWhereTheMovedCodeCanRun) {
  mock_.clock = [](const MockWork& work) { return work.plugin == "c_far" ? 1e-6 : 0.1; };
  start_controlled({"c_far", "c_alt"}, {.device_mask = "c_cpu,c_gpu"});
  load(kKept);
  // This starts the card that has no double, which placement then prefers.
  const std::string values = "n=9 x=random:n steps=";
  EXPECT_EQ(count_in(run("smooth", values + "40", "c_far").explanation, "stay on the device"), 0);
  const Outcome outcome = run("smooth", values + "400", "auto");
  EXPECT_TRUE(contains(outcome.explanation, "stay on the device")) << outcome.explanation;
  EXPECT_EQ(std::ranges::count(mock_.work, "c_far", &MockWork::plugin), 0);
}

// A time loop around loops over four arrays, with scalar code between them.
std::string random_chain(std::mt19937& random) {
  const auto pick = [&](const std::vector<std::string>& of) { return of[random() % of.size()]; };
  const auto array = [&] { return pick({"a", "b", "c", "d"}); };
  const auto element = [&] {
    return array() + pick({"[i]", "[i]", "[i]", "[i]", "[i]", "[i + 1]", "[i + k]"});
  };
  std::string text =
      "unsigned f(int n, int m, int k, unsigned *a, unsigned *b, unsigned *c, "
      "unsigned *d) {\nunsigned s = 1, t = 2, u = 3;\nfor (int r = 0; r < 6; r++) {\n";
  for (int loops = 3 + static_cast<int>(random() % 3); loops > 0; loops--) {
    const std::string target = array() + "[i]";
    std::string value;
    // A loop that reads its own array elsewhere would be refused.
    while (value.empty() || count_in(value, target.substr(0, 2)) != count_in(value, target)) {
      value = element() + " * 3 + " + element() + pick({"", "", " + u", " + t"});
    }
    text += "#pragma omp parallel for reduction(+:s)\nfor (int i = 0; i < ";
    text += pick({"n", "n", "n", "m"}) + "; i++) ";
    text += pick({target + " = " + value, target + " += " + value, "s += " + value,
                  "if (" + target + " & 4) " + target + " = " + value});
    text += ";\n" + pick({"", "", "", "t = s * 5 + t;", "u += r;", "if (s & 1) u = t; else s = 7;",
                          "s = 0;", "if (r == 3) d[0] = t;", "{ unsigned *w = a; a = b; b = w; }"});
    text += '\n';
  }
  return text + "}\nreturn s + t + u;\n}\n";
}

TEST_F(Fusion, RandomChainsAgreeWithTheReference) {
  const char* seeds = std::getenv("PP_TEST_SEEDS");
  size_t fused = 0;
  size_t kept = 0;
  for (int seed = 0; seed < (seeds != nullptr ? std::atoi(seeds) : 6); seed++) {
    std::mt19937 random(seed);
    const std::string text = random_chain(random);
    SCOPED_TRACE(text);
    load("random.c", text);
    for (const std::string overlap : {"", "b=@a", "d=@c+1"}) {
      const std::string numbers =
          " k=" + std::to_string(random() % 2) + " m=n-" + std::to_string(random() % 2);
      const Outcome outcome =
          run("f", "n=37 a=random:n+2 b=random:n+2 c=random:n+2 d=random:n+2 " + overlap + numbers);
      fused += count_in(outcome.explanation, "fused:");
      kept += count_in(outcome.explanation, "stay on the device");
    }
  }
  EXPECT_GT(fused, 0);
  EXPECT_GT(kept, 0);
}

}  // namespace
}  // namespace pp::test
