// The bits of floating numbers, and what can be computed exactly from them. A driver may assume
// that no value is NaN, infinite or subnormal, but cannot know what an integer holds.

const pp_is_double_f32 = false;

const pp_is_double_f64 = true;

// The bits of the fraction.
const pp_digits_Real = select(23u, 52u, pp_is_double_Real);

const pp_bias_Real = select(127i, 1023i, pp_is_double_Real);

const pp_sign_f32 = vec2(0x80000000u, 0u);

const pp_sign_f64 = vec2(0u, 0x80000000u);

const pp_infinite_f32 = vec2(0x7f800000u, 0u);

const pp_infinite_f64 = vec2(0u, 0x7ff00000u);

fn pp_bits_f32(x: f32) -> vec2<u32> { return vec2(bitcast<u32>(x), 0u); }

fn pp_of_bits_f32(bits: vec2<u32>) -> f32 { return bitcast<f32>(bits.x); }

fn pp_bits_f64(x: f64) -> vec2<u32> {
  let bits = bitcast<u64>(x);
  return vec2(u32(bits), u32(bits >> 32u));
}

fn pp_of_bits_f64(bits: vec2<u32>) -> f64 {
  return bitcast<f64>(u64(bits.x) | (u64(bits.y) << 32u));
}

// The same value, which the device's compiler must round and cannot regroup.
fn pp_keep_Real(x: Real) -> Real { return pp_of_bits_Real(pp_bits_Real(x) ^ vec2(pp_zero)); }

fn pp_magnitude_Real(x: Real) -> vec2<u32> { return pp_bits_Real(x) & ~pp_sign_Real; }

fn pp_is_zero_Real(x: Real) -> bool { return all(pp_magnitude_Real(x) == vec2(0u)); }

fn pp_is_finite_Real(x: Real) -> bool {
  return pp_less_u64(pp_magnitude_Real(x), pp_infinite_Real);
}

fn pp_is_infinite_Real(x: Real) -> bool { return all(pp_magnitude_Real(x) == pp_infinite_Real); }

fn pp_is_nan_Real(x: Real) -> bool { return pp_less_u64(pp_infinite_Real, pp_magnitude_Real(x)); }

// Finite, and not zero.
fn pp_is_ordinary_Real(x: Real) -> bool { return pp_is_finite_Real(x) & !pp_is_zero_Real(x); }

fn pp_has_sign_Real(x: Real) -> bool { return any((pp_bits_Real(x) & pp_sign_Real) != vec2(0u)); }

fn pp_infinity_Real() -> Real { return pp_keep_Real(pp_of_bits_Real(pp_infinite_Real)); }

fn pp_nan_Real() -> Real { return pp_keep_Real(pp_of_bits_Real(~pp_sign_Real)); }

fn pp_negate_Real(x: Real) -> Real { return pp_of_bits_Real(pp_bits_Real(x) ^ pp_sign_Real); }

fn pp_less_itself_Real(x: Real) -> Real { return pp_keep_Real(x) - x; }

fn pp_square_Real(x: Real) -> Real { return x * x; }

fn pp_fabs_Real(x: Real) -> Real { return pp_of_bits_Real(pp_magnitude_Real(x)); }

fn pp_copysign_Real(x: Real, y: Real) -> Real {
  return pp_of_bits_Real(pp_magnitude_Real(x) | (pp_bits_Real(y) & pp_sign_Real));
}

fn pp_fmin_Real(a: Real, b: Real) -> Real {
  return select(a, b, ((b < a) & !pp_is_nan_Real(b)) | pp_is_nan_Real(a));
}

fn pp_fmax_Real(a: Real, b: Real) -> Real {
  return select(a, b, ((a < b) & !pp_is_nan_Real(b)) | pp_is_nan_Real(a));
}

fn pp_fdim_Real(a: Real, b: Real) -> Real { return select(a - b, Real(0), a <= b); }

fn pp_floor_Real(x: Real) -> Real { return floor(x); }

fn pp_ceil_Real(x: Real) -> Real { return ceil(x); }

// Lavapipe's own leaves an f64 above 2^24 as it is.
fn pp_trunc_Real(x: Real) -> Real { return pp_copysign_Real(floor(abs(x)), x); }

// Mesa's own takes the ties of an f64 the wrong way.
fn pp_rint_Real(x: Real) -> Real {
  let whole = pp_keep_Real(pp_trunc_Real(x));
  let is_even = 0.5 * whole == pp_trunc_Real(0.5 * whole);
  return select(pp_round_Real(x), whole, is_even & (abs(x - whole) == 0.5));
}

fn pp_round_Real(x: Real) -> Real {
  let whole = pp_keep_Real(pp_trunc_Real(x));
  return select(whole, whole + pp_copysign_Real(1, x), abs(x - whole) >= 0.5);
}

// Drivers would fold a conversion and its inverse into a `trunc`, or into nothing.
fn pp_to_word_Real(x: Real) -> u32 { return u32(i32(pp_keep_Real(x))) ^ pp_zero; }

