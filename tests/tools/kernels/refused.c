/* Two functions that are refused, among others that must not matter. */
void carried(int n, float* a) {
#pragma omp parallel for
  for (int i = 1; i < n; i++) {
    a[i] = a[i - 1];
  }
}

void fine(int n, float* a) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    a[i] = 1;
  }
}

void misspelt(int n, float* a) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    a[i] = undeclared;
  }
}

int main(void) {
  goto end;
end:
  return 0;
}
