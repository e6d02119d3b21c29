#include "vendors.hpp"

#include <dlfcn.h>
#include <perfport/interop.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "ir/arithmetic.hpp"
#include "support/boundary.hpp"
#include "support/handles.hpp"

namespace pp::algorithms {
namespace {

namespace fs = std::filesystem;

// Found while loading, since the loader's path may be relative to a directory that is later left.
const fs::path* const kFolder = [] {
  Dl_info own = {};
  dladdr(reinterpret_cast<void*>(&pp_algorithms_create), &own);
  std::error_code ignored;
  return new fs::path(fs::weakly_canonical(own.dli_fname, ignored).parent_path() /
                      "perfport/algorithms");
}();

// The block of scalars of a native step.
struct NativeCall {
  uint64_t scalars[kMaxScalars];
  struct Constants {
    pp_problem problem;
    uint64_t scratch_bytes;
    Type scalar_type;
    char padding[7];
  } constants;
};

pp_status run_native(void* user, void* stream, const pp_native_binding* bindings,
                     const void* block) {
  const Vendor& vendor = *static_cast<const Vendor*>(user);
  NativeCall call;
  std::memcpy(&call, block, sizeof call);
  pp_problem& problem = call.constants.problem;
  for (size_t i = 0; i < kMaxScalars; i++) {
    problem.scalars[i].u = load_scalar(&call.scalars[i], call.constants.scalar_type).u;
  }
  const char* failure =
      vendor.table.run(vendor.state, &problem, stream, bindings, call.constants.scratch_bytes);
  return failure == nullptr ? PP_OK
                            : pp_fail(PP_ERROR_DEVICE, cat(vendor.name, ": ", failure).c_str());
}

std::string open(const fs::path& path, pp_device* device, Vendor& vendor) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  void* entry = library != nullptr ? dlsym(library, "pp_vendor_library_entry") : nullptr;
  if (entry == nullptr) {
    return dlerror();
  }
  const pp_vendor_library* given = reinterpret_cast<pp_vendor_library_entry_fn>(entry)();
  if (given == nullptr || given->struct_size < sizeof(size_t)) {
    return "it gives no table";
  }
  const pp_vendor_library& table = vendor.table = read_sized(given);
  if (table.abi_major != PP_ABI_MAJOR) {
    return cat("it is for ABI ", table.abi_major, ", and this is ", PP_ABI_MAJOR);
  }
  if (!table.open || !table.close || !table.plan || !table.run) {
    return "its table lacks a function";
  }
  void* driver_context = nullptr;
  check(pp_device_start(device));
  pp_device_get_driver_context(device, &driver_context);  // Not every plugin has one.
  const pp_device_info info = describe_device(device);
  const char* failure = table.open(&info, driver_context, &vendor.state);
  return failure != nullptr ? failure : "";
}

}  // namespace

std::string Vendor::offer(const Task& task, const char* dialect, pp_plan_list* plans) const {
  if (!failure.empty()) {
    return failure;
  }
  if (task.function != nullptr) {
    return "only the portable variant runs a user's function";
  }
  if (task.is_product() && !task.reads_factors()) {
    return "there is nothing to multiply";
  }
  NativeCall::Constants constants{task.problem, 0, task.scalar_type()};
  std::ranges::fill(constants.problem.scalars, pp_scalar{});
  if (const char* refusal = table.plan(state, &constants.problem, &constants.scratch_bytes)) {
    return refusal;
  }
  const uint64_t scratch = std::max<uint64_t>(constants.scratch_bytes, 1);
  const pp_step step{.struct_size = sizeof step,
                     .kind = PP_STEP_NATIVE,
                     .constants = &constants,
                     .constants_size = sizeof constants,
                     .native = run_native,
                     .user = const_cast<Vendor*>(this)};
  const pp_plan plan{sizeof plan, name.c_str(), dialect, &scratch, 1, &step, 1};
  if (plans != nullptr) {
    check(pp_plan_list_add(plans, &plan));
  }
  return "";
}

bool Vendor::is_default(const Task& task) const {
  return offer(task, "", nullptr).empty() &&
         (table.is_default == nullptr || table.is_default(state, &task.problem) != 0);
}

Vendors::~Vendors() {
  for (const auto& [device, vendors] : opened_) {
    for (const Vendor& vendor : vendors) {
      // After a failure there is no knowing what still runs, so the state is left.
      if (vendor.failure.empty() && pp_context_finish(context_) == PP_OK) {
        vendor.table.close(vendor.state);
      }
    }
  }
}

const std::deque<Vendor>& Vendors::of(pp_device* device) {
  const std::lock_guard lock(mutex_);
  if (!opened_.contains(device)) {
    std::set<fs::path> files;
    std::error_code missing;
    for (const fs::path& file :
         fs::directory_iterator(*kFolder / describe_device(device).plugin, missing)) {
      if (file.extension() == ".so") {
        files.insert(file);
      }
    }
    std::deque<Vendor> vendors;
    for (const fs::path& file : files) {
      Vendor& vendor = vendors.emplace_back(Vendor{file.stem()});
      vendor.failure = open(file, device, vendor);
    }
    opened_[device] = std::move(vendors);
  }
  return opened_.at(device);
}

}  // namespace pp::algorithms
