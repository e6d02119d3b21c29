#pragma once

#include <perfport/plugin.h>

#include <string>

#include "support/error.hpp"

namespace pp::runtime {

// Why a file cannot serve as a plugin, and what its user can do.
class Rejection : public Error {
 public:
  Rejection(const std::string& reason, const char* remedy)
      : Error(PP_ERROR_UNSUPPORTED, reason), remedy_(remedy) {}

  const char* remedy() const { return remedy_; }

 private:
  const char* remedy_;
};

constexpr const char* kAskTheAuthor = "report this to the plugin's author";
constexpr const char* kMoveItOut = "move it out of the plugin folder";

// Loads a plugin into this process for good, and returns its checked table.
pp_plugin load_plugin(const std::string& path);

// Whether it means something else where a device is named, so that no plugin may have it.
bool is_reserved_name(std::string_view name);

// The folder that holds this library's file, after following links.
std::string library_folder();

// Where pp-probe is installed.
std::string helper_path();

// A pp_bytes_sink whose `user` is a std::string.
void append_bytes(void* user, const void* data, size_t size);

// What a plugin last advised on this thread, or "".
const char* last_remedy();

}  // namespace pp::runtime
