// The checks between a device's cached description and its driver in this process.
#pragma once

#include <perfport/plugin.h>

#include <chrono>

#include "discovery/probe.hpp"
#include "discovery/ranking.hpp"
#include "support/disk_cache.hpp"

namespace pp::runtime {

// Fails if opening the device crashes or hangs the helper. That is tried only for a device that was
// chosen, and not while probing: a GPU's context takes time and memory, and the card may be
// another user's. The drivers that this process has started start there first, since two that
// share a library can abort together, as Debian's ROCm and PoCL do.
void try_start_in_helper(const Route& route, const DiskCache& disk, const std::string& helper,
                         std::chrono::milliseconds deadline = kProbeDeadline);

// The index that the described device has in this process, whose driver may have read other
// variables than the helper's did. Fails if the device is not there.
uint32_t locate_device(const Route& route, const pp_plugin& plugin, const DiskCache& disk);

}  // namespace pp::runtime
