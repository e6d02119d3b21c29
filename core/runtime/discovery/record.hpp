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
  std::string hidden_by;                    // the variable that masks it; "" if none does

  int64_t capability(std::string_view key) const {
    const auto found = capabilities.find(key);
    return found != capabilities.end() ? found->second : 0;
  }
};

// How a probe ended. A settled answer, good or bad, stands until something on the machine changes.
enum class Outcome : uint8_t { kSettled, kError, kCrash, kHang };

struct PluginRecord {
  std::string name;
  std::string reason;  // why it is not usable; "" if it is
  std::string remedy;
  std::string note;
  std::vector<DeviceRecord> devices;
  std::vector<DeviceRecord> concealed;           // cards that a variable hides from its driver
  std::vector<std::string> variables;            // of the environment, which the answer depends on
  std::map<std::string, std::string> libraries;  // loaded while it answered, and their stamps
  int64_t probed_at = 0;                         // seconds since 1970
  std::string step;  // what the helper was about to do; "" in its last report
  Outcome outcome = Outcome::kSettled;
  uint32_t failures = 0;  // probes in a row that did not settle

  bool usable() const { return reason.empty(); }
  void count_failure(uint32_t earlier) {
    failures = outcome == Outcome::kSettled ? 0 : earlier + 1;
  }
  // One timeout may have been a busy machine.
  bool keeps_hanging() const { return outcome == Outcome::kHang && failures > 1; }
};

struct Plugin {
  std::string path;
  PluginRecord record;
};

// A pp_device_sink whose `user` is a std::vector<DeviceRecord>.
void append_device(void* user, const pp_device_description* given);

std::string encode(const PluginRecord& record);

// Nothing if the bytes are not a whole record of this version.
std::optional<PluginRecord> decode(const std::string& bytes);

}  // namespace pp::runtime
