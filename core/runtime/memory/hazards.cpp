#include "memory/hazards.hpp"

namespace pp::runtime {

void Hazards::append(const Entry& added, const Queues& queues) {
  for (size_t i = count_; i-- > 0;) {
    if (queues.has_finished(entries_[i].serial)) {
      entries_[i] = entries_[--count_];
    }
  }
  if (count_ == kCapacity) {
    merge_oldest();
  }
  entries_[count_++] = added;
}

// The pair whose later entry is the oldest.
void Hazards::merge_oldest() {
  Entry* earlier = nullptr;
  Entry* later = nullptr;
  for (Entry& a : entries_) {
    for (Entry& b : entries_) {
      if (&a != &b && a.is_like(b) && a.serial <= b.serial &&
          (later == nullptr || b.serial < later->serial)) {
        earlier = &a;
        later = &b;
      }
    }
  }
  later->range = hull(later->range, earlier->range);
  *earlier = entries_[--count_];
}

}  // namespace pp::runtime
