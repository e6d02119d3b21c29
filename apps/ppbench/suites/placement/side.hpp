// One way to run a function, in a context of its own, and its calls on one problem.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "suites/placement/lab.hpp"

namespace pp::bench {

struct Side {
  // `id` may be "auto". Then every device has started and has loaded the function's code, which
  // teaches placement nothing.
  Side(const Lab& lab, const Lab::Folder& cache, const Subject& subject, const std::string& id);

  std::string device;
  apps::Context context;
  Function function;
};

// Ordinary memory for one side's outputs. It is kept between cases, so it is paged in only once.
class PlacementWorkspace {
 public:
  std::byte* reserve(std::size_t size);

 private:
  std::unique_ptr<std::byte[]> bytes_;
  std::size_t size_ = 0;
};

class Calls {
 public:
  // Resident arrays start on the host, and are lent to the core until `verify`.
  Calls(const Side& side, const PlacementProblem& problem, const Answer& answer, bool is_resident,
        PlacementWorkspace& workspace);

  // The seconds that a call takes to finish.  Checks what it returns.
  double time(bool notes_devices = false);

  // Where the latest call that noted them ran, joined by "+".
  const std::string& devices() const { return devices_; }

  // Checks the outputs, which show every step of every call.
  void verify();

 private:
  const Side& side_;
  const Answer& answer_;
  int steps_;
  bool is_resident_;
  std::vector<pp_value> arguments_;
  std::optional<pp_value> output_;
  std::vector<apps::Buffer> lent_;
  int calls_ = 0;
  std::string devices_;
};

}  // namespace pp::bench
