#include "target.hpp"

#include <algorithm>

namespace pp::hip {
namespace {

constexpr int64_t kMiB = 1 << 20;
constexpr int64_t kGiB = 1 << 30;

// What good kernels reach of the datasheet's figures. These, like the costs below, are guesses.
constexpr double kShareOfBandwidth = 0.8;
constexpr double kShareOfArithmetic = 0.75;

// Of the 4096 bytes for a kernel's arguments, the runtime takes up to 256 for itself.
constexpr int64_t kParameterBytes = 4096 - 256;

struct Family {
  std::string_view prefix;
  Card typical;
  double bytes_per_second;  // of that card. The runtime's memory clock means different things.
  double fp32_lanes;        // in a compute unit
  double fp64_lanes;
};

// The first match counts. From gfx10 on, the runtime counts compute units in pairs.
constexpr Family kFamilies[] = {
    {"gfx906", {60, 2560, 4 * kMiB, 16 * kGiB, 1'725'000}, 1.0e12, 64, 32},     // MI50
    {"gfx908", {120, 2560, 8 * kMiB, 32 * kGiB, 1'500'000}, 1.2e12, 64, 32},    // MI100
    {"gfx90a", {104, 2048, 8 * kMiB, 64 * kGiB, 1'700'000}, 1.6e12, 64, 64},    // MI210
    {"gfx94", {304, 2048, 4 * kMiB, 192 * kGiB, 2'100'000}, 5.3e12, 128, 64},   // MI300X
    {"gfx95", {256, 2048, 4 * kMiB, 288 * kGiB, 2'200'000}, 8.0e12, 128, 64},   // MI350X
    {"gfx10", {36, 2048, 4 * kMiB, 16 * kGiB, 2'250'000, 32}, 0.5e12, 128, 8},  // RX 6800 XT
    {"gfx1", {48, 2048, 6 * kMiB, 24 * kGiB, 2'500'000, 32}, 0.96e12, 128, 4},  // RX 7900 XTX
    {"gfx", {64, 2560, 4 * kMiB, 8 * kGiB, 1'500'000}, 0.48e12, 64, 4},         // Vega 64
};

const Family& family_of(const std::string& processor) {
  return *std::ranges::find_if(
      kFamilies, [&](const Family& family) { return processor.starts_with(family.prefix); });
}

// Generations up to 9 have three digits, and later ones four.
bool is_processor(std::string_view name) {
  return name.starts_with("gfx") && name.size() == (name.starts_with("gfx1") ? 7 : 6) &&
         name.find_first_not_of("0123456789abcdef", 3) == std::string_view::npos;
}

}  // namespace

Target::Target(std::string name)
    : name_(std::move(name)), processor_(name_.substr(0, name_.find(':'))) {
  std::string_view rest = std::string_view(name_).substr(processor_.size());
  for (const std::string feature : {":sramecc", ":xnack"}) {
    if (rest.starts_with(feature + '+') || rest.starts_with(feature + '-')) {
      features_.emplace_back(rest.substr(0, feature.size() + 1));
      rest.remove_prefix(feature.size() + 1);
    }
  }
  if (!is_processor(processor_) || !rest.empty()) {
    throw sdk::Error(PP_ERROR_INVALID_ARGUMENT,
                     "'" + name_ +
                         "' is not a HIP target, such as gfx906, gfx90a, gfx1030 or "
                         "gfx90a:sramecc+:xnack-");
  }
}

// Code that leaves a feature unsaid runs with it on or off.
std::vector<std::string> Target::more_general_names() const {
  if (features_.size() == 2) {
    return {processor_ + features_[1], processor_ + features_[0], processor_};
  }
  return features_.empty() ? std::vector<std::string>() : std::vector{processor_};
}

sdk::Description Target::describe(const Card& card) const {
  const Family& family = family_of(processor_);
  const auto units = static_cast<double>(card.compute_units);
  const double bytes = kShareOfBandwidth * family.bytes_per_second * units /
                       static_cast<double>(family.typical.compute_units);
  // A multiply-add is two operations.
  const double per_lane = kShareOfArithmetic * 2e3 * static_cast<double>(card.kilohertz) * units;
  return {
      .dialect = PP_DIALECT_HIP,
      .target = name_,
      .kind = PP_DEVICE_GPU,
      .memory_bytes = static_cast<uint64_t>(card.memory_bytes),
      .capabilities =
          {
              {PP_CAP_FP64, 1},
              {PP_CAP_ATOMICS64, 1},
              {PP_CAP_EXACT_FP, 1},
              {PP_CAP_SHUFFLE, 1},
              // Cards from gfx10 on can run either width, and hiprtc compiles for 32.
              {PP_CAP_SUBGROUP_WIDTH, std::min(card.wavefront, family.typical.wavefront)},
              {PP_CAP_COMPUTE_UNITS, card.compute_units},
              {PP_CAP_LANES_PER_UNIT, card.lanes_per_unit},
              {PP_CAP_MAX_GROUP_SIZE, card.max_group_size},
              {PP_CAP_SHARED_BYTES, card.shared_bytes},
              {PP_CAP_CACHE_BYTES, card.cache_bytes},
              {PP_CAP_MAX_ALLOCATION, card.memory_bytes},
              {PP_CAP_MAX_BINDINGS, (kParameterBytes - PP_MAX_SCALAR_BYTES) / sizeof(void*)},
              {PP_CAP_BYTES_PER_SECOND, static_cast<int64_t>(bytes)},
              {PP_CAP_FP32_PER_SECOND, static_cast<int64_t>(per_lane * family.fp32_lanes)},
              {PP_CAP_FP64_PER_SECOND, static_cast<int64_t>(per_lane * family.fp64_lanes)},
              {PP_CAP_LINK_BYTES_PER_SECOND, 10'000'000'000},
              {PP_CAP_LAUNCH_NS, 5'000},
              {PP_CAP_STARTUP_NS, 400'000'000},
              {PP_CAP_COMPILE_NS, 300'000'000},
          },
      .binary_targets = more_general_names(),
  };
}

sdk::Description describe_target(const std::string& name) {
  const Target target(name);
  sdk::Description description = target.describe(family_of(target.processor()).typical);
  description.name = "A typical " + target.processor();
  return description;
}

}  // namespace pp::hip
