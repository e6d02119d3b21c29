// Structs from an older or a newer header, through every entry point that takes or gives one. Each
// is a heap block of its exact size, so that a sanitizer sees any access past its end.
#include <dlfcn.h>
#include <perfport/plugin.h>

#include <algorithm>
#include <cstring>

#include "calls.hpp"
#include "runtime/fixture.hpp"

namespace pp::test {
namespace {

constexpr size_t kExcess = 24;
constexpr uint8_t kPoison = 0x77;

// The parameter is true for longer structs.
class Structs : public Runtime, public testing::WithParamInterface<bool> {
 protected:
  // If shorter, it ends at `cut`. Several items make an array.
  template <typename T>
  T* block(std::vector<T> items, size_t cut) {
    const size_t size = GetParam() ? sizeof(T) + kExcess : cut;
    Bytes& bytes = blocks_.emplace_back(items.size() * size, kPoison);
    for (size_t i = 0; i < items.size(); ++i) {
      items[i].struct_size = size;
      std::memcpy(&bytes[i * size], &items[i], std::min(size, sizeof(T)));
    }
    return reinterpret_cast<T*>(bytes.data());
  }

  // Has `fill` write into a block, and gives what arrived.
  template <typename T, typename Fill>
  T receive(size_t cut, const Fill& fill) {
    EXPECT_OK(fill(block<T>({T{}}, cut)));
    const Bytes& bytes = blocks_.back();
    const size_t known = std::min(bytes.size(), sizeof(T));
    T value{};
    std::memcpy(&value, bytes.data(), known);
    EXPECT_EQ(value.struct_size, bytes.size());
    EXPECT_EQ(Bytes(bytes.begin() + known, bytes.end()), Bytes(bytes.size() - known, kPoison));
    return value;
  }

  void open_with_block(const std::string& plugin) {
    install({plugin});
    const std::string plugins = dir_ / "plugins";
    const std::string cache = dir_ / "cache";
    const pp_context_desc desc{.plugin_path = plugins.c_str(),
                               .cache_dir = cache.c_str(),
                               .flags = PP_CONTEXT_ONLY_PLUGIN_PATH};
    pp_context* context = nullptr;
    check(pp_context_create(block<pp_context_desc>({desc}, offsetof(pp_context_desc, device_mask)),
                            &context));
    context_.reset(context);
  }

