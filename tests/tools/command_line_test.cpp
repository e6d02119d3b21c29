// The command lines of the three tools, and what they say about bad ones.
#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>
#include <tuple>

#include "support/devices.hpp"
#include "support/environment.hpp"
#include "tool_test.hpp"

namespace pp::test {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

Json last_line(const ProcessResult& result) {
  return Json::parse(result.out.substr(result.out.rfind('\n', result.out.size() - 2) + 1));
}

class Pprun : public ToolTest {
 protected:
  // A copy of the tools and libraries with no plugin beside them.
  fs::path install_without_plugins() const {
    for (const char* part : {"bin", "lib"}) {
      fs::copy(build_dir() / part, folder_ / part, fs::copy_options::none);
    }
    return folder_ / "bin";
  }
};

TEST_F(Pprun, PassesNumbersExactly) {
  const std::vector<std::tuple<std::string, std::string, std::string>> cases = {
      {"echo_i32", "1e6", "1000000"},
      {"echo_i32", "-2147483648", "-2147483648"},
      {"echo_i32", "+12.50e1", "125"},
      {"echo_i32", "0x7f", "127"},
      {"echo_i32", "010", "10"},
      {"echo_i64", "-9223372036854775807", "-9223372036854775807"},
      {"echo_u64", "18446744073709551615", "18446744073709551615"},
      {"echo_u64", "9.007199254740993e15", "9007199254740993"},
      {"echo_bool", "true", "true"},
      {"echo_bool", "0", "false"},
      {"echo_f32", "0.1", "0.10000000149011612"},
      {"echo_f64", "0x1.8p1", "3.0"},
      {"echo_f64", "5e-324", "5e-324"},
      {"echo_f64", "-inf", "\"-inf\""},
      {"echo_f32", "nan", "\"nan\""}};
  for (const auto& [function, text, expected] : cases) {
    const ProcessResult result = call({function, "x=" + text, "--json"});
    ASSERT_TRUE(succeeded(result));
    EXPECT_EQ(last_line(result)["result"].dump(), expected) << text;
  }
}

TEST_F(Pprun, RefusesNumbersThatDoNotFit) {
  const std::vector<std::tuple<std::string, std::string, std::string>> cases = {
      {"echo_i32", "1.5", "not a whole number"},
      {"echo_i32", "1.00000000000000000000000001", "not a whole number"},
      {"echo_i32", "nan", "not a whole number"},
      {"echo_i32", "2147483648", "outside the range of int"},
      {"echo_i32", "inf", "outside the range"},
      {"echo_u8", "-1", "0 to 255"},
      {"echo_u64", "18446744073709551616", "outside the range"},
      {"echo_bool", "2", "outside the range"},
      {"echo_f32", "1e39", "too large for float"},
      {"echo_f64", "1e-999", "too small for double"},
      {"echo_f64", "1,5", "takes a number"},
      {"echo_i32", "zeros:4", "takes a number"}};
  for (const auto& [function, text, cause] : cases) {
    EXPECT_TRUE(refused(call({function, "x=" + text}), 2, {"x=" + text, cause}));
  }
}

TEST_F(Pprun, RefusesWrongUsage) {
  const std::vector<std::pair<Words, Words>> cases = {
      {{}, {"FUNCTION"}},
      {{"n=4"}, {"function's name"}},
      {{"increment", "n=4"}, {"missing", "'a'", "increment(long n, double *a)"}},
      {{"increment", "n=4", "a=zeros:4", "b=1"}, {"no parameter 'b'"}},
      {{"increment", "n=4", "n=5", "a=zeros:4"}, {"'n'", "twice"}},
      {{"increment", "n", "a=zeros:4"}, {"NAME=VALUE"}},
      {{"increment", "n=", "a=zeros:4"}, {"NAME=VALUE"}},
      {{"increment", "n=1", "a=3"}, {"takes an array", "a=values:3"}},
      {{"increment", "n=1", "a=zeros:4x"}, {"not a shape"}},
      {{"increment", "n=1", "a=random:-4"}, {"not a shape"}},
      {{"keep_u8", "a=values:1,256"}, {"256", "0 to 255"}},
      {{"increment", "n=1", "a=@n"}, {"type differs"}},
      {{"increment", "n=1", "a=@z"}, {"no parameter 'z'"}},
      {{"add", "n=1", "a=@b", "b=@a"}, {"cycle"}},
      {{"keep_several", "a=zeros:1", "b=@a", "c=@a", "other=@a"}, {"other=@a", "type differs"}},
      {{"echo_i32", "x=1", "--repeat", "0"}, {"--repeat"}},
      {{"echo_i32", "x=1", "--fp", "fast"}, {"--fp", "reorder"}},
      {{"echo_i32", "x=1", "--frobnicate"}, {"--frobnicate"}},
      {{"echo_i32", "x=1", "--out", "x=x.npy"}, {"not an array"}},
      {{"keep_u8", "a=zeros:1", "--out", "a"}, {"NAME=FILE"}}};
  for (const auto& [words, causes] : cases) {
    EXPECT_TRUE(refused(call(words), 2, causes));
  }
}

TEST_F(Pprun, TakesOptionsAndArgumentsInAnyOrder) {
  ASSERT_TRUE(succeeded(
      run("pprun", {"--out", "b=b.npy", kernel("arguments.c"), "--device=reference", "add",
                    "b=values:1,2", "--out", "a=a.npy", "n=2", "-D", "X", "a=values:10,20"})));
  EXPECT_EQ(load<double>("a.npy"), (std::vector<double>{10, 20}));
  EXPECT_EQ(load<double>("b.npy"), (std::vector<double>{11, 22}));
}

TEST_F(Pprun, PassesMacrosAndIncludeFolders) {
  const ProcessResult result = run("pprun", {kernel("configured.c"), "-DSCALE=7", "-D", "FLAG",
                                             "-I", kernel("include"), "configured"});
  ASSERT_TRUE(succeeded(result));
  EXPECT_TRUE(result.out.starts_with("result: 107\nconfigured: ")) << result;
}

TEST_F(Pprun, SharesABufferOnlyThroughAt) {
  ASSERT_TRUE(succeeded(call({"add", "n=2", "a=values:1,2", "b=@a", "--out", "a=a.npy"})));
  EXPECT_EQ(load<double>("a.npy"), (std::vector<double>{2, 4}));

  ASSERT_TRUE(succeeded(call({"add", "n=2", "a=a.npy", "b=a.npy", "--out", "a=same.npy"})));
  EXPECT_EQ(load<double>("same.npy"), (std::vector<double>{2, 4}));

  ASSERT_TRUE(succeeded(
      call({"keep_several", "a=@b", "b=@c", "c=values:7", "other=zeros:0", "--out", "a=c.npy"})));
  EXPECT_EQ(load<double>("c.npy"), std::vector<double>{7});
}

TEST_F(Pprun, RandomArraysRepeatAndDifferByParameter) {
  const Words words = {"keep_several", "a=random:50x100", "b=random:5e3", "c=@a", "other=zeros:0"};
  ASSERT_TRUE(succeeded(call(words + Words{"--out", "a=a.npy", "--out", "b=b.npy"})));
  ASSERT_TRUE(succeeded(call(words + Words{"--out", "a=again.npy"})));
  const std::vector<double> a = load<double>("a.npy");
  EXPECT_EQ(a, load<double>("again.npy"));
  EXPECT_NE(a, load<double>("b.npy"));
  const std::set<double> distinct(a.begin(), a.end());
  ASSERT_EQ(distinct.size(), 5000U);
  EXPECT_GE(*distinct.begin(), 0);
  EXPECT_GT(*distinct.rbegin(), 0.99);
  EXPECT_LT(*distinct.rbegin(), 1);

  ASSERT_TRUE(succeeded(call({"keep_i32", "a=random:1e4", "--out", "a=i.npy"})));
  const std::vector<int> integers = load<int>("i.npy");
  EXPECT_EQ(std::ranges::min(integers), 0);
  EXPECT_EQ(std::ranges::max(integers), 255);
}

TEST_F(Pprun, ExplainsBeforeTheJsonLine) {
  const ProcessResult result = run("pprun", {example("heat.c"), "heat", "n=9", "steps=3",
                                             "u=random:9x9", "v=zeros:9x9", "--explain", "--json"});
  ASSERT_TRUE(succeeded(result));
  EXPECT_EQ(result.err, "");
  const Json json = last_line(result);
  EXPECT_TRUE(json["result"].is_null());
  EXPECT_GT(json["seconds"].get<double>(), 0);
  EXPECT_TRUE(json["compiles"].is_number_unsigned());
  EXPECT_TRUE(json["bytes_moved"].is_number_unsigned());
  ASSERT_EQ(json["loops"].size(), 1U);
  const Json& loop = json["loops"][0];
  EXPECT_EQ(loop["launches"], 3);
  EXPECT_TRUE(is_present(loop["device"]));
  EXPECT_TRUE(contains(result.out, "heat.c:" + loop["line"].dump() + ": loop on " +
                                       loop["device"].get<std::string>() + ", 3 launches"));

  // The text and the JSON tell the same.
  EXPECT_GT(loop["roofline_share"].get<double>(), 0);
  EXPECT_TRUE(contains(result.out, "%  " + loop["ceiling"].get<std::string>()));
  const std::string schedule = loop["schedule"];
  EXPECT_TRUE(contains(result.out, "\n  schedule   " + schedule.substr(0, schedule.find(';'))));
  std::vector<std::string> chosen;
  for (const Json& candidate : loop["candidates"]) {
    const std::string device = candidate["device"];
    EXPECT_TRUE(contains(result.out, "\n             " + device));
    EXPECT_NE(candidate["reason"].get<std::string>(), "");
    if (candidate["chosen"].get<bool>()) {
      chosen.push_back(device);
      EXPECT_TRUE(contains(result.out, device + " *"));
      EXPECT_EQ(candidate["samples"], 3);
    }
  }
  EXPECT_EQ(chosen, Words{loop["device"].get<std::string>()});
}

TEST_F(Pprun, TracesEachLaunchOrRefusesToRun) {
  const Words words = {example("heat.c"), "heat", "n=9", "steps=50", "u=random:9x9", "v=zeros:9x9"};
  ASSERT_TRUE(succeeded(run_in_shell(R"(PP_TRACE=trace.json "$@")", "pprun", words)));
  const Json events = Json::parse(read_file(folder_ / "trace.json"))["traceEvents"];
  const auto is_launch = [](const Json& event) { return event.value("cat", "") == "launch"; };
  EXPECT_EQ(std::ranges::count_if(events, is_launch), 50);
  EXPECT_TRUE(refused(run_in_shell(R"(PP_TRACE=absent/trace.json "$@")", "pprun", words), 1,
                      {"absent/trace.json", "No such file"}));
}

TEST_F(Pprun, ListsSequentialLoopsApart) {
  const ProcessResult result = call({"prefix_sum", "n=1e5", "a=random:1e5", "--json"}, "auto");
  ASSERT_TRUE(succeeded(result));
  EXPECT_EQ(last_line(result)["loops"].size(), 0U);
  EXPECT_EQ(last_line(result)["sequential_loops"].size(), 1U);
}

TEST_F(Pprun, TheOptionOverridesTheEnvironmentsDevice) {
  const Words words = {kernel("arguments.c"), "increment", "n=4", "a=zeros:4", "--json"};
  {
    const ScopedEnv device("PP_DEVICE", "reference");
    EXPECT_EQ(last_line(run("pprun", words))["loops"][0]["device"], "reference");
  }
  const ScopedEnv device("PP_DEVICE", "nonesuch");
  EXPECT_TRUE(refused(run("pprun", words), 1, {"nonesuch"}));
  EXPECT_TRUE(succeeded(run("pprun", words + Words{"--device", "auto"})));
}

TEST_F(Pprun, FailuresLeaveTheOutputWhole) {
  write_file(folder_ / "out.npy", "precious");
  write_file(folder_ / "bad.c", "void f(double *a) {\n  a[0] = 1 +;\n}\n");
  const Words out = {"--out", "a=out.npy"};
  const ProcessResult syntax = run("pprun", Words{"bad.c", "f", "a=zeros:1"} + out);
  EXPECT_TRUE(refused(syntax, 1, {": error: "}));
  EXPECT_TRUE(syntax.err.starts_with("bad.c:2:")) << syntax;
  EXPECT_TRUE(refused(run("pprun", Words{"absent.c", "f"} + out), 1, {"absent.c"}));
  EXPECT_TRUE(refused(call(Words{"nonesuch"} + out), 1, {"nonesuch"}));
  for (const char* device : {"auto", "reference"}) {
    EXPECT_TRUE(refused(call(Words{"increment", "n=5", "a=zeros:4"} + out, device), 1, {"'a'"}));
  }
  for (const char* device : {"nonesuch", "tbb:99"}) {
    EXPECT_TRUE(refused(call(Words{"increment", "n=4", "a=zeros:4"} + out, device), 1, {device}));
  }
  for (const char* array : {"a=random:1e15", "a=zeros:1e15"}) {
    EXPECT_TRUE(refused(call(Words{"keep_f64", array} + out), 1, {array, "memory"}));
  }
  EXPECT_TRUE(refused(call(Words{"keep_f64", "a=zeros:1e10x1e10"} + out), 1, {"too large"}));
  EXPECT_EQ(read_file(folder_ / "out.npy"), "precious");
}

TEST_F(Pprun, NamesAMissingCompiler) {
  const ScopedEnv cache("PP_CACHE_DIR", (folder_ / "cache").string());
  const ScopedEnv path("PATH", folder_.path().string());
  const ScopedEnv compiler("PP_CC", std::nullopt);
  EXPECT_TRUE(refused(call({"increment", "n=4", "a=zeros:4"}, "tbb"), 1, {"tbb", "compiler"}));
}

TEST_F(Pprun, WithoutPluginsOnlyReferenceRuns) {
  const ScopedEnv plugins("PP_PLUGIN_PATH", std::nullopt);
  const fs::path bin = install_without_plugins();
  const Words words = {bin / "pprun", kernel("arguments.c"), "increment", "n=4", "a=zeros:4"};
  EXPECT_TRUE(refused(run_process(words), 1, {"plugin"}));
  EXPECT_TRUE(succeeded(run_process(words + Words{"--device", "reference"})));

  const ProcessResult info = run_process({bin / "ppinfo", "--json"});
  ASSERT_TRUE(succeeded(info));
  EXPECT_EQ(Json::parse(info.out)["plugins"], Json::array());
  EXPECT_EQ(Json::parse(info.out)["devices"], Json::array());
}

TEST_F(Pprun, PrintsALocatedLaunchFailureAsItStands) {
  const ScopedEnv plugins("PP_PLUGIN_PATH", std::nullopt);
  const ProcessResult result = run_process({install_without_plugins() / "pprun", example("saxpy.c"),
                                            "saxpy", "n=4", "a=2", "x=zeros:4", "y=zeros:4"});
  EXPECT_TRUE(refused(result, 1, {": error: "}));
  EXPECT_TRUE(result.err.starts_with(example("saxpy.c") + ':')) << result;
}

TEST_F(Pprun, NamesTheMissingCompilerAndLinker) {
  const Words ids = device_ids();
  if (std::ranges::count(ids, "tbb:0") == 0 || std::ranges::count(ids, "cuda:0") != 0) {
    GTEST_SKIP() << "needs the tbb plugin, and no GPU to fall back on";
  }
  const ScopedEnv compiler("PP_CC", std::nullopt);
  const ScopedEnv compiler_path("COMPILER_PATH", std::nullopt);
  const ScopedEnv kernel_cache("POCL_CACHE_DIR", folder_ / "pocl");
  const bool has_pocl = contains(run("ppinfo", {"--json"}).out, "Portable Computing Language");
  for (const std::optional<std::string>& value : {std::optional<std::string>("/nope"), {}}) {
    const ScopedEnv path("PATH", value);
    const ProcessResult result =
        run("pprun", {example("saxpy.c"), "saxpy", "n=4", "a=2", "x=zeros:4", "y=zeros:4"});
    EXPECT_TRUE(refused(result, 1, {"no C compiler"}));
    EXPECT_TRUE(!has_pocl || contains(result.err, "ld is not on PATH")) << result;
  }
}

using Tools = ToolTest;

TEST_F(Tools, PpbenchNamesItselfInUsageErrors) {
  for (const char* word : {"--nonesuch", "nonesuch", "--samples=0"}) {
    const ProcessResult result = run("ppbench", {word});
    EXPECT_TRUE(refused(result, 2, {"ppbench --help"}));
    EXPECT_TRUE(result.err.starts_with("ppbench: error: ")) << result;
  }
}

TEST_F(Tools, AnswerHelpAndVersion) {
  for (const char* name : {"ppinfo", "pprun", "ppcc", "ppbench"}) {
    const ProcessResult result = run(name, {"--help"});
    EXPECT_TRUE(succeeded(result));
    EXPECT_TRUE(contains(result.out, name));
    EXPECT_TRUE(refused(run(name, {"--nonesuch"}), 2, {"--help"}));
    const ProcessResult version = run(name, {"--version"});
    EXPECT_TRUE(succeeded(version));
    EXPECT_TRUE(version.out.starts_with(std::string(name) + " ")) << version;
  }
}

TEST_F(Tools, FailWhenTheirOutputCannotBeWritten) {
  const std::string closed_pipe = R"(mkfifo pipe; exec 3<>pipe 4>pipe 3<&-; rm pipe; "$@" >&4)";
  const Words call = {kernel("arguments.c"), "keep_f64", "a=zeros:1", "--out", "a=a.npy"};
  for (const std::string& script : {closed_pipe, std::string(R"("$@" >/dev/full)")}) {
    EXPECT_TRUE(refused(run_in_shell(script, "ppinfo", {}), 1, {"standard output"}));
    EXPECT_TRUE(refused(run_in_shell(script, "ppcc", {example("dot.c"), "--emit", "c"}), 1,
                        {"standard output"}));
    EXPECT_TRUE(refused(run_in_shell(script, "pprun", call), 1, {"standard output"}));
    EXPECT_FALSE(fs::exists(folder_ / "a.npy"));
  }
}

using Ppinfo = ToolTest;

TEST_F(Ppinfo, GroupsEveryRouteUnderItsHardware) {
  const ProcessResult result = run("ppinfo", {"--json"});
  ASSERT_TRUE(succeeded(result));
  const std::string text = run("ppinfo", {}).out;
  const Json json = Json::parse(result.out);
  Words routes;
  int cpus = 0;
  for (const Json& device : json["devices"]) {
    EXPECT_EQ(device["id"], device["routes"][0]["id"]);
    EXPECT_TRUE(contains(text, device["name"]));
    cpus += device["kind"] == "cpu" ? 1 : 0;
    for (const Json& route : device["routes"]) {
      routes.push_back(route["id"]);
      EXPECT_TRUE(contains(text, route["id"]));
      EXPECT_GT(route["capabilities"]["compute_units"], 0);
    }
  }
  EXPECT_EQ(routes, device_ids());
  EXPECT_EQ(cpus, 1);
}

TEST_F(Ppinfo, GivesTheReasonForABadPluginOfAnyName) {
  write_file(folder_ / "odd \"\xff.so", "not a library");
  const ScopedEnv path("PP_PLUGIN_PATH", folder_.path().string());
  const ProcessResult result = run("ppinfo", {"--json"});
  ASSERT_TRUE(succeeded(result));
  const Json plugins = Json::parse(result.out)["plugins"];
  const auto odd = std::ranges::find_if(plugins, [](const Json& plugin) {
    return plugin["path"].get<std::string>().find("odd \"") != std::string::npos;
  });
  ASSERT_NE(odd, plugins.end());
  EXPECT_EQ((*odd)["usable"], false);
  EXPECT_NE((*odd)["reason"], "");
  EXPECT_TRUE(contains(run("ppinfo", {}).out, "not usable: "));
}

using Ppcc = ToolTest;

TEST_F(Ppcc, ChecksTheFunctionsWithDirectives) {
  const ProcessResult heat = run("ppcc", {example("heat.c"), "--check"});
  EXPECT_TRUE(succeeded(heat));
  EXPECT_TRUE(contains(heat.out, "heat: taken\nseed_plate: taken\n"));
  EXPECT_EQ(run("ppcc", {kernel("refused.c"), "fine", "--check"}).out, "fine: taken\n");
  EXPECT_EQ(run("ppcc", {"-DSCALE=1", "-DFLAG", "-I" + kernel("include"), "--fp", "exact",
                         kernel("configured.c"), "--check"})
                .out,
            "configured: taken\n");
}

TEST_F(Ppcc, ReportsEveryRefusal) {
  const ProcessResult result = run("ppcc", {kernel("refused.c"), "--emit", "cuda"});
  EXPECT_TRUE(refused(result, 1, {"refused.c:5:", "refused.c:19:"}));
  EXPECT_FALSE(contains(result.err, "goto"));
}

TEST_F(Ppcc, RefusesWrongUsage) {
  const Words file = {example("dot.c")};
  EXPECT_TRUE(refused(run("ppcc", file), 2, {"--check"}));
  EXPECT_TRUE(refused(run("ppcc", file + Words{"--check", "--emit", "c"}), 2, {"either"}));
  EXPECT_TRUE(refused(run("ppcc", file + Words{"--emit", "cobol"}), 2, {"cobol", "opencl-c"}));
  EXPECT_TRUE(refused(run("ppcc", file + Words{"nonesuch", "--check"}), 1, {"nonesuch"}));
  write_file(folder_ / "empty.c", "");
  EXPECT_TRUE(refused(run("ppcc", {"empty.c", "--check"}), 1, {"empty.c", "no function"}));
}

TEST_F(Ppcc, EmitsEveryDialect) {
  const std::vector<std::pair<std::string, std::string>> marks = {
      {"cuda", "__global__"}, {"hip", "__global__"}, {"opencl-c", "__kernel"}, {"ir", "heat"}};
  for (const auto& [dialect, mark] : marks) {
    EXPECT_TRUE(contains(run("ppcc", {example("heat.c"), "--emit", dialect}).out, mark));
  }
  write_file(folder_ / "emitted.c", run("ppcc", {example("heat.c"), "--emit", "c"}).out);
  EXPECT_TRUE(succeeded(
      run_process({"cc", "-c", "-pedantic-errors", "-std=gnu11", "emitted.c"}, folder_.path())));
}

TEST_F(Ppcc, EmitsFusedStepsThatCompile) {
  const std::string file = source_dir() / "tests/bundle/steps.c";
  for (const char* dialect : {"cuda", "opencl-c", "c"}) {
    const std::string code = run("ppcc", {file, "--emit", dialect}).out;
    EXPECT_TRUE(contains(code, "_smooth_steps_from_line")) << dialect;
    write_file(folder_ / "emitted.c", code);
  }
  EXPECT_TRUE(succeeded(
      run_process({"cc", "-c", "-pedantic-errors", "-std=gnu11", "emitted.c"}, folder_.path())));
}

}  // namespace
}  // namespace pp::test
