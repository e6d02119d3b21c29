#include "support/devices.hpp"

#include <perfport/core.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <memory>
#include <stdexcept>

namespace pp::test {
namespace {

void check(pp_status status) {
  if (status != PP_OK) {
    throw std::runtime_error(pp_last_error());
  }
}

std::unique_ptr<pp_context, void (*)(pp_context*)> make_context() {
  pp_context* context = nullptr;
  check(pp_context_create(nullptr, &context));
  return {context, pp_context_release};
}

std::vector<std::string> discover() {
  const auto context = make_context();
  std::size_t count = 0;
  check(pp_context_count_devices(context.get(), &count));
  std::vector<std::string> ids;
  for (std::size_t i = 0; i < count; ++i) {
    pp_device* device = nullptr;
    pp_device_info info = PP_INIT(pp_device_info);
    check(pp_context_get_device(context.get(), i, &device));
    check(pp_device_get_info(device, &info));
    ids.emplace_back(info.id);
  }
  return ids;
}

}  // namespace

std::vector<std::string> device_ids() {
  static const std::vector<std::string> ids = discover();
  return ids;
}

std::vector<std::string> devices_to_test() {
  std::vector<std::string> ids = device_ids();
  if (!is_present("cuda:0")) {
    ids.emplace_back("cuda:0");
  }
  std::erase_if(ids, [](const std::string& id) { return !is_selected(id); });
#ifdef __SANITIZE_ADDRESS__
  // Lavapipe keeps no compiled code, and would take minutes again. tests/webgpu still runs.
  if (std::getenv("PP_TEST_DEVICES") == nullptr) {
    std::erase_if(ids, [](const std::string& id) { return id.starts_with("webgpu"); });
  }
#endif
  return ids;
}

std::vector<std::string> exact_devices_to_test() {
  std::vector<std::string> ids = devices_to_test();
  std::erase_if(ids, [](const std::string& id) { return id.starts_with("webgpu"); });
  return ids;
}

bool is_present(const std::string& id) {
  const std::vector<std::string> ids = device_ids();
  return std::find(ids.begin(), ids.end(), id) != ids.end();
}

bool is_opencl_on_cpu(const std::string& id) {
  const auto context = make_context();
  pp_device* device = nullptr;
  pp_device_info info = PP_INIT(pp_device_info);
  check(pp_context_find_device(context.get(), id.c_str(), &device));
  check(pp_device_get_info(device, &info));
  return id.starts_with("opencl") && info.kind == PP_DEVICE_CPU;
}

bool is_selected(const std::string& id) {
  const char* selection = std::getenv("PP_TEST_DEVICES");
  if (selection == nullptr) {
    return true;
  }
  const std::string list = "," + std::string(selection) + ",";
  const std::string plugin = id.substr(0, id.find(':'));
  return list.find("," + id + ",") != std::string::npos ||
         list.find("," + plugin + ",") != std::string::npos;
}

std::string test_name(std::string id) {
  std::replace_if(
      id.begin(), id.end(), [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return id;
}

}  // namespace pp::test
