// Runs one call of a case through the C API.
#pragma once

#include <perfport/compiler.h>

#include <memory>
#include <string>
#include <vector>

#include "language/harness/oracle.hpp"

namespace pp::test {

template <auto release>
struct Releaser {
  void operator()(auto* handle) const { release(handle); }
};
using Context = std::unique_ptr<pp_context, Releaser<pp_context_release>>;
using Module = std::unique_ptr<pp_module, Releaser<pp_module_release>>;
using Report = std::unique_ptr<pp_report, Releaser<pp_report_release>>;
using Buffer = std::unique_ptr<pp_buffer, Releaser<pp_buffer_release>>;

// Throws the message of a failure.
void check(pp_status status);

struct Target {
  std::string id;
  bool is_absent = false;
  bool is_simulated = false;
  bool takes_huge_calls = false;
  bool has_exact_fp = true;
  bool has_loose_fp = false;
  bool is_bundled = false;  // runs a bundle, with no compiler

  bool is_reference() const { return id == "reference"; }

  // Without what the device does not promise to compute as C does.
  Call fitted(Call call) const;

  // Whether the error is one of the reasons for which docs/webgpu.md lets a device decline.
  bool declines(const std::string& error) const;

  bool takes(const Call& call) const {
    return !(call.large && (is_reference() || is_simulated)) && !(call.racy && is_simulated) &&
           !(call.huge && !takes_huge_calls) && !(call.checked && !is_reference()) &&
           !(call.cpu && !id.starts_with("tbb")) && !(call.tiny && has_loose_fp) &&
           !(call.compiles && is_bundled) &&
           !(call.costly && !is_reference() && !id.starts_with("tbb") && !id.starts_with("cuda"));
  }
};

Target describe_device(pp_context* context, const std::string& id);

Module load(pp_context* context, const Case& test_case, pp_fp_mode fp);

struct Outcome {
  Arguments arguments;
  pp_status status = PP_OK;
  std::string error;
  pp_scalar result{};
  std::string explanation;
  std::string warnings;
  std::vector<std::string> devices;    // Of the parallel loops that ran.
  std::vector<std::string> schedules;  // Theirs, as "points", with PP_CALL_EXPLAIN.
};

// A case's function, in a module that outlives this.
struct Entry {
  Entry(pp_context* owner, pp_module* loaded, const Case& test_case);

  pp_context* context;
  pp_module* module;
  pp_function* function = nullptr;
};

using Progress = decltype(pp_call_desc::progress);

// Starts from the variables' initial values, and leaves them so.
Outcome run(const Entry& entry, const Oracle& oracle, const Call& call, const Target& target,
            std::uint32_t flags, Progress progress = nullptr);

}  // namespace pp::test
