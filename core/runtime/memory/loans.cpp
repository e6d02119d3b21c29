#include "memory/loans.hpp"

#include "memory/buffer.hpp"
#include "support/log.hpp"

namespace pp::runtime {
namespace {

// After a failed borrow, ours may be the last reference to a buffer that another thread let go.
struct QuietRelease {
  void operator()(Buffer* buffer) const noexcept {
    try {
      buffer->release();
    } catch (const std::exception& error) {
      log_text(PP_LOG_WARNING, error.what());
    }
  }
};

Range addresses_of(const void* data, uint64_t size) {
  const auto begin = reinterpret_cast<uintptr_t>(data);
  return {begin, begin + size};
}

// Joins spans that overlap, but not those that only touch: neighbours stay separate buffers.
std::vector<Range> join_overlapping(std::span<const pp_host_span> spans) {
  std::vector<Range> ranges;
  for (const pp_host_span& span : spans) {
    if (span.size != 0) {
      const Range range = addresses_of(span.data, span.size);
      require(span.data != nullptr && !range.empty(), "a span of ", span.size,
              " bytes to borrow is NULL, or passes the end of memory");
      ranges.push_back(range);
    }
  }
  std::ranges::sort(ranges, {}, &Range::begin);
  std::vector<Range> joined;
  for (const Range range : ranges) {
    if (!joined.empty() && joined.back().overlaps(range)) {
      joined.back() = hull(joined.back(), range);
    } else {
      joined.push_back(range);
    }
  }
  return joined;
}

}  // namespace

void Loans::borrow(Context& context, std::span<const pp_host_span> spans,
                   std::span<pp_view> views) {
  const std::vector<Range> groups = join_overlapping(spans);
  std::vector<std::unique_ptr<Buffer, QuietRelease>> buffers;
  buffers.reserve(groups.size());
  for (const Range group : groups) {
    buffers.emplace_back(&retain_buffer(context, group));
  }
  for (size_t i = 0; i < spans.size(); ++i) {
    const Range range = addresses_of(spans[i].data, spans[i].size);
    views[i] = {};
    if (!range.empty()) {
      const auto group = std::ranges::upper_bound(groups, range.begin, {}, &Range::end);
      Buffer& buffer = *buffers[static_cast<size_t>(group - groups.begin())];
      buffer.retain();
      views[i] = {&buffer, range.begin - reinterpret_cast<uintptr_t>(buffer.host()), range.size()};
    }
  }
}

void Loans::end(const Buffer& buffer) noexcept {
  const std::lock_guard lock(mutex_);
  by_end_address_.erase(addresses_of(buffer.host(), buffer.size()).end);
  ended_.notify_all();
}

Buffer& Loans::retain_buffer(Context& context, Range addresses) {
  std::unique_lock lock(mutex_);
  while (Buffer* lent = find_overlapping(addresses)) {
    if (!lent->is_dropped()) {
      require(addresses_of(lent->host(), lent->size()).contains(addresses), "the ",
              addresses.size(), " bytes to borrow partly overlap ", lent->size(),
              " bytes that are already lent; borrow them together, or release those first");
      if (lent->try_retain()) {
        return *lent;
      }
    }
    ended_.wait(lock);  // another thread is returning that memory
  }
  auto* buffer =
      new Buffer(context, reinterpret_cast<std::byte*>(addresses.begin), addresses.size());
  by_end_address_[addresses.end] = buffer;
  return *buffer;
}

Buffer* Loans::find_overlapping(Range addresses) const {
  const auto next = by_end_address_.upper_bound(addresses.begin);
  if (next == by_end_address_.end() ||
      !addresses_of(next->second->host(), next->second->size()).overlaps(addresses)) {
    return nullptr;
  }
  return next->second;
}

}  // namespace pp::runtime
