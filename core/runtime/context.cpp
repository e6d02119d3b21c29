#include "context.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <limits>

#include "discovery/loader.hpp"
#include "placement/hooks.hpp"
#include "placement/placement.hpp"
#include "support/log.hpp"
#include "support/process.hpp"

namespace pp::runtime {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kNoLimit = std::numeric_limits<uint64_t>::max();

std::string setting(const char* given, const char* variable) {
  return given != nullptr ? given : environment(variable);
}

std::vector<std::string> plugin_folders(const pp_context_desc& desc) {
  std::vector<std::string> folders = split_list(setting(desc.plugin_path, "PP_PLUGIN_PATH"), ':');
  for (std::string& folder : folders) {
    folder = fs::absolute(folder);
  }
  if ((desc.flags & PP_CONTEXT_ONLY_PLUGIN_PATH) == 0) {
    folders.push_back(library_folder() + "/perfport/plugins");
  }
  return folders;
}

fs::path cache_folder(const pp_context_desc& desc) {
  if (std::string named = setting(desc.cache_dir, "PP_CACHE_DIR"); !named.empty()) {
    return named;
  }
  if (const fs::path caches = environment("XDG_CACHE_HOME"); caches.is_absolute()) {
    return caches / "perfport";
  }
  const fs::path home = environment("HOME");
  return home.is_absolute() ? home / ".cache/perfport" : fs::path();
}

uint64_t memory_limit(const pp_context_desc& desc) {
  if (desc.memory_limit != 0) {
    return desc.memory_limit;
  }
  const std::string text = environment("PP_MEMORY_LIMIT");
  if (text.empty()) {
    return kNoLimit;
  }
  std::string_view digits = text;
  const size_t unit = std::string_view("KMG").find(
      static_cast<char>(std::toupper(static_cast<unsigned char>(text.back()))));
  const size_t shift = unit == std::string_view::npos ? 0 : 10 * (unit + 1);
  digits.remove_suffix(shift != 0 ? 1 : 0);
  uint64_t count = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), count);
  require(error == std::errc() && end == digits.end() && count <= kNoLimit >> shift,
          "PP_MEMORY_LIMIT is '", text, "'; give a number of bytes, or one that ends in K, M or G");
  return count == 0 ? kNoLimit : count << shift;
}

pp_tuning tuning_from_environment() {
  constexpr std::array<std::string_view, 5> kNames{"", "on", "ahead", "frozen", "off"};
  const std::string text = environment("PP_TUNING");
  const auto* found = std::ranges::find(kNames, text);
  require(found != kNames.end(), "PP_TUNING is '", text, "'; give on, ahead, frozen or off");
  return std::max<pp_tuning>(static_cast<pp_tuning>(found - kNames.begin()), PP_TUNING_ON);
}

std::string_view plugin_of(std::string_view device) {
  return device.substr(0, device.find_first_of(":,"));
}

bool is_automatic(std::string_view device) {
  return device.empty() || device == "auto" || device == kAllDevices;
}

std::string explain(const Plugin& plugin) {
  return concat(plugin.path, ": ", plugin.record.reason, " (", plugin.record.remedy, ")");
}

}  // namespace

Context::Context(const pp_context_desc& desc)
    : plugin_folders_(plugin_folders(desc)),
      mask_(setting(desc.device_mask, "PP_DEVICE_MASK")),
      pinned_name_(setting(desc.device, "PP_DEVICE")),
      memory_limit_(memory_limit(desc)),
      cache_(cache_folder(desc)),
      observers_(desc),
      tuners_((desc.flags & PP_CONTEXT_FIRST_VARIANTS) == 0) {
  check_log_setting();
  set_tuning(desc.tuning != 0 ? desc.tuning : tuning_from_environment());
}

Context::~Context() {
  if (placement_) {
    placement_->close();
  }
}

void Context::set_tuning(pp_tuning tuning) {
  require(tuning >= PP_TUNING_ON && tuning <= PP_TUNING_OFF, tuning, " is not a PP_TUNING_* value");
  if (tuning_.exchange(tuning) == PP_TUNING_AHEAD && tuning != PP_TUNING_AHEAD) {
    tuners_.forgive_all(statistics_);
  }
}

std::span<const Plugin> Context::plugins() {
  discover(kEveryPlugin);
  return plugins_;
}

std::span<const std::unique_ptr<Device>> Context::devices() {
  if (!discovered_.load(std::memory_order_acquire)) {
    discover(plugin_of(pinned_name_));
  }
  return devices_;
}

