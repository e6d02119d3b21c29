// The helper that meets a plugin first, and writes its record to the answer descriptor.
//
//   pp-probe describe PLUGIN              its devices, their compilers, and what is hidden from it
//   pp-probe reveal PLUGIN VARIABLE...    its devices without those variables; it opens none
//   pp-probe open PLUGIN INDEX OTHER...   starts the others, and sees if opening a device kills it
#include <fcntl.h>
#include <link.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "discovery/loader.hpp"
#include "discovery/probe.hpp"
#include "discovery/ranking.hpp"
#include "support/error.hpp"

namespace pp::runtime {
namespace {

using Strings = std::vector<std::string>;

int add_library(dl_phdr_info* library, size_t /*size*/, void* user) {
  if (library->dlpi_name[0] == '/') {
    static_cast<PluginRecord*>(user)->libraries.try_emplace(library->dlpi_name);
  }
  return 0;
}

void report(PluginRecord& record, const std::string& next_step) {
  record.step = next_step;
  dl_iterate_phdr(add_library, &record);
  send_report(record);
}

Strings read_names(const char* const* list) {
  Strings names;
  for (; list != nullptr && *list != nullptr; ++list) {
    names.emplace_back(*list);
  }
  return names;
}

void list_devices(const pp_plugin& plugin, PluginRecord& record) {
  report(record, "it listed its devices");
  const pp_status status = plugin.enumerate(append_device, &record.devices);
  if (status == PP_OK && !record.devices.empty()) {
    return;
  }
  record.devices.clear();
  record.reason = status != PP_OK && *last_error() != '\0' ? last_error() : "it found no device";
  record.remedy = last_remedy();
  if (record.remedy.empty()) {
    record.remedy =
        "install or repair what it needs; if this machine has no such device, nothing needs doing";
  }
  if (status == PP_ERROR_DEVICE || status == PP_ERROR_OUT_OF_MEMORY) {
    record.outcome = Outcome::kError;
  }
}

void identify_compilers(const pp_plugin& plugin, PluginRecord& record) {
  report(record, "it looked for its compiler");
  for (DeviceRecord& device : record.devices) {
    if (device.capability(PP_CAP_HOST_MEMORY) != 0 && plugin.memory_wrap == nullptr) {
      throw Rejection("its table lacks the function memory_wrap", kAskTheAuthor);
    }
    const pp_status status =
        plugin.compiler_identity(device.target.c_str(), append_bytes, &device.compiler);
    if (status != PP_OK) {
      device.compiler.clear();
      device.no_compiler = status == PP_ERROR_NOT_FOUND ? last_error() : "";
    }
  }
}

void note_concealed(const PluginRecord& revealed, const Strings& variables, PluginRecord& record) {
  for (DeviceRecord device : revealed.devices) {
    const auto is_it = [&](const DeviceRecord& shown) { return same_card(shown, device); };
    if (std::ranges::none_of(record.devices, is_it)) {
      for (const std::string& variable : variables) {
        device.hidden_by += concat(device.hidden_by.empty() ? "" : " or ", variable);
      }
      record.concealed.push_back(std::move(device));
    }
  }
  if (record.outcome == Outcome::kSettled && revealed.outcome != Outcome::kSettled) {
    record.outcome = Outcome::kError;  // so that it is asked again
  }
}

void describe(const std::string& path, PluginRecord& record) {
  const pp_plugin plugin = load_plugin(path);
  record.name = plugin.name;
  record.note = or_empty(plugin.note);
  record.variables = read_names(plugin.environment);
  Strings hiding = read_names(plugin.visibility);
  record.variables.insert(record.variables.end(), hiding.begin(), hiding.end());

  // A driver reads its variables once, so it takes a second process to see what they hide.
  std::erase_if(hiding, [](const std::string& name) { return !std::getenv(name.c_str()); });
  std::vector<Probe> revealing;
  if (!hiding.empty()) {
    Strings command{program_invocation_name, "reveal", path};
    command.insert(command.end(), hiding.begin(), hiding.end());
    revealing.emplace_back(command);
  }
  list_devices(plugin, record);
  identify_compilers(plugin, record);
  // A card may be hidden because it hangs, which must not cost the plugin its other cards.
  for (const PluginRecord& revealed : Probe::collect(revealing, kProbeDeadline * 3 / 4)) {
    note_concealed(revealed, hiding, record);
  }
}

// A failure that the plugin reports is no danger, and the program will get its own.
void open_device(const std::string& path, const std::string& index, const Strings& company,
                 PluginRecord& record) {
  std::vector<DeviceRecord> unused;
  for (const std::string& other : company) {
    if (access(other.c_str(), R_OK) == 0) {
      load_plugin(other).enumerate(append_device, &unused);
    }
  }
  const pp_plugin plugin = load_plugin(path);
  report(record, "it opened the device");
  pp_backend_device* device = nullptr;
  pp_backend_queue* queue = nullptr;
  if (plugin.device_open(static_cast<uint32_t>(std::stoul(index)), &device) == PP_OK) {
    plugin.queue_create(device, &queue);
  }
}

void answer(const std::string& command, const std::string& path, const Strings& rest) {
  PluginRecord record;
  try {
    if (command == "describe") {
      describe(path, record);
    } else if (command == "open" && !rest.empty()) {
      open_device(path, rest[0], {rest.begin() + 1, rest.end()}, record);
    } else {
      for (const std::string& variable : rest) {
        unsetenv(variable.c_str());
      }
      list_devices(load_plugin(path), record);
    }
  } catch (const std::exception& error) {
    const auto* rejection = dynamic_cast<const Rejection*>(&error);
    record.reason = concat(rejection != nullptr ? "" : "it is faulty: ", error.what());
    record.remedy = rejection != nullptr ? rejection->remedy() : kAskTheAuthor;
    record.devices.clear();
  }
  report(record, "");
}

}  // namespace
}  // namespace pp::runtime

int main(int argc, char** argv) {
  using namespace pp::runtime;
  if (argc < 3 || fcntl(kAnswerDescriptor, F_SETFD, FD_CLOEXEC) != 0) {
    std::fputs("pp-probe is a helper of libperfport; run ppinfo instead\n", stderr);
    return 2;
  }
  const rlimit no_core_file{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_file);
  // These end a hang even if the parent has gone.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  alarm(2 * std::chrono::duration_cast<std::chrono::seconds>(kProbeDeadline).count());
  answer(argv[1], argv[2], Strings(argv + 3, argv + argc));
  _exit(0);  // a driver's exit handlers can crash or hang too
}
