#include "suites/stencil/checker.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <mutex>
#include <sstream>
#include <stdexcept>

#include "suites/stencil/builds.hpp"

namespace pp::bench::stencil {
namespace {

constexpr long kWindowEdge = 16;
// After the first window, one is left out if it depends on more than the grid over this.
constexpr long kLeastSaving = 8;

// One step of the whole grid is cheap. Otherwise: two corners, an edge and the centre.
std::vector<Box> windows_of(const Case& job) {
  if (job.steps == 1) {
    return {{{}, job.extents}};
  }
  std::vector<Box> windows;
  for (const Extents& halves : {Extents{2, 2, 2}, Extents{0, 0, 0}, {2, 0, 1}, {1, 1, 1}}) {
    Box& window = windows.emplace_back();
    for (std::size_t axis = 0; axis < halves.size(); ++axis) {
      window.size[axis] = std::min(kWindowEdge, job.extents[axis]);
      window.begin[axis] = (job.extents[axis] - window.size[axis]) * halves[axis] / 2;
    }
  }
  return windows;
}

// The cells that a window depends on. Run as a grid of their own, they go wrong from the cuts
// inwards, but not as far as the window.
Box cone_of(const Case& job, const Box& window) {
  const long reach = long{job.steps} * job.stencil.radius;
  Box cone{};
  for (std::size_t axis = 0; axis < cone.size.size(); ++axis) {
    long begin = window.begin[axis] - reach;
    long end = window.begin[axis] + window.size[axis] + reach;
    if (!job.stencil.is_periodic) {
      begin = std::max(begin, 0L);
      end = std::min(end, job.extents[axis]);
    } else if (end - begin >= job.extents[axis]) {
      begin = 0;
      end = job.extents[axis];
    }
    cone.begin[axis] = begin;
    cone.size[axis] = end - begin;
  }
  return cone;
}

void crop(std::span<const std::byte> grid, const Extents& extents, const Box& box,
          std::size_t element_size, std::span<std::byte> part) {
  const auto wrapped = [&](std::size_t axis, long index) {
    return (box.begin[axis] + index + extents[axis]) % extents[axis];
  };
  parallel_for(box.size[0] * box.size[1], [&](long begin, long end) {
    for (long row = begin; row < end; ++row) {
      const long source =
          wrapped(0, row / box.size[1]) * extents[1] + wrapped(1, row % box.size[1]);
      for (long done = 0; done < box.size[2];) {
        const long x = wrapped(2, done);
        const long count = std::min(box.size[2] - done, extents[2] - x);
        std::memcpy(&part[(row * box.size[2] + done) * element_size],
                    &grid[(source * extents[2] + x) * element_size], count * element_size);
        done += count;
      }
    }
  });
}

struct Mistakes {
  long count = 0;
  Extents first{};
  double actual = 0;
  double expected = 0;
  Extents low{};
  Extents high{};

