// WGSL promises its own sine only 11 bits, and only from -pi to pi.

const pp_half_pi = 1.57079632679489661923;

// In parts that have exact products with a count of quarter turns below 2^11.
const pp_half_pi_f32 =
  vec4(1.570556640625, 2.396702766418457e-4, 1.5890691429376602e-8, 2.563344151594519e-12);

const pp_half_pi_f64 =
  vec4(1.5707963267941523, 7.443547480480255e-13, 6.36831716350618e-25, 4.770167326218568e-37);

// The bits of 2 / pi, after 64 zeros.
var<private> pp_two_over_pi: array<u32, 39> = array<u32, 39>(0u, 0u,
  0xa2f9836eu, 0x4e441529u, 0xfc2757d1u, 0xf534ddc0u, 0xdb629599u, 0x3c439041u, 0xfe5163abu,
  0xdebbc561u, 0xb7246e3au, 0x424dd2e0u, 0x06492eeau, 0x09d1921cu, 0xfe1deb1cu, 0xb129a73eu,
  0xe88235f5u, 0x2ebb4484u, 0xe99c7026u, 0xb45f7e41u, 0x3991d639u, 0x835339f4u, 0x9c845f8bu,
  0xbdf9283bu, 0x1ff897ffu, 0xde05980fu, 0xef2f118bu, 0x5a0a6d1fu, 0x6d367ecfu, 0x27cb09b7u,
  0x4f463f66u, 0x9e5fea2du, 0x7527bac7u, 0xebe5f17bu, 0x3d0739f7u, 0x8a5292eau, 0x6bfb5fb1u,
  0x1f8d5d08u, 0x56033046u);

// The leading 128 bits, highest word first, of the quarter turns in an angle, modulo 4. Bits of 2 /
// pi before the 192 that are used would add only whole turns (Payne and Hanek).
fn pp_quarter_turns(significand: vec2<u32>, exponent: i32) -> vec4<u32> {
  let first = u32(exponent - 1);
  var turns = vec4(0u);
  var carry = vec2(0u);
  for (var k = 6u; k > 0u; k--) {
    let pair = vec2(pp_two_over_pi[first / 32u + k], pp_two_over_pi[first / 32u + k - 1u]);
    let word = pp_shift_left_u64(pair, first % 32u).y;
    let low = pp_add(pp_multiply_words(word, significand.x), vec2(carry.x, 0u));
    carry =
      pp_add(pp_multiply_words(word, significand.y), pp_add(vec2(low.y, 0u), vec2(carry.y, 0u)));
    turns = vec4(low.x, turns.xyz);
  }
  return turns;
}

// |x| less its nearest count of quarter turns, and that count, of which only two bits matter.
fn pp_reduce_angle_Real(x: Real) -> vec2<Real> {
  if (pp_exponent_Real(x) < 11) {
    let count = round(abs(x) / pp_half_pi);
    var rest = pp_keep_Real(abs(x) - count * pp_half_pi_Real.x);
    rest = pp_keep_Real(rest - count * pp_half_pi_Real.y);
    rest = pp_keep_Real(rest - count * pp_half_pi_Real.z);
    return vec2(rest - count * pp_half_pi_Real.w, count);
  }
  let turns = pp_quarter_turns(pp_significand_Real(x), min(pp_exponent_Real(x), 1023));
  let is_short = (turns.x & 0x20000000u) != 0u;
  let part = vec4<Real>(select(turns, ~turns, is_short) & vec4(0x3fffffffu, vec3(0xffffffffu)));
  const word = 1.0 / 4294967296;
  let size = (((part.w * word + part.z) * word + part.y) * word + part.x) * (4 * word * pp_half_pi);
  let rest = select(pp_nan_Real(), select(size, -size, is_short), pp_is_finite_Real(x));
  return vec2(rest, Real((turns.x >> 30u) + u32(is_short)));
}

