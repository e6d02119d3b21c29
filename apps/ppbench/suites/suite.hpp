#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <optional>
#include <string>
#include <vector>

#include "harness/report.hpp"
#include "harness/runtime.hpp"

namespace pp::bench {

struct Settings {
  std::vector<std::string> filters;
  int shrink = 0;  // How many times the arrays are halved.
  int max_samples = 100;
  bool names_devices = false;
  std::optional<double> tune_seconds;  // Each suite has its own default.
  std::vector<std::string> sides;
  std::string openblas;
  std::string python;
  bool explains = false;
};

// Set by SIGINT and SIGTERM. No further case is then wanted, and those so far are reported.
inline std::atomic<bool> is_cut_short = false;

// What a suite is given.
struct Run {
  std::string suite;
  const Settings& settings;
  pp_context* context;
  const std::vector<Device>& devices;
  Report& report;

  bool wants(const std::string& name) const {
    const auto matches = [&](const std::string& text) {
      return name.find(text) != std::string::npos;
    };
    return !is_cut_short &&
           (settings.filters.empty() || std::ranges::any_of(settings.filters, matches));
  }

  // A failure is reported, and the suite goes on.
  template <typename Body>
  void attempt(const std::string& what, Body body) const {
    try {
      body();
    } catch (const std::exception& error) {
      report.add_error(suite + " " + what + ": " + error.what());
    }
  }

  // A failure on one device is reported, and the others are still measured.
  template <typename Body>
  void for_each_device(Body body) const {
    for (const Device& device : devices) {
      attempt("on " + device.id, [&] { body(device); });
    }
  }
};

void run_stream(const Run& run);
void run_launch(const Run& run);
void run_matvec(const Run& run);
void run_placement(const Run& run);
void run_kernels(const Run& run);
void run_apps(const Run& run);
void run_stencil(const Run& run);
void run_algorithms(const Run& run);
void run_split(const Run& run);
void run_python(const Run& run);
void run_front_end(const Run& run);

}  // namespace pp::bench
