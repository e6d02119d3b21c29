// What things cost on one device: as measured, and until then as its plugin says.
#pragma once

#include <perfport/core.h>

#include <array>

#include "device/device_model.hpp"
#include "placement/samples.hpp"

namespace pp::runtime {

// Transfer times in one direction, by size.
class Link {
 public:
  void add(double bytes, double seconds);
  // Interpolated between the sizes that were measured. Negative if those say nothing of it.
  double seconds(double bytes) const;
  bool is_sound() const;

 private:
  struct Point {
    Samples seconds;  // of `bytes`
    float bytes = 0;
  };
  std::array<Point, 18> points_{};  // each for sizes four times the one before
};

// Plain bytes, since they are stored as they are.
struct Calibration {
  Samples launch;      // to enqueue trivial work
  Samples round_trip;  // and to wait for it
  Samples empty_span;  // what the device's clock says that it takes
  Samples seconds_per_byte;
  Samples startup;
  Samples compile;
  Link upload;
  Link download;

  bool is_sound() const;
};

struct Profile {
  DeviceModel model;
  double replay_seconds = 0;  // of a launch inside a graph; 0 without graphs
  double cache_bytes = 0;
  Calibration measured;

  double launch() const { return measured.launch.value_or(model.launch_seconds); }
  double round_trip() const;
  double empty_span() const;
  double startup() const;
  double compile() const;
  double bytes_per_second() const;

  // Both are 0 for a device that works in place. A download includes a wait.
  double upload(double bytes) const;
  double download(double bytes) const;
  // For a host that has waited for the launch anyway.
  double download_after_wait(double bytes) const;

  // What the work should take, without its launch.
  double roofline(const pp_work& work) const;
};

}  // namespace pp::runtime
