// What ran where, and why.
#pragma once

#include <perfport/compiler.h>

#include <list>
#include <map>
#include <string>
#include <vector>

#include "support/error.hpp"

namespace pp::compiler {

// Lines of text, each kept once.
class Lines {
 public:
  void add(const std::string& line);
  const std::string& text() const { return text_; }

 private:
  std::string text_;
  int count_ = 0;
};

struct Candidate {
  std::string device;
  std::string reason;
  pp_candidate figures{};  // whose strings are the two above
};

struct Story;

// One loop on one device.
struct LoopReport {
  Story& story;
  std::string device;
  bool is_sequential = false;
  uint64_t launches = 0;
  double seconds = 0;
  pp_loop_report figures{};  // the other numbers
  pp_resources resources{sizeof resources};
  Lines notes;

  Lines schedules;  // of every size
  uint64_t noted_shape = 0;
  double least_work = 0;  // of a launch
  double most_work = 0;

  // Of its largest launch.
  std::string schedule;
  double placed_work = 0;
  std::vector<Candidate> candidates;

  pp_loop_report describe() const;
  pp_candidate describe(const Candidate& candidate) const;

  mutable std::string all_notes;  // what `describe` points to
  mutable std::string all_text;
};

// One loop, on all the devices that it has visited.
struct Story {
  Position position;
  std::list<LoopReport> visits;
  Lines notes;
  uint64_t launches = 0;
  const LoopReport* latest = nullptr;
  bool has_moved = false;  // since a launch was last explained
};

struct InSourceOrder {
  bool operator()(const Position& left, const Position& right) const;
};

}  // namespace pp::compiler

struct pp_report {
  std::map<pp::compiler::Position, pp::compiler::Story, pp::compiler::InSourceOrder> stories;
  std::vector<const pp::compiler::LoopReport*> loops;  // their visits, in order
  pp::compiler::Lines warnings;
  pp_verification verification{.struct_size = sizeof verification, .is_repeatable = 1};

  pp::compiler::Story& story(const pp::compiler::Position& position);
  pp::compiler::LoopReport& entry(const pp::compiler::Position& position, std::string_view device,
                                  bool is_sequential);
  void warn(const pp::compiler::Position& position, const std::string& message);
};
