#include "harness/data.hpp"

#include <atomic>
#include <future>
#include <sstream>
#include <stdexcept>
#include <vector>

#include "harness/system.hpp"

namespace pp::bench {

long double parallel_sum(long count, const std::function<long double(long begin, long end)>& part) {
  const long parts = std::min<long>(core_count(), count);
  std::vector<std::future<long double>> results;
  for (long i = 0; i < parts; ++i) {
    results.push_back(
        std::async(std::launch::async, part, count * i / parts, count * (i + 1) / parts));
  }
  long double sum = 0;
  for (auto& result : results) {
    sum += result.get();
  }
  return sum;
}

void parallel_for(long count, const std::function<void(long begin, long end)>& body) {
  parallel_sum(count, [&](long begin, long end) {
    body(begin, end);
    return 0.0L;
  });
}

void parallel_each(long count, const std::function<void(long i)>& body) {
  std::atomic<long> next = 0;
  parallel_for(count, [&](long, long) {
    for (long i = next++; i < count; i = next++) {
      body(i);
    }
  });
}

void throw_wrong_result(double actual, double expected, long index) {
  std::ostringstream message;
  message.precision(std::numeric_limits<double>::max_digits10);
  message << "wrong result: " << actual << " instead of " << expected;
  if (index >= 0) {
    message << " at element " << index;
  }
  throw std::runtime_error(message.str());
}

}  // namespace pp::bench
