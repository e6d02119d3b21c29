// Runs every case on every device, against serial gcc. See README.md.
#include <gtest/gtest.h>
#include <perfport/compiler.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <memory>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "language/harness/compare.hpp"
#include "language/running.hpp"
#include "language/variants.hpp"
#include "support/devices.hpp"
#include "support/environment.hpp"
#include "support/files.hpp"

namespace pp::test {
namespace {

// One context for all tests. It goes before exit, since Oclgrind crashes if it is called from a
// static destructor.
class SharedContext : public testing::Environment {
 public:
  pp_context* get() {
    if (!context_) {
      // What earlier runs left in the cache must not decide which code is checked.
      const pp_context_desc desc{.struct_size = sizeof desc, .flags = PP_CONTEXT_FIRST_VARIANTS};
      pp_context* created = nullptr;
      check(pp_context_create(&desc, &created));
      context_.reset(created);
    }
    return context_.get();
  }

  // Each launch on Oclgrind takes time for every buffer, even those that the pool keeps unused.
  void renew() { context_.reset(); }

  // It tries every variant, and keeps the winners to itself.
  pp_context* tuning() {
    if (!tuning_) {
      const pp_context_desc desc{.struct_size = sizeof desc,
                                 .cache_dir = tuning_cache_.emplace().path().c_str(),
                                 .tuning = PP_TUNING_AHEAD};
      pp_context* created = nullptr;
      check(pp_context_create(&desc, &created));
      tuning_.reset(created);
    }
    return tuning_.get();
  }

  // Its devices find no compiler.
  pp_context* bare() {
    if (!bare_) {
      const ScopedEnv no_cc("PP_CC", "/nonexistent/cc");
      const ScopedEnv no_nvrtc("PP_NVRTC", "/nonexistent/libnvrtc.so");
      const pp_context_desc desc{.struct_size = sizeof desc, .device_mask = "opencl,webgpu"};
      pp_context* created = nullptr;
      std::size_t count = 0;
      check(pp_context_create(&desc, &created));
      bare_.reset(created);
      check(pp_context_count_devices(created, &count));
    }
    return bare_.get();
  }

  void TearDown() override {
    context_.reset();
    bare_.reset();
    tuning_.reset();
    tuning_cache_.reset();
  }

 private:
  Context context_;
  Context bare_;
  Context tuning_;
  std::optional<TempDir> tuning_cache_;
};

testing::Environment* const shared_context = testing::AddGlobalTestEnvironment(new SharedContext);

pp_context* context(bool is_bare = false) {
  auto* shared = static_cast<SharedContext*>(shared_context);
  return is_bare ? shared->bare() : shared->get();
}

// A message quotes lines of the source, as " 12 | text", and those could hold any word.
std::string without_quoted_source(const std::string& message) {
  std::istringstream lines(message);
  std::string text;
  for (std::string line; std::getline(lines, line);) {
    const std::size_t start = line.find_first_not_of(" 0123456789");
    text += start != std::string::npos && line[start] == '|' ? "" : line + "\n";
  }
  return text;
}

void expect_words(const std::string& message, const Words& words) {
  const std::string text = without_quoted_source(message);
  for (const std::string& word : words) {
    EXPECT_TRUE(text.find(word) != std::string::npos) << "no '" << word << "' in:\n" << text;
  }
}

// What its user would name: a CPU's level, or a card's own architecture.
std::string target_for(const std::string& id) {
  pp_device* device = nullptr;
  pp_device_info info = PP_INIT(pp_device_info);
  check(pp_context_find_device(context(true), id.c_str(), &device));
  check(pp_device_get_info(device, &info));
  EXPECT_STRNE(info.no_compiler, "");
  const bool is_cpu = info.kind == PP_DEVICE_CPU;
  return info.plugin + std::string(":") + info.binary_targets[is_cpu ? 1 : 0];
}

Module load_bundled(const Case& test_case, pp_fp_mode fp, const Target& target) {
  const Module source = load(context(), test_case, fp);
  pp_function* function = nullptr;
  check(pp_module_find_function(source.get(), test_case.function.c_str(), &function));
  const std::string own = target_for(target.id);
  const std::string host = target_for("tbb");  // for sequential loops
  const char* const targets[] = {own.c_str(), host.c_str()};
  const pp_bundle_desc bundle{sizeof bundle, &function, 1, targets, own == host ? 1U : 2U};
  std::string bytes;
  const auto keep = [](void* user, const char* data, std::size_t size) {
    static_cast<std::string*>(user)->assign(data, size);
  };
  check(pp_module_bundle(source.get(), &bundle, keep, &bytes));
  const pp_module_desc desc{sizeof desc, "bundle", bytes.data(), bytes.size()};
  pp_module* module = nullptr;
  check(pp_module_load(context(true), &desc, &module));
  return Module(module);
}

void expect_signature(const pp_function* function, const Oracle& oracle) {
  EXPECT_EQ(pp_function_result_type(function), oracle.result_type());
  const std::vector<Declared>& parameters = oracle.interface().parameters;
  ASSERT_EQ(pp_function_count_parameters(function), parameters.size());
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const Declared& expected = parameters[i];
    pp_parameter actual = PP_INIT(pp_parameter);
    check(pp_function_get_parameter(function, i, &actual));
    EXPECT_EQ(actual.name, expected.name);
    EXPECT_EQ(actual.type, expected.layout.type) << expected.name;
    EXPECT_EQ(actual.is_array != 0, expected.is_array) << expected.name;
  }
}

void expect_refused_call(const Entry& entry, const Oracle& oracle, const Call& call,
                         const Target& target, const Words& words) {
  const Outcome outcome = run(entry, oracle, call, target, 0);
  ASSERT_NE(outcome.status, PP_OK);
  EXPECT_NE(outcome.status, PP_ERROR_INTERNAL) << outcome.error;
  expect_words(outcome.error, words);
  if (target.is_reference()) {  // It stops at the bad access, where a device never starts.
    for (const Block& block : outcome.arguments.blocks) {
      EXPECT_TRUE(block.guards_are_intact()) << block.name();
    }
  } else {
    EXPECT_EQ(difference(Arguments(oracle.interface(), call), outcome.arguments, 0), "");
  }
}

void expect_same_as_gcc(const Entry& entry, const Oracle& oracle, const Call& call,
                        const Target& target) {
  const Outcome first = run(entry, oracle, call, target, PP_CALL_EXPLAIN);
  if (target.declines(first.error)) {
    GTEST_SKIP() << first.error;
  }
  ASSERT_EQ(first.status, PP_OK) << first.error;
  Arguments expected(oracle.interface(), call);
  const pp_scalar result = oracle.call(expected, call);
  const std::string wrong = difference(oracle.result_type(), result, first.result, call.tolerance) +
                            difference(expected, first.arguments, call.tolerance);
  ASSERT_TRUE(wrong.empty()) << wrong << first.explanation;
  if (target.is_reference() || target.id == "auto") {
    return;
  }

  EXPECT_EQ(first.warnings.find("no device can compile"), std::string::npos) << first.warnings;
  if (!target.is_bundled) {
    expect_words(first.explanation, call.explanation);
  }
  if (!expected.has_aliases) {
    for (const std::string& device : first.devices) {
      EXPECT_EQ(device, target.id) << first.explanation;
    }
  }
  if (call.huge || target.is_simulated) {
    return;
  }

  const Outcome second = run(entry, oracle, call, target, 0);
  ASSERT_EQ(second.status, PP_OK) << second.error;
  const std::string changed = difference(oracle.result_type(), first.result, second.result, 0) +
                              difference(first.arguments, second.arguments, 0);
  EXPECT_TRUE(changed.empty()) << "a second run differs from the first:\n" << changed;
}

struct Trial {
  const Case* test_case;
  Target target;

