// Finds the plugin files and learns what each offers, without loading any into this process.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "discovery/mask.hpp"
#include "discovery/record.hpp"
#include "support/disk_cache.hpp"

namespace pp::runtime {

constexpr std::string_view kEveryPlugin = "*";

// Every *.so in the folders, in order. A cached failure of the plugin named `wanted` is not
// believed, nor is any if no plugin is usable: the caller is about to fail, so it can wait. With
// kEveryPlugin no cached answer is, and only then is a plugin that keeps hanging waited for again.
std::vector<Plugin> discover_plugins(const std::vector<std::string>& folders, const Mask& mask,
                                     const DiskCache& disk, std::string_view wanted);

}  // namespace pp::runtime
