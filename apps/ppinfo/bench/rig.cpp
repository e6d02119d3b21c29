#include "ppinfo/bench/rig.hpp"

#include <algorithm>
#include <chrono>

#include "common/median.hpp"
#include "ppinfo/kernels.hpp"

namespace pp::apps {
namespace {

// Long enough to hide the wait at a batch's end.
constexpr double kBatchSeconds = 0.02;
constexpr int kBatches = 7;
constexpr int64_t kGroupSize = 256;

}  // namespace

Rig::Rig(const std::string& id) : context_(create<Context>(pp_context_create, nullptr)) {
  check(pp_context_find_device(context_.get(), id.c_str(), &device_));
  info_ = query<pp_device_info>(pp_device_get_info, device_);
}

// WGSL has no preprocessor, and a device without doubles refuses any text that names them.
std::string Rig::source_for(std::string_view entry) const {
  const char* preamble = has_wide_lanes() ? "#define ON_CPU 1\n" : "#define ON_CPU 0\n";
  if (info_.dialect == std::string_view(PP_DIALECT_WGSL)) {
    preamble = entry.ends_with("64") ? "alias Real = f64;\n" : "alias Real = f32;\n";
  }
  return preamble + embedded_kernels("bench", info_.dialect);
}

bool Rig::has_wide_lanes() const {
  const std::string_view dialect = info_.dialect;
  return dialect == PP_DIALECT_C || (dialect == PP_DIALECT_OPENCL && info_.kind == PP_DEVICE_CPU);
}

uint32_t Rig::group_size() const {
  return has_wide_lanes() ? 1
                          : std::clamp<int64_t>(capability(PP_CAP_MAX_GROUP_SIZE), 1, kGroupSize);
}

Kernel Rig::kernel(const char* entry) const {
  const pp_access parameters[] = {PP_ACCESS_READ_WRITE, PP_ACCESS_READ};
  const pp_kernel_desc desc = {sizeof desc, entry, parameters, 2};
  auto made = create<Kernel>(pp_kernel_create, context_.get(), &desc);
  check(pp_kernel_add_source(made.get(), info_.dialect, source_for(entry).c_str(), entry,
                             group_size()));
  return made;
}

void Rig::launch(const Kernel& kernel, const Buffer& y, const Buffer& x, Scalars scalars) const {
  const pp_view arguments[] = {whole(y), whole(x)};
  const pp_launch_desc desc = {.struct_size = sizeof desc,
                               .arguments = arguments,
                               .argument_count = 2,
                               .scalars = &scalars,
                               .scalars_size = sizeof scalars,
                               .extent = {std::max<uint64_t>(scalars.n / scalars.per_lane, 1)},
                               .device = device_};
  check(pp_launch(kernel.get(), &desc, nullptr));
}

double Rig::seconds_each(const std::function<void()>& action) const {
  const auto batch = [&](int64_t count) {
    return seconds_for([&] {
      for (int64_t i = 0; i < count; ++i) {
        action();
      }
      finish();
    });
  };
  batch(1);  // This one compiles, and moves the data.
  int64_t count = 1;
  while (batch(count) < kBatchSeconds) {
    count *= 2;
  }
  std::vector<double> samples(kBatches);
  std::ranges::generate(samples, [&] { return batch(count) / static_cast<double>(count); });
  return median(samples);
}

double seconds_for(const std::function<void()>& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace pp::apps
