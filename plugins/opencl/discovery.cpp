#include "discovery.hpp"

#include <CL/cl_ext.h>

#include <algorithm>
#include <array>
#include <perfport/sdk/host.hpp>

namespace pp::opencl {
namespace {

constexpr cl_uint kVendorAmd = 0x1002;
constexpr cl_uint kVendorNvidia = 0x10de;

// What OpenCL does not report about a device, and has to be estimated.
struct Model {
  sdk::Rates rates;
  int64_t lanes_per_unit = 0;
  int64_t subgroup_width = 1;
  int64_t cache_bytes = 0;
  double link_bytes_per_second = 8e9;
  int64_t launch_ns = 7'000;
  int64_t startup_ns = 600'000'000;
  int64_t compile_ns = 150'000'000;
};

bool has_extension(cl_device_id device, const std::string& name) {
  const std::string extensions = ' ' + device_text(device, CL_DEVICE_EXTENSIONS) + ' ';
  return extensions.find(' ' + name + ' ') != std::string::npos;
}

int64_t max_group_size(cl_device_id device) {
  return static_cast<int64_t>(device_info<size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE));
}

// Bandwidth cannot be queried, so it is scaled from the compute units. Each figure is from the low
// end of its family, and the core raises it if the vendor's own plugin knows the real one.
Model model_gpu(cl_device_id device) {
  Model model;
  model.lanes_per_unit = max_group_size(device);
  model.cache_bytes = device_info<cl_long>(device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE);
  double unit_bytes_per_second = 0.8e9;
  double unit_fp32_lanes = 8;
  double fp64_ratio = 32;

  const auto vendor = device_info<cl_uint>(device, CL_DEVICE_VENDOR_ID);
  if (vendor == kVendorNvidia && has_extension(device, "cl_nv_device_attribute_query")) {
    const auto major = device_info<cl_uint>(device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV);
    const auto minor = device_info<cl_uint>(device, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV);
    const bool data_centre = minor == 0 && major >= 6 && major <= 10;  // HBM and full-rate fp64
    unit_bytes_per_second = !data_centre ? 4e9 : major >= 9 ? 16e9 : 10e9;
    unit_fp32_lanes = major >= 9 ? 128 : 64;
    fp64_ratio = data_centre ? 2 : 64;
    model.cache_bytes = 0;  // What the driver reports is the sum of the first-level caches.
    model.lanes_per_unit = data_centre ? 2048 : 1536;
    model.subgroup_width = device_info<cl_uint>(device, CL_DEVICE_WARP_SIZE_NV);
  } else if (vendor == kVendorAmd) {
    unit_bytes_per_second = 7e9;
    unit_fp32_lanes = 64;
    model.lanes_per_unit = 2048;
    if (has_extension(device, "cl_amd_device_attribute_query")) {
      model.subgroup_width = device_info<cl_uint>(device, CL_DEVICE_WAVEFRONT_WIDTH_AMD);
    }
  }

  constexpr double kShareOfPeak = 0.7;
  const double units = device_info<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS);
  const double hertz = 1e6 * device_info<cl_uint>(device, CL_DEVICE_MAX_CLOCK_FREQUENCY);
  model.rates.bytes = units * unit_bytes_per_second;
  if (device_info<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE) {
    model.rates.bytes = std::min(model.rates.bytes, sdk::query_host_cpu().rates().bytes);
  }
  model.rates.fp32 = kShareOfPeak * units * unit_fp32_lanes * 2 * hertz;
  model.rates.fp64 = model.rates.fp32 / fp64_ratio;
  return model;
}

// Code shaped for a GPU reaches only a part of what native loops do.
Model model_cpu(cl_device_id device) {
  const sdk::HostCpu cpu = sdk::query_host_cpu();
  const sdk::Rates native = cpu.rates();
  return {
      .rates = {native.bytes * 0.7, native.fp32 * 0.4, native.fp64 * 0.4},
      .lanes_per_unit = max_group_size(device),  // a core runs one group at a time
      .cache_bytes = static_cast<int64_t>(cpu.cache_bytes),
      .link_bytes_per_second = native.bytes / 2,
      .launch_ns = 40'000,
      .compile_ns = 1'500'000'000,
  };
}

Model model_of(cl_device_id device) {
  if (is_oclgrind(device)) {
    return {
        .rates = {1e7, 1e6, 1e6}, .lanes_per_unit = max_group_size(device), .launch_ns = 1'000'000};
  }
  return kind_of(device) == PP_DEVICE_CPU ? model_cpu(device) : model_gpu(device);
}

std::string uuid_of(cl_device_id device) {
  if (!has_extension(device, "cl_khr_device_uuid")) {
    return "";
  }
  using Uuid = std::array<unsigned char, CL_UUID_SIZE_KHR>;
  const auto uuid = device_info<Uuid>(device, CL_DEVICE_UUID_KHR);
  const bool is_blank = std::ranges::all_of(uuid, [](unsigned char byte) { return byte == 0; });
  return is_blank ? "" : sdk::format_uuid(uuid);
}

