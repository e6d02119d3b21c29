// The entries of every mock program, whatever its source:
//
//   set, mix   run_mock_kernel from binding 1 to binding 0
//   geometry   writes a MockGeometry to binding 0
//   fault      loses the device when it runs
//   bad        is refused when it is dispatched
//
// An underscore and any text may follow, as in "mix_fast", to tell variants apart.
#pragma once

#include <array>
#include <cstdint>

namespace pp::test {

struct MockScalars {
  uint64_t first = 0;
  uint64_t k = 0;
};

struct MockGeometry {
  std::array<uint64_t, 3> groups{};
  uint64_t scalars_size = 0;
  MockScalars scalars;
};

// Its result depends on the order of launches, and on every byte that it reads.
inline void run_mock_kernel(bool mix, uint8_t* out, const uint8_t* in, MockScalars scalars,
                            uint64_t lanes) {
  for (uint64_t i = scalars.first; i < scalars.first + lanes; ++i) {
    out[i] = static_cast<uint8_t>((mix ? 3 * out[i] : 0) + (in != nullptr ? in[i] : 0) + scalars.k);
  }
}

}  // namespace pp::test
