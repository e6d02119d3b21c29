// What a bundle keeps of its source, and what happens to one that is not whole.
#include "bundle/fixture.hpp"
#include "support/files.hpp"

namespace pp::test {
namespace {

std::string refusal_of(const std::string& bytes, const pp_module_desc& desc = {}) {
  return failure_of([&] { load(nullptr, bytes, desc); });
}

std::string source_bundle() {
  return make_bundle(load(nullptr, sample_source()), {});
}

TEST(Format, NeedsNoneOfItsFilesAndKeepsTheirPositions) {
  std::string bundle;
  std::string header;
  {
    const TempDir folder;
    header = folder / "caf\xe9 \"quoted\".h";
    write_file(folder / "size.h", "#define SIZE (BASE + 2)\n");
    const std::string path = header;
    const char* const define = "BASE=40";
    const ModuleHandle module = load(
        nullptr,
        "#include \"size.h\"\nint size(void) { return SIZE; }\nint bad(void) { return missing; }",
        {.path = path.c_str(), .defines = &define, .define_count = 1});
    ASSERT_EQ(pp_module_count_files(module.get()), 1U);
    EXPECT_TRUE(
        std::filesystem::equivalent(pp_module_get_file(module.get(), 0), folder / "size.h"));
    EXPECT_EQ(pp_module_get_file(module.get(), 1), nullptr);
    bundle = make_bundle(module, {});
  }
  const ModuleHandle module = load(nullptr, bundle);
  pp_function* function = nullptr;
  ASSERT_EQ(pp_module_find_function(module.get(), "size", &function), PP_OK) << pp_last_error();
  const pp_call_desc call{.struct_size = sizeof call, .device = "reference"};
  pp_scalar result{};
  ASSERT_EQ(pp_function_call(function, &call, &result), PP_OK) << pp_last_error();
  EXPECT_EQ(result.i, 42);
  EXPECT_EQ(pp_module_find_function(module.get(), "bad", &function), PP_ERROR_SOURCE);
  EXPECT_TRUE(has(pp_last_error(), header + ":3:24: error: "));
}

TEST(Format, RefusesOptionsThatCouldHaveNoEffect) {
  const std::string exact = make_bundle(load(nullptr, sample_source(), {.fp = PP_FP_EXACT}), {});
  const char* const word = "X";
  EXPECT_EQ(refusal_of(exact), "");
  EXPECT_EQ(refusal_of(exact, {.fp = PP_FP_EXACT}), "");
  EXPECT_TRUE(has(refusal_of(exact, {.fp = PP_FP_FUSED}), "made with --fp exact"));
  EXPECT_TRUE(has(refusal_of(exact, {.defines = &word, .define_count = 1}), "-D"));
  EXPECT_TRUE(has(refusal_of(exact, {.include_dirs = &word, .include_dir_count = 1}), "-I"));
}

TEST(Format, EveryCutAndEveryChangedByteIsRefused) {
  const std::string bundle = source_bundle();
  for (std::size_t at = 2; at < bundle.size(); at += at < 64 ? 1 : 37) {
    EXPECT_TRUE(has(refusal_of(bundle.substr(0, at)), "bundle 'given' is damaged")) << at;
    std::string changed = bundle;
    changed[at] ^= 1;
    EXPECT_TRUE(has(refusal_of(changed), "bundle 'given' is damaged")) << at;
  }
  EXPECT_TRUE(has(refusal_of(bundle + "\n"), "longer"));
}

TEST(Format, ALaterVersionIsNamed) {
  std::string bundle = source_bundle();
  bundle.replace(bundle.find("bundle 1 "), 8, "bundle 27");
  const std::string refusal = refusal_of(bundle);
  EXPECT_TRUE(has(refusal, "version 27"));
  EXPECT_TRUE(has(refusal, "up to 1"));
}

TEST(Format, AMalformedManifestIsRefused) {
  const std::string bundle = source_bundle();
  for (const auto& [from, to] : {std::pair("\"fp\":2", "\"fp\":9"),
                                 {"\"kinds\":\"w", "\"kinds\":\"?"},
                                 {"\"positions\":[0", "\"positions\":[7"},
                                 {"\"source\"", "\"sorcer\""},
                                 {"{\"binaries", "[\"binaries"}}) {
    EXPECT_TRUE(has(refusal_of(altered(bundle, from, to)), "is damaged")) << to;
  }
}

}  // namespace
}  // namespace pp::test
