// The sites that keep handing data to one another, and what it costs to move some of them.
#pragma once

#include <bitset>

#include "placement/site.hpp"

namespace pp::runtime {

class Company {
 public:
  // Enough for a multigrid cycle's coarse levels, and few enough to weigh in microseconds.
  static constexpr size_t kMaxMembers = 32;

  struct Member {
    Site* site;
    double weight;  // its launches, for each of the leader's
  };

  // The leader and some others go to a device, and the rest stay. For each of the leader's
  // launches, without the leader's own run.
  struct Move {
    std::bitset<kMaxMembers> members;
    double company_seconds = 0;
    double flow_seconds = 0;
    double moved_seconds = 0;  // the share of `company_seconds` of those that move
    double left_seconds = 0;   // and what that was before
    double compile_seconds = 0;
    double footprint = 0;  // the largest of theirs
    bool is_split = false;

    double total() const { return company_seconds + flow_seconds; }
  };

  // `horizon` is how many launches the leader expects.
  Company(Site& leader, std::span<const Profile> profiles, double horizon);

  std::span<const Member> members() const { return {members_.data(), member_count_}; }
  bool has_others() const { return member_count_ > 1; }

  Move best_move(size_t rank) const;

 private:
  static constexpr uint32_t kHostEnd = kMaxMembers;

  struct Edge {
    uint32_t from;  // members
    uint32_t to;
    double bytes;
    double rate;
  };

  void add_flows(uint32_t member);
  uint32_t enrol(Site& site, double weight);
  double crossing_seconds(const Edge& edge, uint32_t from, uint32_t to) const;
  uint32_t device_of(uint32_t member) const;

  std::span<const Profile> profiles_;
  double horizon_;
  std::array<Member, kMaxMembers> members_;
  size_t member_count_ = 0;
  std::array<Edge, 4 * kMaxMembers> edges_;
  size_t edge_count_ = 0;
};

// What a site must still spend to have code on a device.
double compile_owed(const Standing& standing, const Profile& profile);

}  // namespace pp::runtime
