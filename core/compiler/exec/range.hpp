// Runs of bytes, planes or iterations.
#pragma once

#include <perfport/core.h>

#include <algorithm>
#include <cstdint>
#include <vector>

namespace pp::compiler::split {

struct Range {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t size() const { return std::max<int64_t>(end - begin, 0); }
  bool empty() const { return end <= begin; }
};

inline Range overlap(const Range& a, const Range& b) {
  return {std::max(a.begin, b.begin), std::min(a.end, b.end)};
}

inline Range hull(const Range& a, const Range& b) {
  return a.empty() ? b : b.empty() ? a : Range{std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

inline Range bytes_of(const pp_view& view) {
  return {static_cast<int64_t>(view.offset), static_cast<int64_t>(view.offset + view.size)};
}

inline pp_view view_of(pp_buffer* buffer, const Range& bytes) {
  return bytes.empty() ? pp_view()
                       : pp_view{buffer, static_cast<uint64_t>(bytes.begin),
                                 static_cast<uint64_t>(bytes.size())};
}

inline bool overlaps(const pp_view& a, const pp_view& b) {
  return a.buffer == b.buffer && !overlap(bytes_of(a), bytes_of(b)).empty();
}

// Member m has what lies from cut m to cut m + 1.
using Cuts = std::vector<int64_t>;

inline Range part_of(const Cuts& cuts, int member) {
  return {cuts[member], cuts[member + 1]};
}

}  // namespace pp::compiler::split
