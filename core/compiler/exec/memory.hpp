// The arrays of one call: its arguments, the module's, and those that it makes.
#pragma once

#include <vector>

#include "exec/storage.hpp"
#include "ir/expr.hpp"

namespace pp::compiler {

struct Pointer {
  int object = -1;     // null
  uint32_t life = 0;   // of the object, which is used again after it is freed
  int64_t offset = 0;  // in bytes

  // Stays outside every array if the sum overflows.
  Pointer moved(int64_t elements, int64_t element_size) const;
};

// One access by the host.
struct Touch {
  Pointer at;
  int64_t size;
  Type type;                // Void for the bytes of a library call
  const Variable& through;  // may be null, as the pointer then is
  const Position& position;
  bool is_store = false;
};

enum class Origin : uint8_t { Argument, Module, Local, Heap };

// Knows which bytes of buffers other processes have, if several share the call.
class Spread {
 public:
  virtual ~Spread() = default;

  // Every process makes the same accesses.
  virtual void before_read(const pp_view& view) = 0;
  virtual void after_write(const pp_view& view) = 0;
  virtual void before_release(pp_buffer* buffer) = 0;
};

class Memory {
 public:
  struct Object {
    Origin origin = Origin::Argument;
    std::string name;  // empty for the heap's
    int64_t element_size = 1;
    Bytes bytes;                       // `host` is set while the host can use them directly
    std::shared_ptr<Storage> storage;  // null for an argument
    std::byte* lender = nullptr;       // the host memory that `bytes` borrows
    uint32_t life = 0;
    bool is_ended = false;
    uint32_t ended_at = 0;      // the line, in this call
    bool is_read_only = false;  // as it is mapped
    int accesses = 0;           // since mapping began

    int64_t size() const { return bytes.size(); }
    bool is_alive() const { return !is_ended; }
  };

  Memory() = default;
  Memory(const Memory&) = delete;
  ~Memory();

  Pointer add_argument(const std::string& name, int64_t element_size, const Bytes& bytes);
  Pointer add_storage(const std::string& name, int64_t element_size,
                      const std::shared_ptr<Storage>& storage);
  // What a file-scope pointer must hold for the object to be there in later calls.
  std::shared_ptr<Storage> keep(Pointer pointer) const;

  int count() const { return static_cast<int>(objects_.size()); }
  const Object& object(int number) const { return objects_[number]; }
  bool is_dangling(Pointer pointer) const;
  [[noreturn]] void refuse_dangling(Pointer pointer, const Variable& name,
                                    const Position& position) const;

  // In memory_heap.cpp. An object that has ended is a spare, which serves the next request for its
  // size with the same buffer. So a time loop that allocates repeats its launches exactly.
  Pointer allocate(Origin origin, const Variable& name, uint64_t size, bool needs_zeros);
  void end(Pointer pointer, const Position& position);
  bool has_spare(uint64_t size) const;
  bool has_many_spares() const;
  void release_spares();  // nothing may still be meant to launch on them
  void save_state(std::vector<uint64_t>& state) const;

  // From then on no array is mapped, and new ones are sparse.
  void set_spread(Spread* spread) { spread_ = spread; }

  // Lends the host arrays to the core, until give_back puts the results in them.
  void lend(pp_context* context);
  void give_back();
  // The view through which a device reaches the object, after `lend`.
  const pp_view& view_for_launch(int number);

  // Between these nothing may be launched, and an array is brought to the host after `patience`
  // accesses to it.
  void map(int patience = 0);
  void unmap();

  // Throws unless the bytes exist.
  void require(const Touch& touch) const;
  Scalar load(const Touch& touch);
  void store(const Touch& touch, Scalar value);
  // Unchecked, and wherever the data is.
  void read(Pointer pointer, void* data, int64_t size) const;
  void write(Pointer pointer, const void* data, int64_t size);

  // Checked. The host's bytes while it is mapped, and otherwise a view for a launch.
  Bytes expose(const Touch& touch);
  // Whether they may share a byte. A negative size stands for the pointer's whole object.
  bool may_overlap(Pointer one, int64_t size, Pointer other, int64_t other_size) const;

  // Orders and compares as C's pointers do.
  int64_t byte_address(Pointer pointer) const;

 private:
  [[noreturn]] void refuse_access(const Touch& touch) const;
  Bytes reach(Pointer pointer, int64_t size, bool is_store);
  void read(const Bytes& bytes, void* data) const;
  void write(const Bytes& bytes, const void* data) const;
  void map_buffer(pp_buffer* buffer, bool is_store);
  void unmap_all();

  pp_context* context_ = nullptr;
  Spread* spread_ = nullptr;
  std::vector<Object> objects_;
  std::vector<BufferHandle> loans_;
  std::vector<pp_view> mapped_;
  int patience_ = -1;  // negative outside `map`
  std::vector<int> spares_;
  std::vector<int> vacant_;
};

}  // namespace pp::compiler
