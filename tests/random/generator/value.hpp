// C expressions that know their type and bounds. No operation here can overflow: where one might,
// its operands are first made smaller.
#pragma once

#include <cstdint>
#include <string>

namespace pp::test::random {

// In the order of C's usual conversions.
enum class Type : std::uint8_t { Bool, I8, U8, I16, U16, I32, U32, I64, U64, F32, F64 };

struct Range {
  double low = 0;
  double high = 0;
  bool is_whole = true;
  bool is_wild = false;  // It may also be a NaN or infinite.

  bool operator==(const Range&) const = default;
  double magnitude() const;
  bool holds(const Range& other) const;
  Range with(const Range& other) const;
};

bool is_floating(Type type);
bool is_unsigned(Type type);
// Of an integer type.
Range full_range(Type type);
// Of a digit or its negative, as far as the type holds them.
Range small_range(Type type);
std::string name_of(Type type);
std::string number(double whole);

struct Value {
  std::string text;  // Safe as an operand.
  Type type = Type::I32;
  Range range;

  // Without the outermost brackets.
  std::string bare() const;
};

Value constant(double whole);

class Arithmetic {
 public:
  // Unless rounding is allowed, floating values stay whole and small, so that neither fusing nor
  // regrouping can change them.
  explicit Arithmetic(bool may_round) : may_round_(may_round) {}

  bool may_round() const { return may_round_; }

  // What a sum of this type can reach, in any order, with no rounding or overflow.
  static double capacity(Type type);

  // As assignment converts it: the text has no cast.
  Value assigned(const Value& value, Type type) const;
  // Likewise, and inside `range`, which holds small_range(type).
  Value fitted(Value value, Type type, const Range& range) const;
  Value cast(const Value& value, Type type) const;
  Value integer(const Value& value) const;
  // With a number in place of a NaN or an infinity.
  Value finite(const Value& value) const;

  Value unary(const std::string& op, const Value& operand) const;
  Value binary(const std::string& op, const Value& left, const Value& right) const;
  // `pattern` yields $0 or $1.
  Value either(const std::string& pattern, const Value& left, const Value& right) const;
  // fabs, floor, ceil, trunc, rint, round or sqrt; and fmin or fmax.
  Value call(const std::string& function, const Value& operand) const;
  Value call(const std::string& function, const Value& left, const Value& right) const;

 private:
  double limit(Type type) const;
  Value shrunk(const Value& value) const;
  Value divided(const std::string& op, const Value& left, const Value& right) const;
  Value shifted(const std::string& op, const Value& left, const Value& right) const;

  bool may_round_;
};

}  // namespace pp::test::random
