#include "compiler.hpp"
#include "module.hpp"
#include "queue.hpp"
#include "settings.hpp"
#include "target.hpp"

namespace pp::paced {
namespace {

class Device final : public sdk::Device {
 public:
  explicit Device(uint32_t index) : card_{index} {}

  std::unique_ptr<sdk::Memory> allocate(uint64_t size) override {
    return CardMemory::allocate(card_, size);
  }
  std::unique_ptr<sdk::Queue> create_queue() override { return paced::create_queue(card_); }
  std::unique_ptr<sdk::Event> create_event(bool /*timed*/) override {
    return paced::create_event();
  }
  std::unique_ptr<sdk::Module> load(std::string_view binary) override {
    return tbb::load_module(binary);
  }

  pp_foreign_place locate(void* native, uint64_t offset, uint64_t /*size*/) override {
    return {nullptr, reinterpret_cast<uintptr_t>(native) + offset};
  }

  void connect(sdk::Device& /*peer*/) override {
    if (setting("PACED_PEERS", card_.index, 1) == 0) {
      throw sdk::Error(PP_ERROR_UNSUPPORTED, "it has no peers");
    }
  }

 private:
  Card card_;
};

// Each states the same rates, so only measurement can tell a slow one.
std::vector<sdk::Description> enumerate() {
  const sdk::HostCpu cpu = sdk::query_host_cpu();
  std::vector<sdk::Description> devices;
  for (uint32_t index = 0; index < setting("PACED_DEVICES", 0, 0); ++index) {
    const auto memory = static_cast<int64_t>(setting("PACED_MEMORY", index, 1e9));
    devices.push_back({.name = "paced by " + std::to_string(setting("PACED_SLOWDOWN", index, 1)),
                       .dialect = PP_DIALECT_C,
                       .target = tbb::native_target(cpu),
                       .driver = "paced",
                       .kind = PP_DEVICE_GPU,
                       .memory_bytes = static_cast<uint64_t>(memory),
                       .uuid = "paced-" + std::to_string(index),
                       .capabilities = {{PP_CAP_FP64, 1},
                                        {PP_CAP_ATOMICS64, 1},
                                        {PP_CAP_EXACT_FP, 1},
                                        {PP_CAP_COMPUTE_UNITS, 1},
                                        {PP_CAP_LANES_PER_UNIT, 1},
                                        {PP_CAP_SUBGROUP_WIDTH, 1},
                                        {PP_CAP_MAX_GROUP_SIZE, 1},
                                        {PP_CAP_CACHE_BYTES, static_cast<int64_t>(cpu.cache_bytes)},
                                        {PP_CAP_MAX_ALLOCATION, memory},
                                        {PP_CAP_MAX_BINDINGS, 256},
                                        {PP_CAP_BYTES_PER_SECOND, 10'000'000'000},
                                        {PP_CAP_FP32_PER_SECOND, 50'000'000'000},
                                        {PP_CAP_FP64_PER_SECOND, 25'000'000'000},
                                        {PP_CAP_LINK_BYTES_PER_SECOND, 10'000'000'000}}});
  }
  return devices;
}

constexpr const char* kEnvironment[] = {"PP_CC",          "PATH",         "PACED_DEVICES",
                                        "PACED_SLOWDOWN", "PACED_MEMORY", nullptr};

constexpr sdk::Backend kBackend = {
    .name = "paced",
    .environment = kEnvironment,
    .enumerate = enumerate,
    .open = [](uint32_t index) -> std::unique_ptr<sdk::Device> {
      return std::make_unique<Device>(index);
    },
    .compiler_identity = tbb::compiler_identity,
    .compile = tbb::compile,
    .interop = true,
    .peers = true,
};

}  // namespace
}  // namespace pp::paced

const pp_plugin* pp_plugin_entry(const pp_services* services) {
  return pp::sdk::publish(pp::paced::kBackend, services);
}
