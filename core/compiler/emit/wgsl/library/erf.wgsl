// The error function, which WGSL lacks.

// (1 + 2x) exp(x^2) erfc(x), where q = (x - 4) / (x + 4): Chebyshev fits for x from 0 to 28.
fn pp_scaled_erfc_f32(q: f32) -> f32 {
  var p = f32(0);
  p = pp_horner_f32(p, q, vec4<f32>(
    -0.000427557974, -0.000576474156, 0.00536928336, -0.0162682983));
  p = pp_horner_f32(p, q, vec4<f32>(
    0.0369715744, -0.0663240226, 0.0937841929, -0.101037839));
  p = pp_horner_f32(p, q, vec4<f32>(
    0.0680914375, 0.0153794916, -0.139620942, 1.23299512));
  return p;
}

fn pp_scaled_erfc_f64(q: f64) -> f64 {
  var p = f64(0);
  p = pp_horner_f64(p, q, vec4<f64>(
    1.2637828580421370e-9, 1.8684873854735190e-9, -1.4091982822555755e-8, -1.7999475459031421e-8));
  p = pp_horner_f64(p, q, vec4<f64>(
    1.1005996198640057e-7, 7.4719527805009712e-8, -8.2546997448711616e-7, 2.9377854943443786e-7));
  p = pp_horner_f64(p, q, vec4<f64>(
    5.7097847609665058e-6, -1.1222046316669005e-5, -2.4399244283129879e-5, 1.5062169704678355e-4));
  p = pp_horner_f64(p, q, vec4<f64>(
    -1.9925668432389153e-4, -7.5777329736691462e-4, 5.0319699757531760e-3, -1.6197734055994489e-2));
  p = pp_horner_f64(p, q, vec4<f64>(
    3.7167515537770257e-2, -6.6330365812409503e-2, 9.3732834998330225e-2, -1.0103906603629459e-1));
  p = pp_horner_f64(p, q, vec4<f64>(
    6.8097054254693229e-2, 1.5379652102619558e-2, -1.3962111684056253e-1, 1.2329951186255526));
  return p;
}

// The upper bits of x have an exact square.
fn pp_erfc_Real(x: Real) -> Real {
  let a = min(abs(x), 28);
  let upper = select(vec2(0xfffff000u, 0u), vec2(0u, 0xffffffffu), pp_is_double_Real);
  let high = pp_of_bits_Real(pp_bits_Real(a) & upper);
  let factor = pp_scaled_erfc_Real(pp_divide_Real(a - 4, a + 4)) / (1 + 2 * a);
  let rest = pp_keep_Real(factor * pp_exp_Real(pp_keep_Real(high - a) * (high + a)));
  let tail = rest * pp_exp_Real(-high * high);
  return select(select(tail, 2 - tail, x < 0), x, pp_is_nan_Real(x));
}

// Its Taylor series, below a half.
fn pp_erf_Real(x: Real) -> Real {
  let z = x * x;
  var p = Real(0);
  if (pp_is_double_Real) {
    p = pp_horner_Real(p, z, vec4<Real>(
      1.0 / 11975040000, -1.0 / 918086400, 1.0 / 76204800, -1.0 / 6894720));
  }
  p = pp_horner_Real(p, z, vec4<Real>(
    1.0 / 685440, -1.0 / 75600, 1.0 / 9360, -1.0 / 1320));
  p = pp_horner_Real(p, z, vec4<Real>(
    1.0 / 216, -1.0 / 42, 1.0 / 10, -1.0 / 3));
  let near = (x + x * z * p) * 1.12837916709551257390;
  return pp_copysign_Real(select(1 - pp_erfc_Real(abs(x)), near, abs(x) < 0.5), x);
}
