// The header of NumPy's .npy format, versions 1 to 3.
#pragma once

#include <bit>
#include <string>
#include <string_view>

#include "array.hpp"
#include "common/file.hpp"

namespace pp::apps {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kNpyMagic = "\x93NUMPY";

struct NpyHeader {
  ElementType type;
  bool is_big_endian = false;
  bool is_fortran_order = false;
  Shape shape;
  uint64_t data_offset = 0;
};

// Also checks that the file holds all the data that the header promises.
NpyHeader read_npy_header(const InputFile& file);

// What precedes little-endian data in C order.
std::string format_npy_header(const ElementType& type, const Shape& shape);

}  // namespace pp::apps
