// Copies and fills at any byte, where WebGPU's own take only whole words. A lane has one word of
// one of the destination's rows.
struct Rows {
  count: u32,
  bytes: u32,
  lanes: u32, // for each
  destination_pitch: u32,
  source_pitch: u32,
  pattern: u32,
}

@group(0) @binding(0) var<storage, read_write> destination: array<atomic<u32>>;
@group(0) @binding(1) var<storage, read> source: array<u32>;
@group(1) @binding(0) var<uniform> rows: Rows;
@group(1) @binding(1) var<uniform> origins: array<vec4<u32>, 2>;

struct Share {
  row: u32,
  word: u32,
  place: u32, // of the word's first byte in the row; it wraps below 0
  mask: u32,
}

fn share_of(lane: u32) -> Share {
  let row = lane / rows.lanes;
  let start = origins[0].x + row * rows.destination_pitch;
  let word = start / 4u + lane % rows.lanes;
  let place = 4u * word - start;
  let inside = vec4(place) + vec4(0u, 1u, 2u, 3u) < vec4(rows.bytes);
  let masks = select(vec4(0u), vec4(0xffu, 0xff00u, 0xff0000u, 0xff000000u), inside);
  let mask = masks.x | masks.y | masks.z | masks.w;
  return Share(row, word, place, select(0u, mask, row < rows.count));
}

// Two rows may end and start in one word.
fn put(share: Share, value: u32) {
  if (share.mask == 0xffffffffu) {
    atomicStore(&destination[share.word], value);
  } else if (share.mask != 0u) {
    atomicAnd(&destination[share.word], ~share.mask);
    atomicOr(&destination[share.word], value & share.mask);
  }
}

@compute @workgroup_size(256)
fn fill(@builtin(global_invocation_id) id: vec3<u32>) {
  put(share_of(id.x), rows.pattern);
}

@compute @workgroup_size(256)
fn copy(@builtin(global_invocation_id) id: vec3<u32>) {
  let share = share_of(id.x);
  let first = origins[1].x + share.row * rows.source_pitch + share.place;
  let last = arrayLength(&source) - 1u;
  let shift = 8u * (first % 4u);
  var value = source[min(first / 4u, last)] >> shift;
  if (shift != 0u) {
    value |= source[min((first + 4u) / 4u, last)] << (32u - shift);
  }
  put(share, value);
}
