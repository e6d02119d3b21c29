// Asks plugins about their devices from other processes, since a driver can crash or hang, and
// starting one costs time and memory that a small job should not pay.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <span>
#include <string>
#include <vector>

#include "discovery/record.hpp"
#include "support/descriptor.hpp"

namespace pp::runtime {

// Long enough for a GPU driver's cold start, and short enough to wait for a hung one.
constexpr std::chrono::milliseconds kProbeDeadline{8000};

// The helper answers on its own descriptor, because drivers write to stdout.
constexpr int kAnswerDescriptor = 3;

// One run of pp-probe, which starts at once. probe_main.cpp lists the commands.
class Probe {
 public:
  explicit Probe(std::vector<std::string> command);

  // Waits for them all, ends them, and gives a record for each. The deadline counts from the
  // first one's start.
  static std::vector<PluginRecord> collect(std::span<Probe> probes,
                                           std::chrono::milliseconds deadline = kProbeDeadline);

 private:
  using Clock = std::chrono::steady_clock;

  void receive();
  PluginRecord conclude(Clock::time_point give_up);
  std::string stop(Clock::time_point give_up) const;

  Clock::time_point started_ = Clock::now();
  pid_t pid_ = 0;
  Descriptor pipe_;  // closed once there is no more to read
  std::string received_;
  PluginRecord latest_;
};

// The helper's side. It reports before each step that could be its last, and then with no `step`.
void send_report(const PluginRecord& record);

}  // namespace pp::runtime
