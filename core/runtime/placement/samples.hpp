// The latest few measurements of one quantity. Plain bytes, since they are stored as they are.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

namespace pp::runtime {

class Samples {
 public:
  // With so many, the median outvotes one bad sample.
  static constexpr uint32_t kEnough = 3;

  uint32_t count() const { return count_; }
  bool is_enough() const { return count_ >= kEnough; }
  // The median, or the lower of two: noise only ever adds time.
  double value() const { return value_; }
  double least() const { return *std::min_element(latest_.begin(), latest_.begin() + count_); }
  double value_or(double otherwise) const { return count_ != 0 ? value_ : otherwise; }

  void add(double sample) {
    std::shift_right(latest_.begin(), latest_.end(), 1);
    latest_[0] = static_cast<float>(sample);
    count_ = std::min<uint32_t>(count_ + 1, latest_.size());
    Window sorted = latest_;
    std::ranges::sort(sorted.begin(), sorted.begin() + count_);
    value_ = sorted[(count_ - 1) / 2];
  }

  void scale(double factor) {
    for (float& each : latest_) {
      each = static_cast<float>(each * factor);
    }
    value_ = static_cast<float>(value_ * factor);
  }

  bool is_sound() const {
    const auto is_time = [](float each) { return std::isfinite(each) && each >= 0; };
    return count_ <= latest_.size() && is_time(value_) && std::ranges::all_of(latest_, is_time);
  }

 private:
  using Window = std::array<float, 5>;

  Window latest_{};  // newest first
  float value_ = 0;
  uint32_t count_ = 0;
};

}  // namespace pp::runtime
