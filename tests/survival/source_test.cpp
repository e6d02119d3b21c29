// What generated code may depend on, and what it may not.
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

#include <clocale>
#include <locale>
#include <sstream>

#include "calls.hpp"
#include "runtime/fixture.hpp"
#include "support/process.hpp"

namespace pp::test {
namespace {

std::locale load_numeric_locale(const char* name) {
#ifdef __SANITIZE_ADDRESS__
  const __lsan::ScopedDisabler glibc_leaks_its_copy_of_locpath;
#endif
  return {std::locale::classic(), name, std::locale::numeric};
}

class Sources : public Runtime {
 protected:
  void SetUp() override {
    install({"c_cpu"});
    write_file(dir_ / "factor.h", "#define FACTOR 2.5\n");
  }

  apps::Module load(const char* define = "OFFSET=0.25", pp_fp_mode fp = PP_FP_DEFAULT) {
    open();
    const char* folder = dir_.path().c_str();
    return load_kernels(context_.get(), "scale.c",
                        {.defines = &define,
                         .define_count = 1,
                         .include_dirs = &folder,
                         .include_dir_count = 1,
                         .fp = fp});
  }

  // Scales twos in a new context, checks them, and tells whether that took a compilation.
  bool compiles(double right, const char* define = "OFFSET=0.25", pp_fp_mode fp = PP_FP_DEFAULT) {
    std::vector<double> x(33, 2);
    check(call(load(define, fp), "scale", {scalar(33), host_array(x, PP_TYPE_F64)}, {}));
    EXPECT_EQ(x, std::vector(33, right));
    return statistics().compiles != 0;
  }

  std::string generate_everything() {
    const apps::Module module = load();
    pp_function* function = nullptr;
    check(pp_module_find_function(module.get(), "scale", &function));
    std::string text;
    for (const char* dialect : {"ir", "c", "cuda", "hip", "opencl-c"}) {
      check(pp_emit(&function, 1, dialect, append, &text));
    }
    const pp_bundle_desc bundle{sizeof bundle, &function, 1};
    check(pp_module_bundle(module.get(), &bundle, append, &text));
    return text;
  }
};

TEST_F(Sources, AnIncludedHeaderAMacroOrTheModeMissesTheCache) {
  EXPECT_TRUE(compiles(1239.75));
  EXPECT_FALSE(compiles(1239.75));
  write_file(dir_ / "factor.h", "#define FACTOR 3.5\n");
  EXPECT_TRUE(compiles(1241.75));
  EXPECT_TRUE(compiles(1242.25, "OFFSET=0.75"));
  EXPECT_TRUE(compiles(1241.75, "OFFSET=0.25", PP_FP_EXACT));
  EXPECT_FALSE(compiles(1241.75));
}

TEST_F(Sources, ACompileFailureRepeatsAndTouchesNoArray) {
  const ScopedEnv broken("MOCK_NO_COMPILE", "cpu");
  const apps::Module module = load();
  std::vector<double> x(33, 2);
  Names messages;
  for (int i = 0; i < 3; ++i) {
    EXPECT_TRUE(fails(call(module, "scale", {scalar(33), host_array(x, PP_TYPE_F64)}, {}),
                      PP_ERROR_COMPILE, "expected a miracle"));
    messages.emplace_back(pp_last_error());
  }
  EXPECT_EQ(messages, Names(3, messages[0]));
  EXPECT_EQ(x, std::vector(33, 2.0));
  EXPECT_EQ(statistics().compiles, 1U);
}

TEST_F(Sources, ADecimalCommaChangesNoByte) {
  const std::string plain = generate_everything();
  EXPECT_TRUE(compiles(1239.75));

  // It warns of the categories that the definition leaves out, so its status says nothing.
  const std::filesystem::path definitions = source_dir() / "tests/survival/locale";
  const ProcessResult made = run_process({"localedef", "-c", "-f", definitions / "charmap", "-i",
                                          definitions / "comma", dir_ / "comma"});
  const ScopedEnv path("LOCPATH", dir_.path());
  ASSERT_NE(std::setlocale(LC_NUMERIC, "comma"), nullptr) << made;
  std::locale::global(load_numeric_locale("comma"));
  EXPECT_EQ(std::to_string(0.5), "0,500000");
  EXPECT_EQ((std::ostringstream() << 1234.5).str(), "1.234,5");

  EXPECT_EQ(generate_everything(), plain);
  EXPECT_FALSE(compiles(1239.75)) << "the code and the probe's answer have the same keys";
  EXPECT_EQ(count("c_cpu enumerate in a probe"), 1);
  EXPECT_TRUE(compiles(1240.25, "OFFSET=0.75"));
  std::locale::global(std::locale::classic());
  EXPECT_FALSE(compiles(1240.25, "OFFSET=0.75"));
}

}  // namespace
}  // namespace pp::test
