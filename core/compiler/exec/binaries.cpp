#include "exec/binaries.hpp"

#include <algorithm>
#include <future>

#include "bundle/foresee.hpp"
#include "exec/device_code.hpp"

namespace pp::compiler {
namespace {

// A build runs other compilers beside these.
constexpr size_t kMaxThreads = 8;

Binary compile_binary(pp_context* context, const Program& program, const char* target) {
  pp_device_info typical = PP_INIT(pp_device_info);
  check(pp_context_get_target(context, target, &typical));
  const Target limits = target_of(typical);
  Unit unit(*find_dialect(typical.dialect));
  Binary binary{.function = program.source.name,
                .plugin = typical.plugin,
                .dialect = typical.dialect,
                .target = typical.target,
                .shuffle_width = limits.shuffle_width,
                .nests = foresee_variants(program, limits, unit)};
  const auto keep = [](void* code, const char* bytes, size_t size) {
    static_cast<std::string*>(code)->assign(bytes, size);
  };
  if (!binary.nests.empty()) {
    const ProgramHandle source = make_program(context, typical.dialect, unit, program.fp);
    check(pp_program_compile(source.get(), target, keep, &binary.code));
  }
  return binary;
}

}  // namespace

std::vector<Binary> compile_binaries(pp_context* context,
                                     const std::vector<const Program*>& programs,
                                     const std::vector<std::string>& targets) {
  std::vector<Binary> binaries(programs.size() * targets.size());
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t job = next++; job < binaries.size(); job = next++) {
      binaries[job] = compile_binary(context, *programs[job % programs.size()],
                                     targets[job / programs.size()].c_str());
    }
  };
  const size_t threads = std::clamp<size_t>(std::thread::hardware_concurrency(), 1, kMaxThreads);
  std::vector<std::future<void>> helpers;
  for (size_t i = 1; i < std::min(threads, binaries.size()); i++) {
    helpers.push_back(std::async(std::launch::async, work));
  }
  work();
  for (std::future<void>& helper : helpers) {
    helper.get();
  }
  return binaries;
}

Binaries::Binaries(pp_context* context, std::span<const Binary> all, const std::string& function)
    : context_(context) {
  for (const Binary& binary : all) {
    if (binary.function == function) {
      own_.push_back(&binary);
    }
  }
}

const Binary* Binaries::best_for(const pp_device_info& device) const {
  for (const char* target : std::span(device.binary_targets, device.binary_target_count)) {
    for (const Binary* binary : own_) {
      if (binary->plugin == device.plugin && binary->dialect == device.dialect &&
          binary->target == target && binary->shuffle_width == target_of(device).shuffle_width) {
        return binary;
      }
    }
  }
  return nullptr;
}

std::span<const Binaries::Served> Binaries::served() {
  if (own_.empty()) {
    return {};
  }
  const std::lock_guard lock(mutex_);
  if (served_) {
    return *served_;
  }
  std::vector<Served> found;
  for (pp_device* device : list_devices(context_)) {
    const pp_device_info info = describe_device(device);
    if (const Binary* binary = best_for(info)) {
      const pp_program_desc desc{.struct_size = sizeof desc,
                                 .dialect = info.dialect,
                                 .code = binary->code.data(),
                                 .code_size = binary->code.size(),
                                 .binary_target = binary->target.c_str()};
      pp_program* program = nullptr;
      check(pp_program_create(context_, &desc, &program));
      found.push_back({device, *info.no_compiler == '\0', binary, ProgramHandle(program)});
    }
  }
  return served_.emplace(std::move(found));
}

const Binaries::Served* Binaries::find(const pp_device* device) {
  const std::span<const Served> all = served();
  const auto found = std::ranges::find(all, device, &Served::device);
  return found == all.end() ? nullptr : &*found;
}

}  // namespace pp::compiler
