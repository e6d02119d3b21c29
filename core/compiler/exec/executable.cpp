#include "exec/executable.hpp"

#include <algorithm>

#include "analysis/liveness.hpp"
#include "analysis/pointers.hpp"
#include "analysis/prepare.hpp"
#include "analysis/requests.hpp"
#include "fusion/cells.hpp"
#include "fusion/chains.hpp"
#include "fusion/merge.hpp"

namespace pp::compiler {
namespace {

Program make_program(Function function, pp_fp_mode fp, bool is_prepared) {
  Function for_devices = function;
  if (!is_prepared) {
    compile_requests(for_devices.body);
    prepare(for_devices);
  }
  Program program = outline_prepared(std::move(function), std::move(for_devices), fp);
  link_neighbours(program);
  plan_cells(program);
  return program;
}

VariableSet find_outputs(const Function& function) {
  VariableSet outputs = live_at_end(function);
  if (!function.globals.empty()) {
    const VariableSet assigned = assigned_variables(function.body);
    for (const Global& global : function.globals) {
      if (!assigned.contains(global.variable)) {
        outputs.erase(global.variable);
      }
    }
  }
  return outputs;
}

}  // namespace

Executable::Executable(pp_context* context, Function function, pp_fp_mode fp,
                       std::span<const Binary> binaries, Variables& variables,
                       Primitives& primitives, bool is_prepared)
    : context_(context),
      program_(make_program(std::move(function), fp, is_prepared)),
      written_(written_pointers(program_.source.body)),
      stored_(binaries),
      binaries_(context, binaries, program_.source.name),
      variables_(variables),
      primitives_(primitives),
      states_(variables.declare(program_.source.globals)),
      outputs_(find_outputs(program_.source)),
      inputs_(std::ranges::any_of(program_.source.globals, &Global::is_pointer)
                  ? live_before(program_.source.body, outputs_)
                  : VariableSet()),
      kernels_(program_.loops.size()),
      derived_(program_.loops.size()),
      latest_devices_(program_.loops.size()) {}

std::unique_ptr<Executable> Executable::with_body(Block body) const {
  Function function = program_.source;
  function.body = std::move(body);
  return std::make_unique<Executable>(context_, std::move(function), program_.fp, stored_,
                                      variables_, primitives_, true);
}

Derived& Executable::derive(const Derivation& derivation) {
  const std::lock_guard lock(mutex_);
  std::list<Derived>& known = derived_[derivation.first];
  const auto found = std::ranges::find(known, derivation, &Derived::derivation);
  return found != known.end() ? *found : known.emplace_back(program_, derivation);
}

Kernel& Executable::kernel(Derived& derived, const Sharing& sharing) {
  const int number = fused_number(program_, derived.derivation.first, derived.derivation.count);
  return specialise(derived.kernels, number, derived.loop, sharing, !derived.loop.is_scalar);
}

Kernel& Executable::kernel(int loop, const Sharing& sharing, bool is_parallel) {
  return specialise(kernels_[loop], loop, program_.loops[loop], sharing, is_parallel);
}

Kernel& Executable::specialise(std::vector<Specialised>& kernels, int number, const Loop& outlined,
                               const Sharing& sharing, bool is_parallel) {
  const std::lock_guard lock(mutex_);
  for (const Specialised& known : kernels) {
    if (known.sharing == sharing && known.kernel->nest().is_parallel == is_parallel) {
      return *known.kernel;
    }
  }
  Nest nest =
      make_nest(outlined, is_parallel ? *outlined.parallel : outlined.serial, sharing, program_.fp);
  const std::string name = cat(
      program_.source.name, outlined.is_scalar ? ", scalars at line " : ", line ",
      nest.position.line,
      outlined.members.empty() ? "" : cat(" and ", outlined.members.size() - 1, " more, fused"));
  // Stored code is for separate arrays, or else cautious.
  std::vector<Precompiled> precompiled;
  for (const Binaries::Served& served : binaries_.served()) {
    if (outlined.is_sequential() && describe_device(served.device).kind != PP_DEVICE_CPU) {
      continue;
    }
    const std::vector<StoredNest>& stored = served.binary->nests;
    const auto found =
        std::ranges::find(stored, interface_of(number, nest), &StoredNest::interface);
    const bool fits = sharing.is_cautious || sharing == no_sharing(outlined);
    precompiled.push_back({&served, fits && found != stored.end() ? &*found : nullptr});
  }
  kernels.push_back(
      {sharing, std::make_unique<Kernel>(context_, std::move(nest), name, std::move(precompiled))});
  return *kernels.back().kernel;
}

Executable::Workspace Executable::take_workspace() {
  const std::lock_guard lock(mutex_);
  if (!workspaces_.empty()) {
    Workspace workspace = std::move(workspaces_.back());
    workspaces_.pop_back();
    return workspace;
  }
  size_t slots = kMaxFusedResults;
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
