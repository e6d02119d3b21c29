#include "verify/races.hpp"

namespace pp::compiler::checking {

void RaceFinder::enter_loop(const Step& loop, uint64_t time) {
  levels_.push_back({&loop, time, time});
}

void RaceFinder::leave_loop() {
  levels_.pop_back();
  if (levels_.empty()) {
    states_.assign(states_.size(), {});
  }
}

const RaceFinder::Level* RaceFinder::find_conflict(Stamp earlier, Stamp later) {
  const Level* level = find_level(earlier);
  if (level == nullptr) {
    return nullptr;
  }
  if (states_[earlier.site()].root != states_[later.site()].root) {
    if (level->loop->stmt->marking == Marking::Parallel && overlaps_.empty()) {
      overlaps_.emplace(later.site(), Race{level->loop->stmt, earlier, later});
    }
    return nullptr;
  }
  const Site& first = sites_[earlier.site()];
  const Site& second = sites_[later.site()];
  const auto& accumulations = level->loop->promises->accumulations;
  if (accumulations.contains(first.stmt) || accumulations.contains(second.stmt)) {
    if (level->loop->stmt->marking == Marking::Parallel) {
      const int site = (accumulations.contains(first.stmt) ? earlier : later).site();
      accumulations_.try_emplace(site, Race{level->loop->stmt, earlier, later});
    }
    return nullptr;
  }
  // `simd` allows the dependences that lockstep keeps. One between equal indices runs both ways,
  // and one that runs up the body is never kept.
  const bool is_promised = level->loop->stmt->marking == Marking::Parallel ||
                           later.site() < earlier.site() ||
                           (first.index && second.index && same(first.index, second.index));
  return is_promised ? level : nullptr;
}

void RaceFinder::check_stores(Stamp earlier, Stamp later) {
  if (const Level* level = find_conflict(earlier, later)) {
    throw Race{level->loop->stmt, earlier, later};
  }
}

void RaceFinder::check_read(Stamp earlier, Stamp later, int store_site) {
  const Level* level = find_conflict(earlier, later);
  if (level == nullptr) {
    return;
  }
  const Race race{level->loop->stmt, earlier, later};
  const Promises& promises = *level->loop->promises;
  const Stmt* store = sites_[store_site].stmt;
  if (!promises.constant_stores.contains(store)) {
    SiteState& state = states_[store_site];
    if (!promises.marks.contains(store) || state.varies) {
      throw Race(race);
    }
    state.if_it_varies = state.if_it_varies.value_or(race);
  }
  benign_.try_emplace(store_site, race);
}

void RaceFinder::remember(Page& page, Trace trace, int64_t cell, Stamp stamp) const {
  if (stamp && !is_concurrent(page.stamp(trace, cell))) {
    page.set_stamp(trace, cell, stamp);
  }
}

void RaceFinder::read(const Access& access, Page& page, Page::Cells cells) {
  const Stamp now = access.stamp;
  states_[now.site()].root = access.root;
  for (int64_t cell = cells.first; cell < cells.end; cell++) {
    const Stamp change = page.stamp(Trace::Change, cell);
    check_read(change, now, change.site());
    if (!access.is_atomic) {
      const Stamp atomic = page.stamp(Trace::AtomicChange, cell);
      check_read(atomic, now, atomic.site());
    }
    remember(page, access.is_atomic ? Trace::AtomicRead : Trace::Read, cell, now);
  }
}

void RaceFinder::store(const Access& access, Page& page, Page::Cells cells, Scalar value,
                       bool changes) {
  const Stamp now = access.stamp;
  SiteState& state = states_[now.site()];
  state.root = access.root;
  state.varies = state.varies || state.value.value_or(value.u) != value.u;
  state.value = value.u;
  for (int64_t cell = cells.first; cell < cells.end; cell++) {
    const Stamp change = page.stamp(Trace::Change, cell);
    const Stamp keep = page.stamp(Trace::Keep, cell);
    const Stamp atomic = page.stamp(Trace::AtomicChange, cell);
    if (!changes) {
      check_stores(page.stamp(Trace::Displaced, cell), now);
      if (!access.is_atomic && sites_[atomic.site()].is_update) {
        check_stores(atomic, now);
      }
      remember(page, access.is_atomic ? Trace::AtomicKeep : Trace::Keep, cell, now);
      continue;
    }
    check_stores(change, now);
    check_stores(keep, now);
    if (!access.is_atomic) {
      check_stores(atomic, now);
      check_stores(page.stamp(Trace::AtomicKeep, cell), now);
      check_read(page.stamp(Trace::AtomicRead, cell), now, now.site());
    }
    check_read(page.stamp(Trace::Read, cell), now, now.site());
    remember(page, Trace::Displaced, cell, change.time() > keep.time() ? change : keep);
    if (access.is_atomic) {
      remember(page, Trace::AtomicChange, cell, now);
    } else {
      page.set_stamp(Trace::Change, cell, now);
    }
  }
  if (state.varies && state.if_it_varies) {
    throw Race(*state.if_it_varies);
  }
}

}  // namespace pp::compiler::checking
