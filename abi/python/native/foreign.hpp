// Another library's array, by DLPack or the buffer protocol.
#pragma once

#include <memory>
#include <optional>

#include "devices.hpp"
#include "element.hpp"

namespace pp::python {

struct Producer;

// Keeps the memory alive and in place. It is contiguous in C order, or else it is refused.
class ForeignArray {
 public:
  // `sibling` is an array of the same call, or null. It may save asking for the stream again.
  ForeignArray(const Subject& subject, nb::handle object, bool will_write,
               const ForeignArray* sibling);
  ForeignArray(const ForeignArray&) = delete;
  ForeignArray& operator=(const ForeignArray&) = delete;

  nb::handle object() const { return object_; }
  std::byte* data() const { return data_; }
  uint64_t size() const { return size_; }  // in bytes
  const ElementType& type() const { return type_; }
  Shape shape() const { return shape_; }
  bool is_writable() const { return is_writable_; }

  // Null for host memory.
  pp_device* device() const { return device_; }
  // That of its library's work before a call, on a GPU.
  void* stream() const { return stream_; }
  // Whether the library's later work goes there too. If not, a call must finish before it returns.
  bool follows_stream() const { return follows_stream_; }

 private:
  struct BufferHold {
    Py_buffer view = {};
    ~BufferHold() { PyBuffer_Release(&view); }
  };
  struct Deleter {
    void operator()(auto* managed) const {
      if (managed->deleter != nullptr) {
        managed->deleter(managed);
      }
    }
  };

  void take_buffer(const Subject& subject);
  void take_dlpack(const Subject& subject, const ForeignArray* sibling);
  void find_stream(dlpack::Place place, const ForeignArray* sibling);
  void export_by_method(const Subject& subject);
  void describe(const Subject& subject, const int64_t* strides, int64_t stride_unit);

  nb::object object_;
  const Producer& producer_;
  BufferHold buffer_;
  std::unique_ptr<dlpack::Managed, Deleter> managed_;
  std::unique_ptr<dlpack::ManagedVersioned, Deleter> versioned_;

  std::byte* data_ = nullptr;
  uint64_t size_ = 0;
  ElementType type_;
  Shape shape_;
  bool is_writable_ = true;
  pp_device* device_ = nullptr;
  void* stream_ = nullptr;
  bool follows_stream_ = false;
};

}  // namespace pp::python
