// The runtime's pure parts: range sets, ranking, placement and the disk cache.
#include <bitset>
#include <random>

#include "discovery/ranking.hpp"
#include "fixture.hpp"
#include "memory/range_set.hpp"
#include "support/arena.hpp"
#include "support/disk_cache.hpp"

namespace pp::test {
namespace {

using namespace pp::runtime;
namespace fs = std::filesystem;

TEST(RangeSet, AgreesWithABitmap) {
  constexpr uint64_t kSize = 48;
  std::mt19937 random(1);
  const auto random_range = [&] {
    const uint64_t begin = random() % kSize;
    return Range{begin, std::min<uint64_t>(kSize, begin + random() % 12)};
  };
  const auto bits = [](Range range) { return (1ULL << range.end) - (1ULL << range.begin); };
  RangeSet set;
  uint64_t model = 0;
  for (int round = 0; round < 5000; ++round) {
    const Range changed = random_range();
    if (random() % 2 == 0) {
      set.add(changed);
      model |= bits(changed);
    } else {
      set.remove(changed);
      model &= ~bits(changed);
    }
    const Range asked = round % 2 == 0 ? random_range() : Range{0, kSize};
    uint64_t parts = 0;
    uint64_t gaps = 0;
    set.for_each_part(asked, [&](Range part) { parts += bits(part); });
    set.for_each_gap(asked, [&](Range gap) { gaps += bits(gap); });
    ASSERT_EQ(parts, model & bits(asked));
    ASSERT_EQ(gaps, ~model & bits(asked));
    ASSERT_EQ(set.contains(asked), gaps == 0);
    ASSERT_EQ(set.overlaps(asked), parts != 0);
    ASSERT_EQ(set.count(asked), std::bitset<64>(parts).count());
  }
}

DeviceRecord card(const char* uuid, const char* pci_address, int64_t startup_ns = 1) {
  return {.uuid = uuid,
          .pci_address = pci_address,
          .kind = PP_DEVICE_GPU,
          .capabilities = {{PP_CAP_BYTES_PER_SECOND, 100}, {PP_CAP_STARTUP_NS, startup_ns}}};
}

// Such as "a0 b0 | a1": the routes of each piece of hardware.
std::string ranking_of(const std::vector<DeviceRecord>& a, const std::vector<DeviceRecord>& b) {
  const std::vector<Plugin> plugins{{"a", {.devices = a}}, {"b", {.devices = b}}};
  std::string text;
  for (const std::vector<Route>& routes : rank_hardware(plugins)) {
    text += text.empty() ? "" : " |";
    for (const Route& route : routes) {
      text += " " + route.plugin->path + std::to_string(route.index);
    }
  }
  return text.substr(1);
}

TEST(Ranking, MergesByUuidAndThenByAddress) {
  EXPECT_EQ(ranking_of({card("1", "x")}, {card("1", "y")}), "a0 b0");
  EXPECT_EQ(ranking_of({card("1", "x")}, {card("2", "x")}), "a0 | b0");
  EXPECT_EQ(ranking_of({card("1", "x"), card("2", "y")}, {card("", "y")}), "a0 | a1 b0");
}

TEST(Ranking, KeepsEqualCardsApart) {
  EXPECT_EQ(ranking_of({card("", ""), card("", "")}, {card("", "")}), "a0 | a1 | b0");
  EXPECT_EQ(ranking_of({card("", "x"), card("", "x")}, {}), "a0 | a1");
}

TEST(Ranking, PutsFastHardwareAndQuickRoutesFirst) {
  const DeviceRecord cpu{.kind = PP_DEVICE_CPU};
  EXPECT_EQ(ranking_of({cpu, card("1", "", 600)}, {card("1", "", 200), cpu}), "b0 a1 | a0 b1");
}

TEST(Ranking, ALaterRouteToACardTakesTheFirstOnesBandwidth) {
  const auto with_rate = [](DeviceRecord record, int64_t rate) {
    record.capabilities[PP_CAP_BYTES_PER_SECOND] = rate;
    return record;
  };
  const DeviceRecord cpu{.kind = PP_DEVICE_CPU};
  std::vector<Plugin> plugins{{"a", {.devices = {with_rate(cpu, 9), card("1", "", 200)}}},
                              {"b",
                               {.devices = {with_rate(cpu, 6), with_rate(card("1", "", 600), 40),
                                            with_rate(card("2", ""), 30)}}}};
  share_bandwidth(plugins);
  std::vector<int64_t> rates;
  for (const DeviceRecord& record : plugins[1].record.devices) {
    rates.push_back(record.capability(PP_CAP_BYTES_PER_SECOND));
  }
  EXPECT_EQ(rates, (std::vector<int64_t>{6, 100, 30}));
}

TEST(Arena, KeepsListsApartPastTheEndOfItsStack) {
  Arena arena;
  std::vector<std::span<uint64_t>> lists;
  for (uint64_t size = 0; size < 200; ++size) {
    std::ranges::fill(lists.emplace_back(arena.take<uint64_t>(size)), size);
  }
  for (uint64_t size = 0; size < 200; ++size) {
    EXPECT_EQ(static_cast<uint64_t>(std::ranges::count(lists[size], size)), size);
  }
}

std::vector<fs::path> files_under(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) {
      files.push_back(entry.path());
    }
  }
  return files;
}

