#include "stencil/job.hpp"

#include <algorithm>
#include <numeric>

namespace pp::compiler::stencil {
namespace {

Chain make_single_chain(const Sweep& sweep, const Nest& nest) {
  Member member{&sweep, std::vector<int>(nest.results_binding),
                std::vector<int>(nest.inputs.size())};
  std::iota(member.bindings.begin(), member.bindings.end(), 0);
  std::iota(member.inputs.begin(), member.inputs.end(), 0);
  std::vector<Type> inputs;
  for (const Input& input : nest.inputs) {
    inputs.push_back(input.variable->type);
  }
  return make_chain({member}, std::move(inputs));
}

bool is_alike(const Field& a, const Field& b) {
  return a.type() == b.type() && a.strides == b.strides &&
         origin_in_scratch(a) == origin_in_scratch(b);
}

// Cells that no sweep changes may be read while their array is being overwritten.
bool is_constant_rim(const Node& source, const Field& field, const Grid& grid) {
  return source.is_rim && std::ranges::all_of(kDimensions, [&](int d) {
           return field.written.low[d] >= source.margins.low[d] &&
                  grid.extents[d] - field.written.high[d] >= source.margins.high[d];
         });
}

class Traveller {
 public:
  explicit Traveller(const Job& job)
      : job_(job), fields_(job.chain().fields), places_(fields_.size(), kHome) {}

  void add_pass(int depth, bool accumulates) {
    Stop stop{.prepared = &job_.pass(done_, depth, accumulates), .steps = depth};
    const Pass& pass = stop.prepared->pass;
    const std::vector<int> before = places_;
    for (const Slot& slot : pass.slots) {
      if (slot.is_output) {
        const bool is_read = std::ranges::any_of(pass.nodes, [&](const Node& node) {
          // Slabs would wait for each other's writes, if they read a rim from those.
          return node.is_source() && pass.slots[node.slot].field == slot.field &&
                 (job_.slab_planes > 0 ||
                  !is_constant_rim(node, fields_[slot.field], job_.chain().grid));
        });
        places_[slot.field] =
            is_read && before[slot.field] == kHome ? find_area(slot.field, before) : kHome;
      }
      stop.places.push_back((slot.is_output ? places_ : before)[slot.field]);
    }
    done_ += depth;
    const auto step = static_cast<int>((job_.first_step + done_) % job_.rounds->steps_per_round());
    for (int field = 0; field < std::ssize(fields_); field++) {
      places_[field] = job_.rounds->is_live(step, field) ? places_[field] : kHome;
    }
    itinerary_.stops.push_back(std::move(stop));
  }

  Itinerary finish() {
    for (int field = 0; field < std::ssize(fields_); field++) {
      if (places_[field] != kHome) {
        itinerary_.leftovers.emplace_back(field, places_[field]);
      }
    }
    return std::move(itinerary_);
  }

 private:
  int find_area(int field, const std::vector<int>& before) {
    std::vector<int>& areas = itinerary_.scratch;
    for (int area = 0; area < std::ssize(areas); area++) {
      if (is_alike(fields_[areas[area]], fields_[field]) && std::ranges::count(before, area) == 0 &&
          std::ranges::count(places_, area) == 0) {
        return area;
      }
    }
    areas.push_back(field);
    return static_cast<int>(areas.size()) - 1;
  }

  const Job& job_;
  const std::vector<Field>& fields_;
  std::vector<int> places_;  // of each field
  int64_t done_ = 0;
  Itinerary itinerary_;
};

// The steps are shared out evenly.
Itinerary travel(const Job& job, int64_t passes, bool starts_deep, bool accumulates) {
  const int64_t deeper = job.steps % passes;
  Traveller traveller(job);
  for (int64_t number = 0; number < passes; number++) {
    const bool is_deeper = starts_deep ? number < deeper : number >= passes - deeper;
    traveller.add_pass(static_cast<int>(job.steps / passes) + (is_deeper ? 1 : 0), accumulates);
  }
  return traveller.finish();
}

}  // namespace

Single::Single(const Sweep& sweep, const Nest& nest) : chain_(make_single_chain(sweep, nest)) {
  if (!chain_.has_neighbours()) {
    throw Obstacle("it reads no neighbouring cell");
  }
  const Pass pass = make_single_pass(chain_);
  passes_ = {prepare_pass(pass, false, false), prepare_pass(pass, true, nest.fp == PP_FP_REORDER)};
}

const Prepared& Job::pass(int64_t done, int depth, bool accumulates) const {
  return single != nullptr
             ? single->pass(accumulates)
             : rounds->pass(static_cast<int>((first_step + done) % rounds->steps_per_round()),
                            depth, accumulates);
}

Itinerary plan_itinerary(const Job& job, const Tiling& tiling) {
  if (job.single != nullptr) {
    const Prepared& prepared = job.pass(0, 1, tiling.accumulates);
    return {{{&prepared, std::vector<int>(prepared.pass.slots.size(), kHome)}}};
  }
  const Chain& chain = job.chain();
  const auto has_no_gaps = [&](const std::pair<int, int>& leftover) {
    const Field& field = chain.fields[leftover.first];
    return static_cast<double>(field.bytes().size()) ==
           chain.grid.cells() * static_cast<double>(size_of(field.type()));
  };
  // The core gives a whole buffer on a GPU the scratch area's memory, in place of a copy.
  const auto is_free = [&](const std::pair<int, int>& leftover) {
    const Field& field = chain.fields[leftover.first];
    return tiling.scheme != Scheme::Caches && job.slab_planes == 0 && has_no_gaps(leftover) &&
           field.origin == 0 && field.bytes().size() == field.high;
  };
  // Otherwise one more pass costs no more than the copy would.
  const int64_t fewest = ceil_by<int64_t>(job.steps, tiling.depth);
  for (int64_t passes = fewest; passes <= std::min(fewest + 1, job.steps); passes++) {
    std::array itineraries = {travel(job, passes, true, tiling.accumulates),
                              travel(job, passes, false, tiling.accumulates)};
    Itinerary& best =
        itineraries[itineraries[1].leftovers.size() < itineraries[0].leftovers.size() ? 1 : 0];
    if (std::ranges::all_of(best.leftovers, is_free)) {
      return std::move(best);
    }
  }
  Itinerary itinerary = travel(job, fewest, true, tiling.accumulates);
  if (!std::ranges::all_of(itinerary.leftovers, has_no_gaps)) {
    throw Obstacle("there are too few of them for a grid with gaps between its rows");
  }
  return itinerary;
}

int64_t origin_in_scratch(const Field& field) {
  return field.origin & (kVectorBytes - 1);
}

Layout find_layout(const Chain& chain, const Stop& stop) {
  Layout layout{chain.grid.extents};
  for (const Slot& slot : stop.prepared->pass.slots) {
    const Field& field = chain.fields[slot.field];
    const bool is_home = stop.places[layout.slots.size()] == kHome;
    layout.slots.push_back(
        {is_home ? field.origin : origin_in_scratch(field), field.strides, field.alignment});
  }
  return layout;
}

}  // namespace pp::compiler::stencil
