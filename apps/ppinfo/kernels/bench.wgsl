// The kernels of `ppinfo --bench` in the "wgsl" dialect; bench.c describes each. Their views are
// whole buffers, so every origin is 0. ppinfo defines Real before this text.
struct Scalars {
  n: vec2<u32>,
  per_lane: vec2<u32>,
  rounds: i32,
  one: i32,
}

@group(0) @binding(0) var<storage, read_write> y_words: array<vec4<u32>>;
@group(0) @binding(1) var<storage, read> x_words: array<vec4<u32>>;
@group(0) @binding(0) var<storage, read_write> y: array<vec4<Real>>;
@group(0) @binding(1) var<storage, read> x: array<vec4<Real>>;
@group(1) @binding(0) var<uniform> s: Scalars;

@compute @workgroup_size(256)
fn add(@builtin(global_invocation_id) id: vec3<u32>) {
  if (4u * id.x < s.n.x) {
    y_words[id.x] += x_words[id.x];
  }
}

fn eight_rounds(v: vec4<Real>, one: Real) -> vec4<Real> {
  let half = (((v * one + 1) * one + 1) * one + 1) * one + 1;
  return (((half * one + 1) * one + 1) * one + 1) * one + 1;
}

fn count_up(i: u32, lanes: u32) {
  var a = x[i];
  var b = x[i + lanes];
  var c = x[i + 2u * lanes];
  let one = Real(s.one);
  for (var done = 0; done < s.rounds; done += 8) {
    a = eight_rounds(a, one);
    b = eight_rounds(b, one);
    c = eight_rounds(c, one);
  }
  y[i] = a;
  y[i + lanes] = b;
  y[i + 2u * lanes] = c;
}

@compute @workgroup_size(256)
fn count_up32(@builtin(global_invocation_id) id: vec3<u32>) {
  count_up(id.x, s.n.x / 12u);
}

@compute @workgroup_size(256)
fn count_up64(@builtin(global_invocation_id) id: vec3<u32>) {
  count_up(id.x, s.n.x / 12u);
}
