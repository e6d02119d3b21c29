// The devices that share a call: several of this process, or one of each rank.
//
// Ranks run the same host code, and plan every member's work. So whatever they ask of a team must
// come out alike in all of them, and they must ask in the same order.
#pragma once

#include <functional>
#include <string>

#include "exec/range.hpp"
#include "split/ranks.hpp"

namespace pp::compiler::split {

struct Traits {
  uint64_t model = 0;  // equal for devices of one make and size
  pp_device_rates rates{};
  double capacity = 0;  // in bytes
  int64_t max_bindings = 0;
  bool has_fp64 = false;
  bool has_atomics64 = false;
  bool has_exact_fp = false;
  bool has_loose_fp = false;
  bool compiles = false;
  bool is_cpu = false;
  bool has_host = false;  // its process has a CPU device that compiles
  uint64_t machine = 0;
};

// What a split would take, beside its members' work.
struct Outlay {
  double bytes = 0;          // of the arrays
  double traded_bytes = 0;   // that a member fetches each time
  double repeats = 1;        // of the launch
  bool is_measured = false;  // so its code is ready
};

class Team {
 public:
  // `bytes` are those of the call's arrays.
  Team(pp_context* context, const char* name, Ranks ranks, double bytes);

  // Otherwise there is one device at most, and nothing to split.
  bool is_active() const { return size() > 1 || ranks_.table() != nullptr; }

  // Whether "all" has left devices out.
  bool has_dropped() const { return has_dropped_; }

  // Under "all", work is split only where that gains.
  bool is_optional() const { return is_optional_; }

  int size() const { return static_cast<int>(traits_.size()); }
  const Ranks& ranks() const { return ranks_; }
  const Traits& traits(int member) const { return traits_[member]; }
  bool is_uniform() const;
  std::string name(int member) const;
  int64_t max_bindings() const;  // 0 if there is no limit

  // The members of this process. CPUs come last, since a launch on one returns only at its end.
  const std::vector<int>& own() const { return own_; }
  pp_device* device(int member) const { return devices_[member]; }  // null for another rank's

  pp_device* host() const { return host_; }

  // Whether the members are CPUs of one machine, whose cores must make every copy too.
  bool shares_cores() const;

  // What `ask` gives for each member in turn, which must be equally many numbers.
  std::vector<double> collect(const std::function<std::vector<double>(int member)>& ask) const;

  // Why some member cannot run code that needs these. Empty if all can.
  std::string find_lack(const std::vector<pp_capability>& requirements) const;

  // The seconds that each member would take for all of the work: by its peak rates, or by the
  // kernel's launches on it. The latter is empty unless every member has had some.
  std::vector<double> estimate(const pp_work& work) const;
  std::vector<double> measure(pp_kernel* kernel, const pp_work& work) const;

  // Shares out `count` items, which take `bytes` in all, so that the members finish together.
  Cuts cut(int64_t count, std::vector<double> seconds, double bytes) const;

  bool fits_one(double bytes) const { return bytes <= traits_[0].capacity; }
  bool gains(const std::vector<double>& seconds, const Outlay& outlay) const;
  double link_seconds(double bytes) const;  // from one member to another

 private:
  void drop_slow_members(double bytes);

  Ranks ranks_;
  bool is_optional_ = false;
  bool has_dropped_ = false;
  std::vector<Traits> traits_;
  std::vector<pp_device*> devices_;
  std::vector<int> own_;
  pp_device* host_ = nullptr;
};

}  // namespace pp::compiler::split
