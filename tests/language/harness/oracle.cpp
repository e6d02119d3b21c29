#include "language/harness/oracle.hpp"

#include <dlfcn.h>

#include <map>
#include <sstream>
#include <stdexcept>
#include <string>

#include "support/files.hpp"
#include "support/process.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace pp::test {
namespace {

namespace fs = std::filesystem;

// Under AddressSanitizer, a case that strays into a guard zone or has undefined behaviour fails.
#ifdef __SANITIZE_ADDRESS__
constexpr const char* kSanitizers = "-fsanitize=address,undefined,float-cast-overflow";

void forbid_guards(const Arguments& arguments, bool forbidden) {
  const auto mark = forbidden ? __asan_poison_memory_region : __asan_unpoison_memory_region;
  for (const Block& block : arguments.blocks) {
    mark(block.front_guard().data(), block.front_guard().size());
    mark(block.back_guard().data(), block.back_guard().size());
  }
}
#else
constexpr const char* kSanitizers = "-fno-sanitize=all";

void forbid_guards(const Arguments& /*arguments*/, bool /*forbidden*/) {}
#endif

// Defines types_F, the types of the result and the parameters, and the trampoline call_F.
void write_trampoline(std::ostream& out, const Case& test_case) {
  out << "const pp_type types_" << test_case.function << "[] = {ORACLE_TYPE("
      << test_case.result_type << ")";
  for (const DeclaredParameter& parameter : test_case.parameters) {
    out << ", ORACLE_TYPE(" << parameter.type << ")";
  }
  out << "};\nvoid call_" << test_case.function << "(const pp_value* in, pp_scalar* out) {\n  ";
  if (test_case.result_type != "void") {
    out << "ORACLE_SCALAR(" << test_case.result_type << ", *out) = ";
  }
  out << test_case.function << "(";
  for (std::size_t i = 0; i < test_case.parameters.size(); ++i) {
    const DeclaredParameter& parameter = test_case.parameters[i];
    out << (i == 0 ? "" : ", ");
    if (parameter.is_array) {
      out << "in[" << i << "].as.host.data";
    } else {
      out << "ORACLE_SCALAR(" << parameter.type << ", in[" << i << "].as.scalar)";
    }
  }
  out << ");\n}\n";
}

void* compile_and_load(const fs::path& file) {
  std::ostringstream text;
  for (const Case& test_case : all_cases()) {
    if (test_case.file == file && !test_case.calls.empty()) {
      write_trampoline(text, test_case);
    }
  }
  const TempDir folder;
  const fs::path source = folder / "trampolines.c";
  const fs::path library = folder / "oracle.so";
  write_file(source, text.str());
  // -Bsymbolic keeps a case from being confused with a function of the C library.
  const ProcessResult gcc = run_process({"gcc",
                                         "-std=gnu11",
                                         "-O1",
                                         "-ffp-contract=off",
                                         "-DORACLE",
                                         kSanitizers,
                                         "-fno-sanitize-recover=all",
                                         "-shared",
                                         "-fPIC",
                                         "-Wl,-Bsymbolic",
                                         "-I",
                                         source_dir() / "abi/include",
                                         "-include",
                                         file,
                                         "-include",
                                         source_dir() / "tests/language/harness/trampoline.h",
                                         source,
                                         "-o",
                                         library,
                                         "-lm"});
  if (gcc.status != 0) {
    throw std::runtime_error("gcc cannot compile " + file.string() + ":\n" + gcc.err);
  }
  void* handle = dlopen(library.c_str(), RTLD_NOW);
  if (handle == nullptr) {
    throw std::runtime_error(dlerror());
  }
  return handle;
}

void* find_symbol(const Case& test_case, const std::string& prefix) {
  static std::map<fs::path, void*> libraries;
  void*& library = libraries[test_case.file];
  if (library == nullptr) {
    library = compile_and_load(test_case.file);
  }
  void* symbol = dlsym(library, (prefix + test_case.function).c_str());
  if (symbol == nullptr) {
    throw std::runtime_error(dlerror());
  }
  return symbol;
}

}  // namespace

Oracle::Oracle(const Case& test_case)
    : trampoline_(reinterpret_cast<Trampoline>(find_symbol(test_case, "call_"))) {
  const auto* types = static_cast<const pp_type*>(find_symbol(test_case, "types_"));
  result_type_ = *types++;
  for (const DeclaredParameter& declared : test_case.parameters) {
    parameters_.push_back({.struct_size = sizeof(pp_parameter),
                           .name = declared.name.c_str(),
                           .type = *types++,
                           .is_array = declared.is_array ? 1 : 0});
  }
}

pp_scalar Oracle::call(Arguments& arguments) const {
  pp_scalar result{};
  forbid_guards(arguments, true);
  trampoline_(arguments.values.data(), &result);
  forbid_guards(arguments, false);
  return result;
}

}  // namespace pp::test
