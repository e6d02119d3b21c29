/* For call_test.cpp. Every function takes the same arguments. */
static void mix(int n, unsigned k, unsigned *out, const unsigned *in) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) out[i] = 3 * out[i] + in[i] + k;
}

void constant(int n, long steps, unsigned *u, unsigned *v) {
  for (long t = 0; t < steps; t++) {
    mix(n, 0, v, u);
    unsigned *w = u; u = v; v = w;
  }
}

void varying(int n, long steps, unsigned *u, unsigned *v) {
  for (long t = 0; t < steps; t++) {
    mix(n, t, v, u);
    unsigned *w = u; u = v; v = w;
  }
}

/* As `varying`, until the host divides by zero in trip 50. */
void divides(int n, long steps, unsigned *u, unsigned *v) {
  for (long t = 0; t < steps; t++) {
    mix(n, t * (50 - t) / (50 - t), v, u);
    unsigned *w = u; u = v; v = w;
  }
}

void pokes(int n, long steps, unsigned *u, unsigned *v) {
  for (long t = 0; t < steps; t++) {
    mix(n, 0, v, u);
    u[0] = t;
  }
}

void takes_turns(int n, long steps, unsigned *u, unsigned *v) {
  for (long t = 0; t < steps; t++) {
    mix(n, 0, v, u);
    #pragma omp parallel for
    for (int i = 0; i < n; i++) u[i] = v[n - 1 - i];
  }
}
