#include "discovery.hpp"

#include <algorithm>
#include <perfport/sdk/host.hpp>

#include "vulkan.hpp"

namespace pp::webgpu {
namespace {

// Nothing reports these. They are from the low end of each kind, until placement has measured.
struct Model {
  sdk::Rates rates;
  int64_t compute_units = 0;
  int64_t lanes_per_unit = 1024;
  double link_bytes_per_second = 3e9;
  int64_t launch_ns = 40'000;
  int64_t replay_ns = 5'000;
  // With the compiler's time, this ranks the route after a card's others.
  int64_t startup_ns = 700'000'000;
  int64_t compile_ns = 150'000'000;
};

Model model_gpu(const Adapter& adapter, const Card& card) {
  const bool is_discrete = adapter.type == WGPUAdapterType_DiscreteGPU;
  Model model{.compute_units = card.compute_units > 0 ? card.compute_units : is_discrete ? 32 : 8};
  model.lanes_per_unit = std::max(model.lanes_per_unit, card.lanes_per_unit);
  const auto units = static_cast<double>(model.compute_units);
  model.rates = {.bytes = is_discrete ? units * 4e9 : sdk::query_host_cpu().rates().bytes,
                 .fp32 = units * 1e11,
                 .fp64 = units * 1e11 / 32};
  return model;
}

// It is there for trying things out, and should lose to any other route to the CPU.
Model model_software() {
  const sdk::HostCpu cpu = sdk::query_host_cpu();
  const sdk::Rates native = cpu.rates();
  return {.rates = {native.bytes / 30, native.fp32 / 30, native.fp64 / 30},
          .compute_units = cpu.threads,
          .link_bytes_per_second = native.bytes / 8,
          .launch_ns = 100'000,
          .replay_ns = 50'000,
          .startup_ns = 2'000'000'000,
          .compile_ns = 300'000'000};
}

sdk::Description describe(const Adapter& adapter, const Card& card) {
  const bool is_cpu = adapter.type == WGPUAdapterType_CPU;
  const Model model = is_cpu ? model_software() : model_gpu(adapter, card);
  const WGPULimits& limits = adapter.limits;
  return {
      .name = adapter.name,
      .dialect = PP_DIALECT_WGSL,
      .target = adapter.target(),
      .driver = "wgpu on Vulkan, " + adapter.driver,
      .kind = is_cpu ? PP_DEVICE_CPU : PP_DEVICE_GPU,
      // Routes to one piece of hardware share a budget, and lavapipe's heap is a made-up 2 GiB.
      .memory_bytes = is_cpu ? sdk::query_host_cpu().memory_bytes : card.memory_bytes,
      .uuid = card.uuid,
      .pci_address = card.pci_address,
      .capabilities =
          {
              {PP_CAP_FP64, adapter.has_fp64()},
              {PP_CAP_LOOSE_FP, 1},
              {PP_CAP_COMPUTE_UNITS, model.compute_units},
              {PP_CAP_LANES_PER_UNIT, model.lanes_per_unit},
              {PP_CAP_SUBGROUP_WIDTH, std::max<int64_t>(card.subgroup_width, 1)},
              {PP_CAP_MAX_GROUP_SIZE,
               std::min(limits.maxComputeInvocationsPerWorkgroup, limits.maxComputeWorkgroupSizeX)},
              {PP_CAP_SHARED_BYTES, limits.maxComputeWorkgroupStorageSize},
              {PP_CAP_MAX_ALLOCATION, static_cast<int64_t>(adapter.max_allocation())},
              {PP_CAP_MAX_BINDINGS, adapter.max_bindings()},
              {PP_CAP_BYTES_PER_SECOND, static_cast<int64_t>(model.rates.bytes)},
              {PP_CAP_FP32_PER_SECOND, static_cast<int64_t>(model.rates.fp32)},
              {PP_CAP_FP64_PER_SECOND,
               adapter.has_fp64() ? static_cast<int64_t>(model.rates.fp64) : 0},
              {PP_CAP_LINK_BYTES_PER_SECOND, static_cast<int64_t>(model.link_bytes_per_second)},
              {PP_CAP_LAUNCH_NS, model.launch_ns},
              {PP_CAP_REPLAY_NS, model.replay_ns},
              {PP_CAP_STARTUP_NS, model.startup_ns},
              {PP_CAP_COMPILE_NS, model.compile_ns},
          },
  };
}

}  // namespace

std::vector<sdk::Description> describe_devices() {
  const std::vector<Adapter>& adapters = list_adapters();
  std::vector<sdk::Description> descriptions;
  std::ranges::transform(adapters, find_cards(adapters), std::back_inserter(descriptions),
                         describe);
  return descriptions;
}

}  // namespace pp::webgpu
