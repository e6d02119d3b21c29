#include "discovery/record.hpp"

#include <nlohmann/json.hpp>

#include "support/sized.hpp"

namespace pp::runtime {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceRecord, name, dialect, target, driver, compiler, uuid,
                                   pci_address, kind, memory_bytes, capabilities, binary_targets,
                                   no_compiler, hidden_by)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PluginRecord, name, reason, remedy, note, devices, variables,
                                   concealed, libraries, probed_at, step, outcome, failures)

constexpr int kRecordVersion = 3;

void append_device(void* user, const pp_device_description* given) {
  const pp_device_description device = read_sized(given, "device description");
  DeviceRecord record{.name = or_empty(device.name),
                      .dialect = or_empty(device.dialect),
                      .target = or_empty(device.target),
                      .driver = or_empty(device.driver),
                      .uuid = or_empty(device.uuid),
                      .pci_address = or_empty(device.pci_address),
                      .kind = device.kind,
                      .memory_bytes = device.memory_bytes};
  for (const pp_capability& capability :
       read_array(device.capabilities, device.capability_count, "capabilities")) {
    record.capabilities[or_empty(capability.name)] = capability.value;
  }
  record.binary_targets = {record.target};
  for (const char* target :
       read_array(device.binary_targets, device.binary_target_count, "binary targets")) {
    record.binary_targets.emplace_back(or_empty(target));
  }
  static_cast<std::vector<DeviceRecord>*>(user)->push_back(std::move(record));
}

// CBOR rather than JSON text, because paths and drivers' strings need not be UTF-8.
std::string encode(const PluginRecord& record) {
  nlohmann::json document = record;
  document["version"] = kRecordVersion;
  std::string bytes;
  nlohmann::json::to_cbor(document, bytes);
  return bytes;
}

std::optional<PluginRecord> decode(const std::string& bytes) {
  try {
    const nlohmann::json document = nlohmann::json::from_cbor(bytes);
    if (document.at("version") != kRecordVersion) {
      return std::nullopt;
    }
    return document.get<PluginRecord>();
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

}  // namespace pp::runtime
