// perfport.Array: memory that the core owns, and that stays where it was last used.
#pragma once

#include <vector>

#include "devices.hpp"
#include "element.hpp"

namespace pp::python {

class Export;

class Array {
 public:
  // Zeros.
  Array(ElementType type, std::vector<int64_t> shape);
  // Shares the view's memory.
  Array(pp_view view, ElementType type, std::vector<int64_t> shape, bool is_writable);

  static Array copy_of(nb::handle source);

  pp_view view() const { return view_; }
  const ElementType& type() const { return type_; }
  const std::vector<int64_t>& shape() const { return shape_; }
  bool is_writable() const { return is_writable_; }

  // Where the data is now. Null for the host.
  pp_device* device() const;
  // One that keeps it there, or null.
  const Export* find_export() const;

  void move_to(nb::handle device) const;
  void assign(nb::handle source) const;
  nb::bytearray read() const;

 private:
  apps::Buffer buffer_;
  pp_view view_;
  ElementType type_;
  std::vector<int64_t> shape_;
  bool is_writable_ = true;
};

}  // namespace pp::python
