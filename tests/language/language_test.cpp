// Runs every case on every device, against serial gcc. See README.md.
#include <gtest/gtest.h>
#include <perfport/compiler.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "language/harness/compare.hpp"
#include "language/harness/oracle.hpp"
#include "support/devices.hpp"
#include "support/environment.hpp"

namespace pp::test {
namespace {

// A huge call holds two copies of 2 GiB, and shards run side by side.
constexpr long kMemoryForHugeCalls = 12L << 30;

template <auto release>
struct Releaser {
  void operator()(auto* handle) const { release(handle); }
};
using Context = std::unique_ptr<pp_context, Releaser<pp_context_release>>;
using Module = std::unique_ptr<pp_module, Releaser<pp_module_release>>;
using Report = std::unique_ptr<pp_report, Releaser<pp_report_release>>;
using Buffer = std::unique_ptr<pp_buffer, Releaser<pp_buffer_release>>;

void check(pp_status status) {
  if (status != PP_OK) {
    throw std::runtime_error(pp_last_error());
  }
}

// One context for all tests. It goes before exit, since Oclgrind crashes if it is called from a
// static destructor.
class SharedContext : public testing::Environment {
 public:
  pp_context* get() {
    if (!context_) {
      pp_context* created = nullptr;
      check(pp_context_create(nullptr, &created));
      context_.reset(created);
    }
    return context_.get();
  }

  // Its devices find no compiler.
  pp_context* bare() {
    if (!bare_) {
      const ScopedEnv no_cc("PP_CC", "/nonexistent/cc");
      const ScopedEnv no_nvrtc("PP_NVRTC", "/nonexistent/libnvrtc.so");
      const pp_context_desc desc{.struct_size = sizeof desc, .device_mask = "opencl"};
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
  }

 private:
  Context context_;
  Context bare_;
};

testing::Environment* const shared_context = testing::AddGlobalTestEnvironment(new SharedContext);

pp_context* context(bool is_bare = false) {
  auto* shared = static_cast<SharedContext*>(shared_context);
  return is_bare ? shared->bare() : shared->get();
}

Module load(const Case& test_case, pp_fp_mode fp) {
  const pp_module_desc desc{.struct_size = sizeof desc, .path = test_case.file.c_str(), .fp = fp};
  pp_module* module = nullptr;
  check(pp_module_load(context(), &desc, &module));
  return Module(module);
}

void expect_words(const std::string& text, const Words& words) {
  for (const std::string& word : words) {
    EXPECT_TRUE(text.find(word) != std::string::npos) << "no '" << word << "' in:\n" << text;
  }
}

struct Target {
  std::string id;
  bool is_absent = false;
  bool is_simulated = false;
  bool takes_huge_calls = false;
  bool has_exact_fp = true;
  bool is_bundled = false;  // runs a bundle, with no compiler

  bool is_reference() const { return id == "reference"; }

  bool takes(const Call& call) const {
    return !(call.large && (is_reference() || is_simulated)) && !(call.racy && is_simulated) &&
           !(call.huge && !takes_huge_calls) && !(call.checked && !is_reference());
  }
};

Target describe_device(const std::string& id) {
  if (!is_present(id)) {
    return {.id = id, .is_absent = true, .takes_huge_calls = true};
  }
  pp_device* device = nullptr;
  pp_device_info info = PP_INIT(pp_device_info);
  check(pp_context_find_device(context(), id.c_str(), &device));
  check(pp_device_get_info(device, &info));
  const bool is_simulated = std::string(info.name).find("Oclgrind") != std::string::npos;
  const bool is_fast = !is_simulated && (info.kind == PP_DEVICE_GPU || id.starts_with("tbb"));
  const bool has_room = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) >= kMemoryForHugeCalls;
  return {.id = id,
          .is_simulated = is_simulated,
          .takes_huge_calls = is_fast && has_room,
          .has_exact_fp = pp_device_capability(device, PP_CAP_EXACT_FP) != 0};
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
  const Module source = load(test_case, fp);
  pp_function* function = nullptr;
  check(pp_module_get_function(source.get(), test_case.function.c_str(), &function));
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

// Copies of a call's arrays in buffers that the core owns.
class ResidentArrays {
 public:
  ResidentArrays(pp_context* owner, const Arguments& arguments) : arguments_(arguments) {
    for (const Block& block : arguments.blocks) {
      const std::span<std::byte> bytes = block.with_guards();
      pp_buffer* buffer = nullptr;
      check(pp_buffer_create(owner, bytes.size(), &buffer));
      buffers_.emplace_back(buffer);
      check(pp_buffer_write({buffer, 0, bytes.size()}, bytes.data()));
    }
  }

  std::vector<pp_value> values() const {
    std::vector<pp_value> values = arguments_.values;
    for (pp_value& value : values) {
      if (value.kind == PP_VALUE_HOST) {
        value.kind = PP_VALUE_BUFFER;
        value.as.buffer = view_of(value.as.host);
      }
    }
    return values;
  }

  void read_back() const {
    for (std::size_t i = 0; i < buffers_.size(); ++i) {
      const std::span<std::byte> bytes = arguments_.blocks[i].with_guards();
      check(pp_buffer_read({buffers_[i].get(), 0, bytes.size()}, bytes.data()));
    }
  }

 private:
  pp_view view_of(pp_host_span span) const {
    for (std::size_t i = 0; i < buffers_.size(); ++i) {
      const std::span<std::byte> bytes = arguments_.blocks[i].with_guards();
      const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(span.data) -
                                    reinterpret_cast<std::uintptr_t>(bytes.data());
      if (offset < bytes.size()) {
        return {buffers_[i].get(), offset, span.size};
      }
    }
    throw std::logic_error("an array lies outside every block");
  }

