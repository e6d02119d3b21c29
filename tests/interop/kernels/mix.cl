typedef struct {
  long n;
} Scalars;

__kernel void mix_bytes(__global uchar* out, long out_origin, __global const uchar* in,
                        long in_origin, Scalars s) {
  const long i = get_global_id(0);
  if (i < s.n) {
    out[out_origin + i] = 3 * out[out_origin + i] + in[in_origin + i];
  }
}
