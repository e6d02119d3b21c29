#include "command.hpp"

#include <algorithm>
#include <cstring>

namespace pp::webgpu {
namespace {

// A place in an ArgumentBuffer. Each part starts at a multiple of 256 bytes, as any device accepts.
constexpr size_t kOriginBytes = 16;
constexpr size_t kGridOffset = 0;
constexpr size_t kScalarsOffset = 256;
constexpr size_t kOriginsOffset = kScalarsOffset + PP_MAX_SCALAR_BYTES;
constexpr size_t kPlaceBytes = kOriginsOffset + kMaxBindings * kOriginBytes;

Owned<WGPUBindGroup> create_group(Gpu& gpu, WGPUBindGroupLayout layout,
                                  const std::vector<WGPUBindGroupEntry>& entries) {
  const WGPUBindGroupDescriptor descriptor{
      .layout = layout, .entryCount = entries.size(), .entries = entries.data()};
  return checked(wgpuDeviceCreateBindGroup(gpu.device(), &descriptor), "binding memory",
                 PP_ERROR_INVALID_ARGUMENT);
}

Grid fold(const pp_dispatch& dispatch, uint64_t limit) {
  const auto [x, y, z] = dispatch.groups;
  uint32_t bits = 0;
  while (bits < 16 && x > limit << bits) {
    bits++;
  }
  if (y > limit || z > limit >> bits || x > INT32_MAX) {
    throw sdk::Error(PP_ERROR_UNSUPPORTED, "WebGPU cannot dispatch " + std::to_string(x) + " by " +
                                               std::to_string(y) + " by " + std::to_string(z) +
                                               " groups");
  }
  return {{static_cast<uint32_t>(x), static_cast<uint32_t>(y), static_cast<uint32_t>(z)},
          static_cast<uint32_t>((x - 1) >> bits) + 1,
          bits};
}

void check_signature(const Function& function, const pp_dispatch& dispatch) {
  const Entry& entry = function.pipeline()->entry;
  const auto refuse = [&](const std::string& problem) {
    throw sdk::Error(PP_ERROR_INVALID_ARGUMENT, '\'' + function.name() + "' " + problem);
  };
  if (!std::ranges::equal(entry.group_size, dispatch.group_size)) {
    refuse("has another @workgroup_size than the dispatch");
  }
  if (dispatch.binding_count > kMaxBindings) {
    refuse("is given more than " + std::to_string(kMaxBindings) + " bindings");
  }
  for (const auto& [number, is_writable] : entry.bindings) {
    if (number >= dispatch.binding_count) {
      refuse("uses binding " + std::to_string(number) + ", which the dispatch lacks");
    }
  }
}

bool reads_what_it_writes(const Entry& entry, const pp_binding* bindings) {
  return std::ranges::any_of(entry.bindings, [&](const Entry::Binding& written) {
    const pp_backend_memory* memory = bindings[written.number].memory;
    return written.is_writable && memory != nullptr &&
           std::ranges::any_of(entry.bindings, [&](const Entry::Binding& other) {
             return !other.is_writable && bindings[other.number].memory == memory;
           });
  });
}

std::vector<std::byte> pack_arguments(const pp_dispatch& dispatch, const Grid& grid) {
  std::vector<std::byte> bytes(kOriginsOffset + dispatch.binding_count * kOriginBytes);
  std::memcpy(&bytes[kGridOffset], &grid, sizeof grid);
  std::copy_n(static_cast<const std::byte*>(dispatch.scalars), dispatch.scalars_size,
              &bytes[kScalarsOffset]);
  for (size_t i = 0; i < dispatch.binding_count; i++) {
    std::memcpy(&bytes[kOriginsOffset + i * kOriginBytes], &dispatch.bindings[i].origin,
                sizeof(int64_t));
  }
  return bytes;
}

}  // namespace

ArgumentBuffer::ArgumentBuffer(Dispatcher& dispatcher, size_t places)
    : gpu_(dispatcher.gpu_),
      buffer_(gpu_.create_buffer(places * kPlaceBytes,
                                 WGPUBufferUsage_Uniform | WGPUBufferUsage_CopyDst)),
      contents_(places) {
  const Owned<WGPUBindGroupLayout> layout = create_argument_layout(gpu_);
  for (size_t start = 0; groups_.size() < places; start += kPlaceBytes) {
    std::vector<WGPUBindGroupEntry> entries = {
        {nullptr, kScalars, buffer_.get(), start + kScalarsOffset, PP_MAX_SCALAR_BYTES},
        {nullptr, kOrigins, buffer_.get(), start + kOriginsOffset, kMaxBindings * kOriginBytes},
        {nullptr, kGrid, buffer_.get(), start + kGridOffset, kScalarsOffset}};
    if (!gpu_.adapter().is_hardware()) {
      entries.push_back({nullptr, kCutShort, dispatcher.cut_short_.get(), 0, WGPU_WHOLE_SIZE});
    }
    groups_.push_back(create_group(gpu_, layout.get(), entries));
  }
}

void ArgumentBuffer::set(size_t place, const Command& command) {
  if (contents_[place] != command.arguments) {
    gpu_.write(buffer_.get(), place * kPlaceBytes, command.arguments.data(),
               command.arguments.size());
    contents_[place] = command.arguments;
  }
}

void ArgumentBuffer::submit(std::span<const Command> commands) {
  gpu_.submit([&](WGPUCommandEncoder encoder) {
    const Owned<WGPUComputePassEncoder> pass(wgpuCommandEncoderBeginComputePass(encoder, nullptr));
    for (size_t i = 0; i < commands.size(); i++) {
      const auto [x, y, z] = commands[i].groups;
      wgpuComputePassEncoderSetPipeline(pass.get(), commands[i].pipeline->handle.get());
      wgpuComputePassEncoderSetBindGroup(pass.get(), 0, commands[i].bindings.get(), 0, nullptr);
      wgpuComputePassEncoderSetBindGroup(pass.get(), 1, groups_[i].get(), 0, nullptr);
      wgpuComputePassEncoderDispatchWorkgroups(pass.get(), x, y, z);
    }
    wgpuComputePassEncoderEnd(pass.get());
  });
}

Dispatcher::Dispatcher(Gpu& gpu) : gpu_(gpu) {}

Command Dispatcher::prepare(const pp_dispatch& dispatch) {
  auto& function = sdk::object_of<Function>(dispatch.function);
  check_signature(function, dispatch);
  const Grid grid = fold(dispatch, gpu_.adapter().limits.maxComputeWorkgroupsPerDimension);
  Command command{.pipeline = reads_what_it_writes(function.pipeline()->entry, dispatch.bindings)
                                  ? function.pipeline_for_aliases()
                                  : function.pipeline(),
                  .groups = {grid.fold_width, grid.groups[1], grid.groups[2] << grid.fold_bits},
                  .arguments = pack_arguments(dispatch, grid)};
  std::vector<WGPUBindGroupEntry> entries;
  for (const auto& [number, is_writable] : command.pipeline->entry.bindings) {
    pp_backend_memory* memory = dispatch.bindings[number].memory;
    WGPUBuffer buffer = memory != nullptr ? sdk::object_of<Memory>(memory).buffer()
                                          : stand_ins_[is_writable ? 1 : 0].get();
    entries.push_back({nullptr, number, buffer, 0, WGPU_WHOLE_SIZE});
    if (is_writable) {
      command.written.push_back(buffer);
    }
  }
  command.bindings = create_group(gpu_, command.pipeline->layout.get(), entries);
  return command;
}

void Dispatcher::run(const pp_dispatch& dispatch) {
  const Command command = prepare(dispatch);
  arguments_.set(0, command);
  if (command.pipeline->entry.reports_cut_loops) {
    run_watched(command);
  } else {
    arguments_.submit({&command, 1});
  }
}

// If a loop was cut short, the dispatch is undone, so that the core can send it elsewhere.
void Dispatcher::run_watched(const Command& command) {
  std::vector<Owned<WGPUBuffer>> backups;
  for (WGPUBuffer buffer : command.written) {
    backups.push_back(gpu_.create_buffer(wgpuBufferGetSize(buffer)));
    gpu_.submit_copy(backups.back().get(), 0, buffer, 0, wgpuBufferGetSize(buffer));
  }
  uint32_t was_cut = 0;
  arguments_.submit({&command, 1});
  gpu_.read(verdict_.get(),
            gpu_.submit_copy(verdict_.get(), 0, cut_short_.get(), 0, sizeof was_cut), 0, &was_cut,
            sizeof was_cut);
  if (was_cut == 0) {
    return;
  }
  was_cut = 0;
  gpu_.write(cut_short_.get(), 0, &was_cut, sizeof was_cut);
  for (size_t i = 0; i < backups.size(); i++) {
    gpu_.submit_copy(command.written[i], 0, backups[i].get(), 0,
                     wgpuBufferGetSize(backups[i].get()));
  }
  gpu_.wait(gpu_.latest());
  throw sdk::Error(PP_ERROR_UNSUPPORTED,
                   "this software adapter ends a lane's loops after 65,535 trips in all, and the "
                   "kernel needs more");
}

}  // namespace pp::webgpu
