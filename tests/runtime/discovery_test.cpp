// Finding plugins, naming devices, and what is cached between runs.
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <map>

#include "fixture.hpp"

namespace pp::test {
namespace {

namespace fs = std::filesystem;

class Discovery : public Runtime {
 protected:
  int probes_after_another_run(const std::string& plugin) {
    open();
    devices();
    return count(plugin + " enumerate in a probe");
  }

  // Runs a program in a new context, and tells whether it had to be compiled.
  bool compiles(const pp_program_desc& desc, const char* cache_dir = nullptr) {
    open({.cache_dir = cache_dir});
    const auto program = make_program(desc);
    const auto kernel = make_bare_kernel();
    const pp_step step{.struct_size = sizeof(step),
                       .kind = PP_STEP_DISPATCH,
                       .program = program.get(),
                       .entry = "mix"};
    const pp_plan plan{
        .struct_size = sizeof(plan), .dialect = "mock", .steps = &step, .step_count = 1};
    check(pp_kernel_add_plan(kernel.get(), &plan));
    const auto out = make_buffer(3);
    check(MockLaunch(whole(out), {}, nullptr, 7).run(kernel));
    EXPECT_EQ(read(whole(out)), Bytes(3, 7));
    return statistics().compiles != 0;
  }
};

TEST_F(Discovery, RanksHardwareAndRoutes) {
  start({"alt", "cpu", "cpu2", "far", "gpu"});
  EXPECT_EQ(devices(), (Names{"gpu:0@0", "alt:0@0", "far:0@1", "cpu:0@2", "cpu2:0@2"}));
  EXPECT_EQ(pp_device_capability(device("gpu"), PP_CAP_COMPUTE_UNITS), 100);
  EXPECT_EQ(pp_device_capability(device("gpu"), "unheard of"), 0);
}

TEST_F(Discovery, EveryBadFileKeepsItsReason) {
  start({"abort_enumerate", "all", "auto", "chatty", "crash_entry", "exit_enumerate", "future",
         "incomplete"});
  write_file(dir_ / "plugins/empty.so", "");
  write_file(dir_ / "plugins/odd name\n.so", "text");
  write_file(dir_ / "plugins/notes.txt", "text");
  fs::create_directory(dir_ / "plugins/folder.so");
  fs::create_symlink("nowhere", dir_ / "plugins/dangling.so");
  fs::create_symlink(build_dir() / "lib/libperfport.so", dir_ / "plugins/library.so");
  const std::map<std::string, std::string> expected{
      {"abort_enumerate", "signal 6"},
      {"all", "reserved"},
      {"auto", "reserved"},
      {"crash_entry", "signal 11"},
      {"exit_enumerate", "status 3"},
      {"future", "ABI 2.0, but this library has ABI 1"},
      {"incomplete", "fill"},
      {"empty", "empty"},
      {"odd name\n", "cannot be loaded: /"},
      {"folder", "not a regular file"},
      {"dangling", "cannot be opened"},
      {"library", "pp_plugin_entry"}};
  auto found = reasons();
  EXPECT_EQ(found.size(), expected.size() + 1);
  for (const auto& [name, reason] : expected) {
    EXPECT_TRUE(contains(found["plugins/" + name + ".so"], reason));
  }
  EXPECT_EQ(devices(), Names{"chatty:0@0"});
  EXPECT_EQ(count("future enumerate in a probe"), 0);
}

TEST_F(Discovery, TheFirstFolderShadowsLaterOnes) {
  install({"cpu"}, "first");
  install({"cpu", "gpu"}, "second");
  const std::string first = dir_ / "first";
  const std::string path = ":" + first + "::" + (dir_ / "second").native() + ":" + first + "/.";
  open({.plugin_path = path.c_str()});
  auto found = reasons();
  EXPECT_EQ(found.size(), 3U);
  EXPECT_TRUE(contains(found["second/cpu.so"], "shadowed by " + first));
  EXPECT_EQ(devices(), (Names{"gpu:0@0", "cpu:0@1"}));
}

TEST_F(Discovery, NeverLooksInTheCurrentDirectory) {
  install({"cpu"});
  const fs::path before = fs::current_path();
  fs::current_path(dir_ / "plugins");
  open({.plugin_path = "::"});
  EXPECT_TRUE(reasons().empty());
  fs::current_path(before);
}

TEST_F(Discovery, LoadsAPluginOnlyWhenItsDeviceIsChosen) {
  start({"cpu", "gpu"});
  const auto is_loaded = [&](const char* file) {
    return dlopen((dir_ / "plugins" / file).c_str(), RTLD_NOW | RTLD_NOLOAD) != nullptr;
  };
  devices();
  EXPECT_FALSE(is_loaded("cpu.so"));
  const auto out = make_buffer(100);
  EXPECT_OK(MockLaunch(whole(out), {}, nullptr).run(make_kernel("mix")));
  EXPECT_TRUE(is_loaded("cpu.so"));
  EXPECT_FALSE(is_loaded("gpu.so"));
}

TEST_F(Discovery, NamesWhatIsWrongWithADeviceName) {
  const ScopedEnv absent("MOCK_ABSENT", "gpu");
  start({"cpu", "gpu"});
  EXPECT_EQ(device("auto"), nullptr);
  EXPECT_EQ(device(nullptr), nullptr);
  EXPECT_EQ(device("cpu:0"), device("cpu"));
  pp_device* found = nullptr;
  for (const char* name : {"tpu", "cpu:1", "cpu:", "cpu:x"}) {
    EXPECT_TRUE(fails(pp_context_find_device(context_.get(), name, &found), PP_ERROR_NOT_FOUND,
                      "the devices are cpu:0"));
  }
  EXPECT_TRUE(fails(pp_context_find_device(context_.get(), "gpu:0", &found), PP_ERROR_NO_DEVICE,
                    "no card is plugged in \xff"));
}

TEST_F(Discovery, WithNoDeviceALaunchSaysWhy) {
  open();
  EXPECT_TRUE(fails(MockLaunch({}, {}, nullptr).run(make_kernel("mix")), PP_ERROR_NO_DEVICE,
                    "no plugin was found in " + (dir_ / "plugins").native()));
  start({"exit_enumerate"});
  EXPECT_TRUE(fails(MockLaunch({}, {}, nullptr).run(make_kernel("mix")), PP_ERROR_NO_DEVICE,
                    "exit_enumerate.so: it exited"));
  EXPECT_FALSE(contains(pp_last_error(), "\n")) << "a single cause is on the first line";
}

TEST_F(Discovery, ProbesAgainOnlyAfterAChange) {
  install({"gpu"});
  EXPECT_EQ(probes_after_another_run("gpu"), 1);
  EXPECT_EQ(probes_after_another_run("gpu"), 1);
  {
    const ScopedEnv compiler("MOCK_COMPILER", dir_ / "cc");
    EXPECT_EQ(probes_after_another_run("gpu"), 2);
    write_file(dir_ / "cc", "installed");
    EXPECT_EQ(probes_after_another_run("gpu"), 3);
  }
  EXPECT_EQ(probes_after_another_run("gpu"), 3);
  write_file(dir_ / "plugins/gpu.so", read_file(dir_ / "plugins/gpu.so") + "upgraded");
  EXPECT_EQ(probes_after_another_run("gpu"), 4);
}

TEST_F(Discovery, ACachedFailureIsCheckedAgainWhenItMatters) {
  const ScopedEnv absent("MOCK_ABSENT", "gpu");
  install({"gpu"});
  EXPECT_EQ(probes_after_another_run("gpu"), 1);
  EXPECT_EQ(probes_after_another_run("gpu"), 2) << "nothing else is usable";
  install({"cpu"});
  const int settled = probes_after_another_run("gpu");
  EXPECT_EQ(probes_after_another_run("gpu"), settled);
  open();
  EXPECT_ANY_THROW(device("gpu"));
  EXPECT_EQ(count("gpu enumerate in a probe"), settled + 1);
  open();
  reasons();
  EXPECT_EQ(count("gpu enumerate in a probe"), settled + 2);
  EXPECT_EQ(count("cpu enumerate in a probe"), 2) << "at first, and for the list of plugins";
}

TEST_F(Discovery, EachInputOfTheCodeKeyMisses) {
  install({"cpu"});
  const char* option = "-DX";
  for (const pp_program_desc& desc :
       std::vector<pp_program_desc>{{},
                                    {.code = "other"},
                                    {.code = "#include <stdint.h>"},
                                    {.flags = PP_COMPILE_NO_FUSING},
                                    {.options = &option, .option_count = 1},
                                    {.generator = "emitter 2"}}) {
    EXPECT_TRUE(compiles(desc));
    EXPECT_FALSE(compiles(desc));
  }
  const ScopedEnv compiler("MOCK_COMPILER", "mockcc 2");
  EXPECT_TRUE(compiles({}));
}

TEST_F(Discovery, CodeThatReadsFilesIsNotCached) {
  install({"cpu"});
  const char* option = "-include";
  for (const pp_program_desc& desc :
       std::vector<pp_program_desc>{{.code = "int x;\n #  include \"mine.h\""},
                                    {.code = "#include <mine.h>"},
                                    {.options = &option, .option_count = 1}}) {
    EXPECT_TRUE(compiles(desc));
    EXPECT_TRUE(compiles(desc));
  }
}

TEST_F(Discovery, ADamagedCacheHeals) {
  install({"cpu"});
  compiles({});
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(dir_ / "cache")) {
    if (entry.is_regular_file()) {
      fs::resize_file(entry, entry.file_size() - 9);
    }
  }
  EXPECT_TRUE(compiles({}));
  EXPECT_FALSE(compiles({}));
  EXPECT_EQ(count("cpu enumerate in a probe"), 2);
}

TEST_F(Discovery, AnUnwritableCacheIsNoError) {
  install({"cpu"});
  write_file(dir_ / "file", "not a folder");
  EXPECT_TRUE(compiles({}, (dir_ / "file/cache").c_str()));
}

TEST_F(Discovery, AForkedChildGetsANamedError) {
  start({"cpu"});
  const auto kernel = make_kernel("mix");
  auto out = make_buffer(4);
  EXPECT_OK(MockLaunch(whole(out), {}, nullptr, 1).run(kernel));
  const pid_t child = fork();
  if (child == 0) {
    const bool named =
        fails(MockLaunch(whole(out), {}, nullptr).run(kernel), PP_ERROR_UNSUPPORTED, "fork");
    out.reset();
    _exit(named ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(read(whole(out)), Bytes(4, 1));
}

}  // namespace
}  // namespace pp::test
