// Arrays to and from a checkpoint, a block at a time. A checksum is the sum of the blocks' own, so
// it does not depend on which rank has which.
#pragma once

#include "checkpoint/file.hpp"
#include "split/traffic.hpp"

namespace pp::compiler::checkpoint {

class Arrays {
 public:
  Arrays(const split::Ranks& ranks, split::Traffic& traffic) : ranks_(ranks), traffic_(traffic) {}

  // These give the checksum.
  uint64_t sum(const Bytes& bytes);
  uint64_t save(const Bytes& bytes, const Writer& file, int64_t offset);
  uint64_t load(const Bytes& bytes, const Reader& file, int64_t offset);

 private:
  using Runs = std::vector<std::pair<int, split::Range>>;
  using Filler = std::function<void(int64_t offset, std::span<char> block)>;

  // Of the blocks that `rank` has.
  static uint64_t sum_blocks(const Runs& runs, int rank, const Filler& fill);

  const split::Ranks& ranks_;
  split::Traffic& traffic_;
};

}  // namespace pp::compiler::checkpoint
