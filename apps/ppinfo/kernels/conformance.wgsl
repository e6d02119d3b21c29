// The conformance kernels in the "wgsl" dialect; conformance.c says what each computes. Its devices
// promise neither exact arithmetic nor 64-bit atomics, so those kernels are absent.
struct Scalars {
  n: u32,
  n_high: u32,
  a: u32,
}

@group(0) @binding(0) var<storage, read_write> y: array<u32>;
@group(0) @binding(0) var<storage, read_write> y_bytes: array<atomic<u32>>;
@group(0) @binding(1) var<storage, read> x: array<u32>;
@group(1) @binding(0) var<uniform> s: Scalars;
@group(1) @binding(1) var<uniform> origins: array<vec4<u32>, 2>;

fn word(binding: u32, i: u32) -> u32 {
  return (origins[binding].x + 4u * i) / 4u;
}

// Only this lane changes its byte, so it can flip just the bits that differ.
fn add_to_byte(i: u32, amount: u32) {
  let place = origins[0].x + i;
  let shift = place % 4u * 8u;
  let old = atomicLoad(&y_bytes[place / 4u]) >> shift;
  atomicXor(&y_bytes[place / 4u], ((old ^ (old + amount)) & 0xffu) << shift);
}

@compute @workgroup_size(64)
fn axpy(@builtin(global_invocation_id) id: vec3<u32>) {
  if (id.x < s.n) {
    y[word(0u, id.x)] += s.a * x[word(1u, id.x)];
  }
}

@compute @workgroup_size(64)
fn add_to_bytes(@builtin(global_invocation_id) id: vec3<u32>) {
  if (id.x < s.n) {
    add_to_byte(id.x, s.a);
  }
}

@compute @workgroup_size(64)
fn count_in_tail(@builtin(global_invocation_id) id: vec3<u32>) {
  if (id.x >= s.a && id.x < s.n) {
    add_to_byte(id.x, 1u);
  }
}

@compute @workgroup_size(4, 3, 2)
fn number_lanes(@builtin(global_invocation_id) id: vec3<u32>,
                @builtin(num_workgroups) groups: vec3<u32>) {
  let i = (id.z * groups.y * 3u + id.y) * groups.x * 4u + id.x;
  y[word(0u, i)] += i;
}

var<workgroup> partial: array<u32, 64>;

@compute @workgroup_size(64)
fn sum_blocks(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
  var sum = 0u;
  for (var i = group.x * s.a + lane; i < min((group.x + 1u) * s.a, s.n); i += 64u) {
    sum += x[word(1u, i)];
  }
  partial[lane] = sum;
  workgroupBarrier();
  if (lane == 0u) {
    for (var k = 1; k < 64; k++) {
      sum += partial[k];
    }
    y[word(0u, group.x)] = sum;
  }
}

@compute @workgroup_size(64)
fn iterate(@builtin(global_invocation_id) id: vec3<u32>) {
  if (id.x < s.n) {
    var state = y[word(0u, id.x)];
    for (var k = 0u; k < x[word(1u, id.x)]; k++) {
      state = (state ^ (state >> 15u)) * s.a + 1u;
    }
    y[word(0u, id.x)] = state;
  }
}
