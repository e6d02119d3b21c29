/* What cannot run with its serial meaning, and what is not supported. Only functions that the
 * entry point reaches are checked, so these do not disturb each other. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

// refuse: reduction(+:s)
float carried_sum(int n, const float *x) {
  float s = 0;
  #pragma omp parallel for  // refused
  for (int i = 0; i < n; i++)  // refused
    s += x[i];  // refused
  return s;
}

// refuse: previous
void carried_on_one_path(int n, const int *x, int *y) {
  int previous = 0;
  #pragma omp parallel for  // refused
  for (int i = 0; i < n; i++) {  // refused
    if (x[i] > 0) previous = x[i];  // refused
    y[i] = previous;  // refused
  }
}

/* The inner loop may have no trips. */
// refuse: latest
void carried_past_an_inner_loop(int n, const int *count, int *y) {
  int latest = 0;
  #pragma omp parallel for  // refused
  for (int i = 0; i < n; i++) {  // refused
    for (int j = 0; j < count[i]; j++) latest = j;  // refused
    y[i] = latest;  // refused
  }
}

// refuse: running
void carried_firstprivate(int n, int *y) {
  int running = 0;
  #pragma omp parallel for firstprivate(running)  // refused
  for (int i = 0; i < n; i++)  // refused
    y[i] = running++;  // refused
}

// refuse: running
void reduction_read_in_the_loop(int n, const int *x, int *y) {
  int running = 0;
  #pragma omp parallel for reduction(+:running)  // refused
  for (int i = 0; i < n; i++) {  // refused
    running += x[i];  // refused
    y[i] = running;  // refused
  }
}

// refuse: reduction
int reduction_with_another_operator(int n, const int *x) {
  int s = 1;
  #pragma omp parallel for reduction(+:s)  // refused
  for (int i = 0; i < n; i++)  // refused
    s *= x[i];  // refused
  return s;
}

// refuse: private
int private_read_afterwards(int n, int *y) {
  int t = 0;
  #pragma omp parallel for private(t)  // refused
  for (int i = 0; i < n; i++) {  // refused
    t = 2 * i;
    y[i] = t;
  }
  return t;  // refused
}

// refuse: private
void private_read_before_written(int n, int *y) {
  int t = 5;
  #pragma omp parallel for private(t)  // refused
  for (int i = 0; i < n; i++)  // refused
    y[i] = t;  // refused
}

// refuse: depend
void flow_dependence(int n, float *x) {
  #pragma omp parallel for  // refused
  for (int i = 1; i < n; i++)  // refused
    x[i] += x[i - 1];  // refused
}

// refuse: depend
void anti_dependence(int n, float *x) {
  #pragma acc parallel loop  // refused
  for (int i = 0; i < n - 2; i++)  // refused
    x[i] = x[i + 2];  // refused
}

// refuse: depend
void dependence_between_rows(int n, int m, float *a) {
  #pragma omp parallel for  // refused
  for (int i = 1; i < n; i++)  // refused
    for (int j = 0; j < m; j++)
      a[i*m + j] = a[(i - 1)*m + j];  // refused
}

// refuse: depend
void sum_into_one_element(int n, const float *x, float *total) {
  #pragma omp parallel for  // refused
  for (int i = 0; i < n; i++)  // refused
    total[0] += x[i];  // refused
}

// refuse: critical
void critical_in_a_loop(int n, const int *x, int *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    #pragma omp critical  // refused
    y[0] = y[0] * 3 + x[i];  // refused
  }
}

// refuse: break
void break_out_of_a_parallel_loop(int n, int *x) {
  #pragma omp parallel for  // refused
  for (int i = 0; i < n; i++) {  // refused
    if (x[i] < 0) break;  // refused
    x[i] = 0;
  }
}

// refuse: return
int return_from_a_parallel_loop(int n, const int *x) {
  #pragma omp parallel for  // refused
  for (int i = 0; i < n; i++)  // refused
    if (x[i] < 0) return i;  // refused
  return -1;
}

// refuse: counter
void counter_changed_in_the_body(int n, int *x) {
  #pragma omp parallel for  // refused
  for (int counter = 0; counter < n; counter++) {  // refused
    x[counter] = 1;
    counter += x[0];  // refused
  }
}

// refuse: omp_get_thread_num
void thread_id_indexing(int n, int *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) y[omp_get_thread_num()] += i;  // refused
}

// refuse: ordered
void ordered_loop(int n, int *y) {
  #pragma omp parallel for ordered  // refused
  for (int i = 0; i < n; i++) y[i] = i;
}

