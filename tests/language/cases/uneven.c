// Rows of uneven length, and histograms of every size.

// args exact: start=sorted(0,count):n+1 column=random(0,n-1):count value=random:count x=random:n
// args: y=poison:n
// run: n=300 count=5001
// run: n=3 count=2500
// run: n=300 count=20
// run: n=40 count=200 start=random(0,count):n+1
float sparse_rows(int n, const int* start, const int* column, const float* value, const float* x,
                  float* y) {
  float largest = 0;
#pragma omp parallel for reduction(max : largest)
  for (int i = 0; i < n; i++) {
    float sum = 1;
    for (int k = start[i]; k < start[i + 1]; k++)
      sum += value[k] * (x[column[k]] - x[i]);
    y[i] = sum;
    if (sum > largest)
      largest = sum;
  }
  return largest;
}

// The bound is read before each trip, which matters only if the loop can change it.
// args: start=sorted(0,count):n+1 value=random(0,1):count y=random:n
// run: n=100 count=900
// run: n=100 count=900 y=@start+1 value=random(-1,0):count
void add_rows(int n, const int* start, const int* value, int* y) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    int k;
    for (k = start[i]; k < start[i + 1]; k++)
      y[i] = (unsigned)y[i] + value[k];
    y[i] = y[i] / 2 + k / 2;
  }
}

// args: key=random(0,bins-1):n counts=random:bins
// run: n=5003 bins=7
// run: n=5003 bins=3000
// run large: n=3000000 bins=65536
// run large: n=3000000 bins=65536 key=random(40000,40002):n
void count_keys(int n, const int* key, unsigned* counts) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
#pragma omp atomic
    counts[key[i]] += i;
  }
}

// run: n=5003 bins=37 key=random(0,bins-1):n weight=whole(-9,9):n sums=whole(-9,9):bins
void weigh_keys(int n, int bins, const int* key, const double* weight, double* sums) {
#pragma omp parallel for reduction(+ : sums[:bins])
  for (int i = 0; i < n; i++)
    sums[key[i]] += weight[i];
}

// args: x=whole(-9,9):n*d centre=whole(-9,9):k*d sums=whole(-9,9):k*d counts=random(0,9):k
// run: n=203 k=12 d=12
void gather_clusters(int n, int k, int d, const float* x, const float* centre, float* sums,
                     int* counts) {
#pragma omp parallel for reduction(+ : sums[:k * d], counts[:k])
  for (int i = 0; i < n; i++) {
    int best = 0;
    float least = 1e30f;
    for (int c = 0; c < k; c++) {
      float distance = 0;
      for (int j = 0; j < d; j++)
        distance += (x[i * d + j] - centre[c * d + j]) * (x[i * d + j] - centre[c * d + j]);
      if (distance < least) {
        least = distance;
        best = c;
      }
    }
    counts[best]++;
    for (int j = 0; j < d; j++)
      sums[best * d + j] += x[i * d + j];
  }
}

// It stores nothing, so its rows can be loaded together however its arguments overlap.
// args: starts=sorted(0,400):n+1 values=random:400
// run: n=61
long total_of_rows(int n, const int* starts, const int* values) {
  long total = 0;
#pragma omp parallel for reduction(+ : total)
  for (int i = 0; i < n; i++)
    for (int k = starts[i]; k < starts[i + 1]; k++)
      total += values[k];
  return total;
}
