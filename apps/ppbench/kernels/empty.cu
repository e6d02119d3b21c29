// Does nothing, unless it is given a mark to leave as proof that it ran.
struct Scalars {
  int mark;
};

extern "C" __global__ void empty(const int* a, const int* b, int* out, Scalars scalars) {
  if (scalars.mark != 0) {
    *out = scalars.mark;
  }
}
