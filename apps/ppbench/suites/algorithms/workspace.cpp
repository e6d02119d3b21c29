#include "suites/algorithms/workspace.hpp"

#include <numeric>
#include <ranges>
#include <utility>

namespace pp::bench::algorithms {
namespace {

pp_value words_of(pp_view view) {
  return {PP_VALUE_BUFFER, PP_TYPE_U32, {.buffer = view}};
}

pp_value count_words(pp_view view) {
  return to_value(static_cast<long>(view.size / sizeof(unsigned)));
}

// Each may differ by this part of the greatest of the first few, and a NaN equals nothing.
template <typename T>
void check_close(pp_view result, pp_view reference, double tolerance) {
  const Mapping actual(View<const T>{result});
  const Mapping expected(View<const T>{reference});
  double scale = 0;
  for (const T element : expected.span() | std::views::take(1024)) {
    scale = std::max(scale, std::abs(static_cast<double>(element)));
  }
  parallel_for(std::ssize(actual.span()), [&](long begin, long end) {
    for (long i = begin; i < end; ++i) {
      check_near(actual.data()[i], expected.data()[i], tolerance * scale, i);
    }
  });
}

// The first two moments, within six deviations.
void check_uniform(pp_view view) {
  const Mapping elements(View<const float>{view});
  const long count = std::ssize(elements.span());
  for (const int power : {1, 2}) {
    const long double sum = parallel_sum(count, [&](long begin, long end) {
      return std::accumulate(
          elements.data() + begin, elements.data() + end, 0.0,
          [=](double part, double x) { return part + (power == 1 ? x : x * x); });
    });
    check_near(static_cast<double>(sum / count), 1.0 / (power + 1), 1.8 / std::sqrt(count));
  }
}

}  // namespace

Workspace::Workspace(const Device& device)
    : device_(device),
      restore_(device, embedded_source("kernels/algorithms.c"), "restore"),
      poison_(device, embedded_source("kernels/algorithms.c"), "poison") {}

void Workspace::start(const Case& problem) {
  auto spare = std::exchange(buffers_, {});
  const auto take = [&](std::size_t bytes) {
    auto reused = spare.extract(bytes);
    apps::Buffer buffer =
        reused ? std::move(reused.mapped())
               : apps::create<apps::Buffer>(pp_buffer_create, device_.context, bytes);
    return apps::whole(buffers_.emplace(bytes, std::move(buffer))->second);
  };
  case_ = &problem;
  values_.clear();
  originals_.clear();
  expected_.clear();
  for (const ArraySpec& spec : problem.arrays) {
    const pp_view view = take(spec.bytes());
    values_.push_back({PP_VALUE_BUFFER, spec.type, {.buffer = view}});
    originals_.push_back(spec.role == Role::InPlace ? take(spec.bytes()) : view);
    expected_.push_back(spec.role != Role::Input ? take(spec.bytes()) : pp_view{});
    if (spec.role != Role::Output) {
      const apps::Mapping elements(originals_.back(), PP_ACCESS_DISCARD);
      parallel_for(spec.length,
                   [&](long begin, long end) { spec.generate(elements.data(), begin, end); });
    }
  }
}

void Workspace::restore() const {
  for (std::size_t i = 0; i < values_.size(); ++i) {
    if (case_->arrays[i].role == Role::InPlace) {
      restore_.call_with(
          std::array{count_words(array(i)), words_of(original(i)), words_of(array(i))});
      check(pp_context_finish(device_.context));
    }
  }
}

void Workspace::poison_outputs() const {
  for (std::size_t i = 0; i < values_.size(); ++i) {
    if (case_->arrays[i].role == Role::Output) {
      poison_.call_with(std::array{count_words(array(i)), words_of(array(i))});
    }
  }
  check(pp_context_finish(device_.context));
}

void Workspace::check_results() const {
  for (std::size_t i = 0; i < values_.size(); ++i) {
    if (case_->arrays[i].role == Role::Input) {
      continue;
    }
    if (case_->agreement == Agreement::Uniform) {
      check_uniform(array(i));
      check_uniform(expected(i));
    } else if (case_->agreement == Agreement::Bits) {
      check_close<unsigned>(array(i), expected(i), 0);
    } else if (values_[i].type == PP_TYPE_F32) {
      check_close<float>(array(i), expected(i), 3e-5);
    } else {
      check_close<double>(array(i), expected(i), 1e-12);
    }
  }
}

}  // namespace pp::bench::algorithms
