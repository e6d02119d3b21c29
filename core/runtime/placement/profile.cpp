#include "placement/profile.hpp"

namespace pp::runtime {
namespace {

// Until it is measured: a launch and the wait for it cost about this many launches.
constexpr double kLaunchesPerRoundTrip = 3;
// A CPU's last cache, against its memory.
constexpr double kCacheSpeedUp = 2;

double transfer(const Profile& profile, const Link& link, double bytes, double latency) {
  if (bytes <= 0 || profile.model.in_place) {
    return 0;
  }
  const double seconds = link.seconds(bytes);
  return seconds >= 0 ? seconds : latency + bytes / profile.model.link_bytes_per_second;
}

// The first time often pays for much else, and too high a figure would never be measured again.
double one_off(const Samples& samples, double stated) {
  if (samples.count() == 0) {
    return stated;
  }
  return samples.is_enough() ? samples.value() : std::min(samples.least(), stated);
}

}  // namespace

void Link::add(double bytes, double seconds) {
  const size_t index = std::ilogb(std::max(bytes, 1.0)) / 2;
  Point& point = points_[std::min(index, points_.size() - 1)];
  // The point moves to the size in use, which then depends on no neighbour's older figure.
  if (const double expected = this->seconds(bytes); expected > 0 && point.seconds.value() > 0) {
    point.seconds.scale(expected / point.seconds.value());
  }
  point.bytes = static_cast<float>(std::max(bytes, 1.0));
  point.seconds.add(seconds);
}

double Link::seconds(double bytes) const {
  const Point* below = nullptr;
  for (const Point& point : points_) {
    if (point.seconds.count() == 0) {
      continue;
    }
    if (point.bytes < bytes) {
      below = &point;
    } else if (below == nullptr) {
      return point.seconds.value();
    } else {
      return std::lerp(below->seconds.value(), point.seconds.value(),
                       (bytes - below->bytes) / (point.bytes - below->bytes));
    }
  }
  // The time of a small transfer says nothing of the link's rate.
  constexpr double kLeastForRate = 1 << 20;
  if (below == nullptr || (below->bytes < kLeastForRate && bytes > 4 * below->bytes)) {
    return -1;
  }
  return below->seconds.value() * bytes / below->bytes;
}

bool Link::is_sound() const {
  return std::ranges::all_of(points_, [](const Point& point) {
    return point.seconds.is_sound() && std::isfinite(point.bytes) &&
           (point.seconds.count() == 0 || point.bytes >= 1);
  });
}

bool Calibration::is_sound() const {
  return std::ranges::all_of(
             std::array{launch, round_trip, empty_span, seconds_per_byte, startup, compile},
             &Samples::is_sound) &&
         upload.is_sound() && download.is_sound();
}

double Profile::round_trip() const {
  const double guess = (model.in_place ? 1 : kLaunchesPerRoundTrip) * model.launch_seconds;
  return std::max(measured.round_trip.value_or(guess), launch());
}

double Profile::startup() const {
  return one_off(measured.startup, model.startup_seconds);
}

double Profile::compile() const {
  return one_off(measured.compile, model.compile_seconds);
}

double Profile::empty_span() const {
  return measured.empty_span.value_or(model.in_place ? 0 : model.launch_seconds);
}

double Profile::bytes_per_second() const {
  const double seconds = measured.seconds_per_byte.value();
  return seconds > 0 ? 1 / seconds : model.bytes_per_second;
}

double Profile::upload(double bytes) const {
  return transfer(*this, measured.upload, bytes, launch());
}

double Profile::download(double bytes) const {
  return transfer(*this, measured.download, bytes, round_trip());
}

double Profile::download_after_wait(double bytes) const {
  const double seconds = download(bytes);
  return std::max(seconds - (round_trip() - launch()), seconds / 2);
}

double Profile::roofline(const pp_work& work) const {
  const bool is_cached = model.in_place && work.bytes <= cache_bytes / 2;
  const double memory = work.bytes / (bytes_per_second() * (is_cached ? kCacheSpeedUp : 1));
  const double arithmetic =
      work.operations / model.fp32_per_second + work.fp64_operations / model.fp64_per_second;
  const double seconds = std::max(memory, arithmetic);
  const bool is_narrow = work.parallelism > 0 && work.parallelism < model.lanes;
  const double shared =
      is_narrow ? seconds * model.lanes / std::max(work.parallelism, 1.0) : seconds;
  if (!model.in_place) {
    return shared;
  }
  // A CPU's stated launch cost includes waking its threads, which small work does without.
  const double waking = std::max(model.launch_seconds - launch(), 0.0);
  return std::min(shared + waking, seconds * model.lanes);
}

}  // namespace pp::runtime
