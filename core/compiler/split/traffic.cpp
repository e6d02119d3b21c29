#include "split/traffic.hpp"

#include <perfport/split.h>

namespace pp::compiler::split {
namespace {

// What two ranks trade at once, which bounds the memory that packing takes.
constexpr int64_t kRoundBytes = int64_t{32} << 20;

// The host tends to read on from where it has.
constexpr int64_t kReadAheadBytes = 4096;

bool is_same(const pp_view& a, const pp_view& b) {
  return a.buffer == b.buffer && a.offset == b.offset;
}

Range shifted(const Range& range, uint64_t by) {
  return {range.begin + static_cast<int64_t>(by), range.end + static_cast<int64_t>(by)};
}

}  // namespace

bool Traffic::concerns(int from, int to) const {
  return team_.device(from) != nullptr || team_.device(to) != nullptr;
}

void Traffic::plan(int member, const pp_view& view, std::vector<Move>& moves) {
  if (ranks_.table() == nullptr) {
    moves.push_back({member, member, view, view});
  } else if (const auto known = directories_.find(view.buffer); known != directories_.end()) {
    known->second.fetch(bytes_of(view), member, [&](int owner, const Range& bytes) {
      if (concerns(owner, member)) {
        moves.push_back({owner, member, view_of(view.buffer, bytes), view_of(view.buffer, bytes)});
      }
    });
  }
}

void Traffic::wrote(int member, const pp_view& view) {
  if (ranks_.table() != nullptr && view.size > 0) {
    directories_[view.buffer].assign(bytes_of(view), member);
  }
}

// Enqueued before the work, so that they do not wait behind it.
void Traffic::copy_within(const std::vector<Move>& moves) const {
  for (const auto& [from, to, source, target] : moves) {
    if (team_.device(from) != nullptr && team_.device(to) != nullptr && !is_same(source, target)) {
      check(pp_buffer_copy(target, source, team_.device(from)));
    }
  }
}

void Traffic::overlap(const std::vector<Move>& moves, const std::function<void(int)>& work) {
  copy_within(moves);
  if (ranks_.table() != nullptr) {
    return exchange(moves, team_.device(ranks_.rank()), [&] { work(ranks_.rank()); });
  }
  const std::vector<int>& members = team_.own();
  const auto first_cpu =
      std::ranges::find_if(members, [&](int member) { return team_.traits(member).is_cpu; });
  std::for_each(members.begin(), first_cpu, work);
  for (const Move& move : moves) {
    check(pp_buffer_prefetch(move.target, team_.device(move.to)));
  }
  std::for_each(first_cpu, members.end(), work);
}

void Traffic::deliver(const std::vector<Move>& moves) {
  if (ranks_.table() != nullptr) {
    exchange(moves, nullptr, [] {});
  }
}

// Both ends of a move put each of its bytes in the same round.
std::vector<std::vector<pp_parcel>> Traffic::make_rounds(const std::vector<Move>& moves) const {
  std::vector<std::vector<pp_parcel>> rounds;
  std::map<std::pair<int, int>, int64_t> totals;
  for (const auto& [from, to, source, target] : moves) {
    const bool is_outgoing = from == ranks_.rank();
    const pp_view& view = is_outgoing ? source : target;
    int64_t& total = totals[{from, to}];
    for (Range rest = bytes_of(view); from != to && !rest.empty();) {
      const auto round = static_cast<size_t>(total / kRoundBytes);
      const int64_t size = std::min(rest.size(), kRoundBytes - total % kRoundBytes);
      rounds.resize(std::max(rounds.size(), round + 1));
      rounds[round].push_back({static_cast<uint32_t>(is_outgoing ? to : from), is_outgoing ? 1 : 0,
                               view_of(view.buffer, {rest.begin, rest.begin + size})});
      rest.begin += size;
      total += size;
    }
  }
  return rounds;
}

// A GPU takes its work before the host waits for what is being packed. A CPU needs the host for it.
void Traffic::exchange(const std::vector<Move>& moves, pp_device* device,
                       const std::function<void()>& work) {
  const pp_ranks& table = *ranks_.table();
  const bool is_cpu = team_.traits(ranks_.rank()).is_cpu;
  const std::vector<std::vector<pp_parcel>> rounds = make_rounds(moves);
  for (const std::vector<pp_parcel>& parcels : rounds) {
    const bool is_first = &parcels == rounds.data();
    check(table.pack(table.user, parcels.data(), parcels.size(), device));
    if (is_first && !is_cpu) {
      work();
    }
    check(table.send(table.user));
    if (is_first && is_cpu) {
      work();
    }
    check(table.finish(table.user));
  }
  if (rounds.empty()) {
    work();
  }
}

void Traffic::distribute(const pp_view& view, const Cuts& cuts) {
  std::vector<Move> moves;
  for (int rank = 0; rank < ranks_.count(); rank++) {
    plan(rank, view_of(view.buffer, shifted(part_of(cuts, rank), view.offset)), moves);
  }
  deliver(moves);
}

void Traffic::assume(const pp_view& view, const Cuts& cuts) {
  for (int rank = 0; rank < ranks_.count(); rank++) {
    wrote(rank, view_of(view.buffer, shifted(part_of(cuts, rank), view.offset)));
  }
}

// A block goes to the owner of its first byte. Those that everyone has are shared out evenly.
std::vector<std::pair<int, Range>> Traffic::deal(const pp_view& view, int64_t block) {
  const auto size = static_cast<int64_t>(view.size);
  if (ranks_.table() == nullptr || view.buffer == nullptr) {
    return {{0, {0, size}}};
  }
  const auto round_up = [&](int64_t offset) {
    return std::min((offset + block - 1) / block * block, size);
  };
  std::vector<std::pair<int, Range>> runs;
  directories_[view.buffer].for_each_owner(bytes_of(view), [&](int owner, const Range& bytes) {
    const int64_t begin = bytes.begin - static_cast<int64_t>(view.offset);
    const int sharers = owner == Directory::kEveryone ? ranks_.count() : 1;
    const auto cut = [&](int i) { return round_up(begin + bytes.size() * i / sharers); };
    for (int i = 0; i < sharers; i++) {
      runs.emplace_back(owner == Directory::kEveryone ? i : owner, Range{cut(i), cut(i + 1)});
    }
  });

  std::vector<Move> moves;

  for (const auto& [rank, run] : runs) {
    plan(rank, view_of(view.buffer, shifted(run, view.offset)), moves);
  }
  deliver(moves);
  return runs;
}

void Traffic::before_read(const pp_view& view) {
  const auto known = directories_.find(view.buffer);
  if (known == directories_.end() || view.size == 0) {
    return;
  }
  Range bytes = bytes_of(view);
  bool is_everywhere = true;
  known->second.for_each_owner(
      bytes, [&](int owner, const Range&) { is_everywhere &= owner == Directory::kEveryone; });
  if (is_everywhere) {
    return;
  }
  bytes.end = std::min(std::max(bytes.end, bytes.begin + kReadAheadBytes),
                       static_cast<int64_t>(pp_buffer_size(view.buffer)));
  std::vector<Move> moves;
  for (int rank = 0; rank < ranks_.count(); rank++) {
    plan(rank, view_of(view.buffer, bytes), moves);
  }
  deliver(moves);
  known->second.assign(bytes, Directory::kEveryone);
}

void Traffic::before_release(pp_buffer* buffer) {
  directories_.erase(buffer);
  homes_.erase(buffer);
  releases_++;
}

}  // namespace pp::compiler::split
