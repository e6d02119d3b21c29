// Element types, and conversion between them without loss.
#pragma once

#include <perfport/compiler.h>

#include <cstddef>
#include <limits>
#include <memory>
#include <string>
#include <vector>

namespace pp::apps {

struct Record;

struct ElementType {
  // The letters are NumPy's.
  enum Kind : char { kBool = 'b', kSigned = 'i', kUnsigned = 'u', kFloat = 'f', kRecord = 'V' };

  Kind kind = kUnsigned;
  size_t size = 1;
  bool is_plain_char = false;  // also takes unsigned bytes, bit for bit
  std::shared_ptr<const Record> record;

  bool holds_bytes() const { return size == 1 && (kind == kUnsigned || is_plain_char); }
  bool stored_like(const ElementType& other) const;
};

ElementType element_type(pp_type number, bool is_plain_char = false);
std::string c_name(const ElementType& type);      // "unsigned char"
std::string numpy_name(const ElementType& type);  // "uint8"

// Holds every value of every element type.
using Number = long double;
static_assert(std::numeric_limits<Number>::digits >= 64);

Number lowest(const ElementType& type);
Number highest(const ElementType& type);
std::string format_number(Number value);

// Stores a value that `type` can hold.
void store_number(Number value, const ElementType& type, std::byte* element);

Number load_number(const std::byte* element, const ElementType& type);
std::vector<std::byte> scalar_bytes(pp_scalar scalar, const ElementType& type);

// Whether elements of `from` are valid elements of `to` as they stand.
bool needs_no_conversion(const ElementType& from, const ElementType& to);

// Throws if a value would change.
void convert(const std::byte* source, const ElementType& from, std::byte* destination,
             const ElementType& to, size_t count);

}  // namespace pp::apps
