// Lets libFuzzer steer code that gcc compiled. gcc can only report each block's address, which
// libFuzzer no longer accepts, so the linker sends those calls here to be counted.
#include <perfport/compiler.h>

#include <cstdint>
#include <cstdlib>

namespace {

constexpr intptr_t kCounters = intptr_t{1} << 18;

// libFuzzer reads and clears this section at each run.
__attribute__((section("__libfuzzer_extra_counters"), used)) uint8_t counters[kCounters];

}  // namespace

extern "C" __attribute__((visibility("default"))) void __wrap___sanitizer_cov_trace_pc() {
  // Processes share a corpus, but load the program and the library at different addresses.
  const auto address = reinterpret_cast<intptr_t>(__builtin_return_address(0));
  const intptr_t in_program = address - reinterpret_cast<intptr_t>(counters);
  const intptr_t in_library = address - reinterpret_cast<intptr_t>(&pp_module_load);
  const intptr_t offset = std::abs(in_program) < std::abs(in_library) ? in_program : in_library;
  uint8_t& counter = counters[(offset >> 3) & (kCounters - 1)];
  counter += counter != UINT8_MAX ? 1 : 0;
}