std::string pci_address_of(cl_device_id device) {
  cl_device_pci_bus_info_khr bus{};
  if (!has_extension(device, "cl_khr_pci_bus_info") ||
      clGetDeviceInfo(device, CL_DEVICE_PCI_BUS_INFO_KHR, sizeof bus, &bus, nullptr) !=
          CL_SUCCESS) {
    return "";
  }
  return sdk::format_pci_address(bus.pci_domain, bus.pci_bus, bus.pci_device, bus.pci_function);
}

bool has_exact_fp(cl_device_id device) {
  constexpr cl_device_fp_config kNeeded =
      CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
  const auto config = device_info<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG);
  return (config & kNeeded) == kNeeded;
}

sdk::Description describe(cl_device_id device) {
  const Model model = model_of(device);
  const bool fp64 = has_extension(device, "cl_khr_fp64");
  // A binding is a pointer and an origin; room for one is left to the scalars.
  const auto parameter_bytes = device_info<size_t>(device, CL_DEVICE_MAX_PARAMETER_SIZE);
  const auto max_bindings = static_cast<int64_t>(parameter_bytes / (2 * sizeof(cl_long)) - 1);
  return {
      .name = device_text(device, CL_DEVICE_NAME),
      .dialect = PP_DIALECT_OPENCL,
      .target = target_of(device),
      .driver =
          platform_text(device, CL_PLATFORM_NAME) + ' ' + device_text(device, CL_DRIVER_VERSION),
      .kind = kind_of(device),
      .memory_bytes = device_info<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE),
      .uuid = uuid_of(device),
      .pci_address = pci_address_of(device),
      .capabilities =
          {
              {PP_CAP_FP64, fp64},
              {PP_CAP_ATOMICS64, has_extension(device, "cl_khr_int64_base_atomics")},
              {PP_CAP_EXACT_FP, has_exact_fp(device)},
              {PP_CAP_SHUFFLE, 0},
              {PP_CAP_HOST_MEMORY, works_in_place(device)},
              {PP_CAP_COMPUTE_UNITS, device_info<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS)},
              {PP_CAP_LANES_PER_UNIT, model.lanes_per_unit},
              {PP_CAP_SUBGROUP_WIDTH, model.subgroup_width},
              {PP_CAP_MAX_GROUP_SIZE, max_group_size(device)},
              {PP_CAP_SHARED_BYTES, device_info<cl_long>(device, CL_DEVICE_LOCAL_MEM_SIZE)},
              {PP_CAP_CACHE_BYTES, model.cache_bytes},
              {PP_CAP_MAX_ALLOCATION, device_info<cl_long>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE)},
              {PP_CAP_MAX_BINDINGS, max_bindings},
              {PP_CAP_BYTES_PER_SECOND, static_cast<int64_t>(model.rates.bytes)},
              {PP_CAP_FP32_PER_SECOND, static_cast<int64_t>(model.rates.fp32)},
              {PP_CAP_FP64_PER_SECOND, fp64 ? static_cast<int64_t>(model.rates.fp64) : 0},
              {PP_CAP_LINK_BYTES_PER_SECOND, static_cast<int64_t>(model.link_bytes_per_second)},
              {PP_CAP_LAUNCH_NS, model.launch_ns},
              {PP_CAP_STARTUP_NS, model.startup_ns},
              {PP_CAP_COMPILE_NS, model.compile_ns},
          },
  };
}

}  // namespace

std::vector<sdk::Description> describe_devices() {
  std::vector<sdk::Description> descriptions;
  for (cl_device_id device : list_devices()) {
    descriptions.push_back(describe(device));
  }
  return descriptions;
}

std::string target_of(cl_device_id device) {
  return platform_text(device, CL_PLATFORM_NAME) + '/' + device_text(device, CL_DEVICE_NAME) + '/' +
         device_text(device, CL_DRIVER_VERSION);
}

pp_device_kind kind_of(cl_device_id device) {
  if (is_oclgrind(device)) {
    return PP_DEVICE_OTHER;  // It claims to be of every type.
  }
  const auto type = device_info<cl_device_type>(device, CL_DEVICE_TYPE);
  if ((type & CL_DEVICE_TYPE_GPU) != 0) {
    return PP_DEVICE_GPU;
  }
  return (type & CL_DEVICE_TYPE_CPU) != 0 ? PP_DEVICE_CPU : PP_DEVICE_OTHER;
}

// The standard lets a driver work on a copy of the host's memory, and others do when the pointer
// is not aligned to their liking.
bool works_in_place(cl_device_id device) {
  return is_pocl_on_cpu(device);
}

}  // namespace pp::opencl
