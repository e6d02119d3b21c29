/* An OpenCL layer under which every driver gives the version in DRIVER_VERSION. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdlib.h>
#include <string.h>

static const cl_icd_dispatch* below;
static cl_icd_dispatch table;

static cl_int answer(const void* value, size_t size, size_t room, void* out, size_t* out_size) {
  if (out != NULL) {
    if (room < size) {
      return CL_INVALID_VALUE;
    }
    memcpy(out, value, size);
  }
  if (out_size != NULL) {
    *out_size = size;
  }
  return CL_SUCCESS;
}

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t room, void* out,
                              size_t* out_size) {
  const char* version = getenv("DRIVER_VERSION");
  return name == CL_DRIVER_VERSION && version != NULL
             ? answer(version, strlen(version) + 1, room, out, out_size)
             : below->clGetDeviceInfo(device, name, room, out, out_size);
}

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void* param_value,
                      size_t* param_value_size_ret) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  return param_name == CL_LAYER_API_VERSION
             ? answer(&version, sizeof version, param_value_size, param_value, param_value_size_ret)
             : CL_INVALID_VALUE;
}

/* The loader fills the entries that stay null. */
cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch,
                   cl_uint* num_entries_ret, const cl_icd_dispatch** layer_dispatch_ret) {
  const cl_uint ours = sizeof table / sizeof table.clGetDeviceInfo;
  below = target_dispatch;
  table.clGetDeviceInfo = get_device_info;
  *num_entries_ret = ours < num_entries ? ours : num_entries;
  *layer_dispatch_ret = &table;
  return CL_SUCCESS;
}
