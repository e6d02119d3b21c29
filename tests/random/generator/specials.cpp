// Where NaNs, infinities and subnormals come from, and the tests that tell them apart. Nothing may
// show the sign of a zero or of a NaN, since the language leaves those open.
#include <string>

#include "random/generator/builder.hpp"

namespace pp::test::random {
namespace {

Type floating_type(const Value& value) {
  return value.type == Type::F64 ? Type::F64 : Type::F32;
}

}  // namespace

// What a fill ends in.
std::string Builder::special_fill(const Range& range) {
  const std::string fill = range.is_wild ? dice_.pick({"+nan", "+nan", "+inf", "+nan+inf"}) : "";
  return !range.is_whole && has_subnormals() && dice_.percent(40) ? fill + "+tiny" : fill;
}

Value Builder::nonfinite_literal(Type type) {
  return {type == Type::F32
              ? dice_.pick({"NAN", "INFINITY", "(-INFINITY)"})
              : dice_.pick({"((double)NAN)", "(0.0 / 0.0)", "HUGE_VAL", "(-HUGE_VAL)"}),
          type,
          {.is_wild = true}};
}

// Much like `value`, but at times a NaN or infinite.
Value Builder::nonfinite(const Value& value) {
  const Type type = floating_type(value);
  const Value x = arithmetic_.cast(value, type);
  const bool is_float = type == Type::F32;
  const Range wild = x.range.with({.is_wild = true});
  switch (dice_.between(0, arithmetic_.may_round() ? 3 : 1)) {
  case 0: {
    const std::string pattern = "(" + condition().text + " ? $0 : $1)";
    return arithmetic_.either(pattern, x, nonfinite_literal(type));
  }
  case 1:
    return {format("($0 / $1)", {x.text, condition().text}), type, wild};
  case 2:
    return {format(is_float ? "sqrtf($0)" : "sqrt($0)", {x.bare()}), type,
            wild.with({0, 1, false})};
  default:
    // It overflows from 8 on.
    return {
        format(is_float ? "($0 * 0x1p125f * 0x1p-125f)" : "($0 * 0x1p1021 * 0x1p-1021)", {x.text}),
        type, wild};
  }
}

Value Builder::classified(const Value& value) {
  // gcc's isinf gives the sign too.
  return {
      format(dice_.pick({"(isnan($0) != 0)", "(!isinf($0))", "(isfinite($0) != 0)", "($0 != $0)",
                         "($0 == $0)", "(!($0 < 2))", "(!($0 >= 2))", "($0 < INFINITY)",
                         "($0 == -HUGE_VAL)", "($0 - $0 == 0)", "($0 * 0 != 0)"}),
             {value.text}),
      Type::I32,
      {0, 1}};
}

// Scaled down to where it loses bits, and perhaps up again, so that a flush to zero shows.
Value Builder::subnormal(const Value& value) {
  const Type type = floating_type(value);
  const Value x = arithmetic_.cast(value, type);
  const bool is_float = type == Type::F32;
  const char* up = is_float ? " * 0x1p70f * 0x1p70f" : " * 0x1p535 * 0x1p530";
  return {format("($0 * $1$2)",
                 {x.text, is_float ? "0x1p-140f" : "0x1p-1065", dice_.percent(50) ? up : ""}),
          type, x.range.with({x.range.low - 1, x.range.high + 1, false}).with({})};
}

}  // namespace pp::test::random
