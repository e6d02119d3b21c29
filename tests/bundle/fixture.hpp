// Making, altering and running bundles of sample.c.
#pragma once

#include <gtest/gtest.h>
#include <perfport/compiler.h>

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace pp::test {

using ContextHandle = std::shared_ptr<pp_context>;
using ModuleHandle = std::shared_ptr<pp_module>;

enum class Compilers { kPresent, kHidden };
ContextHandle make_context(Compilers compilers);
std::uint64_t count_compiles(const ContextHandle& context);

// These throw the library's message.
ModuleHandle load(const ContextHandle& context, const std::string& bytes, pp_module_desc desc = {});
std::string make_bundle(const ModuleHandle& module, const std::vector<const char*>& targets);

std::string sample_source();

// A target that every CPU like this one runs, and sample.c compiled for it.
const char* baseline_target();
const std::string& baseline_bundle();

// With every `from` replaced by `to`, which is as long, and a checksum that matches again.
std::string altered(const std::string& bundle, const std::string& from, const std::string& to);

pp_value scalar(pp_type type, std::int64_t value);
pp_value array(std::span<int> elements);
std::vector<int> random_numbers(std::size_t count);

struct Caller {
  pp_module* module;
  const char* device;
  std::string explanations;

  std::int64_t call(const char* name, const std::vector<pp_value>& arguments,
                    const pp_shape* shapes = nullptr);
};

// Calls each function with many sizes and overlaps, and compares with gcc. Gives the explanations.
std::string expect_right_results(const ModuleHandle& module, const char* device);

// What `body` throws, or "".
std::string failure_of(const std::function<void()>& body);

inline testing::AssertionResult has(const std::string& text, const std::string& part) {
  return testing::AssertionResult(text.find(part) != std::string::npos) << "in:\n" << text;
}

}  // namespace pp::test
