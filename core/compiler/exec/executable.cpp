#include "exec/executable.hpp"

#include <algorithm>

#include "analysis/pointers.hpp"

namespace pp::compiler {

Executable::Executable(pp_context* context, Function function, pp_fp_mode fp,
                       std::span<const Binary> binaries)
    : context_(context),
      program_(outline(std::move(function), fp)),
      written_(written_pointers(program_.source.body)),
      binaries_(context, binaries, program_.source.name),
      kernels_(program_.loops.size()) {}

Kernel& Executable::kernel(int loop, const Sharing& sharing, bool is_parallel) {
  const std::lock_guard lock(mutex_);
  for (const Specialised& known : kernels_[loop]) {
    if (known.sharing == sharing && known.kernel->nest().is_parallel == is_parallel) {
      return *known.kernel;
    }
  }
  const Loop& outlined = program_.loops[loop];
  Nest nest =
      make_nest(outlined, is_parallel ? *outlined.parallel : outlined.serial, sharing, program_.fp);
  const std::string name = cat(program_.source.name, ", line ", nest.position.line);
  // Stored code is for separate arrays, or else cautious.
  std::vector<Precompiled> precompiled;
  for (const Binaries::Served& served : binaries_.served()) {
    if (outlined.is_sequential() && describe_device(served.device).kind != PP_DEVICE_CPU) {
      continue;
    }
    const std::vector<StoredNest>& stored = served.binary->nests;
    const auto found = std::ranges::find(stored, interface_of(loop, nest), &StoredNest::interface);
    const bool fits = sharing.is_cautious || sharing == no_sharing(outlined);
    precompiled.push_back({&served, fits && found != stored.end() ? &*found : nullptr});
  }
  kernels_[loop].push_back(
      {sharing, std::make_unique<Kernel>(context_, std::move(nest), name, std::move(precompiled))});
  return *kernels_[loop].back().kernel;
}

Executable::Workspace Executable::take_workspace() {
  const std::lock_guard lock(mutex_);
  if (!workspaces_.empty()) {
    Workspace workspace = std::move(workspaces_.back());
    workspaces_.pop_back();
    return workspace;
  }
  size_t slots = 0;
  for (const Loop& loop : program_.loops) {
    slots = std::max(
        {slots, loop.serial.results.size(), loop.parallel ? loop.parallel->results.size() : 0});
  }
  auto create = [&](auto function, uint64_t size) {
    pp_buffer* buffer = nullptr;
    check(function(context_, size, &buffer));
    return BufferHandle(buffer);
  };
  const uint64_t size = (slots + 1) * kSlotBytes;
  return {create(pp_buffer_create_mailbox, size), create(pp_buffer_create, size),
          create(pp_buffer_create, kSlotBytes)};
}

void Executable::return_workspace(Workspace workspace) {
  const std::lock_guard lock(mutex_);
  workspaces_.push_back(std::move(workspace));
}

}  // namespace pp::compiler
