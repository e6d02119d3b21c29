#include "run/launcher.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "emit/unit.hpp"
#include "exec/explain.hpp"
#include "ir/arithmetic.hpp"

namespace pp::compiler {
namespace {

// No schedule gains from more, and shapes that differ only in it would be analysed apart.
constexpr int64_t kUsefulAlignment = kVectorBytes;

// A compiler failed before the loop had any effect, and a bundle's cautious code may serve instead.
struct TryBinaries {};

// Whether a loop that proves serial should give way to its statement's `otherwise`. That launches
// the marked loops inside it, if it has any, or else runs it on a CPU.
bool gives_way(const Nest& nest, const Facts& facts) {
  constexpr double kFewTrips = 256;
  constexpr double kLaunchOperations = 2000;
  const double trips = facts.loops[0].trips;
  const bool holds_marked_loop =
      std::any_of(nest.loops.begin() + 1, nest.loops.end(),
                  [](const LoopInfo& inner) { return inner.marking != Marking::None; });
  return !holds_marked_loop || trips <= kFewTrips ||
         facts.work.operations + facts.work.fp64_operations > kLaunchOperations * trips;
}

// A stencil file's steps also need a copy of its fields.
double count_bytes(const Executable& executable, const Memory& memory) {
  double bytes = 0;
  for (int number = 0; number < memory.count(); number++) {
    bytes += static_cast<double>(memory.object(number).size());
  }
  return executable.program().source.extents.empty() ? bytes : 2 * bytes;
}

bool can_repeat(const Nest& nest, const Facts& facts) {
  return std::ranges::none_of(facts.bindings,
                              [](const BindingFacts& binding) {
                                return binding.is_read && binding.access != PP_ACCESS_READ;
                              }) &&
         nest.tallies.empty();
}

}  // namespace

bool uses_scratch(const Loop& loop) {
  return std::ranges::any_of(loop.pointers, &VariableInfo::is_scratch);
}

Launcher::Launcher(Executable& executable, const pp_call_desc& call, const pp_ranks* ranks,
                   Interpreter& host, Memory& memory, Outlook& outlook)
    : executable_(executable),
      call_(call),
      host_(host),
      memory_(memory),
      outlook_(outlook),
      recorder_(executable.context(), call),
      splitter_(
          executable.context(),
          {executable.context(), call.device, split::Ranks(ranks), count_bytes(executable, memory)},
          recorder_, workspace_.shelves),
      scalars_(executable.program(), host, memory) {
  check(pp_context_find_device(executable.context(), call.device, &pinned_));
  workspace_ = executable.take_workspace();
}

Launcher::Outcome Launcher::launch(int number, bool may_decline) {
  const Loop& loop = executable_.program().loops[number];
  const int64_t trips = loop.source.kind == StmtKind::For ? host_.value_of(loop.source.end).i : 1;
  if (trips <= 0) {
    return Outcome::Done;
  }
  if (launch_derived(number)) {
    host_.require_unchanged_bound(loop.source, trips);
    return Outcome::Done;
  }
  if (loop.is_scalar) {
    return Outcome::NotParallel;
  }
  Outcome outcome = Outcome::Done;
  try {
    has_retried_ = false;
    outcome = launch_best_form(number, may_decline);
  } catch (const TryBinaries&) {
    has_retried_ = true;
    outcome = launch_best_form(number, may_decline);
  }
  host_.require_unchanged_bound(loop.source, trips);
  return outcome;
}

Rehearsal Launcher::rehearse(int number, bool may_decline) {
  const Loop& loop = executable_.program().loops[number];
  const Shortcut shortcut = find_shortcut(number);
  Rehearsal rehearsal{shortcut.kernel, shortcut.shape};
  rehearsal.derived = shortcut.derived;
  rehearsal.loop = shortcut.derived != nullptr ? &shortcut.derived->loop : &loop;
  rehearsal.state = state();
  if (shortcut.derived == nullptr && loop.is_scalar) {
    rehearsal.is_declined = true;
    return rehearsal;
  }
  if (shortcut.derived == nullptr) {
    find_sharing(loop);
    auto [kernel, shape] = prepare(number, loop.parallel.has_value());
    rehearsal.kernel = &kernel;
    rehearsal.shape = std::move(shape);
  }
  const Nest& nest = rehearsal.kernel->nest();
  const Shape& shape = *rehearsal.shape;
  rehearsal.views = views_;
  rehearsal.device = device_for(loop);
  const bool is_parallel = loop.parallel && shape.facts.loops[0].is_parallel;
  if (nest.is_cautious) {
    rehearsal.obstacle = "it runs a bundle's code for unusual arguments";
  } else if (loop.parallel && !is_parallel && may_decline && gives_way(nest, shape.facts)) {
    rehearsal.is_declined = true;
  } else if (!is_parallel && !loop.is_sequential()) {
    rehearsal.obstacle = "it is serial";
  } else if (shape.has_checks) {
    rehearsal.obstacle = "its indices are checked after each launch";
  } else if (shape.touches.back().size != 0 || !nest.hazards.empty()) {
    rehearsal.obstacle = "the host reads its result after each launch";
  }
  return rehearsal;
}

void Launcher::did(const Rehearsal& rehearsal) {
  if (rehearsal.derived != nullptr) {
    account_for(*rehearsal.derived);
  }
}

Launcher::Outcome Launcher::launch_best_form(int number, bool may_decline) {
  const Loop& loop = executable_.program().loops[number];
  find_sharing(loop);
  if (!loop.parallel) {
    return launch_serial_form(number, loop.obstacle);
  }
  const auto [kernel, shape] = prepare(number, true);
  const LoopFacts& outer = shape->facts.loops[0];
  if (outer.is_parallel) {
    run(loop, kernel, *shape, "");
    note_device(number);
    finish_parallel(number);
    return Outcome::Done;
  }
  if (may_decline && gives_way(kernel.nest(), shape->facts)) {
    recorder_.note_declined(loop, kernel.nest(), shape->facts);
    return Outcome::NotParallel;
  }
  const std::string why_serial = explain_serial(kernel.nest(), shape->facts);
  if (call_.report != nullptr && outer.other_array < 0 && outer.marking == Marking::Parallel) {
    call_.report->warn(loop.source.position, "the parallel loop ran serially: " + why_serial);
  }
  return launch_serial_form(number, why_serial);
}

Launcher::Outcome Launcher::launch_serial_form(int number, const std::string& why_serial) {
  const auto [kernel, shape] = prepare(number, false);
  if (!run(executable_.program().loops[number], kernel, *shape, why_serial)) {
    return Outcome::NoCompiler;
  }
  host_.run(kernel.nest().epilogue);
  return Outcome::Done;
}

// Once the results of its parallel form have been fetched.
void Launcher::finish_parallel(int number) {
  const Loop& loop = executable_.program().loops[number];
  for (const Hazard& hazard : loop.parallel->hazards) {
    if (host_.value_of(hazard.occurred).i != 0) {
      find_sharing(loop);
      const auto [kernel, shape] = prepare(number, true);
      if (!can_repeat(kernel.nest(), shape->facts)) {
        throw SourceError(loop.source.position, cat(hazard.cause, "; ", hazard.rewrite));
      }
      launch_serial_form(number, hazard.cause);
      return;
    }
  }
  host_.run(loop.parallel->epilogue);
}

// Null if the pointer reaches no memory.
pp_buffer* Launcher::buffer_of(const Variable& pointer) {
  const Pointer at = host_.pointer(pointer);
  const bool is_empty = at.object < 0 || memory_.is_dangling(at) ||
                        memory_.object(at.object).size() < size_of(pointer->type);
  return is_empty ? nullptr : memory_.view_for_launch(at.object).buffer;
}

ArrayArgument Launcher::locate(const Loop& loop, const Variable& pointer) {
  pp_buffer* buffer = buffer_of(pointer);
  if (buffer == nullptr) {
    return {.alignment = kUsefulAlignment};
  }
  const Pointer at = host_.pointer(pointer);
  const Bytes& bytes = memory_.object(at.object).bytes;
  const int64_t size = size_of(pointer->type);
  const int64_t offset = static_cast<int64_t>(bytes.view.offset) + at.offset;
  const int64_t alignment = std::min<int64_t>(pp_buffer_alignment(buffer), kUsefulAlignment);
  if (((offset | alignment) & (size - 1)) != 0) {
    throw SourceError(loop.source.position,
                      cat("the loop uses '", pointer->name, "' as ", name_of(pointer->type),
                          ", but it is not aligned to ", size,
                          " bytes; align it, or copy the values out with memcpy"));
  }
  // The shifts round down, on either side of zero.
  const int shift = std::countr_zero(static_cast<uint64_t>(size));
  return {offset, -(at.offset >> shift), (bytes.size() - at.offset) >> shift, alignment};
}

void Launcher::find_sharing(const Loop& loop) {
  sharing_.bindings.clear();
  sharing_.twins.clear();
  views_.clear();
  for (const Variable& variable : loop.pointers) {
    pp_buffer* buffer = buffer_of(variable);
    buffer = buffer != nullptr ? buffer : workspace_.nothing.get();
    const auto found = std::ranges::find(views_, buffer, &pp_view::buffer);
    sharing_.bindings.push_back(static_cast<int>(found - views_.begin()));
    if (found == views_.end()) {
      views_.push_back({buffer, 0, pp_buffer_size(buffer)});
    }
  }
  views_.emplace_back();  // for the results

  sharing_.fixed_loads.clear();
  auto binding_of = [&](const Variable& pointer) {
    return sharing_.bindings[std::ranges::find(loop.pointers, pointer) - loop.pointers.begin()];
  };
  for (const Expr& fixed : loop.fixed_loads) {
    const int64_t size = size_of(fixed->type);
    const Pointer at = host_.pointer(fixed->variable).moved(fixed->operands[0]->value.i, size);
    sharing_.fixed_loads.push_back(at.object >= 0 && !memory_.is_dangling(at) && at.offset >= 0 &&
                                   at.offset + size <= memory_.object(at.object).size() &&
                                   std::ranges::none_of(loop.written, [&](const Variable& written) {
                                     return binding_of(written) == binding_of(fixed->variable);
                                   }));
  }
}

// The kernel for just these arguments, unless a device could run only a bundle's cautious one.
std::pair<Kernel&, std::shared_ptr<const Shape>> Launcher::prepare(int number, bool is_parallel) {
  const Loop& loop = executable_.program().loops[number];
  Kernel& exact = executable_.kernel(number, sharing_, is_parallel);
  std::shared_ptr<const Shape> shape = bind(loop, exact, {});
  const auto is_stranded = [&](const Binaries::Served* served) {
    if (executable_.binaries().can_compile(*served)) {
      return false;
    }
    const pp_device* named = device_for(loop);
    return named == nullptr || named == served->device;
  };
  if (std::ranges::none_of(shape->unmatched, is_stranded)) {
    return {exact, std::move(shape)};
  }
  Kernel& general = executable_.kernel(number, cautious(sharing_), is_parallel);
  return {general, bind(loop, general, find_doubts(exact.nest(), shape->facts, general.nest()))};
}

std::shared_ptr<const Shape> Launcher::bind(const Loop& loop, Kernel& kernel, const Doubts& doubts,
                                            bool is_only_for_shape) {
  const Nest& nest = kernel.nest();
  arrays_.clear();
  for (const Variable& variable : loop.pointers) {
    arrays_.push_back(locate(loop, variable));
  }
  for (int64_t slot = 1; slot <= std::ssize(nest.results); slot++) {
    arrays_.push_back({slot * kSlotBytes, 0, 1, kSlotBytes});
  }
  arrays_.resize(nest.arrays.size());  // the private ones
  inputs_.clear();
  for (const Input& input : nest.inputs) {
    // Reading a scalar may mean waiting for it.
    const bool is_needed = !is_only_for_shape || nest.shape_inputs.contains(input.variable);
    inputs_.push_back(is_needed ? host_.value_of(input.source) : Scalar());
  }
  try {
    return kernel.find_shape(inputs_, arrays_, doubts, splitter_.allows_spans());
  } catch (const SourceError&) {
    // To the analysis, memory that is gone is just an empty array.
    for (const Variable& variable : loop.pointers) {
      if (const Pointer at = host_.pointer(variable); memory_.is_dangling(at)) {
        memory_.refuse_dangling(at, variable, loop.source.position);
      }
    }
    throw;
  }
}

pp_device* Launcher::device_for(const Loop& loop) const {
  if (loop.is_scalar) {
    return cells_device_;
  }
  if (!loop.is_sequential()) {
    return pinned_;
  }
  size_t count = 0;
  check(pp_context_count_devices(executable_.context(), &count));
  for (size_t i = 0; i < count; i++) {
    pp_device* device = nullptr;
    check(pp_context_get_device(executable_.context(), i, &device));
    const pp_device_info info = describe_device(device);
    if (info.kind == PP_DEVICE_CPU &&
        (*info.no_compiler == '\0' || executable_.binaries().find(device) != nullptr)) {
      return device;
    }
  }
  return pinned_;
}

bool Launcher::run(const Loop& loop, Kernel& kernel, const Shape& shape,
                   const std::string& why_serial) {
  const Nest& nest = kernel.nest();
  const pp_status status = enqueue(loop, kernel, shape, why_serial);
  if (status == PP_ERROR_COMPILE && !nest.is_cautious && !shape.unmatched.empty() &&
      !has_retried_) {
    executable_.binaries().distrust_compilers();
    throw TryBinaries();
  }
  const bool is_declined =
      status == PP_ERROR_NO_DEVICE || status == PP_ERROR_UNSUPPORTED || status == PP_ERROR_COMPILE;
  if (is_declined && loop.is_sequential()) {
    return false;
  }
  if (status != PP_OK) {
    raise_launch_failure(status, nest);
  }
  fetch_results(nest, shape);
  return true;
}

pp_status Launcher::enqueue(const Loop& loop, Kernel& kernel, const Shape& shape,
                            const std::string& why_serial) {
  const Nest& nest = kernel.nest();
  send_results(nest, shape);
  static_assert(sizeof slots_[0] == kScalarSlot);
  slots_.assign(inputs_.size(), 0);
  for (size_t i = 0; i < inputs_.size(); i++) {
    store_scalar(&slots_[i], nest.inputs[i].variable->type, inputs_[i]);
  }
  pp_launch_desc launch{.struct_size = sizeof launch,
                        .arguments = views_.data(),
                        .argument_count = views_.size(),
                        .scalars = slots_.data(),
                        .scalars_size = slots_.size() * kScalarSlot,
                        .device = device_for(loop),
                        .flags = PP_LAUNCH_ANY_DEVICE,
                        .work = shape.facts.work};
  launch.trip_count = outlook_.trip_count();
  if (const split::Whole whole{loop, kernel, shape, launch}; splitter_.takes(whole)) {
    return splitter_.launch(whole, why_serial);
  }
  return launch_recorded(loop, kernel, shape, why_serial, recorder_, launch, latest_device_);
}

void Launcher::send_results(const Nest& nest, const Shape& shape) {
  const pp_touch& touch = shape.touches.back();
  const bool is_only_stored = touch.access == PP_ACCESS_DISCARD;
  views_.back() = {(is_only_stored ? workspace_.results : workspace_.slots).get(), 0, touch.size};
  if (is_only_stored) {
    return;
  }
  slots_.assign(nest.results.size() + 1, 0);
  for (size_t i = 0; i < nest.results.size(); i++) {
    const Variable& variable = nest.results[i].variable;
    if (nest.results[i].starts_from_host) {
      store_scalar(&slots_[i + 1], variable->type, host_.value_of(read(variable)));
    }
  }
  check(pp_buffer_write(views_.back(), slots_.data()));
}

void Launcher::fetch_results(const Nest& nest, const Shape& shape) {
  const pp_touch& touch = shape.touches.back();
  if (touch.size == 0) {
    return;
  }
  slots_.resize(nest.results.size() + 1);
  check(pp_buffer_read(views_.back(), slots_.data()));
  if (shape.has_checks && slots_[0] != 0) {
    const auto site = static_cast<int>(slots_[0] - 1);
    throw SourceError(nest.accesses.at(site).position,
                      explain_fault(nest, shape.arguments, shape.facts, site));
  }
  for (size_t i = 0; i < nest.results.size(); i++) {
    host_.set(nest.results[i].value, load_scalar(&slots_[i + 1], nest.results[i].value->type));
  }
}

void Launcher::finish() {
  // Their cells go with the workspace.
  for (const Variable& output : executable_.outputs()) {
    scalars_.before_read(output);
  }
  recorder_.finish();
  // A device's pool keeps its blocks anyway, and would have to save a live buffer to evict it.
  const split::Team& team = splitter_.team();
  if (std::ranges::any_of(team.own(), [&](int member) { return !team.traits(member).is_cpu; })) {
    workspace_.shelves.clear();
  }
  executable_.return_workspace(std::move(workspace_));
}

}  // namespace pp::compiler