fn pp_to_wide_Real(x: Real) -> vec2<u32> {
  let exponent = pp_exponent_Real(x);
  let whole = pp_shift_right_u64(pp_significand_Real(x), u32(63 - exponent));
  return pp_negate_if(pp_has_sign_Real(x), select(vec2(0u), whole, exponent >= 0));
}

// SwiftShader's own conversion rounds twice.
fn pp_of_u32_Real(a: u32) -> Real { return Real(i32(a >> 16u)) * 65536.0 + Real(i32(a & 0xffffu)); }

fn pp_of_u64_f32(a: vec2<u32>) -> f32 {
  let zeros = pp_leading_zeros(a);
  return select(pp_assemble_f32(pp_shift_left_u64(a, zeros), 63 - i32(zeros)), 0, zeros == 64u);
}

fn pp_of_u64_f64(a: vec2<u32>) -> f64 { return f64(a.y) * 4294967296.0 + f64(a.x); }

fn pp_of_i64_Real(a: vec2<u32>) -> Real {
  let magnitude = pp_of_u64_Real(pp_magnitude_i64(a));
  return select(magnitude, pp_negate_Real(magnitude), i32(a.y) < 0);
}

// For the exponents of normal numbers.
fn pp_power_of_two_Real(exponent: i32) -> Real {
  return pp_of_bits_Real(pp_shift_left_u64(vec2(u32(exponent + pp_bias_Real), 0u), pp_digits_Real));
}

// An ordinary number is its significand, whose top bit is set, times 2^(exponent - 63).
fn pp_exponent_Real(x: Real) -> i32 {
  let magnitude = pp_magnitude_Real(x);
  let field = i32(pp_shift_right_u64(magnitude, pp_digits_Real).x);
  let below = 64 - i32(pp_digits_Real + pp_leading_zeros(magnitude));
  return select(field, below, field == 0) - pp_bias_Real;
}

fn pp_significand_Real(x: Real) -> vec2<u32> {
  let magnitude = pp_magnitude_Real(x);
  let shift = max(pp_leading_zeros(magnitude), 63u - pp_digits_Real);
  return pp_shift_left_u64(magnitude, shift) | vec2(0u, 0x80000000u);
}

// In [1, 2).
fn pp_fraction_Real(x: Real) -> Real {
  let bits =
    pp_shift_right_u64(pp_shift_left_u64(pp_significand_Real(x), 1u), 64u - pp_digits_Real);
  return pp_of_bits_Real(bits | pp_bits_Real(pp_power_of_two_Real(0)));
}

// The nearest number to significand * 2^(exponent - 63), where the top bit is set.
fn pp_assemble_Real(significand: vec2<u32>, exponent: i32) -> Real {
  let field = exponent + pp_bias_Real;
  let dropped = 63u - pp_digits_Real + u32(clamp(1 - field, 0, 64));
  let kept = select(pp_shift_right_u64(significand, dropped), vec2(0u), dropped > 63u);
  let rest = select(pp_shift_left_u64(significand, 64u - dropped), vec2(0u), dropped > 64u);
  let up = pp_less_u64(vec2(0u, 0x80000000u), rest | vec2(kept.x & 1u, 0u));
  let base = pp_shift_left_u64(vec2(u32(max(field - 1, 0)), 0u), pp_digits_Real);
  let bits = pp_add(pp_add(base, kept), vec2(u32(up), 0u));
  return pp_of_bits_Real(select(bits, pp_infinite_Real, exponent > pp_bias_Real));
}

fn pp_ldexp_Real(x: Real, power: i32) -> Real {
  let exponent = pp_exponent_Real(x) + clamp(power, -5000, 5000);
  let scaled = pp_copysign_Real(pp_assemble_Real(pp_significand_Real(x), exponent), x);
  return select(x, scaled, pp_is_ordinary_Real(x));
}

fn pp_logb_Real(x: Real) -> Real {
  let special = select(pp_fabs_Real(x), pp_negate_Real(pp_infinity_Real()), pp_is_zero_Real(x));
  return select(special, Real(pp_exponent_Real(x)), pp_is_ordinary_Real(x));
}

fn pp_nextafter_Real(x: Real, y: Real) -> Real {
  if (pp_is_nan_Real(x) | pp_is_nan_Real(y)) {
    return pp_nan_Real();
  }
  if (all(pp_bits_Real(x) == pp_bits_Real(y)) | (pp_is_zero_Real(x) & pp_is_zero_Real(y))) {
    return y;
  }
  if (pp_is_zero_Real(x)) {
    return pp_copysign_Real(pp_of_bits_Real(vec2(1u, 0u)), y);
  }
  let grows = (pp_has_sign_Real(x) == pp_has_sign_Real(y)) &
    pp_less_u64(pp_magnitude_Real(x), pp_magnitude_Real(y));
  return pp_of_bits_Real(pp_add(pp_bits_Real(x), pp_widen(select(-1, 1, grows))));
}

