#include "devices.hpp"

#include <dlfcn.h>
#include <perfport/interop.h>

#include <cstdlib>
#include <string_view>
#include <vector>

namespace pp::mpi {
namespace {

std::vector<pp_device*> list_siblings(pp_context* context, const pp_device* best) {
  const pp_device_info model = describe(best);
  size_t count = 0;
  check(pp_context_count_devices(context, &count));
  std::vector<pp_device*> siblings;
  for (size_t i = 0; i < count; i++) {
    pp_device* device = nullptr;
    check(pp_context_get_device(context, i, &device));
    if (const pp_device_info info = describe(device);
        std::string_view(info.plugin) == model.plugin && info.kind == model.kind) {
      siblings.push_back(device);
    }
  }
  return siblings;
}

// A rank's device is pinned, so one with loose arithmetic has to be named.
pp_device* find_best(pp_context* context) {
  pp_device* device = nullptr;
  size_t count = 0;
  check(pp_context_get_device(context, 0, &device));
  check(pp_context_count_devices(context, &count));
  for (size_t i = 1; pp_device_capability(device, PP_CAP_LOOSE_FP) != 0; i++) {
    require(i < count, "the only devices have looser arithmetic than C's; name one to use it");
    check(pp_context_get_device(context, i, &device));
  }
  return device;
}

// Not every MPI has the question.
bool answers_yes(const char* question) {
  const auto ask = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, question));
  return ask != nullptr && ask() == 1;
}

}  // namespace

pp_device_info describe(const pp_device* device) {
  pp_device_info info = PP_INIT(pp_device_info);
  check(pp_device_get_info(device, &info));
  return info;
}

pp_device* choose_device(pp_context* context, const char* name, int place) {
  const std::string_view text = name != nullptr ? name : pp_context_device_setting(context);
  require(text != "reference", "the reference runs in one process; name a device");
  pp_device* best = nullptr;
  check(pp_context_find_device(context, name, &best));
  size_t count = 0;
  check(pp_context_find_devices(context, name, nullptr, 0, &count));
  std::vector<pp_device*> choices(count);
  check(pp_context_find_devices(context, name, choices.data(), count, &count));

  if (best == nullptr) {
    best = find_best(context);
    choices = list_siblings(context, best);
  } else if (text == describe(best).plugin) {
    choices = list_siblings(context, best);
  }
  return choices[place % choices.size()];
}

bool takes_pointers_of(const pp_device* device) {
  if (const char* setting = std::getenv("PP_MPI_DEVICE_POINTERS");
      setting != nullptr && *setting != '\0') {
    const std::string text = setting;
    require(text == "on" || text == "off",
            "PP_MPI_DEVICE_POINTERS is '" + text + "'; it can be on or off");
    const std::string_view dialect = describe(device).dialect;
    return text == "on" && dialect != PP_DIALECT_OPENCL && dialect != PP_DIALECT_WGSL;
  }
  const std::string_view plugin = describe(device).plugin;
  return plugin == "cuda" ? answers_yes("MPIX_Query_cuda_support")
                          : plugin == "hip" && (answers_yes("MPIX_Query_rocm_support") ||
                                                answers_yes("MPIX_Query_hip_support"));
}

CurrentDevice::CurrentDevice(pp_device* device) {
  if (!takes_pointers_of(device) || std::string_view(describe(device).plugin) != "cuda") {
    return;
  }
  void* context = nullptr;
  check(pp_device_get_driver_context(device, &context));
  void* driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  if (driver != nullptr &&
      reinterpret_cast<int (*)(void*)>(dlsym(driver, "cuCtxPushCurrent_v2"))(context) == 0) {
    pop_ = reinterpret_cast<int (*)(void**)>(dlsym(driver, "cuCtxPopCurrent_v2"));
  }
}

CurrentDevice::~CurrentDevice() {
  if (void* context = nullptr; pop_ != nullptr) {
    pop_(&context);
  }
}

}  // namespace pp::mpi
