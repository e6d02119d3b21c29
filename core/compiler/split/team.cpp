#include "split/team.hpp"

#include <perfport/split.h>
#include <sys/utsname.h>

#include <cmath>
#include <map>
#include <numeric>

#include "exec/provider.hpp"

namespace pp::compiler::split {
namespace {

// A device so much slower than the best adds less than waiting for it would cost.
constexpr double kLeastSpeed = 0.15;
constexpr double kLeastGain = 0.85;

constexpr double kJoiningSeconds = 0.5;  // to start a device, and to compile for it
constexpr double kMemberSeconds = 4e-5;  // that the host spends on one in each launch
constexpr double kLatencySeconds = 3e-5;
constexpr double kNetworkBytesPerSecond = 1e10;

Traits find_traits(pp_device* device) {
  const pp_device_info info = describe_device(device);
  const auto capability = [&](const char* name) { return pp_device_capability(device, name); };
  Traits traits{.rates = PP_INIT(pp_device_rates)};
  check(pp_device_get_rates(device, &traits.rates));
  traits.model = std::hash<std::string>()(
      cat(info.plugin, ' ', info.name, ' ', capability(PP_CAP_COMPUTE_UNITS)));
  const int64_t limit = capability(PP_CAP_MEMORY_LIMIT);
  traits.capacity = limit > 0 ? static_cast<double>(limit) : HUGE_VAL;
  traits.max_bindings = capability(PP_CAP_MAX_BINDINGS);
  traits.has_fp64 = capability(PP_CAP_FP64) != 0;
  traits.has_atomics64 = capability(PP_CAP_ATOMICS64) != 0;
  traits.has_exact_fp = capability(PP_CAP_EXACT_FP) != 0;
  traits.has_loose_fp = capability(PP_CAP_LOOSE_FP) != 0;
  traits.compiles = *info.no_compiler == '\0';
  traits.is_cpu = info.kind == PP_DEVICE_CPU;
  return traits;
}

pp_device* find_host(pp_context* context) {
  for (pp_device* device : list_devices(context)) {
    if (const pp_device_info info = describe_device(device);
        info.kind == PP_DEVICE_CPU && *info.no_compiler == '\0') {
      return device;
    }
  }
  return nullptr;
}

double time_for(double amount, double rate) {
  return rate > 0 ? amount / rate : 0;
}

// In proportion to the weights, but none over its limit unless all must be.
std::vector<double> share_out(std::vector<double> weights, const std::vector<double>& limits) {
  if (std::reduce(limits.begin(), limits.end()) <= 1) {
    return limits;
  }
  std::vector<double> shares(weights.size());
  for (double left = 1;;) {
    const double total = std::reduce(weights.begin(), weights.end());
    const double before = left;
    for (size_t i = 0; i < weights.size(); i++) {
      shares[i] = weights[i] > 0 ? before * weights[i] / total : shares[i];
      if (weights[i] > 0 && shares[i] > limits[i]) {
        shares[i] = limits[i];
        left -= limits[i];
        weights[i] = 0;
      }
    }
    if (left == before) {
      return shares;
    }
  }
}

}  // namespace

Team::Team(pp_context* context, const char* name, Ranks ranks, double bytes) : ranks_(ranks) {
  size_t count = 0;
  check(pp_context_find_devices(context, name, nullptr, 0, &count));
  if (count <= 1 && ranks.table() == nullptr) {
    return;
  }
  devices_ = find_devices(context, name);
  host_ = find_host(context);
  utsname system = {};
  uname(&system);
  for (pp_device* device : devices_) {
    traits_.push_back(find_traits(device));
    traits_.back().has_host = host_ != nullptr;
    traits_.back().machine = std::hash<std::string>()(system.nodename);
  }

  if (ranks.table() != nullptr) {
    if (count != 1) {
      throw Error(PP_ERROR_INVALID_ARGUMENT, "each rank of a job must name one device");
    }
    traits_ = ranks.gather(traits_);
    devices_.resize(ranks.count());
    std::swap(devices_[0], devices_[ranks.rank()]);
    own_ = {ranks.rank()};
    return;
  }

  pp_device* first = nullptr;
  check(pp_context_find_device(context, name, &first));
  is_optional_ = first == nullptr;
  if (is_optional_) {
    drop_slow_members(bytes);
  }
  own_.resize(devices_.size());
  std::iota(own_.begin(), own_.end(), 0);
  std::ranges::stable_sort(own_, {}, [&](int member) { return traits_[member].is_cpu; });
}

// The slow ones stay only if the others have no room.
void Team::drop_slow_members(double bytes) {
  const pp_device_rates best = traits_[0].rates;
  double room = 0;
  size_t kept = 0;
  for (size_t i = 0; i < traits_.size(); i++) {
    const pp_device_rates& own = traits_[i].rates;
    if (room < bytes || own.bytes_per_second >= kLeastSpeed * best.bytes_per_second) {
      room += traits_[i].capacity;
      traits_[kept] = traits_[i];
      devices_[kept++] = devices_[i];
    }
  }
  has_dropped_ = kept < traits_.size();
  traits_.resize(kept);
  devices_.resize(kept);
}

bool Team::is_uniform() const {
  return std::ranges::count(traits_, traits_[0].model, &Traits::model) == size();
}

bool Team::shares_cores() const {
  return std::ranges::all_of(traits_, [&](const Traits& each) {
    return each.is_cpu && each.machine == traits_[0].machine;
  });
}

std::string Team::name(int member) const {
  return ranks_.table() != nullptr ? cat("rank ", member) : describe_device(devices_[member]).id;
}

int64_t Team::max_bindings() const {
  int64_t least = 0;
  for (const Traits& each : traits_) {
    least = least == 0 || (each.max_bindings > 0 && each.max_bindings < least) ? each.max_bindings
                                                                               : least;
  }
  return least;
}

std::vector<double> Team::collect(const std::function<std::vector<double>(int)>& ask) const {
  std::vector<double> answers;
  for (int member = 0; member < size(); member++) {
    if (devices_[member] != nullptr) {
      std::ranges::copy(ask(member), std::back_inserter(answers));
    }
  }
  return ranks_.gather(answers);
}

std::string Team::find_lack(const std::vector<pp_capability>& requirements) const {
  for (int member = 0; member < size(); member++) {
    const Traits& own = traits_[member];
    if (!own.compiles) {
      return name(member) + " has no compiler";
    }
    for (const auto& [wanted, value] : requirements) {
      const std::string_view what = wanted;
      if (value != 0 && !(what == PP_CAP_FP64        ? own.has_fp64
                          : what == PP_CAP_ATOMICS64 ? own.has_atomics64
                          : what == kCarefulFp       ? !(own.has_loose_fp && is_optional_)
                                                     : own.has_exact_fp)) {
        return cat(name(member), " lacks ", what);
      }
    }
  }
  return "";
}

std::vector<double> Team::estimate(const pp_work& work) const {
  std::vector<double> seconds;
  for (const Traits& each : traits_) {
    seconds.push_back(
        std::max({time_for(work.bytes, each.rates.bytes_per_second),
                  time_for(work.operations, each.rates.fp32_per_second),
                  time_for(work.fp64_operations, each.rates.fp64_per_second), 1e-12}));
  }
  return seconds;
}

std::vector<double> Team::measure(pp_kernel* kernel, const pp_work& work) const {
  std::vector<double> seconds = collect([&](int member) {
    std::vector<double> own(1);
    check(pp_kernel_predict(kernel, devices_[member], &work, own.data()));
    return own;
  });
  return std::ranges::min(seconds) > 0 ? seconds : std::vector<double>();
}

Cuts Team::cut(int64_t count, std::vector<double> seconds, double bytes) const {
  // What differs between devices of one model is noise, and following it would move data.
  std::map<uint64_t, std::pair<double, int>> models;
  for (int member = 0; member < size(); member++) {
    auto& [total, members] = models[traits_[member].model];
    total += seconds[member];
    members++;
  }
  constexpr double kRoomForHalos = 0.9;
  std::vector<double> limits;
  for (int member = 0; member < size(); member++) {
    const auto& [total, members] = models[traits_[member].model];
    seconds[member] = members / total;
    limits.push_back(kRoomForHalos * traits_[member].capacity / std::max(bytes, 1.0));
  }
  const std::vector<double> shares = share_out(std::move(seconds), limits);

  const double scale = static_cast<double>(count) / std::reduce(shares.begin(), shares.end());
  const int64_t least = count >= size() ? 1 : 0;
  Cuts cuts = {0};
  double sum = 0;
  for (int member = 0; member < size(); member++) {
    sum += shares[member];
    cuts.push_back(std::clamp<int64_t>(std::llround(sum * scale), cuts.back() + least,
                                       count - least * (size() - 1 - member)));
  }
  cuts.back() = count;
  return cuts;
}

bool Team::gains(const std::vector<double>& seconds, const Outlay& outlay) const {
  double speed = 0;
  for (const double each : seconds) {
    speed += 1 / each;
  }
  const double once = link_seconds(outlay.bytes) / size() +
                      (outlay.is_measured ? 0 : kJoiningSeconds * (size() - 1));
  const double together = 1 / speed + kMemberSeconds * size() + link_seconds(outlay.traded_bytes) +
                          once / std::max(outlay.repeats, 1.0);
  return together < kLeastGain * std::ranges::min(seconds);
}

double Team::link_seconds(double bytes) const {
  double slowest = ranks_.table() != nullptr ? bytes / kNetworkBytesPerSecond : 0;
  for (const Traits& each : traits_) {
    slowest = std::max(slowest, time_for(bytes, each.rates.upload_bytes_per_second));
  }
  return kLatencySeconds + slowest;
}

}  // namespace pp::compiler::split
