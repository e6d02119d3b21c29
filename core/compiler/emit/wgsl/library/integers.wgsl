// Integers that WGSL lacks. A wide one is a vec2<u32>, with its low word first.

// Its value is 0, which the device's compiler cannot see.
var<private> pp_zero: u32;

fn pp_keep_bool(value: bool) -> bool { return value != (pp_zero != 0u); }

fn pp_of_word_bool(word: u32) -> bool { return (word & 0xffu) != 0u; }

fn pp_of_word_u8(word: u32) -> u32 { return word & 0xffu; }

fn pp_of_word_u16(word: u32) -> u32 { return word & 0xffffu; }

fn pp_of_word_i8(word: u32) -> i32 { return i32(word << 24u) >> 24u; }

fn pp_of_word_i16(word: u32) -> i32 { return i32(word << 16u) >> 16u; }

// The low `count` bits of `low`, and `high` above them.
fn pp_insert(low: u32, high: u32, count: u32) -> u32 {
  return (low & ((1u << count) - 1u)) | (high << count);
}

fn pp_divide_i32(a: i32, b: i32) -> i32 { return a / b; }

// Vulkan leaves % undefined for negative operands.
fn pp_remainder_i32(a: i32, b: i32) -> i32 { return a - a / b * b; }

fn pp_widen(value: i32) -> vec2<u32> { return vec2(u32(value), u32(value >> 31u)); }

fn pp_add(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
  let low = a.x + b.x;
  return vec2(low, a.y + b.y + u32(low < a.x));
}

fn pp_subtract(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
  return vec2(a.x - b.x, a.y - b.y - u32(a.x < b.x));
}

fn pp_negate_if(wanted: bool, a: vec2<u32>) -> vec2<u32> {
  return select(a, pp_subtract(vec2(0u), a), wanted);
}

fn pp_multiply_words(a: u32, b: u32) -> vec2<u32> {
  let first = (a >> 16u) * (b & 0xffffu) + (((a & 0xffffu) * (b & 0xffffu)) >> 16u);
  let second = (a & 0xffffu) * (b >> 16u) + (first & 0xffffu);
  return vec2(a * b, (a >> 16u) * (b >> 16u) + (first >> 16u) + (second >> 16u));
}

fn pp_multiply(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
  return pp_multiply_words(a.x, b.x) + vec2(0u, a.x * b.y + a.y * b.x);
}

fn pp_less_u64(a: vec2<u32>, b: vec2<u32>) -> bool {
  return select((a.y < b.y), (a.x < b.x), a.y == b.y);
}

fn pp_less_i64(a: vec2<u32>, b: vec2<u32>) -> bool {
  return select((i32(a.y) < i32(b.y)), (a.x < b.x), a.y == b.y);
}

fn pp_min_u64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return select(b, a, pp_less_u64(a, b)); }

fn pp_max_u64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return select(a, b, pp_less_u64(a, b)); }

fn pp_min_i64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return select(b, a, pp_less_i64(a, b)); }

fn pp_max_i64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return select(a, b, pp_less_i64(a, b)); }

// The bits that cross between words go in two steps, since a shift by 32 would be one by 0.
fn pp_shift_left_u64(a: vec2<u32>, count: u32) -> vec2<u32> {
  let n = count & 31u;
  let high = (a.y << n) | ((a.x >> 1u) >> (31u - n));
  return select(vec2(a.x << n, high), vec2(0u, a.x << n), (count & 32u) != 0u);
}

fn pp_shift_right_u64(a: vec2<u32>, count: u32) -> vec2<u32> {
  let n = count & 31u;
  let low = (a.x >> n) | ((a.y << 1u) << (31u - n));
  return select(vec2(low, a.y >> n), vec2(a.y >> n, 0u), (count & 32u) != 0u);
}

fn pp_shift_right_i64(a: vec2<u32>, count: u32) -> vec2<u32> {
  let n = count & 31u;
  let low = (a.x >> n) | ((a.y << 1u) << (31u - n));
  let high = i32(a.y) >> n;
  return select(vec2(low, u32(high)), pp_widen(high), (count & 32u) != 0u);
}

// These divide by 2^count, and give the quotient or the remainder.
fn pp_halve_u64(a: vec2<u32>, count: u32) -> vec2<u32> { return pp_shift_right_u64(a, count); }

fn pp_halve_i64(a: vec2<u32>, count: u32) -> vec2<u32> {
  let rounding = pp_low_bits_u64(vec2(u32(i32(a.y) >> 31u)), count);
  return pp_shift_right_i64(pp_add(a, rounding), count);
}

fn pp_low_bits_u64(a: vec2<u32>, count: u32) -> vec2<u32> {
  return a & ~pp_shift_left_u64(vec2(0xffffffffu), count);
}

fn pp_low_bits_i64(a: vec2<u32>, count: u32) -> vec2<u32> {
  return pp_subtract(a, pp_shift_left_u64(pp_halve_i64(a, count), count));
}

fn pp_leading_zeros(a: vec2<u32>) -> u32 {
  return select(countLeadingZeros(a.y), 32u + countLeadingZeros(a.x), a.y == 0u);
}

// The quotient, then the remainder.
fn pp_divide_with_remainder(a: vec2<u32>, b: vec2<u32>) -> vec4<u32> {
  var quotient = vec2(0u);
  var rest = a;
  if ((a.y | b.y) == 0u) {
    quotient.x = a.x / b.x;
    rest.x = a.x - quotient.x * b.x;
  } else {
    for (var bit = i32(pp_leading_zeros(b)) - i32(pp_leading_zeros(a)); bit >= 0; bit--) {
      let part = pp_shift_left_u64(b, u32(bit));
      let goes = !pp_less_u64(rest, part);
      rest = select(rest, pp_subtract(rest, part), goes);
      quotient = pp_shift_left_u64(quotient, 1u) | vec2(u32(goes), 0u);
    }
  }
  return vec4(quotient, rest);
}

fn pp_divide_u64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
  return pp_divide_with_remainder(a, b).xy;
}

fn pp_remainder_u64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
  return pp_divide_with_remainder(a, b).zw;
}

fn pp_magnitude_i64(a: vec2<u32>) -> vec2<u32> { return pp_negate_if(i32(a.y) < 0, a); }

fn pp_divide_i64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
  let quotient = pp_divide_u64(pp_magnitude_i64(a), pp_magnitude_i64(b));
  return pp_negate_if(i32(a.y ^ b.y) < 0, quotient);
}

fn pp_remainder_i64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
  let rest = pp_remainder_u64(pp_magnitude_i64(a), pp_magnitude_i64(b));
  return pp_negate_if(i32(a.y) < 0, rest);
}

// Where a pointer starts in its binding, in elements of 2^size bytes. It wraps, as indices do, and
// their sum is right because no binding has 2^32 elements.
fn pp_first_element(origin: vec2<u32>, offset: vec2<u32>, size: u32) -> u32 {
  return pp_shift_right_u64(pp_add(origin, offset), size).x;
}
