#include "exec/memory.hpp"

#include <algorithm>

#include "ir/arithmetic.hpp"

namespace pp::compiler {
namespace {

constexpr int64_t kFarOutside = int64_t{1} << 62;

std::string quoted(const Variable& name) {
  return name ? cat('\'', name->name, '\'') : "the pointer";
}

}  // namespace

Pointer Pointer::moved(int64_t elements, int64_t element_size) const {
  int64_t bytes = 0;
  if (__builtin_mul_overflow(elements, element_size, &bytes) ||
      __builtin_add_overflow(offset, bytes, &bytes)) {
    bytes = elements < 0 ? -kFarOutside : kFarOutside;
  }
  return {object, life, std::clamp(bytes, -kFarOutside, kFarOutside)};
}

Memory::~Memory() {
  for (const pp_view& view : mapped_) {
    pp_buffer_unmap(view);
  }
}

Pointer Memory::add_argument(const std::string& name, int64_t element_size, const Bytes& bytes) {
  if (bytes.is_null()) {
    return {};
  }
  objects_.push_back({Origin::Argument, name, element_size, bytes});
  return {count() - 1};
}

Pointer Memory::add_storage(const std::string& name, int64_t element_size,
                            const std::shared_ptr<Storage>& storage) {
  if (!storage) {
    return {};
  }
  const auto known = std::ranges::find(objects_, storage, &Object::storage);
  if (known != objects_.end()) {
    return {static_cast<int>(known - objects_.begin())};
  }
  objects_.push_back({.origin = storage->is_from_malloc ? Origin::Heap : Origin::Module,
                      .name = storage->is_from_malloc ? "" : name,
                      .element_size = element_size,
                      .bytes = storage->bytes(),
                      .storage = storage,
                      .is_ended = !storage->ending.empty()});
  return {count() - 1};
}

void Memory::lend(pp_context* context) {
  context_ = context;
  const auto is_foreign = [](const Object& object) {
    return object.bytes.host != nullptr && object.size() > 0 &&
           !(object.storage && object.storage->owns_host_memory());
  };
  std::vector<pp_host_span> spans;
  for (const Object& object : objects_) {
    if (is_foreign(object)) {
      spans.push_back({object.bytes.host, object.bytes.view.size});
    }
  }
  if (spans.empty()) {
    return;
  }
  std::vector<pp_view> views(spans.size());
  loans_.reserve(spans.size());
  check(pp_buffer_borrow(context, spans.data(), spans.size(), views.data()));
  for (Object& object : objects_) {
    if (is_foreign(object)) {
      object.lender = object.bytes.host;
      object.bytes = {views[loans_.size()]};
      loans_.emplace_back(object.bytes.view.buffer);
    }
  }
}

void Memory::give_back() {
  for (BufferHandle& loan : loans_) {
    check(pp_buffer_release(loan.release()));
  }
  for (Object& object : objects_) {
    if (object.lender != nullptr) {
      object.bytes = {{.size = object.bytes.view.size}, object.lender};
    }
  }
}

const pp_view& Memory::view_for_launch(int number) {
  Object& object = objects_[number];
  if (object.bytes.view.buffer == nullptr && object.storage) {
    object.storage->move_to_buffer(context_);
    object.bytes = object.storage->bytes();
  }
  return object.bytes.view;
}

void Memory::map(int patience) {
  patience_ = spread_ != nullptr ? -1 : patience;
  for (Object& object : objects_) {
    object.accesses = 0;
  }
}

void Memory::unmap() {
  patience_ = -1;
  unmap_all();
}

void Memory::unmap_all() {
  for (Object& object : objects_) {
    object.bytes.host = object.bytes.view.buffer != nullptr ? nullptr : object.bytes.host;
    object.is_read_only = false;
  }
  while (!mapped_.empty()) {
    const pp_view view = mapped_.back();
    mapped_.pop_back();
    check(pp_buffer_unmap(view));
  }
}

// Arguments may overlap, so those of one buffer share a mapping.
void Memory::map_buffer(pp_buffer* buffer, bool is_store) {
  uint64_t begin = UINT64_MAX;
  uint64_t end = 0;
  for (Object& object : objects_) {
    if (const pp_view& view = object.bytes.view; view.buffer == buffer) {
      begin = std::min(begin, view.offset);
      end = std::max(end, view.offset + view.size);
      object.bytes.host = nullptr;
    }
  }
  const pp_view whole{buffer, begin, end - begin};
  if (const auto old = std::ranges::find(mapped_, buffer, &pp_view::buffer); old != mapped_.end()) {
    const pp_view view = *old;
    mapped_.erase(old);
    check(pp_buffer_unmap(view));
  }
  void* data = nullptr;
  mapped_.reserve(mapped_.size() + 1);
  check(pp_buffer_map(whole, is_store ? PP_ACCESS_READ_WRITE : PP_ACCESS_READ, &data));
  mapped_.push_back(whole);
  for (Object& object : objects_) {
    if (object.bytes.view.buffer == buffer) {
      object.bytes.host = static_cast<std::byte*>(data) + (object.bytes.view.offset - begin);
      object.is_read_only = !is_store;
    }
  }
}

Bytes Memory::reach(Pointer pointer, int64_t size, bool is_store) {
  Object& object = objects_[pointer.object];
  if (object.bytes.host != nullptr ? is_store && object.is_read_only
                                   : patience_ >= 0 && object.accesses++ >= patience_) {
    map_buffer(object.bytes.view.buffer, is_store);
  }
  return object.bytes.part(pointer.offset, size);
}

void Memory::require(const Touch& touch) const {
  const Pointer& at = touch.at;
  if (at.object < 0 || is_dangling(at) || at.offset < 0 || touch.size < 0 ||
      touch.size > objects_[at.object].size() - at.offset) {
    refuse_access(touch);
  }
}

void Memory::refuse_access(const Touch& touch) const {
  const Pointer& at = touch.at;
  if (at.object < 0) {
    throw SourceError(touch.position, cat(quoted(touch.through), " is null: it has 0 elements"));
  }
  if (is_dangling(at)) {
    refuse_dangling(at, touch.through, touch.position);
  }
  const Object& object = objects_[at.object];
  const std::string& through = touch.through->name;
  const std::string& array = object.name.empty() ? through : object.name;
  const int64_t unit = !object.name.empty()       ? object.element_size
                       : touch.type != Type::Void ? touch.size
                                                  : size_of(touch.through->type);
  const int64_t reached =
      at.offset < 0 ? -((unit - 1 - at.offset) / unit)
                    : at.moved(touch.size < 0 ? INT64_MAX : touch.size - 1, 1).offset / unit;
  throw SourceError(touch.position,
                    cat('\'', array, "' is too short: the code reaches ", array, '[', reached, ']',
                        through == array ? "" : cat(" through '", through, '\''), ", but it has ",
                        object.size() / unit, " elements"));
}

bool Memory::is_dangling(Pointer pointer) const {
  return pointer.object >= 0 &&
         (objects_[pointer.object].life != pointer.life || objects_[pointer.object].is_ended);
}

void Memory::refuse_dangling(Pointer pointer, const Variable& name,
                             const Position& position) const {
  const Object& object = objects_[pointer.object];
  const bool is_latest = object.is_ended && object.life == pointer.life;
  const std::string ending = !is_latest            ? "was freed, or has gone out of scope"
                             : object.ended_at > 0 ? cat("was freed at line ", object.ended_at)
                                                   : object.storage->ending;
  throw SourceError(position, cat(quoted(name), " points to memory that ", ending));
}

void Memory::read(const Bytes& bytes, void* data) const {
  if (spread_ != nullptr && bytes.view.buffer != nullptr) {
    spread_->before_read(bytes.view);
  }
  bytes.read(data);
}

void Memory::write(const Bytes& bytes, const void* data) const {
  bytes.write(data);
  if (spread_ != nullptr && bytes.view.buffer != nullptr) {
    spread_->after_write(bytes.view);
  }
}

Scalar Memory::load(const Touch& touch) {
  require(touch);
  uint64_t bits = 0;
  read(reach(touch.at, touch.size, false), &bits);
  return load_scalar(&bits, touch.type);
}

void Memory::store(const Touch& touch, Scalar value) {
  require(touch);
  uint64_t bits = 0;
  store_scalar(&bits, touch.type, value);
  write(reach(touch.at, touch.size, true), &bits);
}

void Memory::read(Pointer pointer, void* data, int64_t size) const {
  read(objects_[pointer.object].bytes.part(pointer.offset, size), data);
}

void Memory::write(Pointer pointer, const void* data, int64_t size) {
  if (size > 0) {
    write(reach(pointer, size, true), data);
  }
}

Bytes Memory::expose(const Touch& touch) {
  require(touch);
  if (patience_ >= 0) {
    return reach(touch.at, touch.size, touch.is_store);
  }
  return Bytes{view_for_launch(touch.at.object)}.part(touch.at.offset, touch.size);
}

bool Memory::may_overlap(Pointer one, int64_t size, Pointer other, int64_t other_size) const {
  if (one.object < 0 || other.object < 0) {
    return false;
  }
  // Only what lies inside an object can be touched.
  const auto bounds = [&](Pointer at, int64_t bytes) {
    const int64_t whole = objects_[at.object].size();
    const int64_t begin = bytes < 0 ? 0 : at.offset;
    const int64_t end = bytes < 0 ? whole : at.moved(bytes, 1).offset;
    const int64_t start = byte_address({at.object});
    return std::pair(start + std::clamp<int64_t>(begin, 0, whole),
                     start + std::clamp<int64_t>(end, 0, whole));
  };
  const auto [begin, end] = bounds(one, size);
  const auto [other_begin, other_end] = bounds(other, other_size);
  return std::max(begin, other_begin) < std::min(end, other_end);
}

int64_t Memory::byte_address(Pointer pointer) const {
  if (pointer.object < 0) {
    return pointer.offset;
  }
  const Bytes& bytes = objects_[pointer.object].bytes;
  if (bytes.view.buffer == nullptr) {
    return reinterpret_cast<intptr_t>(bytes.host) + pointer.offset;
  }
  // A buffer has no address of its own, so each gets a stretch above the host's.
  const auto first = std::ranges::find_if(
      objects_, [&](const Object& other) { return other.bytes.view.buffer == bytes.view.buffer; });
  const auto stretch = static_cast<uint64_t>(first - objects_.begin()) + 8;
  return static_cast<int64_t>((stretch << 46) + bytes.view.offset + pointer.offset);
}

}  // namespace pp::compiler
