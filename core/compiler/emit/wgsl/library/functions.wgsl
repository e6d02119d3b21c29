// Exponentials and logarithms. WGSL's own have only a few correct bits near their zeros, and none
// for an f64 on some drivers. Each is a Taylor series on a short interval.

// p * x^4, plus the polynomial with coefficients c, highest first.
fn pp_horner_Real(p: Real, x: Real, c: vec4<Real>) -> Real {
  return (((p * x + c.x) * x + c.y) * x + c.z) * x + c.w;
}

// The first part has so few bits that its product with any exponent is exact.
const pp_ln2_high = 0.693145751953125;

const pp_ln2_low = 1.42860682030941723212e-6;

const pp_ln2 = 0.693147180559945309417;

const pp_log2_e = 1.44269504088896340736;

// For |r| up to 0.35.
fn pp_small_expm1_Real(r: Real) -> Real {
  var p = Real(0);
  if (pp_is_double_Real) {
    p = pp_horner_Real(p, r, vec4<Real>(
      1.0 / 6227020800, 1.0 / 479001600, 1.0 / 39916800, 1.0 / 3628800));
  }
  p = pp_horner_Real(p, r, vec4<Real>(1.0 / 362880, 1.0 / 40320, 1.0 / 5040, 1.0 / 720));
  p = pp_horner_Real(p, r, vec4<Real>(1.0 / 120, 1.0 / 24, 1.0 / 6, 1.0 / 2));
  return r + r * r * p;
}

// exp(r) * 2^power, in two steps that are each in range.
fn pp_scaled_exp_Real(r: Real, power: i32) -> Real {
  let half = power >> 1u;
  let part = (1 + pp_keep_Real(pp_small_expm1_Real(r))) * pp_power_of_two_Real(half);
  return pp_keep_Real(part) * pp_power_of_two_Real(power - half);
}

// Beyond this, a power of two is zero or infinite.
const pp_last_power_Real = select(160.0, 1100.0, pp_is_double_Real);

fn pp_exp_Real(x: Real) -> Real {
  let limited = clamp(x, -pp_last_power_Real * pp_ln2, pp_last_power_Real * pp_ln2);
  let power = round(limited * pp_log2_e);
  let r = pp_keep_Real(limited - power * pp_ln2_high) - power * pp_ln2_low;
  return select(pp_scaled_exp_Real(r, i32(power)), x, pp_is_nan_Real(x));
}

fn pp_exp2_Real(x: Real) -> Real {
  let limited = clamp(x, -pp_last_power_Real, pp_last_power_Real);
  let power = round(limited);
  let r = pp_keep_Real(limited - power) * pp_ln2;
  return select(pp_scaled_exp_Real(r, i32(power)), x, pp_is_nan_Real(x));
}

fn pp_expm1_Real(x: Real) -> Real {
  let value = select(pp_exp_Real(x) - 1, pp_small_expm1_Real(x), abs(x) < 0.35);
  return select(value, x, pp_is_zero_Real(x) | pp_is_nan_Real(x));
}

// e and log(m), where |x| = m * 2^e and m is within a factor of sqrt(2) of 1.
fn pp_log_parts_Real(x: Real) -> vec2<Real> {
  let fraction = pp_fraction_Real(x);
  let is_high = fraction > 1.41421356237309504880;
  let f = pp_keep_Real(select(fraction, 0.5 * fraction, is_high) - 1);
  let s = f / (2 + f);
  let z = s * s;
  var p = Real(0);
  if (pp_is_double_Real) {
    p = pp_horner_Real(p, z, vec4<Real>(2.0 / 25, 2.0 / 23, 2.0 / 21, 2.0 / 19));
    p = pp_horner_Real(p, z, vec4<Real>(2.0 / 17, 2.0 / 15, 2.0 / 13, 2.0 / 11));
  }
  p = pp_horner_Real(p, z, vec4<Real>(2.0 / 9, 2.0 / 7, 2.0 / 5, 2.0 / 3));
  return vec2(Real(pp_exponent_Real(x) + i32(is_high)), pp_keep_Real(f - s * (f - z * p)));
}

// `value` if x is positive and finite; otherwise what every logarithm gives.
fn pp_log_or_special_Real(value: Real, x: Real) -> Real {
  let usual = select(select(x, value, pp_is_finite_Real(x)), pp_nan_Real(), pp_has_sign_Real(x));
  return select(usual, pp_negate_Real(pp_infinity_Real()), pp_is_zero_Real(x));
}

fn pp_log_Real(x: Real) -> Real {
  let parts = pp_log_parts_Real(x);
  let value = parts.x * pp_ln2_high + pp_keep_Real(parts.x * pp_ln2_low + parts.y);
  return pp_log_or_special_Real(value, x);
}

fn pp_log2_Real(x: Real) -> Real {
  let parts = pp_log_parts_Real(x);
  return pp_log_or_special_Real(parts.x + parts.y * pp_log2_e, x);
}

fn pp_log10_Real(x: Real) -> Real {
  let parts = pp_log_parts_Real(x);
  let rest = parts.x * 4.60503898119521373889e-6 + parts.y * 0.434294481903251827651;
  return pp_log_or_special_Real(parts.x * 0.301025390625 + pp_keep_Real(rest), x);
}

// The quotient makes up for the rounding of 1 + x.
fn pp_log1p_Real(x: Real) -> Real {
  let sum = pp_keep_Real(1 + x);
  let value = pp_log_Real(sum);
  let is_plain = !pp_is_finite_Real(value) | (x > 1e30);
  return select(select(value * pp_divide_Real(x, sum - 1), value, is_plain), x, sum == 1);
}

