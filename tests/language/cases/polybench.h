/* A user's own header, in the manner of benchmark suites. */
#ifndef POLYBENCH_H
#define POLYBENCH_H

#if defined(_OPENMP) || defined(_OPENACC)
#error "a file means what it does when compiled serially"
#endif

#define N 40
#define M (N + 13)
#define DATA_TYPE double
#define PRAGMA(text) _Pragma(#text)
#define PARALLEL_FOR(...) PRAGMA(omp parallel for __VA_ARGS__)

#endif
