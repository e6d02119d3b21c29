#include "memory/range_set.hpp"

#include <iterator>

namespace pp::runtime {

uint64_t RangeSet::count(Range range) const {
  uint64_t bytes = 0;
  for_each_part(range, [&](Range part) { bytes += part.size(); });
  return bytes;
}

std::vector<Range>::const_iterator RangeSet::first_ending_after(uint64_t position) const {
  return std::ranges::upper_bound(ranges_, position, {}, &Range::end);
}

Range RangeSet::first_part(Range range) const {
  const auto at = first_ending_after(range.begin);
  if (at == ranges_.end()) {
    return {};
  }
  return {std::max(at->begin, range.begin), std::min(at->end, range.end)};
}

Range RangeSet::first_gap(Range range) const {
  auto at = first_ending_after(range.begin);
  if (at != ranges_.end() && at->begin <= range.begin) {
    range.begin = at->end;
    ++at;
  }
  if (at != ranges_.end()) {
    range.end = std::min(range.end, at->begin);
  }
  return range;
}

void RangeSet::merge(Range range) {
  const auto first = std::ranges::lower_bound(ranges_, range.begin, {}, &Range::end);
  const auto last = std::ranges::upper_bound(ranges_, range.end, {}, &Range::begin);
  if (first == last) {
    ranges_.insert(first, range);
    return;
  }
  *first = hull(range, {first->begin, std::prev(last)->end});
  ranges_.erase(std::next(first), last);
}

void RangeSet::cut(Range range) {
  const auto first = std::ranges::upper_bound(ranges_, range.begin, {}, &Range::end);
  const auto last = std::ranges::lower_bound(ranges_, range.end, {}, &Range::begin);
  const Range before{first->begin, range.begin};
  const Range after{range.end, std::prev(last)->end};
  auto at = ranges_.erase(first, last);
  for (const Range remainder : {after, before}) {
    if (!remainder.empty()) {
      at = ranges_.insert(at, remainder);
    }
  }
}

}  // namespace pp::runtime
