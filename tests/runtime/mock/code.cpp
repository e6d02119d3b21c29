// The mock's compiler and modules. Real code is compiled by `cc`.
#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <set>

#include "mock.hpp"

namespace pp::test::mock {
namespace {

constexpr std::array<std::string_view, 5> kEntries{"set", "mix", "geometry", "fault", "bad"};

constexpr std::string_view kCompiled = "compiled ";

// With a name that this process has not used, since dlopen remembers names.
class TemporaryFile {
 public:
  explicit TemporaryFile(std::string_view bytes) {
    static std::atomic<int> made{0};
    path_ = std::filesystem::temp_directory_path() / ("mock-" + std::to_string(made++) + "-XXXXXX");
    close(mkstemp(path_.data()));
    std::ofstream(path_) << bytes;
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() { std::remove(path_.c_str()); }

  const char* path() const { return path_.c_str(); }

 private:
  std::string path_;
};

// A copy that lives as long as the process, for MockWork.
std::string_view intern(std::string_view text) {
  static std::mutex mutex;
  static auto* const texts = new std::set<std::string>;
  const std::lock_guard lock(mutex);
  return *texts->emplace(text).first;
}

void wait_while_held(std::string_view source) {
  if (MockControl* given = control()) {
    std::unique_lock lock(given->mutex);
    const auto is_free = [&] {
      return !given->held_source || source.find(*given->held_source) == std::string_view::npos;
    };
    if (!is_free()) {
      ++given->held_compiles;
      given->changed.notify_all();
      given->changed.wait(lock, is_free);
      --given->held_compiles;
      journal("held compile goes on");
    }
  }
}

std::string run_cc(const char* source) {
  const TemporaryFile output("");
  const std::string command = std::string("cc -shared -fPIC -w -xc - -o '") + output.path() + "'";
  FILE* input = popen(command.c_str(), "w");
  std::fputs(source, input);
  pclose(input);
  std::ifstream file(output.path());
  return {std::istreambuf_iterator<char>(file), {}};
}

pp_status identify(const char* /*target*/, pp_bytes_sink sink, void* user) {
  misbehave("identity");
  if (is_named_by("MOCK_NO_COMPILER")) {
    return fail(PP_ERROR_NOT_FOUND, "mockcc is not installed");
  }
  const char* named = std::getenv("MOCK_COMPILER");
  const std::string_view identity = named != nullptr ? named : "mockcc 1";
  sink(user, identity.data(), identity.size());
  return PP_OK;
}

pp_status compile(const pp_compile_request* request, pp_bytes_sink sink, void* user) {
  if (is_named_by("MOCK_NO_COMPILE")) {
    return fail(PP_ERROR_COMPILE, "1:1: expected a miracle");
  }
  wait_while_held(request->source);
  if (const pp_status status = inject("compile")) {
    return status;
  }
  const std::string binary =
      runs_real_code() ? run_cc(request->source) : std::string(kCompiled) + request->source;
  sink(user, binary.data(), binary.size());
  return PP_OK;
}

pp_status load(pp_backend_device* device, const void* binary, size_t size,
               pp_backend_module** module) {
  if (const pp_status status = inject("module_load")) {
    return status;
  }
  // As a driver's compiler does, long after the driver has started.
  [[maybe_unused]] static const int handler = std::atexit([] { journal("exit handler"); });
  const std::string_view bytes(static_cast<const char*>(binary), size);
  void* library = runs_real_code() ? dlopen(TemporaryFile(bytes).path(), RTLD_NOW) : nullptr;
  if (library == nullptr && !bytes.starts_with(kCompiled)) {
    std::abort();  // as real code would, if it were damaged
  }
  const std::string_view source = library == nullptr ? intern(bytes.substr(kCompiled.size())) : "";
  return hand_out(new pp_backend_module{device, library, source}, module);
}

void unload(pp_backend_module* module) {
  retire(*module->device, "a module was unloaded under queued work", [&](const Command& command) {
    return command.function != nullptr && command.function->module == module;
  });
  if (module->library != nullptr) {
    dlclose(module->library);
  }
  count_live(-1);
  delete module;
}

pp_status find(pp_backend_module* module, const char* entry, pp_backend_function** found) {
  if (const pp_status status = inject("module_function")) {
    return status;
  }
  pp_backend_function function{module, "real", intern(entry)};
  const std::string_view kind = function.name.substr(0, function.name.find('_'));
  if (module->library != nullptr) {
    function.entry = reinterpret_cast<pp_c_entry>(dlsym(module->library, entry));
  } else if (const auto* known = std::ranges::find(kEntries, kind); known != kEntries.end()) {
    function.kind = *known;
  } else {
    return fail(PP_ERROR_NOT_FOUND, "no such entry");
  }
  const std::lock_guard lock(module->device->mutex);
  *found = &module->functions.emplace(entry, function).first->second;
  return PP_OK;
}

pp_status describe(pp_backend_function* function, uint32_t group_size, pp_resources* resources) {
  if (const pp_status status = inject("function_describe")) {
    return status;
  }
  pp_resources answer{resources->struct_size, 32, 1024, 0, 0, 1};
  if (const MockControl* given = control(); given != nullptr && given->describe) {
    given->describe({own_name(), function->name, function->module->source, 0, group_size}, answer);
  }
  std::memcpy(resources, &answer, std::min(resources->struct_size, sizeof answer));
  return PP_OK;
}

}  // namespace

void add_code_functions(pp_plugin& table) {
  table.compiler_identity = identify;
  table.compile = compile;
  table.module_load = load;
  table.module_unload = unload;
  table.module_function = find;
  table.function_describe = is("far") ? nullptr : describe;
}

}  // namespace pp::test::mock
