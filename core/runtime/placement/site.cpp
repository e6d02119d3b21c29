#include "placement/site.hpp"

namespace pp::runtime {
namespace {

// What is this many times overdue has stopped.
constexpr uint64_t kPatience = 8;
constexpr uint64_t kHabitCount = 3;

// Takes the place of the stalest if it is new.
Flow& find_flow(Site& site, Flow::Kind kind, bool is_incoming, Site* other) {
  Flow* stalest = site.flows.data();
  for (Flow& flow : site.flows) {
    if (flow.kind == kind && flow.is_incoming == is_incoming && flow.other.get() == other) {
      return flow;
    }
    stalest = flow.tick < stalest->tick ? &flow : stalest;
  }
  *stalest = {kind, is_incoming, other != nullptr ? other->ref() : SiteRef()};
  return *stalest;
}

void record(Site& site, Site& other, bool is_incoming, double bytes, uint64_t tick) {
  Flow& flow = find_flow(site, Flow::Kind::kSite, is_incoming, &other);
  if (flow.tick == tick) {
    flow.bytes += bytes;  // another argument of the same launch
    return;
  }
  flow.here.beat(site.launches);
  flow.there.beat(other.launches);
  if (flow.tick == 0) {
    // Once is no habit, unless both say that they are in the same trip of a loop.
    const bool is_in_loop = site.trip_count > 1 && site.trip_count == other.trip_count;
    flow.here.gap = flow.there.gap = is_in_loop ? 1 : 0;
  }
  flow.tick = tick;
  flow.bytes = bytes;
}

}  // namespace

double Cadence::rate(uint64_t launches) const {
  const uint64_t since = launches - mark;
  return gap == 0 || since / kPatience > gap ? 0 : 1 / static_cast<double>(std::max(gap, since));
}

void note_handover(Site& producer, Site& consumer, double bytes, uint64_t tick) {
  record(producer, consumer, false, bytes, tick);
  record(consumer, producer, true, bytes, tick);
}

void note_host_flow(Site& site, Flow::Kind kind, bool is_incoming, double bytes, uint64_t tick) {
  Flow& flow = find_flow(site, kind, is_incoming, nullptr);
  if (flow.tick != 0 && flow.here.mark == site.launches) {
    flow.bytes += bytes;
    return;
  }
  flow.here.beat(site.launches);
  if (flow.tick == 0 && is_incoming) {
    flow.here.gap = 0;  // the first write only puts the data in place
  }
  flow.tick = tick;
  flow.bytes = bytes;
  ++flow.count;
}

bool has_partners(const Site& site) {
  return std::ranges::any_of(site.flows, [&](const Flow& flow) {
    return flow.kind == Flow::Kind::kSite && flow.here.rate(site.launches) > 0;
  });
}

Habits habits_of(const Site& site) {
  if (site.launches < kHabitCount) {
    return site.stored_habits;
  }
  Habits habits;
  for (const Flow& flow : site.flows) {
    if (flow.kind == Flow::Kind::kHostAccess && flow.count >= kHabitCount &&
        flow.here.rate(site.launches) > 0) {
      habits.bytes.at(flow.is_incoming ? 1 : 0) = static_cast<uint64_t>(flow.bytes);
      habits.gaps.at(flow.is_incoming ? 1 : 0) = flow.here.gap;
    }
  }
  return habits;
}

void adopt_habits(Site& site, const Habits& habits) {
  site.stored_habits = habits;
  for (size_t way = 0; way < habits.gaps.size(); ++way) {
    if (habits.gaps[way] != 0) {
      Flow& flow = find_flow(site, Flow::Kind::kHostAccess, way == 1, nullptr);
      flow.bytes = static_cast<double>(habits.bytes[way]);
      flow.here.gap = habits.gaps[way];
      flow.tick = 1;
    }
  }
}

}  // namespace pp::runtime