  std::string name() const {
    return test_case->name() + "_" + test_name(target.id) + (target.is_bundled ? "_bundled" : "");
  }
};

std::ostream& operator<<(std::ostream& stream, const Trial& trial) {
  return stream << trial.test_case->function << " on " << trial.target.id;
}

std::vector<Trial> accepted_trials() {
  std::vector<Target> targets;
  for (const char* id : {"reference", "auto"}) {
    if (is_selected(id)) {
      targets.push_back({.id = id});
    }
  }
  for (const std::string& id : devices_to_test()) {
    targets.push_back(describe_device(context(), id));
  }
  for (const char* id : {"tbb:0", "cuda:0"}) {
    if (is_selected(id) && is_present(id) && is_present("tbb:0")) {
      targets.push_back(describe_device(context(), id));
      targets.back().is_bundled = true;
    }
  }
  // A bundle compiles many variants of each loop, so by default only some cases get one.
  const std::size_t bundle_step = std::getenv("PP_TEST_ALL_BUNDLES") != nullptr ? 1 : 8;
  // By device first, so that every shard gets its share of the slowest.
  std::vector<Trial> trials;
  for (const Target& target : targets) {
    for (std::size_t i = 0; i < all_cases().size(); i += target.is_bundled ? bundle_step : 1) {
      const Case& test_case = all_cases()[i];
      if (std::any_of(test_case.calls.begin(), test_case.calls.end(),
                      [&](const Call& call) { return target.takes(call); })) {
        trials.push_back({&test_case, target});
      }
    }
  }
  return trials;
}

std::vector<Trial> refused_trials() {
  std::vector<Trial> trials;
  for (const Case& test_case : all_cases()) {
    if (test_case.refusal && is_selected("reference")) {
      trials.push_back({&test_case, {.id = "reference"}});
    }
  }
  return trials;
}

std::string trial_name(const testing::TestParamInfo<Trial>& info) {
  return info.param.name();
}

class Accepted : public testing::TestWithParam<Trial> {};

TEST_P(Accepted, AgreesWithGcc) {
  const Case& test_case = *GetParam().test_case;
  const Target& target = GetParam().target;
  if (target.is_absent) {
    GTEST_SKIP() << "this machine has no " << target.id;
  }
  if (target.is_simulated) {
    static_cast<SharedContext*>(shared_context)->renew();
  }
  const Oracle oracle(test_case);
  // Calls share a module, so one that reuses code specialised for an earlier call goes wrong.
  std::map<pp_fp_mode, Module> modules;
  for (Call call : test_case.calls) {
    if (!target.takes(call)) {
      continue;
    }
    call = target.fitted(call);
    const testing::ScopedTrace trace(test_case.file.c_str(), call.line, "the call");
    Module& module = modules[call.fp];
    if (!module) {
      module = target.is_bundled ? load_bundled(test_case, call.fp, target)
                                 : load(context(), test_case, call.fp);
    }
    const Entry entry(context(target.is_bundled), module.get(), test_case);
    ASSERT_NO_FATAL_FAILURE(expect_signature(entry.function, oracle));
    if (call.refusal) {
      expect_refused_call(entry, oracle, call, target, *call.refusal);
    } else {
      expect_same_as_gcc(entry, oracle, call, target);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, Accepted, testing::ValuesIn(accepted_trials()), trial_name);

class Refused : public testing::TestWithParam<Trial> {};

TEST_P(Refused, NamesTheLineAndTheCause) {
  const Case& test_case = *GetParam().test_case;
  const Module module = load(context(), test_case, PP_FP_DEFAULT);
  pp_function* function = nullptr;
  ASSERT_EQ(pp_module_find_function(module.get(), test_case.function.c_str(), &function),
            PP_ERROR_SOURCE);
  const std::string error = pp_last_error();
  const std::size_t cause = error.find(": error: ");
  ASSERT_NE(cause, std::string::npos) << error;
  expect_words(error.substr(cause), test_case.refusal.value_or(Words()));
  const auto is_named = [&](int line) {
    return error.starts_with(test_case.file.string() + ":" + std::to_string(line) + ":");
  };
  EXPECT_TRUE(std::any_of(test_case.refused_lines.begin(), test_case.refused_lines.end(), is_named))
      << "not at a line marked 'refused':\n"
      << error;
}

INSTANTIATE_TEST_SUITE_P(, Refused, testing::ValuesIn(refused_trials()), trial_name);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(Refused);

// Every call of every case, rather than a sample.
bool wants_all_variants() {
  return std::getenv("PP_TEST_ALL_VARIANTS") != nullptr;
}

void expect_every_variant_right(pp_context* context, const Case& test_case, const Target& target) {
  std::vector<Call> calls;
  for (const Call& call : test_case.calls) {
    if (target.takes(call) && !call.refusal && !call.huge &&
        (call.fp != PP_FP_EXACT || target.has_exact_fp)) {
      calls.push_back(target.fitted(call));
    }
  }
  if (!wants_all_variants() && !calls.empty()) {
    calls.erase(calls.begin(), calls.end() - 1);
  }
  const Oracle oracle(test_case);
  for (Call& call : calls) {
    const testing::ScopedTrace trace(test_case.file.c_str(), call.line, "the call");
    const bool is_stencil = std::ranges::count(call.explanation, "stencil") > 0;
    std::string tried;
    const std::string wrong = check_variants(context, test_case, oracle, call, target, true,
                                             is_stencil ? &tried : nullptr);
    if (target.declines(wrong)) {
      GTEST_SKIP() << wrong;
    }
    ASSERT_EQ(wrong, "");
    if (is_stencil && target.is_simulated) {
      EXPECT_TRUE(tried.find(" planes-t") != std::string::npos) << "no barrier ran in" << tried;
    }
    // Where grouping shows, the variants that claim to keep it must give the same bits.
    if (call.fp != PP_FP_EXACT && call.tolerance > 0 && target.has_exact_fp) {
      call.fp = PP_FP_EXACT;
      ASSERT_EQ(check_variants(context, test_case, oracle, call, target, true,
                               is_stencil ? &tried : nullptr),
                "");
    }
  }
}

// By default only some cases, and for each its last call, since every variant is a compilation.
std::vector<Trial> tuned_trials() {
  const Words simulated{"gather_and_scatter", "columns_declared", "update_operators", "torus",
                        "clamped_block"};
  std::vector<Trial> trials;
  for (const Trial& trial : accepted_trials()) {
    const Target& target = trial.target;
    const auto number = static_cast<std::size_t>(trial.test_case - all_cases().data());
    const bool is_sampled =
        target.is_simulated
            ? std::ranges::count(simulated, trial.test_case->function) > 0
            : !target.id.starts_with("opencl") && number % (target.has_loose_fp ? 40 : 10) == 1;
    if (!target.is_reference() && target.id != "auto" && !target.is_bundled && !target.is_absent &&
        (is_sampled || wants_all_variants())) {
      trials.push_back(trial);
    }
  }
  return trials;
}

class Tuned : public testing::TestWithParam<Trial> {};

TEST_P(Tuned, EveryVariantAgreesWithGcc) {
  expect_every_variant_right(static_cast<SharedContext*>(shared_context)->tuning(),
                             *GetParam().test_case, GetParam().target);
}

INSTANTIATE_TEST_SUITE_P(, Tuned, testing::ValuesIn(tuned_trials()), trial_name);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(Tuned);

}  // namespace
}  // namespace pp::test
