// Which ranks have the present value of each byte of a buffer. Every rank keeps the same one.
#pragma once

#include <functional>
#include <map>

#include "exec/range.hpp"

namespace pp::compiler::split {

class Directory {
 public:
  static constexpr int kEveryone = -1;

  // Takes a run of bytes, and the rank that last wrote it.
  using Visitor = std::function<void(int owner, const Range& bytes)>;

  // Now only `owner` has them.
  void assign(const Range& bytes, int owner);

  // Visits the parts that the rank lacks, and notes that it has them from now on.
  void fetch(const Range& bytes, int rank, const Visitor& visit);

  void for_each_owner(const Range& bytes, const Visitor& visit) const;

 private:
  struct Holders {
    int owner = kEveryone;
    std::vector<bool> sharers;  // by rank, as far as there are any

    bool include(int rank) const {
      return owner == kEveryone || owner == rank || (rank < std::ssize(sharers) && sharers[rank]);
    }
    bool operator==(const Holders&) const = default;
  };
  using Runs = std::map<int64_t, Holders>;  // each lasts until the next begins

  Runs::iterator split_at(int64_t offset);

  Runs runs_ = {{0, {}}};
};

}  // namespace pp::compiler::split
