// The bytes of one array that is not merely an argument, and so may outlive a call.
#pragma once

#include <perfport/compiler.h>

#include <cstdlib>

#include "ir/data.hpp"
#include "support/handles.hpp"

namespace pp::compiler {

// A view of a buffer, or else `view.size` bytes of host memory.
struct Bytes {
  pp_view view = {};
  std::byte* host = nullptr;

  int64_t size() const { return static_cast<int64_t>(view.size); }
  bool is_null() const { return view.buffer == nullptr && host == nullptr; }
  Bytes part(int64_t offset, int64_t size) const;

  // These leave the data wherever it is.
  void read(void* data) const;
  void write(const void* data) const;
};

// These throw unless `value` suits the parameter or variable `name`.
Scalar check_scalar(const std::string& name, const pp_value& value, Type type);
Bytes check_array(const std::string& name, const pp_value& value, Type type, const Record* record);

class Storage {
 public:
  Storage() = default;

  // Zeros, in a buffer if there is a context and they are many. Null if there is no room.
  // Ranks must all get the same answer, so a lack of room for a sparse one is an error.
  static std::shared_ptr<Storage> allocate(pp_context* context, uint64_t size,
                                           bool is_sparse = false);
  // The application's memory. A buffer is retained.
  static std::shared_ptr<Storage> adopt(const Bytes& bytes);

  const Bytes& bytes() const { return bytes_; }

  // Moves host memory that it owns into a buffer, so that it can stay on a device.
  void move_to_buffer(pp_context* context);
  bool owns_host_memory() const { return host_ != nullptr; }

  bool is_from_malloc = false;
  std::string ending;  // how its life ended, if it has: "was freed at line 9"

 private:
  Bytes bytes_;
  BufferHandle buffer_;
  std::unique_ptr<std::byte, Releaser<::free>> host_;
};

}  // namespace pp::compiler
