// Nests that a GPU runs in tiles: contractions, convolutions and transposes.
#include <math.h>

// args: a=whole(-9,9):m*k b=whole(-9,9):k*n c=poison:m*n
// run: m=37 n=53 k=21
// run: m=64 n=32 k=48
// run: m=20 n=20 k=0
// run huge exact: m=1900 n=2056 k=132 a=random:m*k b=random:k*n
// run huge skewed: m=1900 n=2056 k=100
void product(int m, int n, int k, const float* a, const float* b, float* c) {
#pragma omp parallel for
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      float sum = 0;
      for (int p = 0; p < k; p++)
        sum += a[i * k + p] * b[p * n + j];
      c[i * n + j] = sum;
    }
}

// Both operands transposed, a batch, a scale that only the depth moves, and a total.
// args exact: a=whole(-9,9):t*m*k b=whole(-9,9):t*k*n w=whole(1,3):k c=whole(-9,9):t*m*n
// run: t=3 m=34 n=18 k=20
// run huge: t=5 m=520 n=1028 k=68
double batched(int t, int m, int n, int k, const double* a, const double* b, const double* w,
               double* c) {
  double total = 0;
#pragma omp parallel for collapse(2) reduction(+ : total)
  for (int s = 0; s < t; s++)
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++) {
        for (int p = 0; p < k; p++)
          c[(s * m + i) * n + j] += a[(s * k + p) * m + i] * b[(s * n + j) * k + p] - w[p];
        total += c[(s * m + i) * n + j];
      }
  return total;
}

// Narrow operands, a minimum, and where it was found.
// args: a=random:n*k b=random:n*k best=poison:n*n via=poison:n*n
// run: n=33 k=19
// run huge: n=1600 k=64
void min_plus(int n, int k, const unsigned char* a, const short* b, int* best, int* via) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      int least = 1 << 30, at = -1;
      for (int p = 0; p < k; p++)
        if (a[i * k + p] + b[p * n + j] < least) {
          least = a[i * k + p] + b[p * n + j];
          at = p;
        }
      best[i * n + j] = least;
      via[i * n + j] = at;
    }
}

// args: a=whole(-9,9):n*k c=poison:n*n
// run: n=70 k=12
// run huge: n=2600 k=40
void guarded_triangle(int n, int k, const float* a, float* c) {
#pragma omp parallel for collapse(2)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      if (j <= i) {
        float sum = 0;
        for (int p = 0; p < k; p++)
          sum += a[i * k + p] * a[j * k + p];
        c[i * n + j] = sum;
      }
}

// The first row of `a` does not exist, so it must not be staged.
// run: n=40 k=16 a=whole(-9,9):(n-1)*k b=whole(-9,9):k*n c=poison:n*n
void guard_hides_a_row(int n, int k, const float* a, const float* b, float* c) {
#pragma omp parallel for collapse(2)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      if (i > 0) {
        float sum = 0;
        for (int p = 0; p < k; p++)
          sum += a[(i - 1) * k + p] * b[p * n + j];
        c[i * n + j] = sum;
      }
}

// args exact: x=random:n y=random:n force=poison:n
// run: n=301
void all_pairs(int n, const float* x, const float* y, float* force) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++) {
    float sum = 0;
    for (int j = 0; j < n; j++)
      if (j != i) {
        const float dx = x[j] - x[i], dy = y[j] - y[i];
        sum += dx / sqrtf(dx * dx + dy * dy + 0.01f);
      }
    force[i] = sum;
  }
}

// args: in=random:rows*columns out=poison:rows*columns
// run: rows=45 columns=83
// run huge: rows=2031 columns=1517
void transposed(int rows, int columns, const double* in, double* out) {
#pragma omp parallel for
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++)
      out[j * rows + i] = in[i * columns + j];
}

