#include "language/running.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "language/harness/fill.hpp"
#include "support/devices.hpp"

namespace pp::test {
namespace {

// A huge call holds two copies of 2 GiB, and shards run side by side.
constexpr long kMemoryForHugeCalls = 12L << 30;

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

  pp_value place(pp_value value) const {
    if (value.kind == PP_VALUE_HOST) {
      value.kind = PP_VALUE_BUFFER;
      value.as.buffer = view_of(value.as.host);
    }
    return value;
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

void keep_output(void* arguments, std::int32_t stream, const char* text, std::size_t size) {
  static_cast<Arguments*>(arguments)->printed.at(stream - 1).append(text, size);
}

// An array that was set is used in place.
void fetch_variables(const Entry& entry, const Arguments& arguments) {
  for (const Global& global : arguments.globals) {
    if (global.declared.is_pointer || global.value.kind == PP_VALUE_HOST) {
      continue;
    }
    pp_value value{};
    check(pp_module_get_value(entry.module, global.declared.name.c_str(), &value));
    const std::size_t size =
        value.kind == PP_VALUE_HOST ? value.as.host.size : value.as.buffer.size;
    if (value.type != global.declared.layout.type ||
        (value.kind != PP_VALUE_SCALAR && size != global.memory.size())) {
      throw std::runtime_error(global.declared.name + " has another type or size than under gcc");
    }
    if (value.kind == PP_VALUE_SCALAR) {
      store_scalar(value.type, value.as.scalar, global.memory);
    } else if (value.kind == PP_VALUE_HOST) {
      std::memcpy(global.memory.data(), value.as.host.data, size);
    } else {
      check(pp_buffer_read(value.as.buffer, global.memory.data()));
    }
  }
}

void reset_variables(const Entry& entry, const Arguments& arguments) {
  for (std::size_t i = 0; i < pp_function_count_variables(entry.function); ++i) {
    pp_variable variable = PP_INIT(pp_variable);
    check(pp_function_get_variable(entry.function, i, &variable));
    if (variable.is_const == 0) {
      check(pp_module_set_value(entry.module, variable.name, nullptr));
    }
  }
  for (const Global& global : arguments.globals) {
    if (global.is_set) {
      check(pp_module_set_value(entry.module, global.declared.name.c_str(), nullptr));
    }
  }
}

void read_report(const pp_report* report, Outcome& outcome) {
  outcome.warnings = pp_report_warnings(report);
  for (std::size_t i = 0; i < pp_report_count_loops(report); ++i) {
    pp_loop_report loop = PP_INIT(pp_loop_report);
    check(pp_report_get_loop(report, i, &loop));
    outcome.explanation += loop.explanation != nullptr ? loop.explanation : "";
    if (loop.is_sequential == 0 && loop.launches > 0) {
      outcome.devices.emplace_back(loop.device);
      const std::string schedule = loop.schedule != nullptr ? loop.schedule : "";
      outcome.schedules.push_back(schedule.substr(0, schedule.find_first_of("-:")));
    }
  }
}

}  // namespace

void check(pp_status status) {
  if (status != PP_OK) {
    throw std::runtime_error(pp_last_error());
  }
}

Call Target::fitted(Call call) const {
  if (has_loose_fp) {
    call.values[kNoTinyFloats] = "";
  }
  // Such a device declines, but its schedules can still be checked.
  if (call.fp == PP_FP_EXACT && !has_exact_fp) {
    call.fp = PP_FP_FUSED;
    call.tolerance = std::max(call.tolerance, 1e-4);
  }
  return call;
}

bool Target::declines(const std::string& error) const {
  const auto is_given = [&](const char* reason) { return error.find(reason) != std::string::npos; };
  const char* const reasons[] = {"WGSL has",    "WGSL cannot nest", "lacks atomics64",
                                 "lacks fp64",  "max_allocation",   "needs max_bindings",
                                 "65,535 trips"};
  return id.starts_with("webgpu") && std::ranges::any_of(reasons, is_given);
}

Target describe_device(pp_context* context, const std::string& id) {
  if (!is_present(id)) {
    return {.id = id, .is_absent = true, .takes_huge_calls = true};
  }
  pp_device* device = nullptr;
  pp_device_info info = PP_INIT(pp_device_info);
  check(pp_context_find_device(context, id.c_str(), &device));
  check(pp_device_get_info(device, &info));
  const bool is_simulated = std::string(info.name).find("Oclgrind") != std::string::npos;
  const bool is_fast = !is_simulated && (info.kind == PP_DEVICE_GPU || id.starts_with("tbb"));
  const bool has_room = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) >= kMemoryForHugeCalls;
  return {.id = id,
          .is_simulated = is_simulated,
          .takes_huge_calls = is_fast && has_room,
          .has_exact_fp = pp_device_capability(device, PP_CAP_EXACT_FP) != 0,
          .has_loose_fp = pp_device_capability(device, PP_CAP_LOOSE_FP) != 0};
}

Module load(pp_context* context, const Case& test_case, pp_fp_mode fp) {
  std::vector<pp_source> more;
  for (const std::filesystem::path& path : test_case.more_sources) {
    more.push_back({.path = path.c_str()});
  }
  const pp_module_desc desc{.struct_size = sizeof desc,
                            .path = test_case.file.c_str(),
                            .fp = fp,
                            .more_sources = more.data(),
                            .more_source_count = more.size()};
  pp_module* module = nullptr;
  check(pp_module_load(context, &desc, &module));
  return Module(module);
}

Entry::Entry(pp_context* owner, pp_module* loaded, const Case& test_case)
    : context(owner), module(loaded) {
  check(pp_module_find_function(module, test_case.function.c_str(), &function));
}

Outcome run(const Entry& entry, const Oracle& oracle, const Call& call, const Target& target,
            std::uint32_t flags, Progress progress) {
  Outcome outcome{.arguments = Arguments(oracle.interface(), call)};
  const auto resident =
      call.resident ? std::make_unique<ResidentArrays>(entry.context, outcome.arguments) : nullptr;
  const auto place = [&](const pp_value& value) {
    return resident ? resident->place(value) : value;
  };
  std::vector<pp_value> values;
  for (const pp_value& value : outcome.arguments.values) {
    values.push_back(place(value));
  }
  for (const Global& global : outcome.arguments.globals) {
    if (global.is_set) {
      const pp_value value = place(global.value);
      check(pp_module_set_value(entry.module, global.declared.name.c_str(), &value));
    }
  }
  pp_report* report = nullptr;
  check(pp_report_create(&report));
  const Report owner(report);
  const pp_call_desc desc{.struct_size = sizeof desc,
                          .arguments = values.data(),
                          .argument_count = values.size(),
                          .device = target.id.c_str(),
                          .flags = flags,
                          .report = report,
                          .progress = progress,
                          .output = keep_output,
                          .output_user = &outcome.arguments};
  for (int round = 0; round < call.rounds() && outcome.status == PP_OK; ++round) {
    outcome.status = pp_function_call(entry.function, &desc, &outcome.result);
  }
  outcome.error = outcome.status == PP_OK ? "" : pp_last_error();
  if (resident) {
    resident->read_back();
  }
  if (outcome.status == PP_OK) {
    fetch_variables(entry, outcome.arguments);
  }
  reset_variables(entry, outcome.arguments);
  read_report(report, outcome);
  return outcome;
}

}  // namespace pp::test
