#include "language/harness/oracle.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <set>
#include <stdexcept>
#include <utility>

#include "language/harness/trampolines.hpp"
#include "support/process.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>
#endif

namespace pp::test {
namespace {

namespace fs = std::filesystem;

// Under AddressSanitizer, a case that strays into a guard zone or has undefined behaviour fails.
// What it allocates may still hang from its variables when it is unloaded.
#ifdef __SANITIZE_ADDRESS__
constexpr const char* kSanitizers = "-fsanitize=address,undefined,float-cast-overflow";

void watch(const Arguments& arguments, bool is_starting) {
  const auto mark = is_starting ? __asan_poison_memory_region : __asan_unpoison_memory_region;
  for (const Block& block : arguments.blocks) {
    mark(block.front_guard().data(), block.front_guard().size());
    mark(block.back_guard().data(), block.back_guard().size());
  }
  (is_starting ? __lsan_disable : __lsan_enable)();
}
#else
constexpr const char* kSanitizers = "-fno-sanitize=all";

void watch(const Arguments& /*arguments*/, bool /*is_starting*/) {}
#endif

// As oracle_described in trampoline.h.
struct Described {
  const char* name;
  int type;
  int is_array;
  int is_pointer;
  std::size_t size;
  void* address;
};

// Loading a library afresh is what resets its variables.
class Loaded {
 public:
  explicit Loaded(const fs::path& library) : handle_(dlopen(library.c_str(), RTLD_NOW)) {
    if (handle_ == nullptr) {
      throw std::runtime_error(dlerror());
    }
  }
  Loaded(const Loaded&) = delete;
  Loaded& operator=(const Loaded&) = delete;
  ~Loaded() { dlclose(handle_); }

  template <typename T>
  T* find(const std::string& name) const {
    void* symbol = dlsym(handle_, name.c_str());
    if (symbol == nullptr) {
      throw std::runtime_error(dlerror());
    }
    return reinterpret_cast<T*>(symbol);
  }

 private:
  void* handle_;
};

// Takes what is printed on a stream, until the end of the scope.
class Capture {
 public:
  Capture(FILE*& stream, std::string& text)
      : stream_(stream), text_(text), own_(std::exchange(stream, open_memstream(&data_, &size_))) {}
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture() {
    std::fclose(std::exchange(stream_, own_));
    text_.append(data_, size_);
    std::free(data_);
  }

