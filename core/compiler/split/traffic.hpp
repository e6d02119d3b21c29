// Moves data among a team's members. Within a process the core knows where everything is, and this
// only starts its copies early. Between ranks, this knows.
#pragma once

#include <unordered_map>

#include "exec/memory.hpp"
#include "split/directory.hpp"
#include "split/team.hpp"

namespace pp::compiler::split {

// A view need only be valid in the process of its member.
struct Move {
  int from = 0;
  int to = 0;
  pp_view source{};
  pp_view target{};
};

class Traffic final : public Spread {
 public:
  explicit Traffic(const Team& team) : team_(team), ranks_(team.ranks()) {}

  // Adds the moves that concern this process, of those that give the member what it lacks.
  void plan(int member, const pp_view& view, std::vector<Move>& moves);
  bool concerns(int from, int to) const;

  // Of every member's work, this process's or not.
  void wrote(int member, const pp_view& view);

  // Makes the moves while `work` runs for each member of this process. That must not touch their
  // targets, or write their sources.
  void overlap(const std::vector<Move>& moves, const std::function<void(int member)>& work);

  // Between the ranks' hosts.
  void deliver(const std::vector<Move>& moves);

  // With ranks: brings each its part of the view, or says that it has that already.
  void distribute(const pp_view& view, const Cuts& cuts);
  void assume(const pp_view& view, const Cuts& cuts);

  // Gives each block of the view to one rank, and brings it there. Lists the ranks with their runs
  // of bytes, from the view's start.
  std::vector<std::pair<int, Range>> deal(const pp_view& view, int64_t block);

  // For each buffer, the bytes that each member usually computes. Loops that follow them move
  // little data.
  std::unordered_map<pp_buffer*, Cuts>& homes() { return homes_; }
  uint64_t releases() const { return releases_; }  // of buffers

  void before_read(const pp_view& view) override;
  void after_write(const pp_view& view) override { wrote(Directory::kEveryone, view); }
  void before_release(pp_buffer* buffer) override;

 private:
  void copy_within(const std::vector<Move>& moves) const;
  std::vector<std::vector<pp_parcel>> make_rounds(const std::vector<Move>& moves) const;
  void exchange(const std::vector<Move>& moves, pp_device* device,
                const std::function<void()>& work);

  const Team& team_;
  const Ranks& ranks_;
  std::unordered_map<pp_buffer*, Directory> directories_;
  std::unordered_map<pp_buffer*, Cuts> homes_;
  uint64_t releases_ = 0;
};

}  // namespace pp::compiler::split
