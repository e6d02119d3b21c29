#include "discovery.hpp"

#include "driver.hpp"
#include "target.hpp"

namespace pp::hip {
namespace {

// "5.2.21153" from 50221153.
std::string release(const Driver& api) {
  int number = 0;
  api.check(api.runtime_version(&number), "querying the runtime");
  return std::to_string(number / 10'000'000) + '.' + std::to_string(number / 100'000 % 100) + '.' +
         std::to_string(number % 100'000);
}

Target target_of(const Properties& card) {
  try {
    return Target(card.target);
  } catch (const sdk::Error& error) {
    throw sdk::Error(PP_ERROR_UNSUPPORTED, std::string(card.name) + ": " + error.what(),
                     "hide that card with HIP_VISIBLE_DEVICES, or install a newer hip plugin");
  }
}

sdk::Description describe(const Driver& api, int ordinal) {
  Properties card{};
  api.check(api.device_properties(&card, ordinal), "querying a device");
  const Target target = target_of(card);
  sdk::Description description =
      target.describe({.compute_units = card.compute_units,
                       .lanes_per_unit = card.lanes_per_unit,
                       .cache_bytes = card.cache_bytes,
                       .memory_bytes = static_cast<int64_t>(card.memory_bytes),
                       .kilohertz = card.kilohertz,
                       .wavefront = card.wavefront,
                       .max_group_size = card.max_group_size,
                       .shared_bytes = static_cast<int64_t>(card.shared_bytes)});
  // The name comes from a list of products, which may be older than the card.
  description.name = card.name[0] != '\0' ? card.name : "AMD " + target.processor();
  description.driver = "HIP " + release(api);
  // No UUID: ROCm's is not the one that Mesa gives the same card, so only addresses can match.
  description.pci_address =
      sdk::format_pci_address(card.pci_domain, card.pci_bus, card.pci_device, 0);
  return description;
}

}  // namespace

std::vector<sdk::Description> describe_devices() {
  const Driver& api = driver();
  int count = 0;
  api.check(api.device_count(&count), "counting devices");
  std::vector<sdk::Description> descriptions;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    descriptions.push_back(describe(api, ordinal));
  }
  return descriptions;
}

}  // namespace pp::hip
