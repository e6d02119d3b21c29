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

// Joins extents that overlap, but not those that only touch: neighbours stay separate buffers.
std::vector<Extent> join_overlapping(std::span<const Extent> extents) {
  std::vector<Extent> sorted(extents.begin(), extents.end());
  std::ranges::sort(sorted, {}, &Extent::start);
  std::vector<Extent> joined;
  for (const Extent& extent : sorted) {
    if (!joined.empty() && joined.back().overlaps(extent)) {
      joined.back().bytes = hull(joined.back().bytes, extent.bytes);
    } else if (!extent.bytes.empty()) {
      joined.push_back(extent);
    }
  }
  return joined;
}

std::string describe_loan(const Device* importer) {
  return importer != nullptr ? concat("imported on ", importer->id()) : "lent";
}

}  // namespace

Extent host_extent(const void* data, uint64_t offset, uint64_t size) {
  if (size == 0) {
    return {};
  }
  const uint64_t begin = reinterpret_cast<uintptr_t>(data) + offset;
  require(data != nullptr && begin >= offset && begin + size > begin, "a span of ", size,
          " bytes is NULL, or passes the end of memory");
  return {.bytes = {begin, begin + size}};
}

void Loans::borrow(Context& context, std::span<const pp_host_span> spans,
                   std::span<pp_view> views) {
  std::vector<Extent> extents;
  extents.reserve(spans.size());
  for (const pp_host_span& span : spans) {
    extents.push_back(host_extent(span.data, 0, span.size));
  }
  lend(context, nullptr, extents, views);
}

void Loans::lend(Context& context, Device* importer, std::span<const Extent> extents,
                 std::span<pp_view> views) {
  const std::vector<Extent> groups = join_overlapping(extents);
  std::vector<std::unique_ptr<Buffer, QuietRelease>> buffers;
  buffers.reserve(groups.size());
  for (const Extent& group : groups) {
    buffers.emplace_back(&retain_buffer(context, importer, group));
  }
  for (size_t i = 0; i < extents.size(); ++i) {
    const Range bytes = extents[i].bytes;
    views[i] = {};
    if (!bytes.empty()) {
      const auto group = std::ranges::upper_bound(groups, extents[i].start(), {}, &Extent::end);
      Buffer& buffer = *buffers[static_cast<size_t>(group - groups.begin())];
      buffer.retain();
      views[i] = {&buffer, bytes.begin - buffer.loan().bytes.begin, bytes.size()};
    }
  }
}

void Loans::end(const Buffer& buffer) noexcept {
  const std::lock_guard lock(mutex_);
  by_end_.erase(buffer.loan().end());
  ended_.notify_all();
}

void Loans::add_export(const Buffer& buffer, const Extent& extent) {
  const std::lock_guard lock(mutex_);
  exports_.emplace(&buffer, extent);
}

void Loans::remove_export(const Buffer& buffer) noexcept {
  const std::lock_guard lock(mutex_);
  exports_.erase(&buffer);
}

Buffer& Loans::retain_buffer(Context& context, Device* importer, const Extent& extent) {
  const char* verb = importer != nullptr ? "import" : "borrow";
  const uint64_t size = extent.bytes.size();
  std::unique_lock lock(mutex_);
  while (Buffer* lent = find_overlapping(extent)) {
    if (!lent->is_dropped()) {
      if (lent->importer() != importer) {
        fail(PP_ERROR_INVALID_ARGUMENT, "the ", size, " bytes to ", verb,
             " overlap memory that is already ", describe_loan(lent->importer()),
             "; use that buffer, or release it first");
      }
      if (!lent->loan().bytes.contains(extent.bytes)) {
        fail(PP_ERROR_INVALID_ARGUMENT, "the ", size, " bytes to ", verb, " partly overlap ",
             lent->size(), " bytes that are already ", describe_loan(importer), "; ", verb,
             " them together, or release those first");
      }
      if (lent->try_retain()) {
        return *lent;
      }
    }
    ended_.wait(lock);  // another thread is returning that memory
  }
  for (const auto& [exporter, exported] : exports_) {
    require(!exported.overlaps(extent), "the ", size, " bytes to ", verb,
            " are the memory of an exported buffer; use that buffer itself");
  }
  auto* buffer = importer != nullptr
                     ? new Buffer(context, *importer, extent)
                     : new Buffer(context, reinterpret_cast<std::byte*>(extent.bytes.begin), size);
  by_end_[extent.end()] = buffer;
  return *buffer;
}

Buffer* Loans::find_overlapping(const Extent& extent) const {
  const auto next = by_end_.upper_bound(extent.start());
  return next != by_end_.end() && next->second->loan().overlaps(extent) ? next->second : nullptr;
}

}  // namespace pp::runtime