 private:
  FILE*& stream_;
  std::string& text_;
  char* data_ = nullptr;
  std::size_t size_ = 0;
  FILE* own_;
};

Layout layout_of(int type, const Described* records) {
  if (type == PP_TYPE_RECORD) {
    throw std::invalid_argument("define each struct at file scope, with a tag or a typedef");
  }
  if (type >= 0) {
    return Layout::of_scalar(type);
  }
  const Described& record = records[-1 - type];
  Layout layout{.type = PP_TYPE_RECORD, .size = record.size};
  for (auto* member = static_cast<const Described*>(record.address); member->name != nullptr;
       ++member) {
    const Layout inner = layout_of(member->type, records);
    const std::string path = std::string(".") + member->name;
    const auto offset = reinterpret_cast<std::size_t>(member->address);
    const std::size_t count = member->size / inner.size;
    if (inner.type != PP_TYPE_RECORD) {
      layout.fields.push_back({path, inner.type, offset, count});
      continue;
    }
    for (std::size_t i = 0; i < count; ++i) {
      for (Field field : inner.fields) {
        field.path.insert(0, member->is_array != 0 ? path + "[" + std::to_string(i) + "]" : path);
        field.offset += offset + i * inner.size;
        layout.fields.push_back(field);
      }
    }
  }
  return layout;
}

const OracleLibrary& library_of(const fs::path& file) {
  static std::map<fs::path, OracleLibrary> libraries;
  std::vector<Case> cases;
  for (const Case& test_case : all_cases()) {
    if (test_case.file == file && !libraries.contains(file)) {
      cases.push_back(test_case);
    }
  }
  return libraries.try_emplace(file, cases, Words{"-O1"}).first->second;
}

// A pointer into the block that stands for a file-scope array must point into the array itself.
void* redirect(void* pointer, const std::vector<Global>& globals, const Described* variables) {
  for (std::size_t i = 0; i < globals.size(); ++i) {
    const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(pointer) -
                                  reinterpret_cast<std::uintptr_t>(globals[i].memory.data());
    if (offset < globals[i].memory.size()) {
      return static_cast<char*>(variables[i].address) + offset;
    }
  }
  return pointer;
}

}  // namespace

OracleLibrary::OracleLibrary(const std::vector<Case>& cases, const Words& flags) {
  const fs::path source = folder_ / "trampolines.c";
  write_file(source, write_trampolines(cases));
  // -Bsymbolic keeps a case from being confused with a function of the C library.
  Words command{"gcc",     "-std=gnu11", "-ffp-contract=off", "-DORACLE", "-pipe",
                "-shared", "-fPIC",      "-Wl,-Bsymbolic",    kSanitizers};
  command.insert(command.end(), flags.begin(), flags.end());
  command.insert(command.end(), {"-fno-sanitize-recover=all", "-I", source_dir() / "abi/include",
                                 "-o", path(), source});
  std::set<fs::path> more_sources;
  for (const Case& test_case : cases) {
    more_sources.insert(test_case.more_sources.begin(), test_case.more_sources.end());
  }
  command.insert(command.end(), more_sources.begin(), more_sources.end());
  command.emplace_back("-lm");
  const ProcessResult gcc = run_process(command);
  if (gcc.status != 0) {
    throw std::runtime_error("gcc cannot compile " + cases.at(0).file.string() + ":\n" + gcc.err);
  }
}

Oracle::Oracle(const Case& test_case) : Oracle(test_case, library_of(test_case.file)) {}

Oracle::Oracle(const Case& test_case, const OracleLibrary& library)
    : library_(library.path()), function_(test_case.function) {
  const Loaded loaded(library_);
  const auto* records = loaded.find<Described>("oracle_records");
  const auto* types = loaded.find<int>("types_" + function_);
  result_type_ = *types++;
  for (const DeclaredParameter& parameter : test_case.parameters) {
    interface_.parameters.push_back(
        {parameter.name, layout_of(*types++, records), parameter.is_array, parameter.is_array});
  }
  for (auto* global = loaded.find<Described>("globals_" + function_); global->name != nullptr;
       ++global) {
    const Layout layout = layout_of(global->type, records);
    interface_.globals.push_back({global->name, layout, global->is_pointer != 0,
                                  global->is_array != 0, global->size / layout.size});
  }
}

pp_scalar Oracle::call(Arguments& arguments, const Call& call) const {
  const Loaded loaded(library_);
  const auto* variables = loaded.find<Described>("globals_" + function_);
  std::vector<pp_value> values = arguments.values;
  for (pp_value& value : values) {
    if (value.kind == PP_VALUE_HOST) {
      value.as.host.data = redirect(value.as.host.data, arguments.globals, variables);
    }
  }
  for (std::size_t i = 0; i < arguments.globals.size(); ++i) {
    const Global& global = arguments.globals[i];
    if (global.is_set && global.declared.is_pointer) {
      void* pointer = redirect(global.value.as.host.data, arguments.globals, variables);
      std::memcpy(variables[i].address, &pointer, sizeof pointer);
    } else if (global.is_set) {
      std::memcpy(variables[i].address, global.memory.data(), global.memory.size());
    }
  }

  auto* trampoline = loaded.find<void(const pp_value*, pp_scalar*)>("call_" + function_);
  pp_scalar result{};
  for (int round = 0; round < call.rounds(); ++round) {
    const Capture out(stdout, arguments.printed[0]);
    const Capture errors(stderr, arguments.printed[1]);
    watch(arguments, true);
    trampoline(values.data(), &result);
    watch(arguments, false);
  }

  for (std::size_t i = 0; i < arguments.globals.size(); ++i) {
    const std::span<std::byte> memory = arguments.globals[i].memory;
    std::copy_n(static_cast<const std::byte*>(variables[i].address), memory.size(), memory.data());
  }
  return result;
}

}  // namespace pp::test
