#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace pp::runtime {

// The bytes [begin, end).
struct Range {
  uint64_t begin = 0;
  uint64_t end = 0;

  uint64_t size() const { return end - begin; }
  bool empty() const { return begin >= end; }
  bool contains(Range other) const { return begin <= other.begin && other.end <= end; }
  bool overlaps(Range other) const {
    return std::max(begin, other.begin) < std::min(end, other.end);
  }
  bool operator==(const Range&) const = default;
};

// The least range that holds both.
inline Range hull(Range a, Range b) {
  if (a.empty() || b.empty()) {
    return a.empty() ? b : a;
  }
  return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

// A set of bytes. It is nearly always empty or one range, which the inline tests settle at once.
class RangeSet {
 public:
  RangeSet() { ranges_.reserve(kUsualRanges); }

  bool empty() const { return ranges_.empty(); }
  void clear() { ranges_.clear(); }

  bool contains(Range range) const {
    return (!empty() && ranges_.front().contains(range)) || first_gap(range).empty();
  }
  bool overlaps(Range range) const { return !empty() && !first_part(range).empty(); }
  uint64_t count(Range range) const;  // of the bytes in both

  void add(Range range) {
    if (!contains(range)) {
      merge(range);
    }
  }
  void remove(Range range) {
    if (overlaps(range)) {
      cut(range);
    }
  }

  // Visit the pieces of `range` that are in the set, or that are not. `visit` may change the set.
  template <typename Visit>
  void for_each_part(Range range, const Visit& visit) const {
    for (Range r = first_part(range); !r.empty(); r = first_part({r.end, range.end})) {
      visit(r);
    }
  }
  template <typename Visit>
  void for_each_gap(Range range, const Visit& visit) const {
    for (Range r = first_gap(range); !r.empty(); r = first_gap({r.end, range.end})) {
      visit(r);
    }
  }

 private:
  static constexpr size_t kUsualRanges = 4;

  std::vector<Range>::const_iterator first_ending_after(uint64_t position) const;
  Range first_part(Range range) const;
  Range first_gap(Range range) const;
  void merge(Range range);
  void cut(Range range);

  std::vector<Range> ranges_;  // sorted, and neither empty nor touching
};

}  // namespace pp::runtime
