#include "split/directory.hpp"

namespace pp::compiler::split {

Directory::Runs::iterator Directory::split_at(int64_t offset) {
  return runs_.try_emplace(offset, std::prev(runs_.upper_bound(offset))->second).first;
}

void Directory::assign(const Range& bytes, int owner) {
  if (bytes.empty()) {
    return;
  }
  const auto last = split_at(bytes.end);
  const auto first = split_at(bytes.begin);
  first->second = {owner};
  runs_.erase(std::next(first), last);
  if (last->second == first->second) {
    runs_.erase(last);
  }
  if (first != runs_.begin() && std::prev(first)->second == first->second) {
    runs_.erase(first);
  }
}

void Directory::fetch(const Range& bytes, int rank, const Visitor& visit) {
  for (auto run = std::prev(runs_.upper_bound(bytes.begin));
       run != runs_.end() && run->first < bytes.end; ++run) {
    if (run->second.include(rank) || bytes.empty()) {
      continue;
    }
    run = run->first < bytes.begin ? split_at(bytes.begin) : run;
    // The last run is everyone's, so this one has a next.
    const int64_t end = std::min(std::next(run)->first, bytes.end);
    split_at(end);
    std::vector<bool>& sharers = run->second.sharers;
    sharers.resize(std::max<size_t>(sharers.size(), rank + 1));
    sharers[rank] = true;
    visit(run->second.owner, {run->first, end});
  }
}

void Directory::for_each_owner(const Range& bytes, const Visitor& visit) const {
  for (auto run = std::prev(runs_.upper_bound(bytes.begin));
       run != runs_.end() && run->first < bytes.end; ++run) {
    const int64_t end = std::next(run) != runs_.end() ? std::next(run)->first : bytes.end;
    visit(run->second.owner, overlap({run->first, end}, bytes));
  }
}

}  // namespace pp::compiler::split
