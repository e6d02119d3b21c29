// Fills a call's report, if it has one, as its loops are launched.
#pragma once

#include "exec/kernel.hpp"
#include "exec/report.hpp"

namespace pp::compiler {

class Recorder {
 public:
  Recorder(pp_context* /*context*/, const pp_call_desc& call) : call_(call) {}

  // Around a launch. `launches` counts it and its repeats, all of which ran on `device`.
  void before(pp_launch_desc& launch);
  void after(const Loop& loop, Kernel& kernel, const Shape& shape, pp_device* device,
             const std::string& why_serial, uint64_t launches = 1);

  // After the call's last launch.
  void finish();

 private:
  struct Timed {
    const Loop* loop;
    Kernel* kernel;
    pp_device* device;

    bool operator==(const Timed&) const = default;
  };
  std::vector<Timed> timed_;

  const pp_call_desc& call_;
  bool is_pinned_ = false;
  std::vector<std::pair<pp_candidate, std::string>> candidates_;  // with their refusals
};

}  // namespace pp::compiler
