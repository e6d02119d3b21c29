@group(0) @binding(0) var<storage, read_write> y: array<u32>;
@group(0) @binding(1) var<storage, read> x: array<u32>;
@group(1) @binding(1) var<uniform> origins: array<vec4<u32>, 2>;

/* A comment /* may nest */, and name @compute fn other() { */
@compute @workgroup_size(1)
fn number(@builtin(workgroup_id) group: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
  let i = (group.z * groups.y + group.y) * groups.x + group.x;
  y[origins[0].x / 4u + i] += i + x[origins[1].x / 4u + i];
}

// It leaves early, where a check at its own end would see nothing.
@compute @workgroup_size(1)
fn count() {
  for (var trips = 0u; ; trips++) {
    y[origins[0].x / 4u] += 1u;
    if (trips + 1u >= x[origins[1].x / 4u]) {
      return;
    }
  }
}
