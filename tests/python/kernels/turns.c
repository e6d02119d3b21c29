int cells[64];

/* Counts are lost if another call's steps come between these. */
void count(int steps, int* values) {
  for (int step = 0; step < steps; step++) {
    const int before = values[0];
#pragma omp parallel for
    for (int i = 0; i < 64; i++) {
      values[i] = before + 1;
    }
  }
}

void count_cells(int steps) { count(steps, cells); }
