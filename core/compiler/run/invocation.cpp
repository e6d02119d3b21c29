#include "run/invocation.hpp"

#include <algorithm>

#include "run/grid.hpp"

namespace pp::compiler {

Invocation::Invocation(Executable& executable, const pp_call_desc& call, int ranks)
    : executable_(executable), function_(executable.program().source) {
  starts_.reserve(function_.parameters.size() + function_.globals.size());
  add_arguments(call);
  if (!function_.extents.empty()) {
    const std::span<const int64_t> extents = check_grid(executable, call, ranks);
    for (size_t axis = 0; axis < extents.size(); axis++) {
      starts_.push_back({function_.extents[axis], {.i = extents[axis]}});
    }
  }
  if (!std::ranges::all_of(executable.states(), &Variables::State::is_constant)) {
    turn_.emplace(executable.variables());
  }
  add_variables();
}

void Invocation::add_arguments(const pp_call_desc& call) {
  if (call.argument_count != function_.parameters.size() ||
      (call.argument_count > 0 && call.arguments == nullptr)) {
    throw Error(PP_ERROR_INVALID_ARGUMENT,
                cat('\'', function_.name, "' takes ", function_.parameters.size(),
                    " arguments, not ", call.arguments == nullptr ? 0 : call.argument_count));
  }
  for (size_t i = 0; i < call.argument_count; i++) {
    const Variable& variable = function_.parameters[i].variable;
    const Record* record = function_.parameters[i].record.get();
    const std::string& name = variable->name;
    if (!variable->is_pointer) {
      starts_.push_back({variable, check_scalar(name, call.arguments[i], variable->type)});
      continue;
    }
    const Bytes bytes = check_array(name, call.arguments[i], variable->type, record);
    const int64_t size = record != nullptr ? record->size : size_of(variable->type);
    starts_.push_back(
        {variable, {}, memory_.add_argument(name, std::max<int64_t>(size, 1), bytes)});
  }
}

void Invocation::add_variables() {
  // Arrays come first, so that messages call them by their own names.
  for (const bool takes_pointers : {false, true}) {
    for (size_t i = 0; i < function_.globals.size(); i++) {
      const Global& global = function_.globals[i];
      const Variable& variable = global.variable;
      // A pointer that the function sets first may still hold an earlier call's argument.
      if (global.is_pointer != takes_pointers ||
          (global.is_pointer && !executable_.reads_at_start(variable))) {
        continue;
      }
      Variables::State& state = *executable_.states()[i];
      executable_.variables().prepare(state, global.is_in_memory());
      if (variable->is_pointer) {
        const int64_t size = std::max<int64_t>(element_size(global.type), 1);
        const Pointer start = memory_.add_storage(variable->name, size, state.storage);
        starts_.push_back({variable, {}, start.moved(state.offset, 1)});
      } else {
        starts_.push_back({variable, state.load()});
      }
    }
  }
  refuse_hidden_alias();
}

void Invocation::refuse_hidden_alias() const {
  for (size_t i = 0; i < function_.globals.size(); i++) {
    const Global& global = function_.globals[i];
    const Variables::State& state = *executable_.states()[i];
    if (global.variable->is_pointer || state.is_constant() || !state.storage) {
      continue;
    }
    for (int number = 0; number < memory_.count(); number++) {
      if (const Memory::Object& object = memory_.object(number); object.storage == state.storage) {
        throw SourceError(global.position,
                          cat("the function uses '", global.variable->name,
                              "' both by name and through '", object.name, "'; use only one"));
      }
    }
  }
}

void Invocation::start(Interpreter& host) const {
  for (const auto& [variable, value, pointer] : starts_) {
    if (variable->is_pointer) {
      host.set(variable, pointer);
    } else {
      host.set(variable, value);
    }
  }
}

Scalar Invocation::commit(Interpreter& host) {
  for (size_t i = 0; i < function_.globals.size(); i++) {
    const Global& global = function_.globals[i];
    Variables::State& state = *executable_.states()[i];
    if (global.is_in_memory() || !executable_.assigns(global.variable)) {
      continue;
    }
    if (global.is_pointer) {
      const Pointer pointer = host.pointer(global.variable);
      state.storage = memory_.keep(pointer);
      state.offset = pointer.offset;
      state.is_started = true;
    } else {
      state.store(host.value_of(read(global.variable)));
    }
  }
  return function_.result ? host.value_of(read(function_.result)) : Scalar();
}

}  // namespace pp::compiler
