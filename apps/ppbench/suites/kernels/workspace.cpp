#include "suites/kernels/workspace.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <deque>
#include <mutex>
#include <stdexcept>

#include "harness/system.hpp"

namespace pp::bench {
namespace {

using Role = HostArray::Role;

// Of an array's greatest magnitude. Sums of thousands of terms are regrouped, and libm differs.
template <typename T>
constexpr double kTolerance = std::is_same_v<T, float> ? 1e-4 : 1e-10;

template <typename T>
double greatest_magnitude(const T* values, long count) {
  std::mutex mutex;
  double greatest = 0;
  parallel_for(count, [&](long begin, long end) {
    double here = 0;
    for (long i = begin; i < end; ++i) {
      here = std::max(here, std::abs(static_cast<double>(values[i])));
    }
    const std::scoped_lock lock(mutex);
    greatest = std::max(greatest, here);
  });
  return greatest;
}

template <typename T>
void check_array(const HostArray& actual, const HostArray& expected, double chaotic_share) {
  const auto count = static_cast<long>(actual.size / sizeof(T));
  const T* ours = elements<T>(actual);
  const T* theirs = elements<T>(expected);
  const double greatest = greatest_magnitude(theirs, count);
  const double tolerance = std::is_integral_v<T> ? 0 : kTolerance<T> * greatest;
  std::atomic<long> excuses = std::lround(std::ceil(chaotic_share * static_cast<double>(count)));
  parallel_for(count, [&](long begin, long end) {
    for (long i = begin; i < end; ++i) {
      const double value = ours[i];
      const bool is_near = std::abs(value - theirs[i]) <= tolerance && std::isfinite(tolerance);
      if (!is_near && (!(std::abs(value) <= greatest) || excuses-- <= 0)) {
        throw_wrong_result(value, theirs[i], i);
      }
    }
  });
}

// Each part is touched by the core that a static schedule gives it to, and so lies near it.
void for_each_part(std::size_t size, const std::function<void(std::size_t, std::size_t)>& body) {
  const int cores = core_count();
  parallel_for(cores, [&](long core, long) {
    bind_thread(static_cast<int>(core));
    const std::size_t begin = size * core / cores;
    body(begin, size * (core + 1) / cores - begin);
  });
}

}  // namespace

Results collect_results(const Problem& problem,
                        const std::function<void(std::size_t, std::span<std::byte>)>& read) {
  Results results = problem.arrays;
  for (std::size_t i = 0; i < results.size(); ++i) {
    HostArray& array = results[i];
    array.bytes.reset(array.role == Role::Result ? new std::byte[array.size] : nullptr);
    if (array.bytes) {
      read(i, {array.bytes.get(), array.size});
    }
  }
  return results;
}

void check_results(const Problem& problem, const Results& actual, const Results& expected) {
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (!actual[i].bytes) {
      continue;
    }
    const auto check = actual[i].element == PP_TYPE_F32   ? check_array<float>
                       : actual[i].element == PP_TYPE_F64 ? check_array<double>
                       : actual[i].element == PP_TYPE_I32 ? check_array<int>
                                                          : check_array<std::uint8_t>;
    try {
      check(actual[i], expected[i], problem.chaotic_share);
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(error.what() + (" of array " + std::to_string(i + 1)));
    }
  }
}

std::uint8_t poison_of(const HostArray& array) {
  return array.element == PP_TYPE_F32 || array.element == PP_TYPE_F64 ? 0xff : 0xa5;
}

Workspace::Workspace(pp_context* context, const Problem& problem) : problem_(problem) {
  for (const HostArray& array : problem.arrays) {
    buffers_.push_back(apps::create<apps::Buffer>(pp_buffer_create, context, array.size));
    fill(buffers_.size() - 1);
  }
}

void Workspace::reset() const {
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    if (problem_.arrays[i].role != Role::Input) {
      fill(i);
    }
  }
}

Results Workspace::results() const {
  return collect_results(problem_, [&](std::size_t i, std::span<std::byte> copy) {
    const apps::Mapping mapping(apps::whole(buffers_[i]), PP_ACCESS_READ);
    for_each_part(copy.size(), [&](std::size_t begin, std::size_t size) {
      std::memcpy(copy.data() + begin, mapping.data() + begin, size);
    });
  });
}

std::vector<pp_value> Workspace::arguments_for(const Function& function) const {
  std::vector<pp_value> arguments = problem_.arguments;
  auto buffer = buffers_.begin();
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].kind == PP_VALUE_BUFFER) {
      arguments[i].type = function.parameter_type(i);
      arguments[i].as.buffer = apps::whole(*buffer++);
    }
  }
  return arguments;
}

double Workspace::with_pointers(const std::function<double(std::span<void* const>)>& use) const {
  std::deque<apps::Mapping> mappings;
  std::vector<void*> pointers;
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    const pp_access access =
        problem_.arrays[i].role == Role::Input ? PP_ACCESS_READ : PP_ACCESS_READ_WRITE;
    pointers.push_back(mappings.emplace_back(apps::whole(buffers_[i]), access).data());
  }
  return use(pointers);
}

void Workspace::fill(std::size_t index) const {
  const HostArray& array = problem_.arrays[index];
  const apps::Mapping mapping(apps::whole(buffers_[index]), PP_ACCESS_DISCARD);
  for_each_part(array.size, [&](std::size_t begin, std::size_t size) {
    if (array.bytes) {
      std::memcpy(mapping.data() + begin, array.bytes.get() + begin, size);
    } else {
      std::memset(mapping.data() + begin, poison_of(array), size);
    }
  });
}

}  // namespace pp::bench
