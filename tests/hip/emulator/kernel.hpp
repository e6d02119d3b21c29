// What the emulator and the code that it compiled know of each other. It includes nothing, since
// every compilation reads it.
#pragma once

namespace pp::emulator {

struct Extent {
  unsigned x, y, z;
};

// The running lane. Both functions return once the other lanes have arrived.
struct Lane {
  Extent thread;
  Extent block;
  Extent block_size;
  Extent grid_size;
  void (*barrier)(int line);
  unsigned long long (*shuffle)(unsigned long long value, int distance, int line);
};

// A module has one named pp_kernel_NAME for each entry point.
struct Kernel {
  void (*run)(void** arguments);
  unsigned max_group_size;
  unsigned parameter_count;
  unsigned parameter_sizes[64];
  const char* processor;
  Lane* lane;
  char* shared_begin;
  char* shared_end;
};

}  // namespace pp::emulator
