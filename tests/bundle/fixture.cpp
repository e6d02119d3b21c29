#include "bundle/fixture.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <random>
#include <span>

#include "support/environment.hpp"
#include "support/files.hpp"

extern "C" {
void scale_add(long n, int a, const int* x, int* y);
std::int64_t weigh_rows(int rows, int columns, const int* matrix, const int* weights);
void count_then_accumulate(long n, const int* keys, int* bins);
}

namespace pp::test {
namespace {

void check(pp_status status) {
  if (status != PP_OK) {
    throw std::runtime_error(pp_last_error());
  }
}

}  // namespace

pp_value scalar(pp_type type, std::int64_t value) {
  return {PP_VALUE_SCALAR, type, {.scalar = {.i = value}}};
}

pp_value array(std::span<int> elements) {
  return {PP_VALUE_HOST, PP_TYPE_I32, {.host = {elements.data(), elements.size_bytes()}}};
}

std::vector<int> random_numbers(std::size_t count) {
  std::mt19937 random(count);
  std::vector<int> numbers(count);
  for (int& number : numbers) {
    number = static_cast<int>(random() % 201) - 100;
  }
  return numbers;
}

std::int64_t Caller::call(const char* name, const std::vector<pp_value>& arguments,
                          const pp_shape* shapes) {
  pp_function* function = nullptr;
  pp_report* report = nullptr;
  check(pp_module_find_function(module, name, &function));
  check(pp_report_create(&report));
  const std::shared_ptr<pp_report> owner(report, pp_report_release);
  pp_call_desc desc{sizeof desc, arguments.data(), arguments.size(), device, PP_CALL_EXPLAIN, 0,
                    report};
  desc.shapes = shapes;
  pp_scalar result{};
  check(pp_function_call(function, &desc, &result));
  for (std::size_t i = 0; i < pp_report_count_loops(report); ++i) {
    pp_loop_report loop = PP_INIT(pp_loop_report);
    check(pp_report_get_loop(report, i, &loop));
    explanations += loop.explanation;
  }
  explanations += pp_report_warnings(report);
  return result.i;
}

ContextHandle make_context(Compilers compilers) {
  std::optional<ScopedEnv> no_cc;
  std::optional<ScopedEnv> no_nvrtc;
  pp_context_desc desc = PP_INIT(pp_context_desc);
  if (compilers == Compilers::kHidden) {
    no_cc.emplace("PP_CC", "/nonexistent/cc");
    no_nvrtc.emplace("PP_NVRTC", "/nonexistent/libnvrtc.so");
    desc.device_mask = "opencl,webgpu";
  }
  pp_context* context = nullptr;
  std::size_t devices = 0;
  check(pp_context_create(&desc, &context));
  ContextHandle handle(context, pp_context_release);
  check(pp_context_count_devices(context, &devices));
  return handle;
}

std::uint64_t count_compiles(const ContextHandle& context) {
  pp_statistics statistics = PP_INIT(pp_statistics);
  check(pp_context_get_statistics(context.get(), &statistics));
  return statistics.compiles;
}

ModuleHandle load(const ContextHandle& context, const std::string& bytes, pp_module_desc desc) {
  desc.struct_size = sizeof desc;
  desc.path = desc.path != nullptr ? desc.path : "given";
  desc.text = bytes.data();
  desc.text_size = bytes.size();
  pp_module* module = nullptr;
  check(pp_module_load(context.get(), &desc, &module));
  return {module, pp_module_release};
}

std::string make_bundle(const ModuleHandle& module, const std::vector<const char*>& targets) {
  std::vector<pp_function*> functions(targets.empty() ? 0
                                                      : pp_module_count_definitions(module.get()));
  for (std::size_t i = 0; i < functions.size(); ++i) {
    pp_definition definition = PP_INIT(pp_definition);
    check(pp_module_get_definition(module.get(), i, &definition));
    check(pp_module_find_function(module.get(), definition.name, &functions[i]));
  }
  const pp_bundle_desc desc{sizeof desc, functions.data(), functions.size(), targets.data(),
                            targets.size()};
  std::string bytes;
  const auto keep = [](void* user, const char* data, std::size_t size) {
    static_cast<std::string*>(user)->assign(data, size);
  };
  check(pp_module_bundle(module.get(), &desc, keep, &bytes));
  return bytes;
}

std::string sample_source() {
  return read_file(source_dir() / "tests/bundle/sample.c");
}

const char* baseline_target() {
#ifdef __aarch64__
  return "tbb:armv8-a";
#else
  return "tbb:x86-64";
#endif
}

const std::string& baseline_bundle() {
  static const std::string bytes =
      make_bundle(load(make_context(Compilers::kPresent), sample_source()), {baseline_target()});
  return bytes;
}

std::string altered(const std::string& bundle, const std::string& from, const std::string& to) {
  const std::string start = "\x89perfport bundle 1 ";
  std::string content = bundle.substr(bundle.find(' ', bundle.find(' ', start.size()) + 1) + 1);
  EXPECT_NE(content.find(from), std::string::npos) << from;
  for (auto at = content.find(from); at != std::string::npos; at = content.find(from, at + 1)) {
    content.replace(at, from.size(), to);
  }
  return start + std::to_string(XXH64(content.data(), content.size(), 0)) + ' ' +
         std::to_string(content.size()) + ' ' + content;
}

std::string expect_right_results(const ModuleHandle& module, const char* device) {
  Caller caller{module.get(), device};
  for (const int n : {0, 1, 67, 40001}) {
    // Where y starts in the memory of x: nowhere, at its start, or so that iterations depend.
    for (const int overlap : {-1, 0, 1}) {
      std::vector<int> x = random_numbers(n + 1);
      std::vector<int> y = random_numbers(n + 3);
      std::vector<int> serial_x = x;
      std::vector<int> serial_y = y;
      const std::span<int> out =
          overlap < 0 ? std::span(y).subspan(1) : std::span(x).subspan(overlap);
      caller.call("scale_add",
                  {scalar(PP_TYPE_I64, n), scalar(PP_TYPE_I32, -1), array(x), array(out)});
      scale_add(n, -1, serial_x.data(), overlap < 0 ? &serial_y[1] : serial_x.data() + overlap);
      EXPECT_TRUE(x == serial_x && y == serial_y) << n << " elements, overlap " << overlap;
    }
    std::vector<int> keys = random_numbers(n);
    std::vector<int> bins = random_numbers(64);
    std::vector<int> serial_bins = bins;
    caller.call("count_then_accumulate", {scalar(PP_TYPE_I64, n), array(keys), array(bins)});
    count_then_accumulate(n, keys.data(), serial_bins.data());
    EXPECT_EQ(bins, serial_bins) << n;
  }
  for (const auto& [rows, columns] : {std::pair(0, 5), {5, 0}, {3, 20001}, {4099, 3}, {256, 256}}) {
    std::vector<int> matrix = random_numbers(static_cast<std::size_t>(rows) * columns);
    std::vector<int> weights = random_numbers(rows);
    EXPECT_EQ(caller.call("weigh_rows", {scalar(PP_TYPE_I32, rows), scalar(PP_TYPE_I32, columns),
                                         array(matrix), array(weights)}),
              weigh_rows(rows, columns, matrix.data(), weights.data()));
  }
  return caller.explanations;
}

std::string failure_of(const std::function<void()>& body) {
  try {
    body();
    return "";
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

}  // namespace pp::test
