#include "fixture.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <fstream>
#include <random>

namespace {

thread_local uint64_t allocations = 0;

}  // namespace

// A sanitizer brings operators of its own, which must stay paired.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
extern "C" [[gnu::visibility("default")]] void __sanitizer_malloc_hook(const volatile void*,
                                                                       size_t) {
  ++allocations;
}
#else
void* operator new(size_t size) {
  return operator new (size, std::align_val_t{16});
}

void* operator new(size_t size, std::align_val_t alignment) {
  ++allocations;
  void* block = nullptr;
  if (posix_memalign(&block, std::max<size_t>(static_cast<size_t>(alignment), 16), size) != 0) {
    throw std::bad_alloc();
  }
  return block;
}

void operator delete(void* block) noexcept {
  std::free(block);
}
void operator delete(void* block, size_t /*size*/) noexcept {
  std::free(block);
}
void operator delete(void* block, std::align_val_t /*alignment*/) noexcept {
  std::free(block);
}
#endif

namespace pp::test {

uint64_t allocation_count() {
  return allocations;
}

void check(pp_status status) {
  if (status != PP_OK) {
    throw std::runtime_error(pp_last_error());
  }
}

testing::AssertionResult contains(const std::string& text, const std::string& part) {
  return testing::AssertionResult(text.find(part) != std::string::npos)
         << "looked for '" << part << "' in '" << text << "'";
}

testing::AssertionResult fails(pp_status status, pp_status expected, const std::string& part) {
  if (status != expected) {
    return testing::AssertionFailure() << "status " << status << ": " << pp_last_error();
  }
  return contains(pp_last_error(), part);
}

Bytes random_bytes(size_t size, unsigned seed) {
  Bytes bytes(size);
  uint8_t* data = bytes.data();
  uint64_t state = std::mt19937_64(seed)();
  for (size_t i = 0; i < size; ++i) {
    state = state * 6364136223846793005U + 1;
    data[i] = static_cast<uint8_t>(state >> 56);
  }
  return bytes;
}

pp_view whole(const Handle<pp_buffer>& buffer) {
  return {buffer.get(), 0, pp_buffer_size(buffer.get())};
}

Bytes read(pp_view view) {
  Bytes bytes(view.size, 0xee);
  check(pp_buffer_read(view, bytes.data()));
  return bytes;
}

std::string id_of(pp_device* device) {
  pp_device_info info = PP_INIT(pp_device_info);
  check(pp_device_get_info(device, &info));
  return info.id;
}

MockLaunch::MockLaunch(pp_view out, pp_view in, pp_device* device, uint64_t k)
    : arguments{out, in},
      scalars{.k = k},
      desc{.struct_size = sizeof(desc),
           .arguments = arguments.data(),
           .argument_count = arguments.size(),
           .scalars = &scalars,
           .scalars_size = sizeof(scalars),
           .extent = {out.size},
           .device = device} {}

void Runtime::install(const Names& plugins, const std::string& folder) {
  std::filesystem::create_directories(dir_ / folder);
  for (const std::string& name : plugins) {
    std::filesystem::copy_file(build_dir() / "tests/mock/mock.so", dir_ / folder / (name + ".so"),
                               std::filesystem::copy_options::overwrite_existing);
  }
}

void Runtime::open(pp_context_desc desc) {
  const std::string plugins = dir_ / "plugins";
  const std::string cache = dir_ / "cache";
  desc.struct_size = sizeof(desc);
  desc.plugin_path = desc.plugin_path != nullptr ? desc.plugin_path : plugins.c_str();
  desc.cache_dir = desc.cache_dir != nullptr ? desc.cache_dir : cache.c_str();
  desc.flags = PP_CONTEXT_ONLY_PLUGIN_PATH;
  pp_context* context = nullptr;
  check(pp_context_create(&desc, &context));
  context_.reset(context);
}

void Runtime::start(const Names& plugins, uint64_t memory_limit) {
  install(plugins);
  open({.memory_limit = memory_limit});
}

void Runtime::start_controlled(const Names& plugins, pp_context_desc desc) {
  install(plugins);
  attach(plugins, &mock_);
  open(desc);
}

void Runtime::attach(const Names& plugins, MockControl* control) {
  for (const std::string& name : plugins) {
    void* copy = dlopen((dir_ / "plugins" / (name + ".so")).c_str(), RTLD_NOW);
    reinterpret_cast<decltype(&pp_mock_attach)>(dlsym(copy, "pp_mock_attach"))(control);
  }
}

std::map<std::string, std::string> Runtime::reasons() {
  size_t plugins = 0;
  check(pp_context_count_plugins(context_.get(), &plugins));
  std::map<std::string, std::string> result;
  for (size_t i = 0; i < plugins; ++i) {
    pp_plugin_info info = PP_INIT(pp_plugin_info);
    check(pp_context_get_plugin(context_.get(), i, &info));
    EXPECT_EQ(info.usable != 0, *info.reason == '\0');
    EXPECT_EQ(info.usable != 0, *info.remedy == '\0') << info.reason;
    result[std::filesystem::path(info.path).lexically_relative(dir_.path())] = info.reason;
  }
  return result;
}

Names Runtime::devices() {
  size_t total = 0;
  check(pp_context_count_devices(context_.get(), &total));
  Names result;
  for (size_t i = 0; i < total; ++i) {
    pp_device* each = nullptr;
    pp_device_info info = PP_INIT(pp_device_info);
    check(pp_context_get_device(context_.get(), i, &each));
    check(pp_device_get_info(each, &info));
    result.push_back(std::string(info.id) + "@" + std::to_string(info.hardware));
  }
  return result;
}

pp_device* Runtime::device(const char* name) {
  pp_device* found = nullptr;
  check(pp_context_find_device(context_.get(), name, &found));
  return found;
}

pp_statistics Runtime::statistics() {
  pp_statistics result = PP_INIT(pp_statistics);
  check(pp_context_get_statistics(context_.get(), &result));
  return result;
}

int Runtime::count(const std::string& line) {
  std::ifstream file(dir_ / "journal");
  int matches = 0;
  for (std::string each; std::getline(file, each);) {
    matches += each == line ? 1 : 0;
  }
  return matches;
}

Handle<pp_buffer> Runtime::make_buffer(uint64_t size) {
  pp_buffer* buffer = nullptr;
  check(pp_buffer_create(context_.get(), size, &buffer));
  return Handle<pp_buffer>(buffer);
}

Handle<pp_buffer> Runtime::make_buffer(const Bytes& bytes) {
  Handle<pp_buffer> buffer = make_buffer(bytes.size());
  check(pp_buffer_write(whole(buffer), bytes.data()));
  return buffer;
}

Handle<pp_program> Runtime::make_program(pp_program_desc desc) {
  desc.struct_size = sizeof(desc);
  desc.dialect = "mock";
  desc.code = desc.code != nullptr ? desc.code : "source";
  pp_program* program = nullptr;
  check(pp_program_create(context_.get(), &desc, &program));
  return Handle<pp_program>(program);
}

Handle<pp_kernel> Runtime::make_bare_kernel(pp_access out,
                                            const std::vector<pp_capability>& requirements) {
  const std::array<pp_access, 2> parameters{out, PP_ACCESS_READ};
  const pp_kernel_desc desc{.struct_size = sizeof(desc),
                            .name = "sample",
                            .parameters = parameters.data(),
                            .parameter_count = parameters.size(),
                            .requirements = requirements.data(),
                            .requirement_count = requirements.size()};
  pp_kernel* kernel = nullptr;
  check(pp_kernel_create(context_.get(), &desc, &kernel));
  return Handle<pp_kernel>(kernel);
}

Handle<pp_kernel> Runtime::make_kernel(const char* entry) {
  Handle<pp_kernel> kernel =
      make_bare_kernel(entry == std::string("set") ? PP_ACCESS_DISCARD : PP_ACCESS_READ_WRITE);
  check(pp_kernel_add_source(kernel.get(), "mock", "source", entry, 1));
  return kernel;
}

pp_step Runtime::dispatch(const char* entry, const std::vector<uint32_t>& slots) {
  if (!program_) {
    program_ = make_program();
  }
  pp_step made = step(PP_STEP_DISPATCH, slots);
  made.program = program_.get();
  made.entry = entry;
  return made;
}

pp_step Runtime::step(pp_step_kind kind, const std::vector<uint32_t>& slots, uint64_t size) {
  const std::vector<uint32_t>& kept = slot_lists_.emplace_back(slots);
  return {.struct_size = sizeof(pp_step),
          .kind = kind,
          .slots = kept.empty() ? nullptr : kept.data(),
          .slot_count = kept.size(),
          .size = size};
}

pp_status Runtime::add_plan(const Handle<pp_kernel>& kernel, const std::vector<pp_step>& steps,
                            const std::vector<uint64_t>& scratch) {
  const pp_plan plan{sizeof(plan),   "plan",       "mock",      scratch.data(),
                     scratch.size(), steps.data(), steps.size()};
  return pp_kernel_add_plan(kernel.get(), &plan);
}

Handle<pp_kernel> Runtime::with_plan(const std::vector<pp_step>& steps,
                                     const std::vector<uint64_t>& scratch) {
  Handle<pp_kernel> kernel = make_bare_kernel();
  check(add_plan(kernel, steps, scratch));
  return kernel;
}

std::string Runtime::place_long_work(const Handle<pp_kernel>& kernel, uint64_t size) {
  const auto out = make_buffer(Bytes(size, 1));
  MockLaunch launch(whole(out), {}, nullptr, 2);
  launch.desc.work.operations = kLongWork;
  check(launch.run(kernel));
  EXPECT_EQ(read(whole(out)), Bytes(size, 5));
  return id_of(launch.ran_on);
}

}  // namespace pp::test
