// A context over copies of the mock plugin, with a cache and a journal of its own. Tuning is
// off unless a test asks for it.
#pragma once

#include <gtest/gtest.h>
#include <perfport/core.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "mock/control.hpp"
#include "mock/kernels.hpp"
#include "support/environment.hpp"
#include "support/files.hpp"

#define EXPECT_OK(call) EXPECT_EQ(call, PP_OK) << pp_last_error()

namespace pp::test {

using Bytes = std::vector<uint8_t>;
using Names = std::vector<std::string>;

constexpr double kLongWork = 1e14;  // operations: minutes on the mock CPU

struct Release {
  void operator()(pp_context* context) const { pp_context_release(context); }
  void operator()(pp_buffer* buffer) const { pp_buffer_release(buffer); }
  void operator()(pp_program* program) const { pp_program_release(program); }
  void operator()(pp_kernel* kernel) const { pp_kernel_release(kernel); }
};
template <typename T>
using Handle = std::unique_ptr<T, Release>;

// Throws the message of a failure.
void check(pp_status status);

testing::AssertionResult contains(const std::string& text, const std::string& part);
testing::AssertionResult fails(pp_status status, pp_status expected, const std::string& part);

Bytes random_bytes(size_t size, unsigned seed);
pp_view whole(const Handle<pp_buffer>& buffer);
Bytes read(pp_view view);
std::string id_of(pp_device* device);

// Calls of operator new on this thread so far, from any library.
uint64_t allocation_count();

// A launch of a mock kernel with a lane for each byte of `out`.
struct MockLaunch {
  MockLaunch(pp_view out, pp_view in, pp_device* device, uint64_t k = 0);
  MockLaunch(const MockLaunch&) = delete;
  MockLaunch& operator=(const MockLaunch&) = delete;

  pp_status run(const Handle<pp_kernel>& kernel) { return pp_launch(kernel.get(), &desc, &ran_on); }

  std::array<pp_view, 2> arguments;
  MockScalars scalars;
  pp_launch_desc desc;
  pp_device* ran_on = nullptr;
};

class Runtime : public testing::Test {
 protected:
  void install(const Names& plugins, const std::string& folder = "plugins");
  // Replaces the context.
  void open(pp_context_desc desc = {});
  void start(const Names& plugins, uint64_t memory_limit = 0);
  // The same, with `mock_` in control of each copy.
  void start_controlled(const Names& plugins, pp_context_desc desc = {});
  // Loads installed copies into the process. NULL takes the control away.
  void attach(const Names& plugins, MockControl* control);

  // By path under the test's folder.
  std::map<std::string, std::string> reasons();
  // Each id, with its hardware's rank: "gpu:0@0".
  Names devices();
  pp_device* device(const char* name);
  pp_statistics statistics();
  // How often the journal has this line, such as "gpu open" or "gpu open in a probe".
  int count(const std::string& line);

  Handle<pp_buffer> make_buffer(uint64_t size);
  Handle<pp_buffer> make_buffer(const Bytes& bytes);
  Handle<pp_program> make_program(pp_program_desc desc = {});
  // With two parameters, for writing and for reading, and no variant.
  Handle<pp_kernel> make_bare_kernel(pp_access out = PP_ACCESS_READ_WRITE,
                                     const std::vector<pp_capability>& requirements = {});
  Handle<pp_kernel> make_kernel(const char* entry);

  // Steps of `program_`, and kernels made of them.
  pp_step dispatch(const char* entry, const std::vector<uint32_t>& slots = {});
  pp_step step(pp_step_kind kind, const std::vector<uint32_t>& slots, uint64_t size = 0);
  static pp_status add_plan(const Handle<pp_kernel>& kernel, const std::vector<pp_step>& steps,
                            const std::vector<uint64_t>& scratch = {});
  Handle<pp_kernel> with_plan(const std::vector<pp_step>& steps,
                              const std::vector<uint64_t>& scratch = {});

  // Where an unpinned launch of long work runs. Its result is checked.
  std::string place_long_work(const Handle<pp_kernel>& kernel, uint64_t size = 100);

  TempDir dir_;
  ScopedEnv journal_{"MOCK_JOURNAL", dir_ / "journal"};
  ScopedEnv no_device_{"PP_DEVICE", std::nullopt};
  ScopedEnv no_limit_{"PP_MEMORY_LIMIT", std::nullopt};
  ScopedEnv no_mask_{"PP_DEVICE_MASK", std::nullopt};
  ScopedEnv no_trace_{"PP_TRACE", std::nullopt};
  ScopedEnv no_tuning_{"PP_TUNING", "off"};
  MockControl mock_;
  Handle<pp_context> context_;
  Handle<pp_program> program_;
  std::vector<std::vector<uint32_t>> slot_lists_;
};

}  // namespace pp::test
