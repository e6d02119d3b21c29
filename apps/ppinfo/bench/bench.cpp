#include "ppinfo/bench/bench.hpp"

#include <algorithm>
#include <limits>

#include "common/median.hpp"
#include "ppinfo/bench/rig.hpp"

namespace pp::apps {
namespace {

using Words = std::vector<uint32_t>;

// These must suit kernels/bench.*. A wide lane has twelve of the widest vectors.
constexpr int64_t kWordsPerLane = 4;
constexpr int64_t kWordsPerWideLane = 16'384;
constexpr int64_t kChains = 12;
constexpr int64_t kWidestVector = 16;
constexpr int32_t kRounds = 8192;

constexpr int64_t kArrayBytes = 256 << 20;
constexpr int kTransfers = 5;

uint32_t scrambled(size_t index, uint32_t seed) {
  return static_cast<uint32_t>((index + seed) * 0x9e3779b97f4a7c15 >> 32);
}

template <typename T, typename Element>
std::vector<T> tabulate(size_t count, const Element& element) {
  std::vector<T> values(count);
  for (size_t i = 0; i < count; ++i) {
    values[i] = static_cast<T>(element(i));
  }
  return values;
}

template <typename T, typename Element>
void verify(const T* values, size_t count, const std::string& what, const Element& expected) {
  for (size_t i = 0; i < count; ++i) {
    if (values[i] != static_cast<T>(expected(i))) {
      throw std::runtime_error("a wrong result in measuring " + what + ", at element " +
                               std::to_string(i));
    }
  }
}

// y += x, over and over, keeping count so that the result can be checked.
class Sums {
 public:
  Sums(const Rig& rig, int64_t words)
      : rig_(rig),
        words_(words),
        per_lane_(rig.has_wide_lanes() ? std::min(kWordsPerWideLane, words) : kWordsPerLane),
        add_(rig.kernel("add")),
        x_(rig.upload(tabulate<uint32_t>(words, term))) {}

  Words first_values() const { return tabulate<uint32_t>(words_, first); }
  double bytes() const { return static_cast<double>(words_ * sizeof(uint32_t)); }

  void add(const Buffer& y) {
    rig_.launch(add_, y, x_, {words_, per_lane_});
    ++count_;
  }

  // One lane that does nothing, but needs all of y on the device.
  void touch(const Buffer& y) const { rig_.launch(add_, y, x_, {0, per_lane_}); }

  void verify_sums(const uint32_t* y, const std::string& what) const {
    verify(y, words_, what, [&](size_t i) { return first(i) + count_ * term(i); });
  }

 private:
  static uint32_t first(size_t index) { return scrambled(index, 1); }
  static uint32_t term(size_t index) { return scrambled(index, 77); }

