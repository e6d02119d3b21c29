// The questions that choosing a schedule asks of a nest, on any kind of device.
#pragma once

#include "schedule/band.hpp"
#include "schedule/choice.hpp"
#include "schedule/leaning.hpp"

namespace pp::compiler {

int power_of_two_below(double value, int low, int high);
int power_of_two_above(double value, int low, int high);

class Survey : public Situation {
 public:
  explicit Survey(const Situation& situation);

  std::vector<const Stmt*> band;  // outermost first
  int lane_dimension = 0;         // the one along which memory is most nearly contiguous
  double points = 1;

  const Block& body() const { return band.back()->body; }
  int lane_loop() const { return band[lane_dimension]->site; }
  double trips(int loop) const { return facts.loops[loop].trips; }
  double operations() const { return facts.work.operations + facts.work.fp64_operations; }
  int64_t usable_shared_bytes() const { return target.shared_bytes * 3 / 4; }  // as `fits` allows
  int body_size() const;  // in expression nodes
  std::vector<int> sites_in(int loop) const;

  // Bytes of memory traffic, in effect, if neighbouring lanes differ in `loop`'s counter, or are
  // unrelated when it is -1.
  double traffic(int site, int loop) const;
  double traffic(const std::vector<int>& sites, int loop) const;

  // Whether the loop's length is the same at every point of the band.
  bool is_uniform(const Stmt& loop) const;
  bool updates_outer_state(const Stmt& stmt) const;  // memory, or the nest's accumulators

  // The one inner loop, if it is a reduction that can be cut into pieces.
  const Stmt* splittable_loop() const;

  // Where the sites in `loop` stand in vectors of `width` iterations that start `shift` early.
  void add_layouts(std::vector<Layout>& layouts, int loop, int width, int shift) const;

  // Small inputs that set a stride or an inner loop's length, such as a count of channels or a
  // radius. They seldom change, and knowing them lets a compiler unroll and vectorise.
  std::vector<std::pair<Variable, int64_t>> small_extents() const;

  int64_t tally_length(const Tally& tally) const;
  double tally_updates(const Tally& tally) const;

 private:
  Layout layout_of(int site, int loop, int width, int shift) const;
};

Decision choose(const Survey& survey, const Leaning& leaning);
Decision choose_for_groups(const Survey& survey, const Leaning& leaning);
Decision choose_for_cpu(const Survey& survey, const Leaning& leaning);

}  // namespace pp::compiler
