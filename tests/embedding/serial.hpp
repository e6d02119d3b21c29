/* The serial functions of calls.c. */
#pragma once

extern "C" {
void axpy(int n, double a, const double* x, double* y);
long long negated_sum(long n, const long* values);
void multiply(int rows, int columns, const int* a, const int* x, int* y);
float mix_types(int n, bool flag, char letter, unsigned short small, unsigned long large,
                float scale, const char* text, const bool* keep, unsigned char* out);
}
