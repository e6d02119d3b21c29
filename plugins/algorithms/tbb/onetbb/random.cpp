// Philox4x32-10 in AVX2. Compilers vectorise its widening products with shuffles that cost more
// than the products do; here each word keeps to the low half of a 64-bit lane, which needs none.
#include "tbb/onetbb/algorithms.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <cstring>
#include <limits>

namespace pp::vendor::by_tbb {
namespace {

// A word of each of four blocks. The high halves hold whatever the arithmetic leaves.
using Lanes [[gnu::vector_size(32)]] = std::uint64_t;

constexpr std::size_t kLanes = 4;
constexpr std::size_t kRounds = 10;
constexpr std::size_t kBlockBytes = 16;
constexpr std::size_t kBatchBlocks = 64;

[[gnu::target("avx2")]] Lanes multiply(Lanes words, std::uint32_t factor) {
  return Lanes(_mm256_mul_epu32(__m256i(words), _mm256_set1_epi64x(factor)));
}

[[gnu::target("avx2")]] __m256i pair(Lanes low, Lanes high) {
  return _mm256_blend_epi32(__m256i(low), __m256i(high << 32), 0b10101010);
}

[[gnu::target("avx2")]] void draw_batch(std::uint64_t seed, std::uint64_t first, void* bits) {
  for (std::size_t block = 0; block < kBatchBlocks; block += kLanes) {
    // In this order the unpacking at the end leaves the blocks consecutive.
    Lanes a = Lanes{0, 2, 1, 3} + (first + block);
    Lanes b = a >> 32;
    Lanes c = {};
    Lanes d = {};
#pragma GCC unroll kRounds
    for (std::uint64_t round = 0; round < kRounds; ++round) {
      const Lanes left = multiply(a, 0xd2511f53);
      const Lanes right = multiply(c, 0xcd9e8d57);
      a = (right >> 32) ^ b ^ (seed + round * 0x9e3779b9);
      b = right;
      c = (left >> 32) ^ d ^ ((seed >> 32) + round * 0xbb67ae85);
      d = left;
    }
    __m256i* next = static_cast<__m256i*>(bits) + block / 2;
    _mm256_storeu_si256(next, _mm256_unpacklo_epi64(pair(a, b), pair(c, d)));
    _mm256_storeu_si256(next + 1, _mm256_unpackhi_epi64(pair(a, b), pair(c, d)));
  }
}

template <typename T>
[[gnu::target("avx2")]] void draw_range(std::uint64_t seed, std::uint64_t first, T* output,
                                        std::size_t length) {
  constexpr std::size_t kPerBlock = kBlockBytes / sizeof(T);
  constexpr int kDigits = std::numeric_limits<T>::digits;
  BitsOf<T> bits[kBatchBlocks * kPerBlock];
  std::size_t skipped = first % kPerBlock;
  for (std::uint64_t block = first / kPerBlock; length > 0; block += kBatchBlocks) {
    draw_batch(seed, block, bits);
    const std::size_t count = std::min(std::size(bits) - skipped, length);
    for (std::size_t i = 0; i < count; ++i) {
      if constexpr (std::is_integral_v<T>) {
        output[i] = bits[skipped + i];
      } else {
        const std::make_signed_t<BitsOf<T>> top = bits[skipped + i] >> (8 * sizeof(T) - kDigits);
        output[i] = static_cast<T>(top) / static_cast<T>(std::uint64_t{1} << kDigits);
      }
    }
    output += count;
    length -= count;
    skipped = 0;
  }
}

template <typename T>
void draw(const Call& call) {
  tbb::parallel_for(whole(call), [&](const Range& range) {
    draw_range(call.scalar<std::uint64_t>(0), call.scalar<std::uint64_t>(1) + range.begin(),
               call.array<T>(0) + range.begin(), range.size());
  });
}

}  // namespace

Algorithm find_random(const pp_problem& problem) {
  if (problem.algorithm != PP_ALGORITHM_RANDOM) {
    return nullptr;
  }
  require(__builtin_cpu_supports("avx2"), "it needs AVX2 for this algorithm");
  return with_number(problem.types[0], []<typename T>(T) { return &draw<T>; });
}

}  // namespace pp::vendor::by_tbb
#else
pp::vendor::by_tbb::Algorithm pp::vendor::by_tbb::find_random(const pp_problem& /*problem*/) {
  return nullptr;
}
#endif
