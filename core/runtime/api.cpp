// The C API of core.h, as a thin forwarding layer.
#include <perfport/core.h>

#include "boundary.hpp"
#include "placement/hooks.hpp"

using namespace pp::runtime;

namespace {

template <typename T, typename Handle>
void retain(Handle* handle) {
  if (handle != nullptr) {
    static_cast<T*>(handle)->retain();
  }
}

// A forked child cannot call the driver, so there the object is left alone.
template <typename T, typename Handle>
pp_status release(Handle* handle) {
  return handle == nullptr ? PP_OK : guarded([&] { static_cast<T*>(handle)->release(); });
}

Range range_of(const pp_view& view) {
  return object(view.buffer).checked_range(view.offset, view.size);
}

bool is_nothing(const pp_view& view) {
  return view.buffer == nullptr && view.size == 0;
}

void write(const pp_view& view, const void* data) {
  object(view.buffer).write(range_of(view), &given(static_cast<const std::byte*>(data), "data"));
}

}  // namespace

const char* pp_version() {
  return PP_VERSION;
}

const char* pp_last_error() {
  return last_error();
}

pp_status pp_fail(pp_status status, const char* message) {
  return set_last_error(status, message);
}

// ---- Contexts ----

pp_status pp_context_create(const pp_context_desc* desc, pp_context** context) {
  return guarded([&] {
    pp_context*& result = output(context);
    result = new Context(desc != nullptr ? read_sized(desc, "pp_context_desc") : pp_context_desc{});
  });
}

void pp_context_retain(pp_context* context) {
  retain<Context>(context);
}

void pp_context_release(pp_context* context) {
  release<Context>(context);
}

const char* pp_context_device_setting(const pp_context* context) {
  const char* setting = "";
  guarded([&] { setting = object(const_cast<pp_context*>(context)).device_setting().c_str(); });
  return setting;
}

pp_status pp_context_finish(pp_context* context) {
  return guarded([&] { object(context).finish(); });
}

pp_status pp_context_get_statistics(pp_context* context, pp_statistics* statistics) {
  return guarded([&] {
    const Statistics& totals = object(context).statistics();
    write_sized(statistics,
                {.launches = totals.launches,
                 .compiles = totals.compiles,
                 .bytes_moved = totals.bytes_moved,
                 .compile_seconds = totals.compile_seconds,
                 .startup_seconds = totals.startup_seconds,
                 .trials = totals.trials,
                 .trials_left = static_cast<uint64_t>(std::max<int64_t>(totals.trials_left, 0)),
                 .peak_device_bytes = totals.peak_device_bytes,
                 .evictions = totals.evictions},
                "pp_statistics");
  });
}

// ---- Plugins and devices ----

pp_status pp_context_count_plugins(pp_context* context, size_t* count) {
  return guarded([&] { output(count) = object(context).plugins().size(); });
}

pp_status pp_context_get_plugin(pp_context* context, size_t index, pp_plugin_info* info) {
  return guarded([&] {
    const std::span plugins = object(context).plugins();
    require(index < plugins.size(), "there is no plugin ", index, " among ", plugins.size());
    const auto& [path, record] = plugins[index];
    write_sized(info,
                {.name = record.name.c_str(),
                 .path = path.c_str(),
                 .usable = record.usable(),
                 .reason = record.reason.c_str(),
                 .remedy = record.remedy.c_str(),
                 .note = record.note.c_str()},
                "pp_plugin_info");
  });
}

pp_status pp_context_count_devices(pp_context* context, size_t* count) {
  return guarded([&] { output(count) = object(context).devices().size(); });
}

pp_status pp_context_get_device(pp_context* context, size_t index, pp_device** device) {
  return guarded([&] {
    const std::span devices = object(context).devices();
    require(index < devices.size(), "there is no device ", index, " among ", devices.size());
    output(device) = devices[index].get();
  });
}

pp_status pp_context_find_device(pp_context* context, const char* name, pp_device** device) {
  return guarded([&] {
    Context& owner = object(context);
    output(device) = name != nullptr ? owner.find_device(name) : owner.pinned_device();
  });
}

pp_status pp_device_get_info(const pp_device* device, pp_device_info* info) {
  return guarded([&] {
    write_sized(info, static_cast<const Device&>(given(device, "device")).info(), "pp_device_info");
  });
}

int64_t pp_device_capability(const pp_device* device, const char* name) {
  if (device == nullptr || name == nullptr) {
    return 0;
  }
  const auto& found = *static_cast<const Device*>(device);
  // The plugin cannot know this one, which PP_MEMORY_LIMIT lowers.
  if (std::string_view(name) == PP_CAP_MEMORY_LIMIT) {
    const uint64_t limit = found.model().memory_limit;
    return limit > INT64_MAX ? 0 : static_cast<int64_t>(limit);
  }
  return found.record().capability(name);
}

