// The lives of local arrays, and of what malloc gives.
#include <perfport/interop.h>

#include <algorithm>

#include "exec/memory.hpp"

namespace pp::compiler {
namespace {

// Enough for the scratch arrays of a time step, without hoarding.
constexpr size_t kMostSpares = 32;
constexpr int64_t kMostSpareBytes = int64_t{1} << 30;

std::shared_ptr<Storage> ended_storage(std::string ending) {
  auto storage = std::make_shared<Storage>();
  storage->ending = std::move(ending);
  return storage;
}

}  // namespace

Pointer Memory::allocate(Origin origin, const Variable& name, uint64_t size, bool needs_zeros) {
  const auto spare = std::ranges::find_if(
      spares_, [&](int number) { return objects_[number].bytes.view.size == size; });
  int number = count();
  if (spare != spares_.end() && !needs_zeros) {
    number = *spare;
    spares_.erase(spare);
  } else {
    std::shared_ptr<Storage> storage = Storage::allocate(context_, size, spread_ != nullptr);
    if (!storage) {
      return {};
    }
    if (vacant_.empty()) {
      objects_.emplace_back();
    } else {
      number = vacant_.back();
      vacant_.pop_back();
    }
    objects_[number].bytes = storage->bytes();
    objects_[number].storage = std::move(storage);
  }
  Object& object = objects_[number];
  object.origin = origin;
  object.name = origin == Origin::Local ? name->name : "";
  object.element_size = size_of(name->type);
  object.life++;
  object.is_ended = false;
  object.storage->is_from_malloc = origin == Origin::Heap;
  return {number, object.life};
}

void Memory::end(Pointer pointer, const Position& position) {
  Object& object = objects_[pointer.object];
  object.is_ended = true;
  object.ended_at = object.origin == Origin::Heap ? position.line : 0;
  // File-scope pointers still hold it, and must not see its next life.
  if (object.storage.use_count() > 1 && object.origin == Origin::Heap) {
    auto taken = std::make_shared<Storage>(std::move(*object.storage));
    *object.storage = Storage();
    object.storage->ending = cat("was freed at line ", position.line, ", in an earlier call");
    object.storage = std::move(taken);
  }
  // Oldest first would make two arrays of one size change places at every trip.
  spares_.insert(std::ranges::upper_bound(spares_, pointer.object), pointer.object);
}

bool Memory::has_spare(uint64_t size) const {
  return std::ranges::any_of(spares_,
                             [&](int number) { return objects_[number].bytes.view.size == size; });
}

bool Memory::has_many_spares() const {
  int64_t bytes = 0;
  for (const int number : spares_) {
    bytes += objects_[number].size();
  }
  return spares_.size() >= kMostSpares || bytes > kMostSpareBytes;
}

void Memory::release_spares() {
  if (!mapped_.empty()) {
    unmap_all();
  }
  for (const int number : spares_) {
    if (spread_ != nullptr) {
      spread_->before_release(objects_[number].bytes.view.buffer);
    }
    objects_[number].bytes = {};
    objects_[number].storage = ended_storage("was freed");
    vacant_.push_back(number);
  }
  spares_.clear();
}

void Memory::save_state(std::vector<uint64_t>& state) const {
  state.push_back(objects_.size());
  state.push_back(vacant_.size());
  state.insert(state.end(), spares_.begin(), spares_.end());
}

std::shared_ptr<Storage> Memory::keep(Pointer pointer) const {
  if (pointer.object < 0) {
    return nullptr;
  }
  const Object& object = objects_[pointer.object];
  if (object.origin == Origin::Local) {
    return ended_storage(cat("was the local array '", object.name, "' of an earlier call"));
  }
  if (is_dangling(pointer)) {
    return ended_storage("was freed in an earlier call");
  }
  if (object.storage) {
    return object.storage;
  }
  const pp_view& view = object.bytes.view;
  if (view.buffer == nullptr) {
    return Storage::adopt(object.bytes);
  }
  // A reference would keep the application's loan from ending, and so its results from returning.
  pp_loan loan = PP_INIT(pp_loan);
  check(pp_buffer_get_loan(view.buffer, &loan));
  if (loan.is_imported != 0) {
    return ended_storage("was imported for an earlier call; set the variable by name instead");
  }
  return Storage::adopt(
      loan.host != nullptr
          ? Bytes{{.size = view.size}, static_cast<std::byte*>(loan.host) + view.offset}
          : Bytes{view});
}

}  // namespace pp::compiler