  void add(const Mistakes& more) {
    if (count == 0) {
      *this = more;
    } else if (more.count > 0) {
      count += more.count;
      if (more.first < first) {
        first = more.first;
        actual = more.actual;
        expected = more.expected;
      }
      for (std::size_t axis = 0; axis < low.size(); ++axis) {
        low[axis] = std::min(low[axis], more.low[axis]);
        high[axis] = std::max(high[axis], more.high[axis]);
      }
    }
  }
};

template <typename T>
Mistakes find_mistakes(const Case& job, const std::byte* grid, const Box& box,
                       const std::byte* expected) {
  const T tolerance = static_cast<T>(job.stencil.tolerance) * std::numeric_limits<T>::epsilon();
  std::mutex mutex;
  Mistakes all;
  parallel_for(box.size[0] * box.size[1], [&](long begin, long end) {
    Mistakes here;
    for (long row = begin; row < end; ++row) {
      const long z = box.begin[0] + row / box.size[1];
      const long y = box.begin[1] + row % box.size[1];
      const T* ours = reinterpret_cast<const T*>(grid) + (z * job.extents[1] + y) * job.extents[2] +
                      box.begin[2];
      const T* theirs = reinterpret_cast<const T*>(expected) + row * box.size[2];
      for (long x = 0; x < box.size[2]; ++x) {
        if (!(std::abs(ours[x] - theirs[x]) <= tolerance)) {
          const Extents cell = {z, y, box.begin[2] + x};
          here.add({1, cell, ours[x], theirs[x], cell, cell});
        }
      }
    }
    const std::scoped_lock lock(mutex);
    all.add(here);
  });
  return all;
}

std::string text_of(const Extents& cell, int rank) {
  std::string text;
  for (const long index : std::span(cell).last(rank)) {
    text += (text.empty() ? "[" : ",") + std::to_string(index);
  }
  return text + "]";
}

}  // namespace

Checker::Checker(const Case& job, const Inputs& inputs, const Library& oracle, Memory& memory)
    : job_(job), inputs_(inputs), memory_(memory) {
  for (const Box& box : windows_of(job)) {
    const Box cone = cone_of(job, box);
    if (!windows_.empty() && kLeastSaving * count_cells(cone.size) > count_cells(job.extents)) {
      continue;
    }
    solve(oracle, cone);
    if (cone.size == job.extents) {
      reference_name_ = "gcc";
      return;
    }
    Box within = box;
    std::ranges::transform(box.begin, cone.begin, within.begin.begin(), std::minus());
    Window& window = windows_.emplace_back(Window{box});
    for (std::size_t field = 0; field < inputs.size(); ++field) {
      std::vector<std::byte>& values = window.fields[field];
      values.resize(count_cells(box.size) * job.element_size());
      crop(reference(field), cone.size, within, job.element_size(), values);
    }
  }
}

void Checker::check_result(const std::string& side, const Reader& read) {
  for (std::size_t field = 0; field < inputs_.size(); ++field) {
    if (!job_.stencil.fields[field].is_updated) {
      continue;
    }
    if (reference_name_.empty()) {
      read(field, reference(field));
      for (const Window& window : windows_) {
        compare(field, reference(field), window.box, window.fields.at(field), "gcc");
      }
    } else {
      const std::span<std::byte> actual = memory_.actual.bytes(job_.field_size());
      read(field, actual);
      compare(field, actual, {{}, job_.extents}, reference(field), reference_name_);
    }
  }
  if (reference_name_.empty()) {
    reference_name_ = side;
  }
}

void Checker::check_copy(const Reader& read) const {
  const std::span<std::byte> actual = memory_.actual.bytes(job_.field_size());
  read(0, actual);
  compare(0, actual, {{}, job_.extents}, inputs_[0], "the input");
}

// Leaves each field's result at the start of its reference.
void Checker::solve(const Library& oracle, const Box& part) const {
  std::vector<void*> arrays;
  for (const std::size_t field : job_.stencil.c_arrays) {
    const std::span<std::byte> array = reference(arrays.size());
    crop(inputs_[field], job_.extents, part, job_.element_size(), array);
    arrays.push_back(array.data());
  }
  call_c(oracle, job_.stencil, job_.steps, part.size, arrays);
  if (job_.ends_in_second_array()) {
    std::swap(memory_.reference[0], memory_.reference[1]);
  }
}

std::span<std::byte> Checker::reference(std::size_t field) const {
  return memory_.reference[field].bytes(job_.field_size());
}

void Checker::compare(std::size_t field, std::span<const std::byte> grid, const Box& box,
                      std::span<const std::byte> expected, const std::string& authority) const {
  const auto find = job_.type == PP_TYPE_F32 ? find_mistakes<float> : find_mistakes<double>;
  const Mistakes mistakes = find(job_, grid.data(), box, expected.data());
  if (mistakes.count > 0) {
    const int rank = job_.stencil.rank;
    std::ostringstream message;
    message.precision(job_.type == PP_TYPE_F32 ? std::numeric_limits<float>::max_digits10
                                               : std::numeric_limits<double>::max_digits10);
    message << "wrong result: field " << field + 1 << " differs from " << authority << " in "
            << mistakes.count << " of " << count_cells(box.size) << " cells, from "
            << text_of(mistakes.low, rank) << " to " << text_of(mistakes.high, rank) << "; "
            << text_of(mistakes.first, rank) << " is " << mistakes.actual << " instead of "
            << mistakes.expected;
    throw std::runtime_error(message.str());
  }
}

}  // namespace pp::bench::stencil