  std::vector<Bytes> blocks_;
};

#define GIVE(type, first_missing, ...) block<type>({__VA_ARGS__}, offsetof(type, first_missing))
#define TAKE(type, first_missing, function, ...) \
  receive<type>(offsetof(type, first_missing),   \
                [&](type* out) { return function(__VA_ARGS__, out); })

// The plugin's table and its description of the device are of another size too.
TEST_P(Structs, PassThroughTheCore) {
  const std::string plugin = GetParam() ? "long" : "short";
  open_with_block(plugin);
  EXPECT_EQ(TAKE(pp_plugin_info, remedy, pp_context_get_plugin, context_.get(), 0).name, plugin);
  EXPECT_STREQ(TAKE(pp_device_info, driver, pp_device_get_info, device(plugin.c_str())).target,
               "mock_1");

  program_.reset(apps::create<apps::Program>(
                     pp_program_create, context_.get(),
                     GIVE(pp_program_desc, code_size, {.dialect = "mock", .code = "source"}))
                     .release());
  const pp_step* steps = GIVE(pp_step, group_size, dispatch("set"), dispatch("mix"));
  // No field of a plan with steps can be missing, and a provider without `user` needs a static.
  static const pp_plan* plan = nullptr;
  plan = block<pp_plan>({{.dialect = "mock", .steps = steps, .step_count = 2}}, sizeof(pp_plan));
  const char* dialect = "mock";
  pp_provider provider{.dialects = &dialect, .dialect_count = 1};
  provider.provide = [](void*, pp_device*, const pp_launch_desc* launch, pp_plan_list* list) {
    EXPECT_EQ(launch->key, 0U) << "a provider may read the whole of its own struct";
    return pp_plan_list_add(list, plan);
  };

  const std::array<pp_access, 2> parameters{PP_ACCESS_DISCARD, PP_ACCESS_READ};
  const pp_kernel_desc* desc =
      GIVE(pp_kernel_desc, requirements, {.parameters = parameters.data(), .parameter_count = 2});
  for (const bool is_provided : {false, true}) {
    const auto kernel = apps::create<apps::Kernel>(pp_kernel_create, context_.get(), desc);
    EXPECT_OK(is_provided
                  ? pp_kernel_add_provider(kernel.get(), GIVE(pp_provider, destroy, provider))
                  : pp_kernel_add_plan(kernel.get(), plan));
    const auto out = make_buffer(5);
    MockLaunch launch(whole(out), {}, nullptr, 2);
    EXPECT_OK(pp_launch(kernel.get(), GIVE(pp_launch_desc, device, launch.desc), nullptr));
    EXPECT_EQ(read(whole(out)), Bytes(5, 8));
    launch.desc.struct_size = 0;
    EXPECT_TRUE(fails(pp_launch(kernel.get(), &launch.desc, nullptr), PP_ERROR_INVALID_ARGUMENT,
                      "struct_size"));
    const pp_plan* no_steps = GIVE(pp_plan, steps, {.dialect = "mock"});
    EXPECT_OK(pp_kernel_add_plan(kernel.get(), no_steps));
  }
  EXPECT_EQ(TAKE(pp_statistics, compiles, pp_context_get_statistics, context_.get()).launches, 2U);
}

TEST_P(Structs, PassThroughTheCompiler) {
  open_with_block("c_cpu");
  const std::string path = source_dir() / "tests/survival/kernels/extents.c";
  const auto module = apps::create<apps::Module>(
      pp_module_load, context_.get(), GIVE(pp_module_desc, text, {.path = path.c_str()}));
  EXPECT_STREQ(TAKE(pp_definition, has_directives, pp_module_get_definition, module.get(), 2).name,
               "sum_long");
  pp_function* function = nullptr;
  check(pp_module_find_function(module.get(), "sum_long", &function));
  EXPECT_STREQ(TAKE(pp_parameter, type, pp_function_get_parameter, function, 0).name, "n");

  const auto report = apps::create<apps::Report>(pp_report_create);
  const pp_value count = scalar(101, PP_TYPE_I64);
  const pp_call_desc desc{.arguments = &count, .argument_count = 1, .report = report.get()};
  pp_scalar sum{};
  EXPECT_OK(pp_function_call(function, GIVE(pp_call_desc, progress, desc), &sum));
  EXPECT_EQ(sum.u, 5050U);
  EXPECT_STREQ(TAKE(pp_loop_report, launches, pp_report_get_loop, report.get(), 0).device,
               "c_cpu:0");
}

TEST_P(Structs, PassThroughCompilingAhead) {
  std::filesystem::create_directory(dir_ / "plugins");
  std::filesystem::create_symlink(build_dir() / "lib/perfport/plugins/tbb.so",
                                  dir_ / "plugins/tbb.so");
  open_with_block("c_cpu");
  const std::string own = apps::query<pp_device_info>(pp_device_get_info, device("tbb")).target;
  const std::string target = "tbb:" + own.substr(0, own.find('+'));
  EXPECT_STREQ(
      TAKE(pp_device_info, target, pp_context_get_target, context_.get(), target.c_str()).dialect,
      PP_DIALECT_C);
  std::string bundle;
  EXPECT_OK(pp_module_bundle(load_kernels(context_.get(), "extents.c").get(),
                             GIVE(pp_bundle_desc, functions, {}), append, &bundle));
  const pp_module_desc desc{sizeof desc, "bundle", bundle.data(), bundle.size()};
  EXPECT_EQ(
      pp_module_count_definitions(apps::create<apps::Module>(pp_module_load, nullptr, &desc).get()),
      5U);
}

// As a core of another version would call a plugin that is built on the SDK.
TEST_P(Structs, PassThroughAPluginsTable) {
  std::filesystem::copy_file(build_dir() / "lib/perfport/plugins/tbb.so", dir_ / "tbb.so");
  const auto entry = reinterpret_cast<decltype(&pp_plugin_entry)>(
      dlsym(dlopen((dir_ / "tbb.so").c_str(), RTLD_NOW), "pp_plugin_entry"));
  const pp_services services{
      0, PP_ABI_MAJOR, PP_ABI_MINOR, pp_fail, [](int32_t, const char*) {}, [](const char*) {}};
  const pp_plugin& plugin = *entry(GIVE(pp_services, advise, services));
  std::string target;
  const auto keep_target = [](void* user, const pp_device_description* device) {
    *static_cast<std::string*>(user) = device->target;
  };
  check(plugin.enumerate(keep_target, &target));

  const std::string source = read_file(source_dir() / "tests/survival/kernels/entry.c");
  const pp_compile_request request{0, target.c_str(), source.c_str(), source.size()};
  std::string binary;
  const auto keep = [](void* user, const void* data, size_t size) {
    append(user, static_cast<const char*>(data), size);
  };
  check(plugin.compile(GIVE(pp_compile_request, flags, request), keep, &binary));

  pp_backend_device* device = nullptr;
  pp_backend_queue* queue = nullptr;
  pp_backend_module* module = nullptr;
  pp_binding binding{};
  pp_dispatch dispatch{0, nullptr, {3, 1, 1}, {1, 1, 1}, &binding, 1};
  EXPECT_NE(plugin.device_open(7, &device), PP_OK) << "a failure uses the services";
  check(plugin.device_open(0, &device));
  check(plugin.queue_create(device, &queue));
  check(plugin.module_load(device, binary.data(), binary.size(), &module));
  check(plugin.module_function(module, "number", &dispatch.function));
  check(plugin.memory_allocate(device, 3, &binding.memory));
  EXPECT_OK(plugin.dispatch(queue, GIVE(pp_dispatch, scalars, dispatch)));
  Bytes seen(3, kPoison);
  const pp_copy copy{0, {.host = seen.data()}, {.memory = binding.memory}, 3, 1};
  EXPECT_OK(plugin.copy(queue, GIVE(pp_copy, rows, copy)));
  check(plugin.queue_finish(queue));
  EXPECT_EQ(seen, GetParam() ? (Bytes{1, 2, 3}) : Bytes(3, kPoison)) << "a missing `rows` is 0";
  plugin.memory_free(device, binding.memory);
  plugin.module_unload(module);
  plugin.queue_destroy(queue);
  plugin.device_close(device);
}

INSTANTIATE_TEST_SUITE_P(Of, Structs, testing::Bool(),
                         [](const auto& each) { return each.param ? "Longer" : "Shorter"; });

}  // namespace
}  // namespace pp::test
