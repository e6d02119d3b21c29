#include "placement/company.hpp"

#include <limits>

namespace pp::runtime {
namespace {

// Code that was timed on a device is in the disk cache, and loads in this share of a compilation.
constexpr double kLoadShare = 0.05;

}  // namespace

double compile_owed(const Standing& standing, const Profile& profile) {
  if (standing.has_code) {
    return 0;
  }
  const Timings& timings = standing.timings;
  const bool is_cached =
      timings.kernel().count() != 0 || timings.of(Measure::kReplayed).count() != 0;
  return std::max(profile.compile() * (is_cached ? kLoadShare : 1) - standing.forgone_seconds, 0.0);
}

Company::Company(Site& leader, std::span<const Profile> profiles, double horizon)
    : profiles_(profiles), horizon_(horizon) {
  enrol(leader, 1);
  for (uint32_t member = 0; member < member_count_; ++member) {
    add_flows(member);
  }
}

void Company::add_flows(uint32_t member) {
  const auto [site, weight] = members_[member];
  for (const Flow& flow : site->flows) {
    const double rate = weight * flow.here.rate(site->launches);
    if (flow.kind == Flow::Kind::kNone || rate == 0 || edge_count_ == edges_.size()) {
      continue;
    }
    uint32_t other = kHostEnd;
    if (flow.kind == Flow::Kind::kSite) {
      Site* partner = flow.other.get();
      if (partner == nullptr || partner->device == kHost) {
        continue;
      }
      other = enrol(*partner, rate * static_cast<double>(flow.there.gap));
      if (other == kHostEnd || other < member) {
        continue;  // there is no room, or its other end has added it
      }
    }
    Edge edge{member, other, flow.bytes, rate};
    if (flow.is_incoming) {
      std::swap(edge.from, edge.to);
    }
    // The leader's next launch has its inputs counted exactly, and all of a loan if it is alone.
    if (member == 0 && flow.kind == Flow::Kind::kLoan && flow.is_incoming) {
      continue;
    }
    if (edge.to == 0) {
      edge.rate *= 1 - 1 / horizon_;
    }
    if (member != 0 || flow.kind != Flow::Kind::kLoan || has_others()) {
      edges_[edge_count_++] = edge;
    }
  }
}

uint32_t Company::enrol(Site& site, double weight) {
  const auto known = std::ranges::find(members(), &site, &Member::site);
  const auto index = static_cast<uint32_t>(known - members().begin());
  if (index == member_count_ && index < kMaxMembers) {
    members_[member_count_++] = {&site, weight};
  }
  return index;
}

uint32_t Company::device_of(uint32_t member) const {
  return member == kHostEnd ? kHost : members_[member].site->device;
}

double Company::crossing_seconds(const Edge& edge, uint32_t from, uint32_t to) const {
  if (from == to) {
    return 0;
  }
  double seconds = to == kHost ? 0 : profiles_[to].upload(edge.bytes);
  if (from != kHost) {
    seconds += to == kHost ? profiles_[from].download_after_wait(edge.bytes)
                           : profiles_[from].download(edge.bytes);
  }
  return edge.rate * seconds;
}

// Takes those that gain most from the device first, and stops where the sum is least.
Company::Move Company::best_move(size_t rank) const {
  const auto device = static_cast<uint32_t>(rank);
  const auto gain = [&](uint32_t member) {
    const Site& site = *members_[member].site;
    return site.run_seconds(site.device) - site.run_seconds(rank);
  };
  Move move;
  move.members.set(0);
  std::array<uint32_t, kMaxMembers> order{};
  size_t movable = 1;
  size_t elsewhere = 0;
  for (uint32_t member = 1; member < member_count_; ++member) {
    const auto [site, weight] = members_[member];
    move.company_seconds += weight * site->run_seconds(site->device);
    elsewhere += site->device != device ? 1 : 0;
    if (site->device != device && !site->is_pinned && site->trial.launches_left == 0 &&
        !site->standings[rank].is_refused) {
      order[movable++] = member;
    }
  }
  std::sort(order.begin() + 1, order.begin() + movable,
            [&](uint32_t a, uint32_t b) { return gain(a) > gain(b); });

  // An edge's cost changes as each of its ends moves.
  std::array<size_t, kMaxMembers + 1> turn_of;
  turn_of.fill(kMaxMembers);
  for (size_t turn = 0; turn < movable; ++turn) {
    turn_of[order[turn]] = turn;
  }
  std::array<double, kMaxMembers + 1> changes{};
  for (const Edge& edge : std::span(edges_.data(), edge_count_)) {
    double before = 0;
    const auto [first, second] = std::minmax(turn_of[edge.from], turn_of[edge.to]);
    for (const size_t turn : {size_t{0}, first, second}) {
      const auto at = [&](uint32_t end) { return turn_of[end] <= turn ? device : device_of(end); };
      if (turn < movable) {
        const double after = crossing_seconds(edge, at(edge.from), at(edge.to));
        changes[turn] += after - before;
        before = after;
      }
    }
  }

  Move best;
  double least = std::numeric_limits<double>::infinity();
  for (size_t turn = 0; turn < movable; ++turn) {
    move.flow_seconds += changes[turn];
    if (turn != 0) {
      const auto [site, weight] = members_[order[turn]];
      move.members.set(order[turn]);
      move.company_seconds -= weight * gain(order[turn]);
      move.moved_seconds += weight * site->run_seconds(rank);
      move.left_seconds += weight * site->run_seconds(site->device);
      move.compile_seconds += compile_owed(site->standings[rank], profiles_[rank]);
      move.footprint = std::max(move.footprint, site->footprint);
    }
    move.is_split = turn < elsewhere;
    if (const double total = move.total() + move.compile_seconds / horizon_; total < least) {
      least = total;
      best = move;
    }
  }
  return best;
}

}  // namespace pp::runtime
