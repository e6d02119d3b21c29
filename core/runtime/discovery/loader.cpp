#include "discovery/loader.hpp"

#include <dlfcn.h>

#include <array>
#include <boost/dll/runtime_symbol_info.hpp>
#include <boost/dll/shared_library.hpp>
#include <cstdio>
#include <filesystem>

#include "support/log.hpp"
#include "support/sized.hpp"

namespace pp::runtime {
namespace {

constexpr const char* kEntry = "pp_plugin_entry";

thread_local std::array<char, 1024> advice;

void advise(const char* remedy) {
  std::snprintf(advice.data(), advice.size(), "%s", or_empty(remedy));
}

constexpr pp_services kServices{sizeof(pp_services), PP_ABI_MAJOR, PP_ABI_MINOR,
                                set_last_error,      log_text,     advise};

void check_name(std::string_view name) {
  if (name.empty() || is_reserved_name(name) ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string_view::npos) {
    throw Rejection(concat("its name '", name,
                           "' is reserved, or not made of lower-case letters, digits and '_'"),
                    kAskTheAuthor);
  }
}

void check_functions(const pp_plugin& table) {
  const auto need = [](auto* function, const char* name) {
    if (function == nullptr) {
      throw Rejection(concat("its table lacks the function ", name), kAskTheAuthor);
    }
  };
  need(table.enumerate, "enumerate");
  need(table.device_open, "device_open");
  need(table.device_close, "device_close");
  need(table.memory_allocate, "memory_allocate");
  need(table.memory_free, "memory_free");
  need(table.queue_create, "queue_create");
  need(table.queue_destroy, "queue_destroy");
  need(table.queue_finish, "queue_finish");
  need(table.queue_wait, "queue_wait");
  need(table.copy, "copy");
  need(table.fill, "fill");
  need(table.dispatch, "dispatch");
  need(table.event_create, "event_create");
  need(table.event_destroy, "event_destroy");
  need(table.event_record, "event_record");
  need(table.event_wait, "event_wait");
  need(table.event_seconds, "event_seconds");
  need(table.compiler_identity, "compiler_identity");
  need(table.compile, "compile");
  need(table.module_load, "module_load");
  need(table.module_unload, "module_unload");
  need(table.module_function, "module_function");
  if (table.pinned_allocate != nullptr) {
    need(table.pinned_free, "pinned_free");
  }
}

}  // namespace

pp_plugin load_plugin(const std::string& path) {
  namespace mode = boost::dll::load_mode;
  // Drivers leave threads and exit handlers behind, so the code must outlive the handle.
  const auto flags = mode::rtld_now | mode::rtld_local | static_cast<mode::type>(RTLD_NODELETE);
  std::error_code error;
  const boost::dll::shared_library library(path, error, flags);
  if (error) {
    throw Rejection(concat("it cannot be loaded: ", or_empty(dlerror())),
                    "if that names another library, install it or add its folder to "
                    "LD_LIBRARY_PATH; otherwise reinstall the plugin for this machine");
  }
  if (!library.has(kEntry)) {
    throw Rejection(concat("it is not a plugin: it does not export ", kEntry), kMoveItOut);
  }
  const pp_plugin table =
      read_sized(library.get<decltype(pp_plugin_entry)>(kEntry)(&kServices), "plugin's table");
  if (table.abi_major != PP_ABI_MAJOR) {
    throw Rejection(
        concat("it was built for ABI ", table.abi_major, ".", table.abi_minor,
               ", but this library has ABI ", PP_ABI_MAJOR, ".", PP_ABI_MINOR),
        "install the plugin and the core from releases with the same major ABI version");
  }
  check_name(or_empty(table.name));
  check_functions(table);
  return table;
}

const char* last_remedy() {
  return advice.data();
}

bool is_reserved_name(std::string_view name) {
  return name == "auto" || name == "reference" || name == "all" || name == "host";
}

std::string library_folder() {
  // Found once, since the loader's path may be relative to a directory that the host later leaves.
  static const auto* const folder = new std::string(
      std::filesystem::weakly_canonical(boost::dll::symbol_location(kServices)).parent_path());
  return *folder;
}

std::string helper_path() {
  return library_folder() + "/perfport/pp-probe";
}

void append_bytes(void* user, const void* data, size_t size) {
  static_cast<std::string*>(user)->append(static_cast<const char*>(data), size);
}

}  // namespace pp::runtime