// refuse: task
void explicit_task(int *y) {
  #pragma omp task  // refused
  y[0] = 1;
}

// refuse: colapse
void unknown_clause(int n, int *y) {
  #pragma omp parallel for colapse(1)  // refused
  for (int i = 0; i < n; i++) y[i] = i;
}

int defined_elsewhere(int);

// refuse: defined_elsewhere
void unknown_function(int n, int *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) y[i] = defined_elsewhere(i);  // refused
}

// refuse: recurs
int factorial(int n) {  // refused
  return n < 2 ? 1 : n * factorial(n - 1);  // refused
}

// refuse: goto
int jump(int n) {
  if (n) goto done;  // refused
  n = 1;
done:
  return n;
}

// refuse: long double
double extended_precision(double x) {
  long double wide = x;  // refused
  return wide * wide;
}

// refuse: private
int private_array_read_afterwards(int n, int *y) {
  int window[2];
  #pragma omp parallel for private(window)  // refused
  for (int i = 0; i < n; i++) y[i] = window[0] = i;
  return window[0];
}

struct list { float *items; };  // refused

// refuse: pointer
void struct_that_holds_a_pointer(struct list *p) {
  p->items[0] = 1;
}

// refuse: malloc parallel
void allocation_in_a_parallel_loop(int n, float *y) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) {
    float *t = malloc(n * sizeof *t);  // refused
    y[i] = t[0] = 1;
  }
}

// refuse: printf parallel
void output_in_a_parallel_loop(int n) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++) printf("%d\n", i);  // refused
}

// refuse: not supported
void pointers_to_pointers(int n, float **rows) {  // refused
  #pragma omp parallel for
  for (int i = 0; i < n; i++) rows[i][0] = 0;  // refused
}

// refuse: 'x' private after
int private_constant_read_afterwards(int n) {
  int table[200], x = 5;
  #pragma omp parallel private(x)  // refused
  {
    x = 7;
    #pragma omp for
    for (int i = 0; i < 200; i++) table[i] = x;
  }
  return x + table[n];
}

// refuse: 'found' carries
int flag_skips_a_store(int n, int key, int *a) {
  int found = 0;
  #pragma omp parallel for  // refused
  for (int i = 0; i < n; i++)  // refused
    if (!found && a[i] == key) { found = 1; a[i] = 0; }  // refused
  return found;
}

// refuse: 'found' carries
int flag_ends_a_count(int n, int key, const int *a) {
  int found = 0, before = 0;
  #pragma omp parallel for reduction(+:before)  // refused
  for (int i = 0; i < n; i++) {  // refused
    if (a[i] == key) found = 1;  // refused
    if (!found) before++;  // refused
  }
  return before;
}

// refuse: 'verdict' carries
int flag_has_two_values(int n, const int *a) {
  int verdict = 0;
  #pragma omp parallel for  // refused
  for (int i = 0; i < n; i++) {  // refused
    if (!verdict && a[i] < 0) verdict = -1;  // refused
    if (!verdict && a[i] > 0) verdict = 1;  // refused
  }
  return verdict;
}

// refuse: 's' overwrites lastprivate(s)
int reduction_is_reset(int n, int m, const int *a) {
  int s = 0;
  #pragma omp parallel for reduction(+:s)  // refused
  for (int i = 0; i < n; i++) {
    s = 0;
    for (int j = 0; j < m; j++) s += a[i*m + j];
  }
  return s;
}

// refuse: 'found' overwrites
int reduction_is_overwritten(int n, int key, const int *a) {
  int found = 0;
  #pragma omp parallel for reduction(||:found)  // refused
  for (int i = 0; i < n; i++) found = a[i] == key;
  return found;
}

// refuse: 't' private after
int private_on_single_is_read(int n, int *a) {
  int t = 5;
  #pragma omp parallel
  #pragma omp single private(t)  // refused
  a[0] = t = 2 * n;
  return t;
}

/* An iteration may wait for the store of another. */
// refuse: 'found' carries
int flag_ends_a_loop(int n, unsigned key) {
  int found = 0;
  #pragma omp parallel for  // refused
  for (int t = 0; t < n; t++)  // refused
    for (unsigned x = t; !found; x += n)  // refused
      if (x == key) found = 1;  // refused
  return found;
}

// refuse: 'high' overwrites
int maximum_is_reset(int n, int m, const int *a) {
  int high = 0;
  #pragma omp parallel for reduction(max:high)  // refused
  for (int i = 0; i < n; i++) {
    high = 0;
    for (int j = 0; j < m; j++)
      if (a[i*m + j] > high) high = a[i*m + j];
  }
  return high;
}
