// The C API of split.h, and those functions of core.h that work on lists and windows.
#include <perfport/split.h>

#include "boundary.hpp"
#include "placement/placement.hpp"
#include "placement/placer.hpp"
#include "split/windows.hpp"

using namespace pp::runtime;

namespace {

Argument argument_of(const pp_view& view, pp_access access, pp_device* device) {
  Buffer& buffer = object(view.buffer);
  buffer.context().check_owns(object(device));
  return {&buffer, view.offset, buffer.checked_range(view.offset, view.size), access};
}

}  // namespace

pp_status pp_context_find_devices(pp_context* context, const char* name, pp_device** devices,
                                  size_t capacity, size_t* count) {
  return guarded([&] {
    const std::span room = read_array(devices, capacity, "devices");
    const std::vector<Device*> found = object(context).find_devices(name);
    output(count) = found.size();
    std::copy_n(found.begin(), std::min(capacity, found.size()), room.begin());
  });
}

pp_status pp_buffer_create_sparse(pp_context* context, uint64_t size, pp_buffer** buffer) {
  return guarded([&] {
    pp_buffer*& result = output(buffer);
    result = new Buffer(object(context), size, Buffer::Kind::kSparse);
  });
}

pp_status pp_buffer_reserve(pp_view view, pp_device* device) {
  return guarded([&] {
    if (view.size != 0) {
      hold_window(object(device), argument_of(view, PP_ACCESS_DISCARD, device));
    }
  });
}

pp_status pp_buffer_prefetch(pp_view view, pp_device* device) {
  return guarded([&] {
    if (view.size != 0) {
      hold_window(object(device), argument_of(view, PP_ACCESS_READ, device));
    }
  });
}

pp_status pp_buffer_copy(pp_view destination, pp_view source, pp_device* device) {
  return guarded([&] {
    require(destination.size == source.size, "cannot copy a view of ", source.size,
            " bytes to one of ", destination.size);
    if (source.size != 0) {
      copy_window(object(device), argument_of(destination, PP_ACCESS_DISCARD, device),
                  argument_of(source, PP_ACCESS_READ, device));
    }
  });
}

pp_status pp_buffer_finish(pp_view view) {
  return guarded([&] {
    if (view.size != 0) {
      Buffer& buffer = object(view.buffer);
      buffer.finish(buffer.checked_range(view.offset, view.size));
    }
  });
}

pp_status pp_launch_piece(pp_kernel* kernel, const pp_launch_desc* launch,
                          const pp_piece_touch* touches, size_t touch_count) {
  return guarded([&] {
    launch_piece(object(kernel), read_sized(launch, "pp_launch_desc"),
                 read_array(touches, touch_count, "touches"));
  });
}

pp_status pp_kernel_predict(pp_kernel* kernel, pp_device* device, const pp_work* work,
                            double* seconds) {
  return guarded([&] {
    Context& context = object(kernel).context();
    context.check_owns(object(device));
    output(seconds) =
        context.placement().predict(object(kernel), object(device), given(work, "work"));
  });
}
