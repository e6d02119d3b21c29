#include "baselines/cuda_sequences.hpp"

#include "harness/timing.hpp"

namespace pp::bench {
namespace {

constexpr int kBlockSize = 256;

unsigned blocks_for(long threads) {
  return static_cast<unsigned>((threads + kBlockSize - 1) / kBlockSize);
}

}  // namespace

CudaSequences::CudaSequences(int ordinal, int n, std::size_t arrays) : card_(ordinal), n_(n) {
  const CudaCard::Current current(card_);
  module_ = card_.load_module(embedded_source("baselines/sequences.cu"));
  dot_ = card_.function(card_.load_module(embedded_source("baselines/stream.cu"), "REAL=double"),
                        "dot_1");
  for (std::size_t i = 0; i < arrays; ++i) {
    arrays_.push_back(card_.allocate(sizeof(double) * n * n));
  }
  partials_ = card_.allocate(sizeof(double) * blocks_for(long{n} * n));
  finished_ = card_.allocate(sizeof(unsigned));
  card_.fill(finished_, sizeof(unsigned), 0);
  result_ = static_cast<double*>(card_.allocate_on_host(sizeof(double)));
}

void CudaSequences::write(std::size_t array, std::span<const double> values) {
  const CudaCard::Current current(card_);
  card_.upload(arrays_[array], std::as_bytes(values));
}

void CudaSequences::read(std::size_t array, std::span<double> values) {
  const CudaCard::Current current(card_);
  card_.download(arrays_[array], std::as_writable_bytes(values));
}

double CudaSequences::time_heat(int steps, bool is_driven) {
  const CudaCard::Current current(card_);
  void* heat = card_.function(module_, "heat");
  return seconds_of([&] {
    for (int t = 0; t < steps; ++t) {
      double source = is_driven ? 1.0 / (t + 1) : 0;
      void* arguments[] = {&n_, &source, &arrays_[t % 2], &arrays_[1 - t % 2]};
      launch(heat, arguments);
    }
    card_.wait();
  });
}

double CudaSequences::time_solve(int steps) {
  const CudaCard::Current current(card_);
  void* apply = card_.function(module_, "apply");
  void* advance = card_.function(module_, "advance");
  void* turn = card_.function(module_, "turn");
  void* x = arrays_[0];
  void* r = arrays_[1];
  void* p = arrays_[2];
  void* q = arrays_[3];
  double alpha = 0;
  double beta = 0;
  void* apply_arguments[] = {&n_, &p, &q};
  void* advance_arguments[] = {&n_, &alpha, &x, &r, &p, &q};
  void* turn_arguments[] = {&n_, &beta, &r, &p};
  return seconds_of([&] {
    double rr = dot(r, r);
    for (int t = 0; t < steps && rr > 1e-20; ++t) {
      launch(apply, apply_arguments);
      alpha = rr / dot(p, q);
      launch(advance, advance_arguments);
      const double previous = rr;
      rr = dot(r, r);
      beta = rr / previous;
      launch(turn, turn_arguments);
    }
    card_.wait();
  });
}

void CudaSequences::launch(void* function, void** arguments) const {
  card_.launch(function, blocks_for(long{n_} * n_), kBlockSize, arguments);
}

double CudaSequences::dot(void* a, void* b) {
  long vectors = long{n_} * n_ / 2;
  void* arguments[] = {&vectors, &a, &b, &partials_, &finished_, &result_};
  card_.launch(dot_, blocks_for(vectors), kBlockSize, arguments);
  card_.wait();
  return *result_;
}

}  // namespace pp::bench
