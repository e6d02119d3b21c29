// An entry as a program of its own, inside an entry point that makes up for WebGPU's limits.
#pragma once

#include <array>
#include <cstdint>

#include "source.hpp"

namespace pp::webgpu {

constexpr std::string_view kWrapperEntry = "perfport_main";

// The bindings of group 1.
enum ArgumentBinding : uint8_t { kScalars, kOrigins, kGrid, kCutShort };

// The uniform at kGrid. A dimension has at most 65,535 groups, so the first is folded into the
// last.
struct Grid {
  std::array<uint32_t, 3> groups;
  uint32_t fold_width;
  uint32_t fold_bits;
  uint32_t three = 3;  // that the driver's compiler cannot see
};

struct Entry {
  struct Binding {
    uint32_t number;
    bool is_writable;
  };

  std::array<uint32_t, 3> group_size = {1, 1, 1};
  std::vector<Binding> bindings;   // of group 0, that it uses
  bool reports_cut_loops = false;  // by setting the word at kCutShort
  std::string text;
};

struct Wrapping {
  bool watches_loops = false;
  bool all_writable = false;  // since no buffer may be both `read` and `read_write`
};

Entry wrap_entry(const Source& source, const std::string& name, const Wrapping& wrapping);

}  // namespace pp::webgpu
