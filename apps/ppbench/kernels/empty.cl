/* Does nothing, unless it is given a mark to leave as proof that it ran. */
typedef struct {
  int mark;
} Scalars;

__kernel void empty(__global const int* a, long a_origin, __global const int* b, long b_origin,
                    __global int* out, long out_origin, Scalars scalars) {
  if (scalars.mark != 0) {
    *(__global int*)((__global char*)out + out_origin) = scalars.mark;
  }
}
