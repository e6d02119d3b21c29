#include "kernel.hpp"

#include <algorithm>
#include <bit>

#include "exec/provider_table.hpp"
#include "ir/arithmetic.hpp"

namespace pp::algorithms {
namespace {

// Scattered accesses fetch a sector each.
constexpr double kSectorBytes = 32;

pp_work estimate_work(const Task& task) {
  const pp_problem& problem = task.problem;
  const auto length = [&](size_t array) { return static_cast<double>(problem.lengths[array]); };
  pp_work work{.operations = 4 * length(0), .parallelism = length(0)};
  for (size_t array = 0; array < problem.array_count; array++) {
    work.bytes += length(array) * static_cast<double>(size_of(task.type(array)));
  }
  if (task.is(PP_ALGORITHM_SORT) || task.is(PP_ALGORITHM_SORT_BY_KEY)) {
    const auto passes = static_cast<double>(size_of(task.type(0)));
    work.bytes *= 3 * passes;
    work.operations *= 8 * passes;
  } else if (task.is(PP_ALGORITHM_RANDOM)) {
    work.operations *= 4;
  } else if (task.find("indices") >= 0) {
    const auto steps = task.is(PP_ALGORITHM_SEARCH) ? std::bit_width(problem.lengths[0]) : 1;
    work.operations = 4 * length(1) * static_cast<double>(steps);
    work.bytes = length(1) * (2 * sizeof(int32_t) + kSectorBytes);
    work.parallelism = length(1);
  } else if (task.is_product()) {
    const double points = static_cast<double>(problem.rows) * static_cast<double>(problem.columns);
    const double terms =
        task.is(PP_ALGORITHM_SPMV) ? length(2) : points * static_cast<double>(problem.depth);
    work.operations = 0;
    (task.element_type() == Type::F64 ? work.fp64_operations : work.operations) = 2 * terms;
    work.parallelism = std::max(terms, 1.0);
  }
  return work;
}

bool computes_with(const Task& task, bool (*is_type)(Type)) {
  return !task.treats_as_bits() && is_type(task.element_type());
}

bool has_floats(const Task& task) {
  return computes_with(task, is_float) || (task.function != nullptr && task.function->has_floats);
}

// Random floats are exact on any device.
bool minds_loose_arithmetic(const Task& task) {
  return has_floats(task) && !task.is(PP_ALGORITHM_RANDOM) &&
         (task.function == nullptr || task.function->fp != PP_FP_REORDER);
}

std::vector<pp_capability> requirements_of(const Task& task) {
  const Inlinable* function = task.function;
  const bool is_histogram = task.is(PP_ALGORITHM_HISTOGRAM);
  const bool has_doubles = computes_with(task, [](Type type) { return type == Type::F64; });
  return {{PP_CAP_FP64, has_doubles || (function != nullptr && function->has_doubles)},
          {PP_CAP_ATOMICS64, is_histogram && size_of(task.type(1)) == 8},
          {PP_CAP_EXACT_FP, has_floats(task) && (is_histogram || (function != nullptr &&
                                                                  function->fp == PP_FP_EXACT))}};
}

}  // namespace

Kernel::Kernel(pp_context* context, Vendors& vendors, const Task& task, std::string variant)
    : vendors_(vendors),
      variant_(std::move(variant)),
      portable_(needs_groups(task) ? make_group_variant(context) : make_loop_variant(context)) {
  const std::string name = task.title();
  const std::string identity =
      cat(kGenerator, ' ', name, ' ', variant_, task.function ? task.function->text : "");
  const std::vector<pp_access> accesses(task.problem.array_count, PP_ACCESS_READ_WRITE);
  const std::vector<pp_capability> needed = requirements_of(task);
  const pp_kernel_desc desc{sizeof desc,   name.c_str(),  accesses.data(), accesses.size(),
                            needed.data(), needed.size(), identity.c_str()};
  pp_kernel* kernel = nullptr;
  check(pp_kernel_create(context, &desc, &kernel));
  handle_.reset(kernel);
  if (minds_loose_arithmetic(task)) {
    check(pp_kernel_avoid(kernel, PP_CAP_LOOSE_FP,
                          "its floating-point arithmetic is looser than C's; name it to use it"));
  }
  const pp_provider provider = make_provider<Task, &Kernel::provide, &Kernel::propose>(this, true);
  check(pp_kernel_add_provider(kernel, &provider));
}

const Vendor* Kernel::first_vendor(const Task& task, pp_device* device) const {
  if (variant_ == kPortable) {
    return nullptr;
  }
  const bool has_choice = variant_.empty() && *describe_device(device).no_compiler == '\0';
  for (const Vendor& vendor : vendors_.of(device)) {
    if ((variant_.empty() || variant_ == vendor.name) &&
        (has_choice ? vendor.is_default(task) : vendor.offer(task, "", nullptr).empty())) {
      return &vendor;
    }
  }
  return nullptr;
}

void Kernel::provide(const Task& task, pp_device* device, pp_plan_list* plans) const {
  const pp_device_info info = describe_device(device);
  const Vendor* first = first_vendor(task, device);
  if (first != nullptr && first->offer(task, info.dialect, plans).empty()) {
    return;
  }
  const bool may_be_portable = variant_.empty() || variant_ == kPortable;
  if (may_be_portable && *info.no_compiler == '\0') {
    return portable_->provide(task, device, plans);
  }
  std::vector<std::string> reasons;
  if (variant_ != kPortable) {
    for (const Vendor& vendor : vendors_.of(device)) {
      if (variant_.empty() || variant_ == vendor.name) {
        reasons.push_back(cat(vendor.name, " declines: ", vendor.offer(task, "", nullptr)));
      }
    }
  }
  if (may_be_portable) {
    reasons.emplace_back(info.no_compiler);
  }
  throw Error(PP_ERROR_UNSUPPORTED,
              reasons.empty() ? cat("it has no variant '", variant_, '\'') : join(reasons, "; "));
}

// All but what `provide` gave. Ours comes only now, so that most programs never compile it.
void Kernel::propose(const Task& task, pp_device* device, std::string_view wanted,
                     pp_plan_list* plans) const {
  const pp_device_info info = describe_device(device);
  const Vendor* first = first_vendor(task, device);
  if (variant_.empty()) {
    for (const Vendor& vendor : vendors_.of(device)) {
      if (&vendor != first && (wanted.empty() || wanted == vendor.name)) {
        vendor.offer(task, info.dialect, plans);
      }
    }
  }
  if (*info.no_compiler != '\0' || !(variant_.empty() || variant_ == kPortable)) {
    return;
  }
  if (first != nullptr && (wanted.empty() || wanted == kPortable)) {
    portable_->provide(task, device, plans);
  }
  if (wanted.empty() || wanted.starts_with(cat(kPortable, ':'))) {
    portable_->propose(task, device, wanted, plans);
  }
}

pp_device* Kernel::launch(const Task& task, pp_launch_desc& launch) const {
  uint64_t scalars[kMaxScalars] = {};
  for (size_t i = 0; i < kMaxScalars; i++) {
    store_scalar(&scalars[i], task.scalar_type(), task.scalar(i));
  }
  launch.key = task.plan_key();
  launch.work = estimate_work(task);
  launch.situation = &task;
  pp_launch_desc whole = launch;
  whole.scalars = scalars;
  whole.scalars_size = sizeof scalars;
  pp_device* device = nullptr;
  check(pp_launch(handle_.get(), &whole, &device));
  return device;
}

const char* Kernel::variant_in_use(pp_device* device, const pp_launch_desc& launch) const {
  std::string name;
  const auto visit = [](void* found, const pp_variant_info* info) {
    if (info->state == PP_VARIANT_IN_USE) {
      *static_cast<std::string*>(found) = info->name;
    }
  };
  check(pp_kernel_list_variants(handle_.get(), device, &launch, visit, &name));
  if (variant_ != kPortable) {
    for (const Vendor& vendor : vendors_.of(device)) {
      if (vendor.name == name) {
        return vendor.name.c_str();
      }
    }
  }
  return kPortable.data();
}

}  // namespace pp::algorithms
