#include "discovery/record.hpp"

#include <nlohmann/json.hpp>

namespace pp::runtime {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceRecord, name, dialect, target, driver, compiler, uuid,
                                   pci_address, kind, memory_bytes, capabilities)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PluginRecord, name, reason, devices, variables, libraries,
                                   probed_at)

constexpr int kRecordVersion = 1;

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
