// Array arguments: where their elements come from, and the buffers that hold them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "common/handles.hpp"
#include "crew.hpp"
#include "element.hpp"

namespace pp::apps {

using Shape = std::vector<uint64_t>;

constexpr size_t kMaxDimensions = 64;  // as in NumPy

// Arrays are read, converted and written this many elements at a time, which bounds the memory
// that pprun needs beside them.
constexpr size_t kPieceElements = size_t{1} << 19;

// Throws if there are too many dimensions, or the bytes of 8-byte elements would not fit 63 bits.
uint64_t count_elements(const Shape& shape);
uint64_t count_bytes(const Shape& shape, size_t element_size);  // throws likewise
size_t piece_elements(size_t element_size);                     // fewer for structs
std::string format_shape(const Shape& shape);                   // "4x5"

// Takes `count` elements, at most kPieceElements, from index `first` in C order. It calls `fill`
// with the place to put them.
using Store = std::function<void(uint64_t first, size_t count,
                                 const std::function<void(std::byte* elements)>& fill)>;

// Stores elements [0, total), of `size` bytes, in order, getting each piece from `fill`.
void store_in_pieces(const Store& store, uint64_t total, size_t size,
                     const std::function<void(uint64_t first, size_t count, std::byte*)>& fill);

struct ArraySource {
  Shape shape;
  // Stores every element, in any order, and the same ones each time. Empty for zeros.
  std::function<void(const Store&)> produce;
};

// These elements, in C order.
ArraySource listed(std::vector<std::byte> elements, const Shape& shape);

class Array {
 public:
  Array(ElementType type, ArraySource source);
  // Elements that are loaded already. Their buffer is retained.
  Array(ElementType type, Shape shape, pp_view view, std::optional<Part> part = std::nullopt);

  const ElementType& type() const { return type_; }
  const Shape& shape() const { return source_.shape; }
  pp_view view() const { return view_; }

  // Before loading: leaves this process only its share of the outer dimension.
  void spread(const Crew& crew);
  const std::optional<Part>& part() const { return part_; }  // none if it has all
  Part held() const { return part_.value_or(Part{0, count_bytes(shape(), type_.size)}); }

  // What it writes to a file.
  Part own(const Crew& crew) const { return part_ || crew.rank() == 0 ? held() : Part(); }

  // The memory that loading touches. Zeros take none until they are written.
  uint64_t bytes_to_load() const;

  // Makes the buffer, and fills it in place.
  void load(pp_context* context);

  // Puts the original elements back in every memory that holds the array.
  void restore();

 private:
  // Gives `store` the elements that are held.
  void produce(const Store& store) const;

  ElementType type_;
  ArraySource source_;
  Buffer buffer_;
  pp_view view_ = {};
  std::optional<Part> part_;
};

}  // namespace pp::apps