pp_status pp_device_start(pp_device* device) {
  return guarded([&] { object(device).start(); });
}

// ---- Buffers ----

pp_status pp_buffer_create(pp_context* context, uint64_t size, pp_buffer** buffer) {
  return guarded([&] {
    pp_buffer*& result = output(buffer);
    result = new Buffer(object(context), size, Buffer::Kind::kPlain);
  });
}

pp_status pp_buffer_create_mailbox(pp_context* context, uint64_t size, pp_buffer** buffer) {
  return guarded([&] {
    pp_buffer*& result = output(buffer);
    result = new Buffer(object(context), size, Buffer::Kind::kMailbox);
  });
}

pp_status pp_buffer_borrow(pp_context* context, const pp_host_span* spans, size_t count,
                           pp_view* views) {
  return guarded([&] {
    Context& owner = object(context);
    owner.loans().borrow(owner, read_array(spans, count, "spans"),
                         read_array(views, count, "views"));
  });
}

void pp_buffer_retain(pp_buffer* buffer) {
  retain<Buffer>(buffer);
}

pp_status pp_buffer_release(pp_buffer* buffer) {
  return release<Buffer>(buffer);
}

uint64_t pp_buffer_size(const pp_buffer* buffer) {
  return buffer != nullptr ? static_cast<const Buffer*>(buffer)->size() : 0;
}

uint32_t pp_buffer_alignment(const pp_buffer* buffer) {
  return buffer != nullptr ? static_cast<const Buffer*>(buffer)->alignment() : kAlignment;
}

pp_status pp_buffer_map(pp_view view, pp_access access, void** data) {
  return guarded([&] {
    check_access(access);
    void*& result = output(data);
    if (is_nothing(view)) {
      result = nullptr;
      return;
    }
    note_host_arrival(object(view.buffer).context());
    result = object(view.buffer).map(range_of(view), access);
    note_host_access(object(view.buffer), access, view.size);
  });
}

pp_status pp_buffer_unmap(pp_view view) {
  return guarded([&] {
    if (!is_nothing(view)) {
      object(view.buffer).unmap(range_of(view));
    }
  });
}

pp_status pp_buffer_read(pp_view view, void* data) {
  return guarded([&] {
    if (view.size != 0) {
      note_host_arrival(object(view.buffer).context());
      object(view.buffer).read(range_of(view), &output(static_cast<std::byte*>(data)));
      note_host_access(object(view.buffer), PP_ACCESS_READ, view.size);
    }
  });
}

pp_status pp_buffer_write(pp_view view, const void* data) {
  return guarded([&] {
    if (view.size != 0) {
      write(view, data);
      note_host_access(object(view.buffer), PP_ACCESS_DISCARD, view.size);
    }
  });
}

pp_status pp_buffer_restore(pp_view view, const void* data) {
  return guarded([&] {
    if (view.size != 0) {
      write(view, data);
    }
  });
}

// ---- Programs ----

pp_status pp_program_create(pp_context* context, const pp_program_desc* desc,
                            pp_program** program) {
  return guarded([&] {
    pp_program*& result = output(program);
    result = new Program(object(context), read_sized(desc, "pp_program_desc"));
  });
}

void pp_program_retain(pp_program* program) {
  retain<Program>(program);
}

void pp_program_release(pp_program* program) {
  release<Program>(program);
}

// ---- Kernels ----

pp_status pp_kernel_create(pp_context* context, const pp_kernel_desc* desc, pp_kernel** kernel) {
  return guarded([&] {
    pp_kernel*& result = output(kernel);
    result = new Kernel(object(context), read_sized(desc, "pp_kernel_desc"));
  });
}

void pp_kernel_retain(pp_kernel* kernel) {
  retain<Kernel>(kernel);
}

void pp_kernel_release(pp_kernel* kernel) {
  release<Kernel>(kernel);
}

pp_status pp_kernel_add_source(pp_kernel* kernel, const char* dialect, const char* source,
                               const char* entry, uint32_t group_size) {
  return guarded([&] { object(kernel).add_source(dialect, source, entry, group_size); });
}

pp_status pp_kernel_add_plan(pp_kernel* kernel, const pp_plan* plan) {
  return guarded([&] { object(kernel).add_plan(read_sized(plan, "pp_plan")); });
}

pp_status pp_kernel_add_provider(pp_kernel* kernel, const pp_provider* provider) {
  return guarded([&] { object(kernel).add_provider(read_sized(provider, "pp_provider")); });
}

pp_status pp_plan_list_add(pp_plan_list* plans, const pp_plan* plan) {
  return guarded([&] {
    pp_plan_list& list = given(plans, "list of plans");
    list.plans.push_back(std::make_shared<const Plan>(list.context, list.parameter_count,
                                                      read_sized(plan, "pp_plan")));
  });
}
