/* calls.c's axpy, with whichever part is changed by a define. */
#ifndef RESULT
#define RESULT void
#define RETURN
#else
#define RETURN return 0
#endif
#ifndef PARAMETERS
#define PARAMETERS int n, double a, const double *x, double *y
#endif
#ifndef WRITTEN
#define WRITTEN y
#endif

RESULT axpy(PARAMETERS) {
  WRITTEN[0] = 42;
  RETURN;
}
