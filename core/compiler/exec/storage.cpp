#include "exec/storage.hpp"

#include <perfport/split.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "ir/arithmetic.hpp"

namespace pp::compiler {
namespace {

// Smaller arrays start on the host, since many never meet a loop.
constexpr uint64_t kLargestOnHost = 16 << 10;
// More than any machine has, and little enough that offsets cannot overflow.
constexpr uint64_t kLargestArray = uint64_t{1} << 46;

[[noreturn]] void refuse(const std::string& message) {
  throw Error(PP_ERROR_INVALID_ARGUMENT, message);
}

void check_type(const std::string& name, const pp_value& value, Type type, const Record* record) {
  if (value.type == (record != nullptr ? PP_TYPE_RECORD : static_cast<pp_type>(type))) {
    return;
  }
  const bool is_scalar = value.type >= PP_TYPE_VOID && value.type <= PP_TYPE_F64;
  refuse(cat('\'', name, "' needs ", record != nullptr ? record->name : name_of(type), ", not ",
             is_scalar                      ? name_of(static_cast<Type>(value.type))
             : value.type == PP_TYPE_RECORD ? "a struct"
                                            : "an unknown type"));
}

}  // namespace

Bytes Bytes::part(int64_t offset, int64_t size) const {
  return {{view.buffer, view.offset + offset, static_cast<uint64_t>(size)},
          host != nullptr ? host + offset : nullptr};
}

void Bytes::read(void* data) const {
  if (view.size > 0 && host != nullptr) {
    std::memcpy(data, host, view.size);
  } else if (view.size > 0) {
    check(pp_buffer_read(view, data));
  }
}

void Bytes::write(const void* data) const {
  if (view.size > 0 && host != nullptr) {
    std::memcpy(host, data, view.size);
  } else if (view.size > 0) {
    check(pp_buffer_write(view, data));
  }
}

Scalar check_scalar(const std::string& name, const pp_value& value, Type type) {
  if (value.kind != PP_VALUE_SCALAR) {
    refuse(cat('\'', name, "' needs a scalar"));
  }
  check_type(name, value, type, nullptr);
  const Scalar given{.u = value.as.scalar.u};
  const Scalar held = convert(given, is_float(type) ? Type::F64 : Type::I64, type);
  if (is_float(type) ? std::isinf(held.f) && !std::isinf(given.f) : held.u != given.u) {
    refuse(cat('\'', name, "' does not fit in ", name_of(type)));
  }
  return held;
}

Bytes check_array(const std::string& name, const pp_value& value, Type type, const Record* record) {
  if (value.kind != PP_VALUE_HOST && value.kind != PP_VALUE_BUFFER) {
    refuse(cat('\'', name, "' needs an array"));
  }
  check_type(name, value, type, record);
  const auto refuse_array = [&](const std::string& why) {
    refuse(cat("the array for '", name, "' ", why));
  };
  const Bytes bytes =
      value.kind == PP_VALUE_BUFFER
          ? Bytes{value.as.buffer}
          : Bytes{{.size = value.as.host.size}, static_cast<std::byte*>(value.as.host.data)};
  const pp_view& view = bytes.view;
  uint64_t start = reinterpret_cast<uintptr_t>(bytes.host);
  if (view.buffer != nullptr) {
    const uint64_t whole = pp_buffer_size(view.buffer);
    if (view.offset > whole || view.size > whole - view.offset) {
      refuse_array("reaches past the end of its buffer");
    }
    start = view.offset | pp_buffer_alignment(view.buffer);
  } else if (bytes.is_null() && view.size > 0) {
    refuse_array("is null, but has a size");
  }
  const auto alignment = static_cast<uint64_t>(record ? record->alignment : size_of(type));
  if (view.size > 0 && start % alignment != 0) {
    refuse_array(record != nullptr
                     ? cat("is not aligned to ", alignment, " bytes, as ", record->name, " must be")
                     : cat("is not aligned to its ", alignment, "-byte elements"));
  }
  return bytes;
}

std::shared_ptr<Storage> Storage::allocate(pp_context* context, uint64_t size, bool is_sparse) {
  if (size > kLargestArray) {
    return nullptr;
  }
  auto storage = std::make_shared<Storage>();
  if (context == nullptr || size <= kLargestOnHost) {
    storage->host_.reset(static_cast<std::byte*>(std::calloc(std::max<uint64_t>(size, 1), 1)));
    storage->bytes_ = {{.size = size}, storage->host_.get()};
    return storage->host_ ? storage : nullptr;
  }
  pp_buffer* buffer = nullptr;
  const pp_status status =
      (is_sparse ? pp_buffer_create_sparse : pp_buffer_create)(context, size, &buffer);
  if (status == PP_ERROR_OUT_OF_MEMORY && !is_sparse) {
    return nullptr;
  }
  check(status);
  storage->buffer_.reset(buffer);
  storage->bytes_ = {{buffer, 0, size}};
  return storage;
}

std::shared_ptr<Storage> Storage::adopt(const Bytes& bytes) {
  auto storage = std::make_shared<Storage>();
  if (bytes.view.buffer != nullptr) {
    pp_buffer_retain(bytes.view.buffer);
    storage->buffer_.reset(bytes.view.buffer);
  }
  storage->bytes_ = bytes;
  return storage;
}

void Storage::move_to_buffer(pp_context* context) {
  const uint64_t size = bytes_.view.size;
  if (!host_ || size == 0 || context == nullptr) {
    return;
  }
  pp_buffer* made = nullptr;
  check(pp_buffer_create(context, size, &made));
  BufferHandle buffer(made);
  // A device fills in zeros by itself.
  if (std::any_of(bytes_.host, bytes_.host + size, [](std::byte b) { return b != std::byte(); })) {
    check(pp_buffer_restore({made, 0, size}, bytes_.host));
  }
  buffer_ = std::move(buffer);
  bytes_ = {{made, 0, size}};
  host_.reset();
}

}  // namespace pp::compiler