  const Rig& rig_;
  int64_t words_;
  int64_t per_lane_;
  Kernel add_;
  Buffer x_;
  uint32_t count_ = 0;
};

// Well past the cache, where the device has the room.
int64_t large_array_words(const Rig& rig) {
  const int64_t bytes = std::min({std::max(kArrayBytes, 2 * rig.capability(PP_CAP_CACHE_BYTES)),
                                  static_cast<int64_t>(rig.memory_bytes() / 8),
                                  rig.capability(PP_CAP_MAX_ALLOCATION)});
  return std::max<int64_t>(bytes / 4 / kWordsPerWideLane, 1) * kWordsPerWideLane;
}

double estimate(const Rig& rig, const char* capability) {
  return static_cast<double>(rig.capability(capability));
}

// With `wait`, the host waits for each launch.
double seconds_per_add(const Rig& rig, Sums sums, bool wait, const std::string& what) {
  const Buffer y = rig.upload(sums.first_values());
  const double seconds = rig.seconds_each([&] {
    sums.add(y);
    if (wait) {
      rig.finish();
    }
  });
  sums.verify_sums(Mapping(whole(y), PP_ACCESS_READ).data<uint32_t>(), what);
  return seconds;
}

Measurement bandwidth(const Rig& rig) {
  Sums sums(rig, large_array_words(rig));
  const double bytes = 3 * sums.bytes();
  return {"bandwidth", "B/s", bytes / seconds_per_add(rig, std::move(sums), false, "bandwidth"),
          estimate(rig, PP_CAP_BYTES_PER_SECOND)};
}

template <typename T>
Measurement arithmetic(const Rig& rig, const char* name, const char* entry, const char* rate) {
  if (sizeof(T) == sizeof(double) && rig.capability(PP_CAP_FP64) == 0) {
    return {name, "op/s", 0, 0, "the device has no fp64"};
  }
  // Several times what the device holds at once, so that the last groups matter little.
  const int64_t resident = rig.capability(PP_CAP_LANES_PER_UNIT) / rig.group_size();
  const int64_t groups_per_unit = rig.has_wide_lanes() ? 64 : 4 * std::max<int64_t>(resident, 1);
  const int64_t units = std::max<int64_t>(rig.capability(PP_CAP_COMPUTE_UNITS), 1);
  const int64_t per_lane = rig.has_wide_lanes() ? kChains * kWidestVector : kChains;
  const int64_t n = units * groups_per_unit * rig.group_size() * per_lane;

  const auto start = [](size_t i) { return scrambled(i, 5) >> 12; };  // Sums stay exact in a float.
  const Buffer x = rig.upload(tabulate<T>(n, start));
  const Buffer y = rig.upload(std::vector<T>(n, std::numeric_limits<T>::quiet_NaN()));
  const Kernel kernel = rig.kernel(entry);
  const double seconds = rig.seconds_each([&] {
    rig.launch(kernel, y, x, {n, per_lane, kRounds});
  });
  verify(Mapping(whole(y), PP_ACCESS_READ).data<T>(), n, name,
         [&](size_t i) { return start(i) + kRounds; });
  return {name, "op/s", 2.0 * kRounds * static_cast<double>(n) / seconds, estimate(rig, rate)};
}

// Of a program's own array, which is not pinned: lent, used on the device, and taken back.
std::pair<Measurement, Measurement> transfers(const Rig& rig) {
  if (rig.capability(PP_CAP_HOST_MEMORY) != 0) {
    const std::string reason = "it works on host memory in place";
    return {{"upload", "B/s", 0, 0, reason}, {"download", "B/s", 0, 0, reason}};
  }
  Sums sums(rig, large_array_words(rig));
  Words host = sums.first_values();
  std::vector<double> up;
  std::vector<double> down;
  for (int round = 0; round < kTransfers; ++round) {
    Buffer y = rig.lend(host);
    up.push_back(seconds_for([&] {
      sums.touch(y);
      rig.finish();
    }));
    sums.add(y);
    rig.finish();
    down.push_back(seconds_for([&] { check(pp_buffer_release(y.release())); }));
  }
  sums.verify_sums(host.data(), "transfers");
  const double link = estimate(rig, PP_CAP_LINK_BYTES_PER_SECOND);
  return {{"upload", "B/s", sums.bytes() / median(up), link},
          {"download", "B/s", sums.bytes() / median(down), link}};
}

}  // namespace

std::vector<Measurement> measure_device(const std::string& id) {
  const Rig rig(id);
  const auto tiny_launch = [&](bool wait) {
    return seconds_per_add(rig, Sums(rig, kWordsPerLane), wait, "launches");
  };
  const auto [upload, download] = transfers(rig);
  return {bandwidth(rig),
          arithmetic<float>(rig, "fp32", "count_up32", PP_CAP_FP32_PER_SECOND),
          arithmetic<double>(rig, "fp64", "count_up64", PP_CAP_FP64_PER_SECOND),
          upload,
          download,
          {"launch", "s", tiny_launch(false), 1e-9 * estimate(rig, PP_CAP_LAUNCH_NS)},
          {"round_trip", "s", tiny_launch(true)}};
}

}  // namespace pp::apps
