/* An OpenACC function, unchanged. See docs/porting.md.
 *
 *   pprun from_openacc.c relax n=10000 tolerance=0.01 u=random:10000 v=zeros:10000
 */
#include <math.h>

/* Smooths u until it settles, and returns the
 * number of sweeps. */
int relax(int n, float tolerance, float* u,
          float* v) {
  int sweeps = 0;
  float change;
#pragma acc data copy(u[0:n]) create(v[0:n])
  do {
    change = 0;
#pragma acc parallel loop reduction(max : change)
    for (int i = 1; i < n - 1; i++) {
      v[i] = (u[i - 1] + u[i] + u[i + 1]) / 3;
      change = fmaxf(change, fabsf(v[i] - u[i]));
    }
#pragma acc kernels
    for (int i = 1; i < n - 1; i++)
      u[i] = v[i];
    sweeps++;
  } while (change > tolerance);
  return sweeps;
}
