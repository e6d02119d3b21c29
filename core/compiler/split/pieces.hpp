// Launches a divided loop: interiors while halos travel, then the pieces that need those.
#pragma once

#include "exec/recorder.hpp"
#include "split/division.hpp"

namespace pp::compiler::split {

class Pieces {
 public:
  Pieces(pp_context* context, const Team& team, Traffic& traffic, Recorder& recorder)
      : context_(context), team_(team), traffic_(traffic), recorder_(recorder) {}

  // Leaves the loop's results in its last argument, as one device would.
  void launch(const Whole& whole, const Division& division);

 private:
  void reserve(const Whole& whole, const Division& division, int member) const;
  void launch_piece(const Whole& whole, const Division& division, int member, size_t number);
  pp_view mailbox(int member, size_t number, uint64_t size);
  void merge_results(const Whole& whole, const Division& division);

  pp_context* context_;
  const Team& team_;
  Traffic& traffic_;
  Recorder& recorder_;
  std::map<std::pair<int, size_t>, BufferHandle> mailboxes_;
};

// For a report: the part that the member has, of so many `items`.
std::string describe_part(const Team& team, const char* items, const Range& part, int64_t count);

}  // namespace pp::compiler::split
