// Fills a call's report, if it has one, as its loops are launched.
#pragma once

#include "exec/kernel.hpp"
#include "exec/report.hpp"

namespace pp::compiler {

class Recorder {
 public:
  Recorder(pp_context* context, const pp_call_desc& call)
      : context_(context), report_(call.report), flags_(report_ != nullptr ? call.flags : 0) {}

  // Around a launch. `launches` counts it and its repeats, all of which ran on `device`.
  void before(const Loop& loop, const Shape& shape, pp_launch_desc& launch);
  void before_piece(pp_launch_desc& launch);  // whose device is not placement's to choose
  void after(const Loop& loop, Kernel& kernel, const Shape& shape, pp_device* device,
             const std::string& why_serial, uint64_t launches = 1);
  void after_steps(const Loop& loop, Provider& kernel, const Shape& shape, pp_device* device);

  // A line for the loop's explanation on `device`, or on all if that is null. Equal lines count
  // once.
  bool explains() const { return (flags_ & PP_CALL_EXPLAIN) != 0; }
  void note(const Loop& loop, pp_device* device, const std::string& line);
  // Tells the loops inside one that has proved serial why they are launched at each of its trips.
  void note_declined(const Loop& loop, const Nest& nest, const Facts& facts);

  // After the call's last launch.
  void finish();

 private:
  // What is read only once the call has ended.
  struct Pending {
    LoopReport* entry;
    Provider* kernel;
    pp_device* device;
    std::optional<Shape> largest;  // unless another kernel or call had a larger one
  };

  // Gives the entry if it has yet to be told of the shape.
  LoopReport* record(const Loop& loop, Provider& kernel, const Shape& shape, pp_device* device,
                     uint64_t launches);
  LoopReport& count(const Loop& loop, pp_device* device, uint64_t launches);
  Pending& pending(LoopReport& entry, Provider& kernel, pp_device* device);
  void keep_candidates(LoopReport& entry, double work, uint64_t launch);

  pp_context* context_;
  pp_report* report_;
  uint32_t flags_;
  std::vector<Pending> pending_;

  // Of the launch in hand.
  std::vector<Candidate> candidates_;
  uint64_t moved_before_ = 0;
};

// Sets the entry's roofline from its work so far.
void find_ceiling(LoopReport& entry, pp_device* device);

uint64_t count_bytes_moved(pp_context* context);

// Launches one shape of a kernel, between the recorder's two calls. Sets `device` if it succeeds.
pp_status launch_recorded(const Loop& loop, Kernel& kernel, const Shape& shape,
                          const std::string& why_serial, Recorder& recorder, pp_launch_desc& launch,
                          pp_device*& device);

}  // namespace pp::compiler