// The sine of r plus so many quarter turns, for |r| up to pi / 4.
fn pp_turned_sine_Real(r: Real, quarters: u32) -> Real {
  let z = r * r;
  var odd = Real(0);
  var even = Real(0);
  if (pp_is_double_Real) {
    odd = pp_horner_Real(odd, z, vec4<Real>(
      1.0 / 355687428096000, -1.0 / 1307674368000, 1.0 / 6227020800, -1.0 / 39916800));
    even = pp_horner_Real(even, z, vec4<Real>(
      -1.0 / 6402373705728000, 1.0 / 20922789888000, -1.0 / 87178291200, 1.0 / 479001600));
  }
  odd = pp_horner_Real(odd, z, vec4<Real>(1.0 / 362880, -1.0 / 5040, 1.0 / 120, -1.0 / 6));
  even = pp_horner_Real(even, z, vec4<Real>(-1.0 / 3628800, 1.0 / 40320, -1.0 / 720, 1.0 / 24));
  let value = select(r + r * z * odd, 1 + z * (z * even - 0.5), (quarters & 1u) != 0u);
  return select(value, pp_negate_Real(value), (quarters & 2u) != 0u);
}

// Of an odd function, from its value at |x|.
fn pp_with_sign_of_Real(value: Real, x: Real) -> Real {
  return select(value, pp_negate_Real(value), pp_has_sign_Real(x));
}

fn pp_sin_Real(x: Real) -> Real {
  let angle = pp_reduce_angle_Real(x);
  return pp_with_sign_of_Real(pp_turned_sine_Real(angle.x, u32(angle.y)), x);
}

fn pp_cos_Real(x: Real) -> Real {
  let angle = pp_reduce_angle_Real(x);
  return pp_turned_sine_Real(angle.x, u32(angle.y) + 1u);
}

fn pp_tan_Real(x: Real) -> Real {
  let angle = pp_reduce_angle_Real(x);
  let sine = pp_turned_sine_Real(angle.x, u32(angle.y));
  let cosine = pp_turned_sine_Real(angle.x, u32(angle.y) + 1u);
  return pp_with_sign_of_Real(pp_divide_Real(sine, cosine), x);
}

// From the nearest multiple of pi / 4.
fn pp_atan_Real(x: Real) -> Real {
  let a = min(abs(x), 1e30);
  let eighths = u32(a > 0.41421356237309505) + u32(a > 2.41421356237309505);
  let top = select(select(a, pp_keep_Real(a - 1), eighths == 1u), -1, eighths == 2u);
  let t = pp_divide_Real(top, select(select(1, a + 1, eighths == 1u), a, eighths == 2u));
  let z = t * t;
  var p = Real(0);
  if (pp_is_double_Real) {
    p = pp_horner_Real(p, z, vec4<Real>(1.0 / 41, -1.0 / 39, 1.0 / 37, -1.0 / 35));
    p = pp_horner_Real(p, z, vec4<Real>(1.0 / 33, -1.0 / 31, 1.0 / 29, -1.0 / 27));
    p = pp_horner_Real(p, z, vec4<Real>(1.0 / 25, -1.0 / 23, 1.0 / 21, -1.0 / 19));
  }
  p = pp_horner_Real(p, z, vec4<Real>(1.0 / 17, -1.0 / 15, 1.0 / 13, -1.0 / 11));
  p = pp_horner_Real(p, z, vec4<Real>(1.0 / 9, -1.0 / 7, 1.0 / 5, -1.0 / 3));
  let angle = Real(eighths) * (pp_half_pi / 2) + pp_keep_Real(t + t * z * p);
  return select(pp_copysign_Real(angle, x), x, pp_is_nan_Real(x));
}

fn pp_atan2_Real(y: Real, x: Real) -> Real {
  var slope = select(pp_divide_Real(abs(y), abs(x)), Real(0), pp_is_zero_Real(y));
  slope = select(slope, Real(1), pp_is_infinite_Real(x) & pp_is_infinite_Real(y));
  let acute = pp_keep_Real(pp_atan_Real(slope));
  let angle = pp_copysign_Real(select(acute, 2 * pp_half_pi - acute, pp_has_sign_Real(x)), y);
  return select(angle, pp_nan_Real(), pp_is_nan_Real(x) | pp_is_nan_Real(y));
}

// sqrt(1 - x^2), with no cancellation near 1.
fn pp_other_side_Real(x: Real) -> Real {
  let side = pp_sqrt_Real(pp_keep_Real(1 - x) * pp_keep_Real(1 + x));
  return select(side, pp_nan_Real(), abs(x) > 1);
}

fn pp_asin_Real(x: Real) -> Real { return pp_atan2_Real(x, pp_other_side_Real(x)); }

fn pp_acos_Real(x: Real) -> Real { return pp_atan2_Real(pp_other_side_Real(x), x); }
