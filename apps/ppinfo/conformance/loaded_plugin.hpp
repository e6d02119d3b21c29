#pragma once

#include <perfport/plugin.h>

#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace pp::conformance {

// A plugin, used as the core would use it. A plugin reports errors to whoever called its entry
// point last, so a process that does this must not also use it through the core.
class LoadedPlugin {
 public:
  struct Description {
    std::string name;
    std::string dialect;
    std::string target;
    std::string uuid;
    std::string pci_address;
    pp_device_kind kind = 0;
    uint64_t memory_bytes = 0;
    std::map<std::string, int64_t> capabilities;
    std::vector<std::string> binary_targets;
  };

  explicit LoadedPlugin(const std::string& file);

  // Fields that the plugin's table lacks are null.
  const pp_plugin* operator->() const { return &table_; }

  // These throw the plugin's message.
  std::vector<Description> enumerate() const;
  std::vector<Description> describe_target(const std::string& target) const;
  std::string identity(const std::string& target) const;
  std::string compile(const std::string& target, const std::string& source, uint32_t flags = 0,
                      const std::vector<const char*>& options = {}) const;

 private:
  pp_plugin table_;
};

struct PluginError : std::runtime_error {
  PluginError(pp_status code, const std::string& message) : runtime_error(message), status(code) {}
  pp_status status;
};

// Throws the message of this thread's latest failure in a plugin.
void check(pp_status status);

// What `action` throws; PP_OK with no message if it succeeds.
template <typename Action>
PluginError error_of(const Action& action) {
  try {
    action();
  } catch (const PluginError& error) {
    return error;
  }
  return {PP_OK, ""};
}

// The message of a failure for which the plugin did not call `fail`.
inline constexpr std::string_view kNoMessage = "the plugin failed, and gave no message";

}  // namespace pp::conformance
