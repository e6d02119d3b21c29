// Asks plugins about their devices from other processes, since a driver can crash or hang, and
// starting one costs time and memory that a small job should not pay.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "discovery/record.hpp"

namespace pp::runtime {

// Long enough for a GPU driver's cold start, and short enough to wait for a hung one.
constexpr std::chrono::seconds kProbeDeadline{8};

// The helper answers on its own descriptor, because drivers write to stdout.
constexpr int kAnswerDescriptor = 3;

// Runs `helper` on all the plugins at once, and gives a record for each.
std::vector<PluginRecord> probe_plugins(const std::string& helper,
                                        const std::vector<std::string>& paths,
                                        std::chrono::milliseconds deadline = kProbeDeadline);

}  // namespace pp::runtime
