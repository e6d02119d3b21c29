#include "discovery.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <map>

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

// AMD's is 16 characters of text, or "XX" and zeros for every card that has none.
std::string uuid_of(const Driver& api, int ordinal) {
  hipUUID uuid{};
  api.ignore(api.device_uuid(&uuid, ordinal));
  const auto bytes = std::bit_cast<std::array<unsigned char, 16>>(uuid);
  return std::ranges::count(bytes, 0) > 8 ? "" : sdk::format_uuid(bytes);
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
  description.uuid = uuid_of(api, ordinal);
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
  std::map<std::string, int> uses;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    ++uses[descriptions.emplace_back(describe(api, ordinal)).uuid];
  }
  // Devices with one UUID, as a card's partitions may have, would be taken for one device.
  for (sdk::Description& description : descriptions) {
    if (uses[description.uuid] > 1) {
      description.uuid.clear();
    }
  }
  return descriptions;
}

}  // namespace pp::hip