void Context::discover(std::string_view wanted) {
  const std::lock_guard lock(discovery_mutex_);
  if (discovered_) {
    return;
  }
  const Stopwatch stopwatch(statistics_.startup_seconds);
  plugins_ = discover_plugins(plugin_folders_, mask_, cache_, wanted);
  share_bandwidth(plugins_);
  for (const std::vector<Route>& routes : rank_hardware(plugins_)) {
    add_hardware(routes);
  }
  add_logical_devices();
  placement_ = std::make_shared<Placement>(*this, devices_);
  discovered_ = true;
}

void Context::add_hardware(const std::vector<Route>& routes) {
  Hardware& hardware = hardware_.emplace_back();
  hardware.rank = static_cast<uint32_t>(hardware_.size() - 1);
  const uint64_t memory = routes.front().record().memory_bytes;
  hardware.memory_limit = memory != 0 ? std::min(memory, memory_limit_) : memory_limit_;
  for (const Route& route : routes) {
    devices_.push_back(std::make_unique<Device>(*this, route, route.index, devices_.size(),
                                                hardware, statistics_));
    hardware.routes.push_back(devices_.back().get());
  }
}

Device* Context::look_up(std::string_view name) const {
  for (const std::unique_ptr<Device>& device : devices_) {
    if (device->id() == name || device->plugin_name() == name) {
      return device.get();
    }
  }
  return nullptr;
}

Device* Context::find_device(std::string_view name) {
  if (is_automatic(name)) {
    return nullptr;
  }
  discover(plugin_of(name));
  if (is_list(name)) {
    const std::vector<Device*> listed = find_devices(std::string(name).c_str());
    require(!listed.empty(), "the list '", name, "' names no device");
    return listed[0];
  }
  Device* const found = look_up(name);
  if (found == nullptr) {
    raise_no_such_device(name);
  }
  return found;
}

void Context::raise_no_such_device(std::string_view name) {
  std::string reasons;
  for (const Plugin& plugin : plugins_) {
    if (plugin.record.name != plugin_of(name)) {
      continue;
    }
    for (uint32_t index = 0; index < plugin.record.devices.size(); ++index) {
      if (const Route route{&plugin, index}; route.id() == name) {
        fail(PP_ERROR_NO_DEVICE, "device '", name, "' is masked by ", route.record().hidden_by,
             "; ", list_devices());
      }
    }
    if (!plugin.record.usable()) {
      reasons += explain(plugin) + "; ";
    }
  }
  if (reasons.empty()) {
    fail(PP_ERROR_NOT_FOUND, "there is no device '", name, "'; ", list_devices());
  }
  fail(PP_ERROR_NO_DEVICE, "device '", name, "' is not usable: ", reasons,
       devices_.empty() ? "nor is any other" : list_devices());
}

Device* Context::pinned_device() {
  if (is_automatic(pinned_name_)) {
    return nullptr;
  }
  if (pinned_.load() == nullptr) {
    pinned_ = find_device(pinned_name_);
  }
  return pinned_;
}

std::string Context::list_devices() {
  if (devices_.empty()) {
    return explain_no_device();
  }
  std::string list;
  for (const std::unique_ptr<Device>& device : devices_) {
    list += concat(list.empty() ? "the devices are " : ", ", device->id());
  }
  return list;
}

std::string Context::explain_no_device() {
  if (plugins().empty()) {
    std::string places;
    for (const std::string& folder : plugin_folders_) {
      places += concat(places.empty() ? " in " : ", ", folder);
    }
    return concat("no plugin was found", places,
                  "; install one, or name its folder in PP_PLUGIN_PATH");
  }
  return "no plugin is usable:" +
         (plugins_.size() == 1 ? " " + explain(plugins_[0]) : list_unusable_plugins());
}

std::string Context::list_unusable_plugins() {
  std::string text;
  for (const Plugin& plugin : plugins()) {
    text += plugin.record.usable() ? "" : "\n  " + explain(plugin);
  }
  return text;
}

void Context::finish() {
  if (!discovered_) {
    return;
  }
  note_host_arrival(*this);
  for (const std::unique_ptr<Device>& device : devices_) {
    if (device->started()) {
      device->drain();
      device->timer().poll();
    }
  }
  note_host_wait(*this);
  tuners_.note_finish(statistics_);
  for (const std::unique_ptr<Device>& device : devices_) {
    device->report_fault();
  }
}

}  // namespace pp::runtime
