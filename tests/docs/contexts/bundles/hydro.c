double flux(double density);

void hydro(int n, double* density) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) density[i] -= flux(density[i]);
}
