void add(int n, const int* a, const int* b, int* out) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    out[i] = a[i] + b[i];
  }
}

void bump(int first, int end, int* values) {
#pragma omp parallel for
  for (int i = first; i < end; i++) {
    values[i] += 1;
  }
}

int total(int n, const int* values) {
  int sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < n; i++) {
    sum += values[i];
  }
  return sum;
}

/* Each element takes its predecessor's, so it matters whether the two overlap. */
void follow(int n, const int* from, int* to) {
  for (int i = 0; i < n; i++) {
    to[i] = from[i] + 1;
  }
}

/* Not const, but only read. */
int first(int* values) { return values[0]; }

int is_null(const int* values) { return values == 0; }

int count_letter(int n, const char* text, char letter) {
  int count = 0;
  for (int i = 0; i < n; i++) {
    count += text[i] == letter;
  }
  return count;
}

int first_byte(const void* data) { return *(const unsigned char*)data; }

int own_device(int device) { return device + 1; }
