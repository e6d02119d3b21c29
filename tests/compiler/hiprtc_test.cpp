// hiprtc must accept the HIP variants of the language suite. It is too slow for all of them, so it
// gets a few that together have every schedule and every spelling; with PP_TEST_ALL_HIP, it gets
// all.
#include <gtest/gtest.h>

#include <algorithm>
#include <set>
#include <span>

#include "compiler/idle_device.hpp"
#include "support/files.hpp"

namespace pp::test {
namespace {

using Traits = std::set<std::string>;

struct Variant {
  std::string source;
  Traits traits;
};

std::vector<std::string> words_of(const std::string& text) {
  std::vector<std::string> words(1);
  for (const char letter : text) {
    if (std::isalnum(letter) != 0 || letter == '_') {
      words.back() += letter;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  return words;
}

// Its words, but for numbers and variables: types, functions, keywords and the stages' names. Also
// its schedule without the sizes, as in "rows-x-w-u-split", and a few things that take a phrase.
Traits traits_of(const std::string& source) {
  Traits traits;
  for (const std::string& word : words_of(source)) {
    if (!word.empty() && std::isdigit(word[word.starts_with('v') ? 1 : 0]) == 0 &&
        !word.starts_with("binding")) {
      traits.insert(word);
    }
  }
  std::erase_if(traits, [](const std::string& word) { return word.starts_with('x'); });
  const bool is_stencil = source.find("/* stencil: ") != std::string::npos;
  const size_t start = source.find(": ", source.find(is_stencil ? "/* stencil:" : "/* loop:")) + 2;
  std::string schedule = source.substr(start, source.find(' ', start) - start);
  std::erase_if(schedule, [](char letter) { return std::isdigit(letter) != 0; });
  traits.insert(schedule);
  for (const char* phrase : {"_terms[", "_copies)", ", 32)", "const u32 shift"}) {
    if (source.find(phrase) != std::string::npos) {
      traits.insert(phrase);
    }
  }
  return traits;
}

std::vector<Variant> variants_for(const std::string& target) {
  const TempDir sources;
  const TempDir empty;
  const ScopedEnv save("PP_TEST_SOURCES", sources.path());
  const ScopedEnv cache("PP_CACHE_DIR", empty.path());
  const IdleDevice device("hip", target);
  for (const Case& test_case : all_cases()) {
    if (!test_case.calls.empty()) {
      device.make_calls(test_case);
    }
  }
  std::vector<Variant> variants;
  for (const std::filesystem::path& file :
       std::set<std::filesystem::path>(std::filesystem::directory_iterator(sources.path()), {})) {
    const std::string source = read_file(file);
    variants.push_back({source, traits_of(source)});
  }
  return variants;
}

// Each time, the one with the most new traits for its length.
std::vector<Variant> cover(const std::vector<Variant>& variants, Traits& covered) {
  const auto gain = [&](const Variant& variant) {
    const auto is_new = [&](const std::string& trait) { return !covered.contains(trait); };
    return static_cast<double>(std::ranges::count_if(variant.traits, is_new)) /
           static_cast<double>(variant.source.size());
  };
  std::vector<Variant> chosen;
  for (;;) {
    const Variant& best = *std::ranges::max_element(variants, {}, gain);
    if (gain(best) == 0) {
      return chosen;
    }
    chosen.push_back(best);
    covered.insert(best.traits.begin(), best.traits.end());
  }
}

// Each in a namespace, with entry points renamed.
std::string joined(std::span<const Variant> variants) {
  std::string unit;
  for (const Variant& variant : variants) {
    const std::string space = "at" + std::to_string(unit.size());
    unit += "namespace " + space + " {\n";
    for (const std::string& word : variant.traits) {
      if (word.starts_with("loop_") || word.starts_with("stencil_")) {
        unit += "#undef " + word + "\n#define " + word + ' ' + space + word + '\n';
      }
    }
    unit += variant.source + "}\n";
  }
  return unit;
}

void expect_code_object(const std::string& source, const std::string& target) {
  pp_context* context = nullptr;
  pp_program* program = nullptr;
  const pp_program_desc desc{sizeof desc, PP_DIALECT_HIP, source.c_str()};
  ASSERT_EQ(pp_context_create(nullptr, &context), PP_OK);
  ASSERT_EQ(pp_program_create(context, &desc, &program), PP_OK);
  std::string binary;
  const auto keep = [](void* to, const char* bytes, size_t size) {
    static_cast<std::string*>(to)->assign(bytes, size);
  };
  EXPECT_EQ(pp_program_compile(program, ("hip:" + target).c_str(), keep, &binary), PP_OK)
      << pp_last_error();
  EXPECT_NE(binary.find("amdgcn-amd-amdhsa--" + target), std::string::npos);
  EXPECT_NE(binary.find("loop_main.kd"), std::string::npos);
  pp_program_release(program);
  pp_context_release(context);
}

class Hiprtc : public testing::TestWithParam<std::string> {};

TEST_P(Hiprtc, CompilesEverySchedule) {
  const std::string& target = GetParam();
  if (const std::string why = IdleDevice("hip", target).why_unusable(); !why.empty()) {
    GTEST_SKIP() << why;
  }
  const std::vector<Variant> all = variants_for(target);
  ASSERT_FALSE(all.empty());
  Traits covered;
  const std::vector<Variant> few = cover(all, covered);
  for (const char* trait :
       {"serial",         "points-x-w",  "points-x-w-u",     "points-x-w-split",
        "rows-x-w",       "rows-x-w-u",  "rows-x-w-u-split", "tiles-xx-rx-shared",
        "loop_total",     "loop_pieces", "loop_tally0",      "__shfl_xor",
        "__syncthreads",  "atomicAdd",   "atomicCAS",        "pp_check",
        "f32x4",          "__shfl_up",   "__shfl_down",
        "_terms[",   // rows in order
        "_copies)",  // a group's own tally
        "const u32 shift"}) {
    EXPECT_TRUE(covered.contains(trait)) << "no case of the language suite needs " << trait;
  }
  EXPECT_EQ(covered.contains(", 32)"), target.starts_with("gfx9")) << "a shuffle across 64 lanes";

  const std::span chosen(std::getenv("PP_TEST_ALL_HIP") != nullptr ? all : few);
  std::cout << "Compiling " << chosen.size() << " of " << all.size() << " variants\n";
  constexpr size_t kPerUnit = 64;
  for (size_t first = 0; first < chosen.size(); first += kPerUnit) {
    expect_code_object(joined(chosen.subspan(first, std::min(kPerUnit, chosen.size() - first))),
                       target);
  }
}

INSTANTIATE_TEST_SUITE_P(, Hiprtc, testing::Values("gfx906", "gfx90a", "gfx1030"),
                         [](const auto& given) { return given.param; });

}  // namespace
}  // namespace pp::test
