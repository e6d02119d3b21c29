#include "checkpoint/arrays.hpp"

#include "support/digest.hpp"

namespace pp::compiler::checkpoint {
namespace {

constexpr int64_t kBlockBytes = int64_t{1} << 20;

}  // namespace

uint64_t Arrays::sum_blocks(const Runs& runs, int rank, const Filler& fill) {
  uint64_t total = 0;
  std::vector<char> block;
  for (const auto& [owner, run] : runs) {
    for (int64_t offset = run.begin; owner == rank && offset < run.end; offset += kBlockBytes) {
      block.resize(std::min(kBlockBytes, run.end - offset));
      fill(offset, block);
      total += digest({block.data(), block.size()}, offset / kBlockBytes);
    }
  }
  return total;
}

uint64_t Arrays::sum(const Bytes& bytes) {
  return ranks_.sum(sum_blocks(traffic_.deal(bytes.view, kBlockBytes), ranks_.rank(),
                               [&](int64_t at, std::span<char> block) {
                                 bytes.part(at, std::ssize(block)).read(block.data());
                               }));
}

uint64_t Arrays::save(const Bytes& bytes, const Writer& file, int64_t offset) {
  return ranks_.sum(sum_blocks(traffic_.deal(bytes.view, kBlockBytes), ranks_.rank(),
                               [&](int64_t at, std::span<char> block) {
                                 bytes.part(at, std::ssize(block)).read(block.data());
                                 file.write(offset + at, block);
                               }));
}

uint64_t Arrays::load(const Bytes& bytes, const Reader& file, int64_t offset) {
  const auto fill = [&](int64_t at, std::span<char> block) {
    file.read(offset + at, block);
    bytes.part(at, std::ssize(block)).write(block.data());
  };
  const Runs runs = traffic_.deal(bytes.view, kBlockBytes);
  // Each rank keeps its own copy of what is in no buffer.
  if (bytes.view.buffer == nullptr) {
    return sum_blocks(runs, 0, fill);
  }
  for (const auto& [rank, run] : runs) {
    traffic_.wrote(rank, bytes.part(run.begin, run.size()).view);
  }
  return ranks_.sum(sum_blocks(runs, ranks_.rank(), fill));
}

}  // namespace pp::compiler::checkpoint