// Long division of the significands.
fn pp_fmod_Real(x: Real, y: Real) -> Real {
  if (!pp_is_finite_Real(x) | pp_is_nan_Real(y) | pp_is_zero_Real(y)) {
    return pp_nan_Real();
  }
  if (pp_less_u64(pp_magnitude_Real(x), pp_magnitude_Real(y))) {
    return x;
  }
  let divisor = pp_shift_right_u64(pp_significand_Real(y), 1u);
  var rest = pp_shift_right_u64(pp_significand_Real(x), 1u);
  for (var left = pp_exponent_Real(x) - pp_exponent_Real(y); left >= 0; left--) {
    rest = select(pp_subtract(rest, divisor), rest, pp_less_u64(rest, divisor));
    rest = pp_shift_left_u64(rest, 1u);
  }
  let zeros = pp_leading_zeros(rest);
  let found = pp_assemble_Real(pp_shift_left_u64(rest, zeros), pp_exponent_Real(y) - i32(zeros));
  return pp_copysign_Real(select(found, Real(0), zeros == 64u), x);
}

// Modulo twice the divisor, what is left says whether the quotient is odd.
fn pp_remainder_Real(x: Real, y: Real) -> Real {
  let divisor = pp_fabs_Real(y);
  var rest = pp_fmod_Real(pp_fabs_Real(x), 2 * divisor);
  if (2 * rest > divisor) {
    rest = pp_keep_Real(rest - divisor);
    rest = select(rest, rest - divisor, 2 * rest >= divisor);
  }
  return select(select(rest, pp_negate_Real(rest), pp_has_sign_Real(x)), y, pp_is_nan_Real(y));
}

// The nearest integer to x * y, for small ones. Conversions are slow, so this adds and takes away
// 1.5 * 2^23, whose neighbours are whole numbers.
fn pp_rounded_product(x: i32, y: f32) -> u32 {
  let real = bitcast<f32>(u32(x) + 0x4b400000u) - 12582912.0;
  return bitcast<u32>(pp_keep_f32(real) * y + 12582912.0) - 0x4b400000u;
}

// WGSL allows an error of 2.5 units in the last place, so that 6 / 3 may fall below 2. The estimate
// of the quotient's 24 bits is corrected by its remainder, which is small enough for an i32.
fn pp_divide_f32(a: f32, b: f32) -> f32 {
  let bits = vec2(bitcast<u32>(a), bitcast<u32>(b));
  let fields = (bits >> vec2(23u)) & vec2(0xffu);
  let whole = (bits & vec2(0x7fffffu)) | vec2(0x800000u);
  let is_less = u32(whole.x < whole.y);
  let field = fields.x + 127u - fields.y - is_less;
  let reciprocal = 1.0 / bitcast<f32>(whole.y + 0x3f000000u);
  let estimate = bitcast<f32>(whole.x + 0x3f000000u + (is_less << 23u)) * reciprocal;
  let top = whole.x << (23u + is_less);
  var quotient = bitcast<u32>(estimate) - 0x3f000000u;
  quotient += pp_rounded_product(i32(top - quotient * whole.y) >> 8u, reciprocal * 0x1p-15);
  let twice_rest = 2 * i32(top - quotient * whole.y);
  quotient += u32(twice_rest > i32(whole.y)) - u32(twice_rest < -i32(whole.y));
  let exact = (((field - 1u) << 23u) + quotient) | ((bits.x ^ bits.y) & 0x80000000u);
  // The reciprocal of a large divisor may be taken as 0.
  let rough = a / select(b, pp_copysign_f32(1, b), (fields.x == 255u) & (fields.y - 1u < 254u));
  let are_normal = max(max(fields.x - 1u, fields.y - 1u), field - 1u) < 254u;
  return select(rough, bitcast<f32>(exact), are_normal);
}

// Drivers would multiply by a rounded reciprocal of a divisor that they can see.
fn pp_divide_f64(a: f64, b: f64) -> f64 { return a / pp_keep_f64(b); }

// Corrected likewise.
fn pp_sqrt_f32(x: f32) -> f32 {
  let bits = bitcast<u32>(x);
  let field = bits >> 23u;
  let is_even = ~field & 1u;
  let whole = (bits & 0x7fffffu) | 0x800000u;
  let reduced = bitcast<f32>(whole + 0x3f000000u + (is_even << 23u));
  let reciprocal = inverseSqrt(reduced);
  let square = whole << (23u + is_even);
  var root = bitcast<u32>(pp_keep_f32(reduced) * reciprocal) - 0x3f000000u;
  root += pp_rounded_product(i32(square - root * root) >> 8u, reciprocal * 0x1p-16);
  let rest = i32(square - root * root);
  root += u32(rest > i32(root)) - u32(rest <= -i32(root));
  return select(sqrt(x), bitcast<f32>((((field + 125u) >> 1u) << 23u) + root), field - 1u < 254u);
}

fn pp_sqrt_f64(x: f64) -> f64 { return sqrt(x); }
