// Lets libFuzzer steer code that gcc compiled. gcc can only report each block's address, which
// libFuzzer no longer accepts, so the linker sends those calls here to be counted.
#include <cstdint>

namespace {

constexpr uintptr_t kCounters = uintptr_t{1} << 18;

// libFuzzer reads and clears this section at each run.
__attribute__((section("__libfuzzer_extra_counters"), used)) uint8_t counters[kCounters];

}  // namespace

extern "C" __attribute__((visibility("default"))) void __wrap___sanitizer_cov_trace_pc() {
  const auto address = reinterpret_cast<uintptr_t>(__builtin_return_address(0));
  uint8_t& counter = counters[(address >> 3) % kCounters];
  counter += counter != UINT8_MAX ? 1 : 0;
}
