// The host memory that is lent to a context. Each byte belongs to at most one buffer, or two
// buffers would each think that their own copy of it was current.
#pragma once

#include <perfport/core.h>

#include <condition_variable>
#include <map>
#include <mutex>
#include <span>

#include "memory/range_set.hpp"

namespace pp::runtime {

class Buffer;
class Context;

class Loans {
 public:
  void borrow(Context& context, std::span<const pp_host_span> spans, std::span<pp_view> views);
  void end(const Buffer& buffer) noexcept;

 private:
  Buffer& retain_buffer(Context& context, Range addresses);
  Buffer* find_overlapping(Range addresses) const;

  std::mutex mutex_;
  std::condition_variable ended_;
  std::map<uintptr_t, Buffer*> by_end_address_;
};

}  // namespace pp::runtime