// Of the magnitude, for an ordinary x and a finite y.
fn pp_ordinary_pow_Real(x: Real, y: Real) -> Real {
  // Small powers of whole numbers come out exact.
  if ((y == pp_trunc_Real(y)) & (abs(y) <= 32) & (abs(Real(pp_exponent_Real(x)) * y) < 90)) {
    var square = abs(x);
    var product = Real(1);
    for (var left = u32(abs(y)); left != 0u; left >>= 1u) {
      product *= select(Real(1), square, (left & 1u) != 0u);
      square *= square;
    }
    return select(product, pp_divide_Real(1, product), y < 0);
  }
  let parts = pp_log_parts_Real(x);
  let power = round(y * (parts.x + parts.y * pp_log2_e));
  if (abs(power) > pp_last_power_Real) {
    return select(Real(0), pp_infinity_Real(), power > 0);
  }
  // The upper bits of y have an exact product with the exponent.
  let high = pp_of_bits_Real(pp_bits_Real(y) & vec2(0xfffff000u, 0xffffffffu));
  let left = pp_keep_Real(high * parts.x - power) + pp_keep_Real(y - high) * parts.x;
  return pp_scaled_exp_Real(left * pp_ln2 + y * parts.y, i32(power));
}

fn pp_pow_Real(x: Real, y: Real) -> Real {
  let size = pp_magnitude_Real(x);
  let one = pp_bits_Real(1);
  if (pp_is_zero_Real(y) | all(pp_bits_Real(x) == one) |
    (all(size == one) & pp_is_infinite_Real(y))) {
    return 1;
  }
  let is_whole = pp_is_finite_Real(y) & (y == pp_trunc_Real(y));
  let has_no_root = pp_has_sign_Real(x) & pp_is_ordinary_Real(x) & pp_is_finite_Real(y) & !is_whole;
  if (pp_is_nan_Real(x) | pp_is_nan_Real(y) | has_no_root) {
    return pp_nan_Real();
  }
  var magnitude =
    select(Real(0), pp_infinity_Real(), pp_less_u64(size, one) == pp_has_sign_Real(y));
  if (pp_is_ordinary_Real(x) & pp_is_finite_Real(y)) {
    magnitude = pp_ordinary_pow_Real(x, y);
  }
  let is_odd = is_whole & !(0.5 * y == pp_trunc_Real(0.5 * y));
  return select(magnitude, pp_copysign_Real(magnitude, x), is_odd);
}

// One step of Newton's method on a number from 1 to 8.
fn pp_cbrt_Real(x: Real) -> Real {
  let exponent = pp_exponent_Real(x);
  let third = (exponent + 1200) / 3 - 400;
  let small = pp_fraction_Real(x) * pp_power_of_two_Real(exponent - 3 * third);
  let guess = pp_exp2_Real(pp_log2_Real(small) / 3);
  let root = guess + pp_keep_Real(pp_divide_Real(small, guess * guess) - guess) / 3;
  return select(x, pp_copysign_Real(root * pp_power_of_two_Real(third), x), pp_is_ordinary_Real(x));
}

fn pp_rsqrt_Real(x: Real) -> Real { return pp_divide_Real(1.0, pp_sqrt_Real(x)); }

fn pp_hypot_Real(x: Real, y: Real) -> Real {
  let exponent = max(pp_exponent_Real(x), pp_exponent_Real(y));
  let a = pp_ldexp_Real(x, -exponent);
  let b = pp_ldexp_Real(y, -exponent);
  let length = pp_ldexp_Real(pp_sqrt_Real(a * a + b * b), exponent);
  return select(length, pp_infinity_Real(), pp_is_infinite_Real(x) | pp_is_infinite_Real(y));
}

// Half of exp(x), which may be finite where exp(x) is not.
fn pp_half_exp_Real(x: Real) -> Real {
  let root = pp_exp_Real(0.5 * x);
  return pp_keep_Real(0.5 * root) * root;
}

fn pp_sinh_Real(x: Real) -> Real {
  let less_one = pp_keep_Real(pp_expm1_Real(abs(x)));
  let near = 0.5 * (less_one + less_one / (less_one + 1));
  return pp_copysign_Real(select(near, pp_half_exp_Real(abs(x)), abs(x) > 20), x);
}

fn pp_cosh_Real(x: Real) -> Real {
  let whole = pp_exp_Real(abs(x));
  return select(0.5 * (whole + 1 / whole), pp_half_exp_Real(abs(x)), abs(x) > 20);
}

fn pp_tanh_Real(x: Real) -> Real {
  let less_one = pp_keep_Real(pp_expm1_Real(2 * min(abs(x), 20)));
  return select(pp_copysign_Real(pp_divide_Real(less_one, less_one + 2), x), x, pp_is_nan_Real(x));
}

fn pp_asinh_Real(x: Real) -> Real {
  let a = abs(x);
  let is_large = a > 1e9;
  let near = a + a * a / (1 + pp_sqrt_Real(1 + a * a));
  let value = pp_log1p_Real(select(near, a - 1, is_large));
  return pp_copysign_Real(value + select(Real(0), pp_ln2, is_large), x);
}

fn pp_acosh_Real(x: Real) -> Real {
  let over = pp_keep_Real(x - 1);
  let is_large = x > 1e9;
  let value = pp_log1p_Real(select(over + pp_sqrt_Real(over * (over + 2)), over, is_large));
  return select(value + select(Real(0), pp_ln2, is_large), pp_nan_Real(), x < 1);
}

fn pp_atanh_Real(x: Real) -> Real {
  let value = 0.5 * pp_log1p_Real(pp_divide_Real(2 * abs(x), 1 - abs(x)));
  return select(pp_copysign_Real(value, x), pp_nan_Real(), abs(x) > 1);
}
