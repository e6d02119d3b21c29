// Element types, and conversion between them without loss.
#pragma once

#include <perfport/compiler.h>

#include <cstddef>
#include <limits>
#include <string>

namespace pp::apps {

struct ElementType {
  // The letters are NumPy's.
  enum Kind : char { kBool = 'b', kSigned = 'i', kUnsigned = 'u', kFloat = 'f' };

  Kind kind = kUnsigned;
  size_t size = 1;
  bool is_plain_char = false;  // also takes unsigned bytes, bit for bit

  bool holds_bytes() const { return size == 1 && (kind == kUnsigned || is_plain_char); }
  bool stored_like(const ElementType& other) const {
    return kind == other.kind && size == other.size;
  }
};

ElementType element_type(const pp_parameter& parameter);
std::string c_name(ElementType type);      // "unsigned char"
std::string numpy_name(ElementType type);  // "uint8"

// Holds every value of every element type.
using Number = long double;
static_assert(std::numeric_limits<Number>::digits >= 64);

Number lowest(ElementType type);
Number highest(ElementType type);
std::string format_number(Number value);

// Stores a value that `type` can hold.
void store_number(Number value, ElementType type, std::byte* element);

// Whether elements of `from` are valid elements of `to` as they stand.
bool needs_no_conversion(ElementType from, ElementType to);

// Throws if a value would change.
void convert(const std::byte* source, ElementType from, std::byte* destination, ElementType to,
             size_t count);

}  // namespace pp::apps
