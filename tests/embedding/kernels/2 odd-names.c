/* Names that are fine in this file, and mean something else in an application. */
int new(int class, int this, int errno, int EOF, int pp_self, int pp_result, int module) {
  return class + 2 * this + 3 * errno + 4 * EOF + 5 * pp_self + 6 * pp_result + 7 * module;
}

int new_(void) {
  return 1;
}

int stdin(void) {
  return 2;
}

int MAX(int a, int b) {
  return a > b ? a : b;
}

int pp_status(void) {
  return 3;
}

int step(void) {
  return 4;
}

int step_with(void) {
  return 5;
}

int kernels_2_odd_names_load(void) {
  return 6;
}
