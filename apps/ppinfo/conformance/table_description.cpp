// What a plugin says of itself and its devices.
#include <unistd.h>

#include <cstdlib>

#include "ppinfo/conformance/table.hpp"

namespace pp::conformance {
namespace {

std::vector<std::string> list_of(const char* const* names) {
  std::vector<std::string> list;
  for (; names != nullptr && *names != nullptr; ++names) {
    list.emplace_back(*names);
  }
  return list;
}

const std::vector<std::string> kEnvironmentAtStart = list_of(environ);

// Whether `text` is `pattern` with a lower-case hex digit in place of each 'x'.
bool has_form(std::string text, const std::string& pattern) {
  std::ranges::replace_if(
      text, [](char c) { return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'f'); }, 'x');
  return text == pattern;
}

void require_limits(LoadedPlugin::Description& device) {
  for (const char* name : {PP_CAP_COMPUTE_UNITS, PP_CAP_LANES_PER_UNIT, PP_CAP_SUBGROUP_WIDTH,
                           PP_CAP_MAX_GROUP_SIZE, PP_CAP_MAX_BINDINGS}) {
    require(device.capabilities[name] > 0, device.target + " does not list " + name);
  }
}

PP_CHECK(Described, "table/limits-and-estimates",
         "A device lists its memory, limits and estimates, which schedules and placement need.",
         "Add the missing value in `enumerate`. base.h has the names, and `ppinfo --bench` "
         "measures the estimates.") {
  require_limits(description_);
  std::map<std::string, int64_t>& values = description_.capabilities;
  for (const char* name :
       {PP_CAP_MAX_ALLOCATION, PP_CAP_BYTES_PER_SECOND, PP_CAP_FP32_PER_SECOND,
        PP_CAP_LINK_BYTES_PER_SECOND, PP_CAP_LAUNCH_NS, PP_CAP_STARTUP_NS, PP_CAP_COMPILE_NS}) {
    require(values[name] > 0, description_.target + " does not list " + name);
  }
  require((values[PP_CAP_FP64] != 0) == (values[PP_CAP_FP64_PER_SECOND] != 0),
          "it lists only one of fp64 and fp64_per_second");
  require(description_.memory_bytes > 0, "memory_bytes is 0");
}

PP_CHECK(
    Described, "table/identity",
    "A device has a name, a kind and a target that stay the same, and any UUID or PCI "
    "address is spelt as plugin.h shows, so that routes to one card are merged.",
    "Correct the description in `enumerate`; the SDK has format_uuid and format_pci_address.") {
  const LoadedPlugin::Description& device = description_;
  require(!device.name.empty() && !device.target.empty(), "its name or target is empty");
  require(device.kind >= PP_DEVICE_CPU && device.kind <= PP_DEVICE_OTHER,
          "its kind is " + std::to_string(device.kind));
  require(device.uuid.empty() || has_form(device.uuid, std::string(32, 'x')),
          "its UUID is " + device.uuid);
  // A domain can have more than four digits.
  const size_t excess = std::max<size_t>(device.pci_address.size(), 12) - 12;
  require(device.pci_address.empty() || has_form(device.pci_address.substr(excess), "xxxx:xx:xx.x"),
          "its PCI address is " + device.pci_address);
  const LoadedPlugin::Description again = plugin_.enumerate().at(index_);
  require(again.name == device.name && again.target == device.target && again.uuid == device.uuid,
          "a second call of enumerate describes another device");
}

PP_CHECK(Described, "table/visibility-variables",
         "Each variable of `visibility` is also in `environment`.",
         "Add it to `environment`, or the cached list of devices will ignore it.") {
  const std::vector<std::string> all = list_of(plugin_->environment);
  for (const std::string& name : list_of(plugin_->visibility)) {
    require(std::ranges::count(all, name) != 0, name + " is only in `visibility`");
  }
}

PP_CHECK(Described, "table/unknown-extension",
         "`extension` gives NULL for a name that it does not know.",
         "Compare the whole name in `extension`.") {
  require(plugin_->extension == nullptr || plugin_->extension("no such extension") == nullptr,
          "it gave a table");
}

PP_CHECK(Described, "table/typical-device",
         "`describe_target` gives one device for a target, in the same dialect, with no limit or "
         "ability beyond those of a real device that loads its binaries.",
         "Describe the least that every device of the target has, since bundles rely on it.") {
  skip_if(plugin_->describe_target == nullptr, "describe_target is optional, and absent");
  std::vector<std::string> targets = description_.binary_targets;
  targets.push_back(description_.target);
  bool described = false;
  for (const std::string& target : targets) {
    std::vector<LoadedPlugin::Description> typical;
    // A device can load binaries for a target that today's compiler has dropped.
    if (error_of([&] { typical = plugin_.describe_target(target); }).status != PP_OK) {
      continue;
    }
    described = true;
    require(typical.size() == 1, target + " has " + std::to_string(typical.size()) + " devices");
    require(typical[0].dialect == description_.dialect, target + " is in another dialect");
    require_limits(typical[0]);
    for (const char* name : {PP_CAP_FP64, PP_CAP_ATOMICS64, PP_CAP_EXACT_FP, PP_CAP_SHUFFLE,
                             PP_CAP_MAX_GROUP_SIZE, PP_CAP_SHARED_BYTES, PP_CAP_MAX_BINDINGS}) {
      require(typical[0].capabilities[name] <= description_.capabilities[name],
              target + " promises more " + name + " than this device has");
    }
  }
  require(described, "it describes neither " + description_.target + " nor a binary target");
}

PP_CHECK(Described, "table/refuses-unknown-target",
         "`describe_target` fails, with a message, for a target that `compile` does not accept.",
         "Check the target's name, and give examples of valid ones in the message.") {
  skip_if(plugin_->describe_target == nullptr, "describe_target is optional, and absent");
  const PluginError error = error_of([&] { plugin_.describe_target("no-such-target"); });
  require(error.status != PP_OK, "it described 'no-such-target'");
  require(error.what() != kNoMessage, error.what());
}

PP_CHECK(Described, "table/refuses-absent-device",
         "`device_open` gives PP_ERROR_NOT_FOUND for an index that `enumerate` does not list.",
         "Check the index in `device_open`.") {
  pp_backend_device* device = nullptr;
  const PluginError error = error_of([&] { check(plugin_->device_open(1000, &device)); });
  require_status(error.status, PP_ERROR_NOT_FOUND, "opening device 1000");
  require(error.what() != kNoMessage, error.what());
}

PP_CHECK(Table, "table/environment",
         "Starting the driver changes none of the host's environment variables.",
         "Some drivers edit a variable in place. Put its value back after starting the driver.") {
  const std::vector<std::string> now = list_of(environ);
  for (const std::string& variable : kEnvironmentAtStart) {
    require(std::ranges::count(now, variable) != 0,
            variable.substr(0, variable.find('=')) + " has changed");
  }
}

}  // namespace
}  // namespace pp::conformance
