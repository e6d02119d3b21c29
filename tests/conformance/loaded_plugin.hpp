#pragma once

#include <perfport/plugin.h>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace pp::conformance {

std::filesystem::path plugin_path(const std::string& name);

// A plugin of the build tree, used as the core would use it.
class LoadedPlugin {
 public:
  struct Description {
    std::string dialect;
    std::string target;
    std::map<std::string, int64_t> capabilities;
  };

  explicit LoadedPlugin(const std::string& name);

  const pp_plugin* operator->() const { return table_; }

  // These throw the plugin's message.
  std::vector<Description> enumerate() const;
  std::string identity(const std::string& target) const;
  std::string compile(const std::string& target, const std::string& source, uint32_t flags = 0,
                      const std::vector<const char*>& options = {}) const;

 private:
  const pp_plugin* table_ = nullptr;
};

// Throws the message of this thread's latest failure in a plugin.
void check(pp_status status);

// The message that `action` throws; empty if it succeeds.
template <typename Action>
std::string failure_of(const Action& action) {
  try {
    action();
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "";
}

}  // namespace pp::conformance
