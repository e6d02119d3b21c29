#include "baselines/cuda_stream.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "harness/data.hpp"
#include "harness/function.hpp"
#include "harness/timing.hpp"

namespace pp::bench {
namespace {

constexpr long kVectorBytes = 16;
constexpr std::array kUnrolls = {1, 2, 4};
constexpr std::array kBlockSizes = {128, 256, 512, 1024};
constexpr int kTuningSamples = 5;

}  // namespace

template <typename T>
CudaStream<T>::CudaStream(int ordinal, std::span<const T> a, std::span<const T> b, T scalar)
    : card_(ordinal), vectors_(a.size_bytes() / kVectorBytes), scalar_(scalar) {
  const CudaCard::Current current(card_);
  module_ = card_.load_module(embedded_source("baselines/stream.cu"), kRealDefinition<T>);
  a_ = card_.upload(std::as_bytes(a));
  b_ = card_.upload(std::as_bytes(b));
  c_ = card_.allocate(a.size_bytes());
  partials_ = card_.allocate((vectors_ / kBlockSizes.front() + 1) * sizeof(T));
  finished_ = card_.allocate(sizeof(unsigned));
  card_.fill(finished_, sizeof(unsigned), 0);
  result_ = static_cast<T*>(card_.allocate_on_host(sizeof(T)));
}

template <typename T>
std::string CudaStream<T>::tune(const std::string& kernel) {
  if (!best_.contains(kernel)) {
    const CudaCard::Current current(card_);
    double best_seconds = std::numeric_limits<double>::infinity();
    for (const int unroll : kUnrolls) {
      void* function = card_.function(module_, kernel + "_" + std::to_string(unroll));
      for (const int block_size : kBlockSizes) {
        const long tiles = (vectors_ - 1) / (long{block_size} * unroll) + 1;
        const long resident = card_.resident_blocks(function, block_size);
        // A block for each tile, a persistent grid, and a few waves of long-lived blocks.
        for (const long blocks : {tiles, resident, 8 * resident}) {
          const Shape shape{function, unroll, block_size, std::min(blocks, tiles)};
          Measurement seconds;
          for (int i = 0; i < kTuningSamples; ++i) {
            seconds.samples.push_back(time_shape(kernel, shape));
          }
          if (seconds.median() < best_seconds) {
            best_seconds = seconds.median();
            best_[kernel] = shape;
          }
        }
      }
    }
  }
  const Shape& best = best_.at(kernel);
  return "tuned CUDA (" + std::to_string(best.blocks) + " x " + std::to_string(best.block_size) +
         ", unroll " + std::to_string(best.unroll) + ")";
}

template <typename T>
double CudaStream<T>::time(const std::string& kernel, double& result) {
  const CudaCard::Current current(card_);
  *result_ = kPoison<T>;
  const double seconds = time_shape(kernel, best_.at(kernel));
  result = *result_;
  return seconds;
}

template <typename T>
double CudaStream<T>::time_chain(double& result) {
  const CudaCard::Current current(card_);
  if (scaled_ == nullptr) {
    scaled_ = card_.allocate(vectors_ * kVectorBytes);
    added_ = card_.allocate(vectors_ * kVectorBytes);
  }
  void* scale[] = {&vectors_, &a_, &b_, &scaled_, &scalar_};
  void* add[] = {&vectors_, &scaled_, &b_, &added_, &scalar_};
  void* triad[] = {&vectors_, &a_, &added_, &c_, &scalar_};
  void* dot[] = {&vectors_, &c_, &a_, &partials_, &finished_, &result_};
  const auto tuned = [&](const char* kernel, void** arguments) {
    tune(kernel);
    return std::pair(best_.at(kernel), arguments);
  };
  const std::array launches = {tuned("scale", scale), tuned("add", add), tuned("triad", triad),
                               tuned("dot", dot)};
  *result_ = kPoison<T>;
  const double seconds = seconds_of([&] {
    for (const auto& [shape, arguments] : launches) {
      card_.launch(shape.function, shape.blocks, shape.block_size, arguments);
    }
    card_.wait();
  });
  result = *result_;
  return seconds;
}

template <typename T>
double CudaStream<T>::time_shape(const std::string& kernel, const Shape& shape) {
  void* elementwise[] = {&vectors_, &a_, &b_, &c_, &scalar_};
  void* dot[] = {&vectors_, &a_, &b_, &partials_, &finished_, &result_};
  void** arguments = kernel == "dot" ? dot : elementwise;
  return seconds_of([&] {
    card_.launch(shape.function, shape.blocks, shape.block_size, arguments);
    card_.wait();
  });
}

template <typename T>
void CudaStream<T>::poison_output() {
  const CudaCard::Current current(card_);
  card_.poison(c_, vectors_ * kVectorBytes);
}

template <typename T>
void CudaStream<T>::read_output(std::span<T> values) {
  const CudaCard::Current current(card_);
  card_.download(c_, std::as_writable_bytes(values));
}

template class CudaStream<float>;
template class CudaStream<double>;

}  // namespace pp::bench