TEST(DiskCache, KeysKeepTheirFieldsApart) {
  EXPECT_NE(CacheKey("k").add("ab").add("c").digest(), CacheKey("k").add("a").add("bc").digest());
}

TEST(DiskCache, EveryDamageIsAMiss) {
  const TempDir dir;
  const DiskCache cache(dir.path());
  const CacheKey key("k");
  cache.store(key, "payload");
  ASSERT_EQ(cache.load(key), "payload");
  const fs::path entry = files_under(dir.path()).at(0);
  const std::string good = read_file(entry);
  for (size_t i = 0; i < good.size(); ++i) {
    write_file(entry, good.substr(0, i));
    EXPECT_EQ(cache.load(key), std::nullopt);
    write_file(entry, std::string(good).replace(i, 1, "?"));
    EXPECT_EQ(cache.load(key), std::nullopt);
  }
}

TEST(DiskCache, IsPrivateToItsUser) {
  const TempDir dir;
  const DiskCache cache(dir / "new/cache");
  cache.store(CacheKey("k"), "payload");
  const fs::path entry = files_under(dir.path()).at(0);
  EXPECT_EQ(fs::status(dir / "new/cache").permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::status(entry).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  fs::permissions(entry, fs::perms::others_write, fs::perm_options::add);
  EXPECT_EQ(cache.load(CacheKey("k")), std::nullopt);
}

TEST(DiskCache, StaysWithinItsCapacity) {
  const TempDir dir;
  constexpr uint64_t kCapacity = 64'000;
  const DiskCache cache(dir.path(), kCapacity);
  for (int i = 0; i < 300; ++i) {
    cache.store(CacheKey(std::to_string(i)), std::string(900, 'x'));
  }
  uint64_t total = 0;
  for (const fs::path& file : files_under(dir.path())) {
    total += fs::file_size(file);
  }
  EXPECT_LE(total, kCapacity);
  EXPECT_GT(total, kCapacity / 2);
}

TEST(DiskCache, AFailedRenameLeavesNothingBehind) {
  const TempDir dir;
  const DiskCache cache(dir.path());
  cache.store(CacheKey("k"), "payload");
  const fs::path entry = files_under(dir.path()).at(0);
  fs::remove(entry);
  fs::create_directory(entry);
  cache.store(CacheKey("k"), "payload");
  EXPECT_EQ(cache.load(CacheKey("k")), std::nullopt);
  EXPECT_TRUE(files_under(dir.path()).empty());
}

}  // namespace
}  // namespace pp::test
