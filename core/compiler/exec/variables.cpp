#include "exec/variables.hpp"

#include <algorithm>

#include "ir/arithmetic.hpp"

namespace pp::compiler {
namespace {

// In bytes; 0 if the declaration leaves it open.
int64_t declared_size(const DataType& type) {
  int64_t size = element_size(type);
  for (const int64_t extent : type.extents) {
    size = __builtin_mul_overflow(size, extent, &size) ? INT64_MAX : size;
  }
  return size;
}

// A `void *` points to bytes.
Type element_type(const DataType& type) {
  return type.scalar == Type::Void ? Type::U8 : type.scalar;
}

void replace_contents(std::shared_ptr<Storage>& storage, std::shared_ptr<Storage> fresh) {
  if (storage) {
    *storage = std::move(*fresh);
  } else {
    storage = std::move(fresh);
  }
}

}  // namespace

pp_type public_type(const DataType& type) {
  return type.record ? PP_TYPE_RECORD : static_cast<pp_type>(element_type(type));
}

Scalar Variables::State::load() const {
  if (is_constant() || !storage) {
    return value;
  }
  uint64_t bits = 0;
  storage->bytes().read(&bits);
  return load_scalar(&bits, global.type.scalar);
}

void Variables::State::store(Scalar scalar) {
  value = scalar;
  if (storage) {
    uint64_t bits = 0;
    store_scalar(&bits, global.type.scalar, scalar);
    storage->bytes().write(&bits);
  }
}

Variables::Turn::Turn(Variables& variables) : variables_(variables) {
  if (variables.turn_holder_ == std::this_thread::get_id()) {
    throw Error(PP_ERROR_INVALID_ARGUMENT,
                "a callback cannot use the module's variables while its own call has them");
  }
  variables.turn_.lock();
  variables.turn_holder_ = std::this_thread::get_id();
}

Variables::Turn::~Turn() {
  variables_.turn_holder_ = std::thread::id();
  variables_.turn_.unlock();
}

std::vector<Variables::State*> Variables::declare(std::span<const Global> globals) {
  const std::lock_guard lock(mutex_);
  std::vector<State*> states;
  for (const Global& global : globals) {
    const auto found = states_.find(global.key);
    states.push_back(
        &(found != states_.end() ? found : states_.emplace(global.key, State{global}).first)
             ->second);
  }
  return states;
}

std::shared_ptr<Storage> Variables::allocate(const Global& global, int64_t size,
                                             std::string_view initial) {
  std::shared_ptr<Storage> storage = Storage::allocate(context_, size);
  if (!storage) {
    throw Error(PP_ERROR_OUT_OF_MEMORY,
                cat(global.position.text(), ": error: there is no room for ", "the ", size,
                    " bytes of '", global.key, '\''));
  }
  const auto given = std::min(size, static_cast<int64_t>(initial.size()));
  storage->bytes().part(0, given).write(initial.data());
  // Calls share a constant without taking turns, so it must not move later.
  if (global.is_const) {
    storage->move_to_buffer(context_);
  }
  return storage;
}

void Variables::start(State& state) {
  const Global& global = state.global;
  if (state.is_started || !global.is_defined) {
    return;
  }
  if (global.is_pointer) {
    state.storage = nullptr;
    if (!global.target.empty()) {
      State& target = states_.at(global.target);
      require_value(target);
      give_storage(target);
      state.storage = target.storage;
    }
    state.offset = global.target_offset;
  } else if (state.is_scalar()) {
    std::string bytes = global.initial;
    bytes.resize(sizeof(Scalar));
    state.store(load_scalar(bytes.data(), global.type.scalar));
  } else {
    replace_contents(state.storage, allocate(global, declared_size(global.type), global.initial));
  }
  state.is_started = true;
}

void Variables::require_value(State& state) {
  start(state);
  if (!state.is_started) {
    const Global& global = state.global;
    throw SourceError(global.position,
                      cat('\'', global.name, "' is 'extern', and no file defines it; add the file ",
                          "that does, or set it by name before the call"));
  }
}

void Variables::give_storage(State& state) {
  if (state.is_scalar() && !state.storage) {
    char bytes[sizeof(Scalar)] = {};
    store_scalar(bytes, state.global.type.scalar, state.value);
    state.storage =
        allocate(state.global, size_of(state.global.type.scalar), {bytes, sizeof bytes});
  }
}

void Variables::prepare(State& state, bool needs_storage) {
  const std::lock_guard lock(mutex_);
  require_value(state);
  if (needs_storage) {
    give_storage(state);
  }
}

void Variables::set(State& state, const pp_value* value) {
  const Global& global = state.global;
  const DataType& type = global.type;
  if (state.is_constant()) {
    throw Error(PP_ERROR_INVALID_ARGUMENT,
                cat('\'', global.name, "' is const, so it cannot be set"));
  }
  const Turn turn(*this);
  const std::lock_guard lock(mutex_);
  if (value == nullptr) {
    state.is_started = false;
    // What others point into starts again at once.
    if (!global.is_pointer && state.storage.use_count() > 1 && global.is_defined) {
      return start(state);
    }
    if (!global.is_pointer && !state.is_scalar() && state.storage) {
      *state.storage = Storage();
    } else {
      state.storage = nullptr;
    }
    return;
  }
  if (state.is_scalar()) {
    state.store(check_scalar(global.name, *value, type.scalar));
  } else {
    const Bytes bytes = check_array(global.name, *value, element_type(type), type.record.get());
    const int64_t size = global.is_pointer ? 0 : declared_size(type);
    if (size != 0 && bytes.size() != size) {
      throw Error(PP_ERROR_INVALID_ARGUMENT, cat('\'', global.name, "' is declared with ", size,
                                                 " bytes, but the array has ", bytes.view.size));
    }
    if (global.is_pointer) {
      state.storage = bytes.is_null() ? nullptr : Storage::adopt(bytes);
      state.offset = 0;
    } else {
      replace_contents(state.storage, Storage::adopt(bytes));
    }
  }
  state.is_started = true;
}

pp_value Variables::get(State& state) {
  const Turn turn(*this);
  prepare(state, false);
  pp_value value{.kind = PP_VALUE_HOST, .type = public_type(state.global.type), .as = {.host = {}}};
  if (state.is_scalar()) {
    value.kind = PP_VALUE_SCALAR;
    value.as.scalar.u = state.load().u;
    return value;
  }
  if (!state.storage) {
    return value;
  }
  const int64_t size = state.storage->bytes().size();
  if (!state.storage->ending.empty() || state.offset < 0 || state.offset > size) {
    throw Error(state.storage->ending.empty() ? PP_ERROR_INVALID_ARGUMENT : PP_ERROR_DATA_LOST,
                cat('\'', state.global.name, "' points ",
                    state.storage->ending.empty() ? "outside its array"
                                                  : "to memory that " + state.storage->ending));
  }
  // The application may pass it on, so it must not move later.
  state.storage->move_to_buffer(context_);
  const Bytes bytes = state.storage->bytes().part(state.offset, size - state.offset);
  if (bytes.view.buffer != nullptr) {
    value.kind = PP_VALUE_BUFFER;
    value.as.buffer = bytes.view;
  } else {
    value.as.host = {bytes.host, bytes.view.size};
  }
  return value;
}

}  // namespace pp::compiler
