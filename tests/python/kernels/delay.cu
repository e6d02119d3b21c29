extern "C" __global__ void delay(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}