  const Arguments& arguments_;
  std::vector<Buffer> buffers_;
};

struct Outcome {
  Arguments arguments;
  pp_status status = PP_OK;
  std::string error;
  pp_scalar result{};
  std::string explanation;
  std::string warnings;
  std::vector<std::string> devices;  // Of the parallel loops that ran.
};

void read_report(const pp_report* report, Outcome& outcome) {
  outcome.warnings = pp_report_warnings(report);
  for (std::size_t i = 0; i < pp_report_count_loops(report); ++i) {
    pp_loop_report loop = PP_INIT(pp_loop_report);
    check(pp_report_get_loop(report, i, &loop));
    outcome.explanation += loop.explanation != nullptr ? loop.explanation : "";
    if (loop.is_sequential == 0 && loop.launches > 0) {
      outcome.devices.emplace_back(loop.device);
    }
  }
}

Outcome run(pp_function* function, const Oracle& oracle, const Call& call, const Target& target,
            std::uint32_t flags) {
  Outcome outcome{.arguments = Arguments(oracle.parameters(), call)};
  const auto resident = call.resident ? std::make_unique<ResidentArrays>(context(target.is_bundled),
                                                                         outcome.arguments)
                                      : nullptr;
  const std::vector<pp_value> values = resident ? resident->values() : outcome.arguments.values;
  pp_report* report = nullptr;
  check(pp_report_create(&report));
  const Report owner(report);
  const pp_call_desc desc{.struct_size = sizeof desc,
                          .arguments = values.data(),
                          .argument_count = values.size(),
                          .device = target.id.c_str(),
                          .flags = flags,
                          .report = report};
  outcome.status = pp_function_call(function, &desc, &outcome.result);
  outcome.error = outcome.status == PP_OK ? "" : pp_last_error();
  if (resident) {
    resident->read_back();
  }
  read_report(report, outcome);
  return outcome;
}

void expect_signature(const pp_function* function, const Oracle& oracle) {
  EXPECT_EQ(pp_function_result_type(function), oracle.result_type());
  ASSERT_EQ(pp_function_count_parameters(function), oracle.parameters().size());
  for (std::size_t i = 0; i < oracle.parameters().size(); ++i) {
    const pp_parameter& expected = oracle.parameters()[i];
    pp_parameter actual = PP_INIT(pp_parameter);
    check(pp_function_get_parameter(function, i, &actual));
    EXPECT_STREQ(actual.name, expected.name);
    EXPECT_EQ(actual.type, expected.type) << expected.name;
    EXPECT_EQ(actual.is_array, expected.is_array) << expected.name;
  }
}

void expect_refused_call(pp_function* function, const Oracle& oracle, const Call& call,
                         const Target& target, const Words& words) {
  const Outcome outcome = run(function, oracle, call, target, 0);
  ASSERT_NE(outcome.status, PP_OK);
  EXPECT_NE(outcome.status, PP_ERROR_INTERNAL) << outcome.error;
  expect_words(outcome.error, words);
  if (target.is_reference()) {  // It stops at the bad access, where a device never starts.
    for (const Block& block : outcome.arguments.blocks) {
      EXPECT_TRUE(block.guards_are_intact()) << block.name();
    }
  } else {
    EXPECT_EQ(difference(Arguments(oracle.parameters(), call), outcome.arguments, 0), "");
  }
}

void expect_same_as_gcc(pp_function* function, const Oracle& oracle, const Call& call,
                        const Target& target) {
  const Outcome first = run(function, oracle, call, target, PP_CALL_EXPLAIN);
  ASSERT_EQ(first.status, PP_OK) << first.error;
  Arguments expected(oracle.parameters(), call);
  const pp_scalar result = oracle.call(expected);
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

  const Outcome second = run(function, oracle, call, target, 0);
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
    targets.push_back(describe_device(id));
  }
  for (const char* id : {"tbb:0", "cuda:0"}) {
    if (is_selected(id) && is_present(id) && is_present("tbb:0")) {
      targets.push_back(describe_device(id));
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
  const Oracle oracle(test_case);
  // Calls share a module, so one that reuses code specialised for an earlier call goes wrong.
  std::map<pp_fp_mode, Module> modules;
  for (Call call : test_case.calls) {
    if (!target.takes(call)) {
      continue;
    }
    // Such a device declines, but its schedules can still be checked.
    if (call.fp == PP_FP_EXACT && !target.has_exact_fp) {
      call.fp = PP_FP_FUSED;
      call.tolerance = std::max(call.tolerance, 1e-4);
    }
    const testing::ScopedTrace trace(test_case.file.c_str(), call.line, "the call");
    Module& module = modules[call.fp];
    if (!module) {
      module =
          target.is_bundled ? load_bundled(test_case, call.fp, target) : load(test_case, call.fp);
    }
    pp_function* function = nullptr;
    check(pp_module_get_function(module.get(), test_case.function.c_str(), &function));
    ASSERT_NO_FATAL_FAILURE(expect_signature(function, oracle));
    if (call.refusal) {
      expect_refused_call(function, oracle, call, target, *call.refusal);
    } else {
      expect_same_as_gcc(function, oracle, call, target);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, Accepted, testing::ValuesIn(accepted_trials()), trial_name);

class Refused : public testing::TestWithParam<Trial> {};

TEST_P(Refused, NamesTheLineAndTheCause) {
  const Case& test_case = *GetParam().test_case;
  const Module module = load(test_case, PP_FP_DEFAULT);
  pp_function* function = nullptr;
  ASSERT_EQ(pp_module_get_function(module.get(), test_case.function.c_str(), &function),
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

}  // namespace
}  // namespace pp::test