// run: n=50 m=7 a=random:m*n*n b=random:m*n*n out=poison:m*n*n
void turned_planes(int n, int m, const short* a, const short* b, int* out) {
#pragma omp parallel for
  for (int p = 0; p < m; p++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        if (i != j)
          out[(p * n + i) * n + j] = a[(p * n + n - 1 - j) * n + i] - b[(p * n + i) * n + j];
}

// args exact: in=random:h*w mask=random:(2*r+1)*(2*r+1) out=poison:h*w
// run: h=41 w=75 r=2
// run huge: h=1700 w=1333 r=4
void convolved(int h, int w, int r, const float* in, const float* mask, float* out) {
#pragma omp parallel for
  for (int y = r; y < h - r; y++)
    for (int x = r; x < w - r; x++) {
      float sum = 0;
      for (int i = -r; i <= r; i++)
        for (int j = -r; j <= r; j++)
          sum += mask[(i + r) * (2 * r + 1) + j + r] * in[(y - i) * w + x - j];
      out[y * w + x] = sum;
    }
}

// Each channel has a layer of the window. A fifth is one too many for that.
// args: in=random:h*w*channels out=poison:h*w*channels
// run: h=37 w=71 channels=3 r=2
// run: h=33 w=130 channels=1 r=2
// run: h=20 w=70 channels=5 r=2
// run huge: h=1100 w=1333 channels=4 r=3
void blurred_channels(int h, int w, int channels, int r, const unsigned char* in, int* out) {
#pragma omp parallel for collapse(2)
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++)
      for (int c = 0; c < channels; c++) {
        int sum = 0;
        for (int i = -r; i <= r; i++)
          for (int j = -r; j <= r; j++) {
            const int row = y + i < 0 ? 0 : y + i >= h ? h - 1 : y + i;
            const int column = x - j < 0 ? 0 : x - j >= w ? w - 1 : x - j;
            sum += (2 * i + j + 9) * in[(row * w + column) * channels + c];
          }
        out[(y * w + x) * channels + c] = sum;
      }
}

// Layers that lie apart in memory, and whose loop is the innermost.
// run: h=39 w=77 in=whole(-9,9):3*h*w mask=whole(-9,9):3*16 out=poison:h*w
void convolved_planes(int h, int w, const float* in, const float* mask, float* out) {
#pragma omp parallel for collapse(2)
  for (int y = 0; y < h - 3; y++)
    for (int x = 0; x < w - 3; x++) {
      float sum = 0;
      for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++)
          for (int c = 0; c < 3; c++)
            sum += mask[(c * 4 + i) * 4 + j] * in[(c * h + y + i) * w + x + j];
      out[y * w + x] = sum;
    }
}

// One array is clamped at the edges, and one is padded with zeros.
// run: h=35 w=67 a=random:h*w b=random:h*w out=poison:h*w
void filtered_edges(int h, int w, const unsigned char* a, const unsigned char* b, int* out) {
#pragma omp parallel for
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      int sum = 0;
      for (int i = 0; i < 3; i++)
        for (int j = 0; j < 5; j++) {
          const int row = y + i - 1, column = x + j - 2;
          const int near = row < 0 ? 0 : row >= h ? h - 1 : row;
          sum += (i + j) * a[near * w + (column + w) % w];
          if (row >= 0 && row < h && column >= 0 && column < w)
            sum -= b[row * w + column];
        }
      out[y * w + x] = sum;
    }
}

// run: c=3 h=30 w=40 in=whole(-9,9):c*(h+2)*(w+2) k=whole(-9,9):c*9 out=poison:h*w
void channels(int c, int h, int w, const float* in, const float* k, float* out) {
#pragma omp parallel for
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      float sum = 0;
      for (int p = 0; p < c; p++)
        for (int i = 0; i < 3; i++)
          for (int j = 0; j < 3; j++)
            sum += k[p * 9 + i * 3 + j] * in[(p * (h + 2) + y + i) * (w + 2) + x + j];
      out[y * w + x] = sum;
    }
}

// Both dimensions of a tile move along one window.
// args: in=whole(-9,9):n+m+t w=whole(-3,3):t out=poison:n*m
// run large: n=200 m=32 t=20
void filter_at_each_lag(int n, int m, int t, const float* in, const float* w, float* out) {
#pragma omp parallel for
  for (int x = 0; x < n; x++)
    for (int y = 0; y < m; y++) {
      float sum = 0;
      for (int i = 0; i < t; i++)
        sum += in[x + y + i] * w[i];
      out[y * n + x] = sum;
    }
}

// The place of a minimum stays among the counter's values, so `names` needs no check.
// args: x=random:n centres=random:k names=random:k+2 out=poison:n
// run: n=301 k=140
// run: n=9 k=0
void nearest_name(int n, int k, const int* x, const int* centres, const int* names, int* out) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    int least = 1 << 30, at = -1;
    for (int c = 0; c < k; c++)
      if ((x[i] ^ centres[c]) < least) {
        least = x[i] ^ centres[c];
        at = c + 1;
      }
    out[i] = names[at + 1];
  }
}

// Every point loads the same centres, so a tuned lane may take several points.
// run huge: n=600011 x=whole(-9,9):8*n centres=whole(-9,9):40 nearest=poison:n
void nearest_centre(int n, const float* x, const float* centres, int* nearest) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    float least = 1e9f;
    for (int c = 0; c < 5; c++) {
      float sum = 0;
      for (int f = 0; f < 8; f++)
        sum += (x[8 * i + f] - centres[8 * c + f]) * (x[8 * i + f] - centres[8 * c + f]);
      if (sum < least) {
        least = sum;
        nearest[i] = c;
      }
    }
  }
}
