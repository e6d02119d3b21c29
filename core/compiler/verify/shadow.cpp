#include "verify/shadow.hpp"

#include <algorithm>
#include <bit>

namespace pp::compiler::checking {

void Page::set_bound(int64_t cell, const Value& value) {
  if (value.error != 0 || !errors_.empty()) {
    set(errors_, cell, value.error);
  }
  if (value.sum.terms != 0 || !sums_.empty()) {
    set(sums_, cell, value.sum);
  }
}

void Page::refine(int64_t size) {
  const int64_t parts = cell_bytes_ / size;
  const auto split = [&](auto& cells) {
    std::remove_reference_t<decltype(cells)> finer;
    finer.reserve(cells.size() * parts);
    for (const auto& cell : cells) {
      finer.insert(finer.end(), parts, cell);
    }
    cells = std::move(finer);
  };
  std::ranges::for_each(stamps_, split);
  split(errors_);
  split(sums_);
  cell_bytes_ = size;
  shift_ = std::countr_zero(static_cast<uint64_t>(size));
}

Page& Shadow::page(int64_t number) {
  std::unique_ptr<Page>& entry = pages[number];
  if (!entry) {
    entry = std::make_unique<Page>(std::min(kPageBytes, size - number * kPageBytes));
  }
  return *entry;
}

}  // namespace pp::compiler::checking
