#include "loaded_plugin.hpp"

#include <dlfcn.h>

#include "support/files.hpp"

namespace pp::conformance {
namespace {

thread_local std::string last_message;

constexpr pp_services kServices = {
    .struct_size = sizeof(pp_services),
    .abi_major = PP_ABI_MAJOR,
    .abi_minor = PP_ABI_MINOR,
    .fail =
        [](pp_status status, const char* message) {
          last_message = message;
          return status;
        },
    .log = [](int32_t, const char*) {},
};

void append(void* text, const void* data, size_t size) {
  static_cast<std::string*>(text)->append(static_cast<const char*>(data), size);
}

void add_device(void* list, const pp_device_description* device) {
  LoadedPlugin::Description description{device->dialect, device->target};
  for (size_t i = 0; i < device->capability_count; ++i) {
    description.capabilities[device->capabilities[i].name] = device->capabilities[i].value;
  }
  static_cast<std::vector<LoadedPlugin::Description>*>(list)->push_back(description);
}

}  // namespace

std::filesystem::path plugin_path(const std::string& name) {
  return test::build_dir() / "lib/perfport/plugins" / (name + ".so");
}

LoadedPlugin::LoadedPlugin(const std::string& name) {
  void* library = dlopen(plugin_path(name).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    throw std::runtime_error(dlerror());
  }
  table_ =
      reinterpret_cast<decltype(&pp_plugin_entry)>(dlsym(library, "pp_plugin_entry"))(&kServices);
}

std::vector<LoadedPlugin::Description> LoadedPlugin::enumerate() const {
  std::vector<Description> devices;
  check(table_->enumerate(add_device, &devices));
  return devices;
}

std::string LoadedPlugin::identity(const std::string& target) const {
  std::string text;
  check(table_->compiler_identity(target.c_str(), append, &text));
  return text;
}

std::string LoadedPlugin::compile(const std::string& target, const std::string& source,
                                  uint32_t flags, const std::vector<const char*>& options) const {
  const pp_compile_request request = {sizeof request, target.c_str(), source.c_str(), source.size(),
                                      flags,          options.data(), options.size()};
  std::string binary;
  check(table_->compile(&request, append, &binary));
  return binary;
}

void check(pp_status status) {
  if (status != PP_OK) {
    throw std::runtime_error(last_message);
  }
}

}  // namespace pp::conformance
