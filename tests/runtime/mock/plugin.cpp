// The mock's identity, its table, and its ways to fail.
#include <dlfcn.h>
#include <perfport/plugin_graph.h>
#include <perfport/plugin_interop.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <stdexcept>

#include "mock.hpp"

namespace pp::test {
namespace mock {
namespace {

const pp_services* core = nullptr;
std::atomic<MockControl*> attached{nullptr};

[[gnu::constructor]] void on_dlopen() {
  journal("dlopen");
  misbehave("dlopen");
  const char* rival = std::getenv("MOCK_RIVAL");
  if (is("jealous") && rival != nullptr && dlopen(rival, RTLD_NOW | RTLD_NOLOAD) != nullptr) {
    std::abort();
  }
}

pp_status open_device(uint32_t index, pp_backend_device** device) {
  journal("open");
  misbehave("open");
  if (is_named_by("MOCK_NO_OPEN")) {
    return fail(PP_ERROR_DEVICE, "the card is busy");
  }
  if (const pp_status status = inject("device_open")) {
    return status;
  }
  journal(visible_cards().at(index) == 0 ? "uses card 0" : "uses card 1");
  auto* made = new pp_backend_device;
  made->card = is("far") ? 1 : visible_cards().at(index);
  return hand_out(made, device);
}

const void* find_extension(const char* name) {
  if (name == std::string_view(PP_EXTENSION_GRAPH)) {
    return graph_functions();
  }
  return name == std::string_view(PP_EXTENSION_INTEROP) ? interop_functions() : nullptr;
}

const pp_plugin* make_table() {
  static constexpr std::array<const char*, 6> kVariables{
      "MOCK_COMPILER", "MOCK_ABSENT", "MOCK_BUSY", "MOCK_NO_COMPILER", "MOCK_VISIBLE"};
  pp_plugin table{.abi_major = is("future") ? PP_ABI_MAJOR + 1U : PP_ABI_MAJOR,
                  .abi_minor = PP_ABI_MINOR,
                  .name = is("renamed") ? "gpu" : own_name().c_str(),
                  .environment = kVariables.data(),
                  .enumerate = enumerate,
                  .device_open = open_device,
                  .visibility = is("duo") || is("crash_reveal") ? &kVariables[4] : nullptr};
  table.device_close = [](pp_backend_device* device) {
    journal("close");
    count_live(-1);
    delete device;
  };
  add_memory_functions(table);
  add_queue_functions(table);
  add_event_functions(table);
  add_code_functions(table);
  table.extension = is("gpu") ? find_extension : nullptr;
  if (is("incomplete")) {
    table.fill = nullptr;
  }
  const size_t size = is("short") ? offsetof(pp_plugin, queue_native) : sizeof table;
  return resized(table, size + (is("long") ? 64 : 0));
}

}  // namespace

// Not destroyed, since a host's static handles outlive this file's objects.
const std::string& own_name() {
  static const auto* const name = [] {
    Dl_info self{};
    dladdr(&core, &self);
    std::string_view file = self.dli_fname;
    file.remove_prefix(file.rfind('/') + 1);
    return new std::string(file.substr(0, file.find('.')));
  }();
  return *name;
}

MockControl* control() {
  return attached;
}

pp_status fail(pp_status status, const char* message) {
  const pp_status result = core->fail(status, message);
  if (is_named_by("MOCK_ABSENT")) {
    core->advise("plug a card in");
  }
  return result;
}

bool runs_real_code() {
  return own_name().starts_with("c_");
}

bool is(std::string_view name) {
  return name == std::string_view(own_name()).substr(runs_real_code() ? 2 : 0);
}

bool is_named_by(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && is(value);
}

void journal(const char* event) {
  if (const char* path = std::getenv("MOCK_JOURNAL")) {
    if (FILE* file = std::fopen(path, "a")) {
      const bool is_probed = std::string_view(program_invocation_short_name) == "pp-probe";
      std::fprintf(file, "%s %s%s\n", own_name().c_str(), event, is_probed ? " in a probe" : "");
      std::fclose(file);
    }
  }
}

pp_status inject(std::string_view function, pp_backend_queue* queue) {
  MockControl* control = attached;
  if (control == nullptr) {
    return PP_OK;
  }
  const std::lock_guard lock(control->mutex);
  const auto [chosen, call, status, reach] = control->injection;
  if (control->calls[function]++ == call && function == chosen) {
    control->struck_plugin = own_name();
    control->struck_function = function;
  } else if (reach == Reach::kNothing || control->struck_plugin != own_name() ||
             (reach == Reach::kThatFunction && control->struck_function != function)) {
    return PP_OK;
  }
  // After a passing failure, the device's work is still to come. After a lasting one, it is lost.
  if (queue != nullptr && reach != Reach::kNothing &&
      (status == PP_ERROR_DEVICE || function == "queue_finish")) {
    const std::lock_guard device_lock(queue->device->mutex);
    queue->device->faulted = true;
    for (const auto& each : queue->device->queues) {
      each->done = each->queued;
    }
  }
  return fail(status, "an injected failure");
}

void count_live(int change) {
  if (MockControl* control = attached) {
    control->live_objects.fetch_add(change, std::memory_order_relaxed);
  }
}

void misuse(const char* what) {
  MockControl* control = attached;
  if (control == nullptr || !control->keeps_misuse) {
    std::fprintf(stderr, "%s: %s\n", own_name().c_str(), what);
    std::abort();
  }
  const std::lock_guard lock(control->mutex);
  if (control->misuse.empty()) {
    control->misuse = own_name() + ": " + what;
  }
}

void misbehave(std::string_view when) {
  const auto is_to = [&](const char* how) { return own_name() == how + std::string(when); };
  if (is_to("crash_")) {
    std::signal(SIGSEGV, SIG_DFL);  // past a sanitizer's handler
    std::raise(SIGSEGV);
  }
  if (is_to("abort_")) {
    std::abort();
  }
  if (is_to("exit_")) {
    _exit(3);
  }
  if (is_to("throw_")) {
    throw std::runtime_error("a stray exception");
  }
  while (is_to("hang_")) {
    pause();
  }
}

}  // namespace mock

void pp_mock_attach(MockControl* control) {
  mock::attached = control;
}

}  // namespace pp::test

const pp_plugin* pp_plugin_entry(const pp_services* services) {
  using namespace pp::test::mock;
  static const pp_plugin* const table = [&] {
    core = services;
    return make_table();
  }();
  misbehave("entry");
  return table;
}
