/* "></iframe></script><script>alert(1)</script> &amp; */
int count(int n) {
  int sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < n; i++) {
    sum += i % 3;
  }
  return sum;
}
