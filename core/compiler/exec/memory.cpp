#include "exec/memory.hpp"

#include <algorithm>

#include "ir/arithmetic.hpp"

namespace pp::compiler {

Memory::~Memory() {
  for (const pp_view& view : mapped_) {
    pp_buffer_unmap(view);
  }
}

Pointer Memory::add(const Variable& parameter, const pp_value& value, bool is_written) {
  Object object{parameter, is_written};
  const auto size = static_cast<uint64_t>(size_of(parameter->type));
  auto refuse = [&](const std::string& why) {
    throw Error(PP_ERROR_INVALID_ARGUMENT, cat("the array for '", parameter->name, "' ", why));
  };
  uint64_t start = 0;
  if (value.kind == PP_VALUE_HOST) {
    object.host = static_cast<std::byte*>(value.as.host.data);
    object.view.size = value.as.host.size;
    start = reinterpret_cast<uintptr_t>(object.host);
  } else {
    object.view = value.as.buffer;
  }
  if (pp_buffer* buffer = object.view.buffer) {
    const uint64_t whole = pp_buffer_size(buffer);
    if (object.view.offset > whole || object.view.size > whole - object.view.offset) {
      refuse("reaches past the end of its buffer");
    }
    start = object.view.offset | pp_buffer_alignment(buffer);
  } else if (object.host == nullptr) {
    if (object.view.size > 0) {
      refuse("is null, but has a size");
    }
    return {};
  }
  if (object.view.size > 0 && start % size != 0) {
    refuse(cat("is not aligned to its ", size, "-byte elements"));
  }
  objects_.push_back(std::move(object));
  return {static_cast<int>(objects_.size()) - 1};
}

void Memory::lend(pp_context* context) {
  std::vector<pp_host_span> spans;
  for (const Object& object : objects_) {
    if (object.host != nullptr && object.view.size > 0) {
      spans.push_back({object.host, object.view.size});
    }
  }
  if (spans.empty()) {
    return;
  }
  std::vector<pp_view> views(spans.size());
  loans_.reserve(spans.size());
  check(pp_buffer_borrow(context, spans.data(), spans.size(), views.data()));
  for (Object& object : objects_) {
    if (object.host != nullptr && object.view.size > 0) {
      object.view = views[loans_.size()];
      object.host = nullptr;
      loans_.emplace_back(object.view.buffer);
    }
  }
}

void Memory::give_back() {
  for (BufferHandle& loan : loans_) {
    check(pp_buffer_release(loan.release()));
  }
}

void Memory::map() {
  for (const Object& first : objects_) {
    pp_buffer* buffer = first.view.buffer;
    if (buffer == nullptr || first.host != nullptr || first.view.size == 0) {
      continue;
    }
    // Arguments may overlap, so those of one buffer share a mapping.
    uint64_t begin = first.view.offset;
    uint64_t end = 0;
    bool is_written = false;
    for (const Object& other : objects_) {
      if (other.view.buffer == buffer) {
        begin = std::min(begin, other.view.offset);
        end = std::max(end, other.view.offset + other.view.size);
        is_written = is_written || other.is_written;
      }
    }
    void* data = nullptr;
    const pp_view view{buffer, begin, end - begin};
    check(pp_buffer_map(view, is_written ? PP_ACCESS_READ_WRITE : PP_ACCESS_READ, &data));
    mapped_.push_back(view);
    for (Object& other : objects_) {
      if (other.view.buffer == buffer) {
        other.host = static_cast<std::byte*>(data) + (other.view.offset - begin);
      }
    }
  }
}

void Memory::unmap() {
  for (Object& object : objects_) {
    object.host = object.view.buffer != nullptr ? nullptr : object.host;
  }
  while (!mapped_.empty()) {
    const pp_view view = mapped_.back();
    mapped_.pop_back();
    check(pp_buffer_unmap(view));
  }
}

pp_view Memory::locate(Pointer pointer, const Variable& name, const Position& position) const {
  if (pointer.object < 0) {
    throw SourceError(position, cat('\'', name->name, "' is null: it has 0 elements"));
  }
  const Object& object = objects_[pointer.object];
  if (pointer.index < 0 || pointer.index >= object.length()) {
    const std::string& array = object.parameter->name;
    throw SourceError(
        position, cat('\'', array, "' is too short: the code reaches ", array, '[', pointer.index,
                      ']', name->name == array ? "" : cat(" through '", name->name, '\''),
                      ", but it has ", object.length(), " elements"));
  }
  const auto size = static_cast<uint64_t>(size_of(name->type));
  return {object.view.buffer, object.view.offset + pointer.index * size, size};
}

Scalar Memory::load(Pointer pointer, const Variable& name, const Position& position) const {
  const pp_view element = locate(pointer, name, position);
  if (const std::byte* host = objects_[pointer.object].host) {
    return load_scalar(host + pointer.index * element.size, name->type);
  }
  uint64_t bytes = 0;
  check(pp_buffer_read(element, &bytes));
  return load_scalar(&bytes, name->type);
}

void Memory::store(Pointer pointer, Scalar value, const Variable& name,
                   const Position& position) const {
  const pp_view element = locate(pointer, name, position);
  if (std::byte* host = objects_[pointer.object].host) {
    return store_scalar(host + pointer.index * element.size, name->type, value);
  }
  uint64_t bytes = 0;
  store_scalar(&bytes, name->type, value);
  check(pp_buffer_write(element, &bytes));
}

int64_t Memory::byte_address(Pointer pointer) const {
  if (pointer.object < 0) {
    return 0;
  }
  const Object& object = objects_[pointer.object];
  const int64_t offset = pointer.index * size_of(object.parameter->type);
  if (object.view.buffer == nullptr) {
    return reinterpret_cast<intptr_t>(object.host) + offset;
  }
  // A buffer has no address of its own, so each gets a stretch above the host's.
  const auto first = std::ranges::find_if(
      objects_, [&](const Object& other) { return other.view.buffer == object.view.buffer; });
  return ((first - objects_.begin() + 1) << 50) + static_cast<int64_t>(object.view.offset) + offset;
}

}  // namespace pp::compiler
