#pragma once

#include <perfport/plugin.h>

#include <string>

namespace pp::runtime {

// Loads a plugin into this process for good, and returns its checked table.
pp_plugin load_plugin(const std::string& path);

// The folder that holds this library's file, after following links.
std::string library_folder();

// A pp_bytes_sink whose `user` is a std::string.
void append_bytes(void* user, const void* data, size_t size);

// What a plugin last advised on this thread, or "".
const char* last_remedy();

}  // namespace pp::runtime
