// What probing a plugin finds out, as plain values that can be piped and cached.
#pragma once

#include <perfport/plugin.h>

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pp::runtime {

struct DeviceRecord {
  std::string name;
  std::string dialect;
  std::string target;
  std::string driver;
  std::string compiler;  // its identity; "" if unknown, which keeps its code out of the cache
  std::string uuid;
  std::string pci_address;
  pp_device_kind kind = PP_DEVICE_OTHER;
  uint64_t memory_bytes = 0;
  std::map<std::string, int64_t, std::less<>> capabilities;
  std::vector<std::string> binary_targets;  // its own first
  std::string no_compiler;                  // why it runs only binaries; "" if it compiles

  int64_t capability(std::string_view key) const {
    const auto found = capabilities.find(key);
    return found != capabilities.end() ? found->second : 0;
  }
};

struct PluginRecord {
  std::string name;
  std::string reason;  // why it is not usable; "" if it is
  std::string remedy;
  std::string note;
  std::vector<DeviceRecord> devices;
  std::vector<std::string> variables;            // of the environment, which the answer depends on
  std::map<std::string, std::string> libraries;  // loaded while it answered, and their stamps
  int64_t probed_at = 0;                         // seconds since 1970

  bool usable() const { return reason.empty(); }
};

// A pp_device_sink whose `user` is a std::vector<DeviceRecord>.
void append_device(void* user, const pp_device_description* given);

std::string encode(const PluginRecord& record);

// Nothing if the bytes are not a whole record of this version.
std::optional<PluginRecord> decode(const std::string& bytes);

}  // namespace pp::runtime
