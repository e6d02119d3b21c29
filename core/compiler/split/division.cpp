#include "split/division.hpp"

#include <numeric>

#include "emit/unit.hpp"
#include "ir/arithmetic.hpp"
#include "restructure/course.hpp"

namespace pp::compiler::split {
namespace {

// Pieces that start at such a multiple of bytes keep their vectors aligned.
constexpr int64_t kGrainBytes = 256;
constexpr int64_t kFewestGrains = 16;  // of a member

double count_bytes(const Shape& shape) {
  double bytes = 0;
  for (const pp_touch& touch : shape.touches) {
    bytes += static_cast<double>(touch.size);
  }
  return bytes;
}

Values values_of(const Nest& nest, const std::vector<Scalar>& inputs) {
  Values values;
  for (size_t i = 0; i < inputs.size(); i++) {
    values[nest.inputs[i].variable.get()] = inputs[i];
  }
  return values;
}

int64_t count_trips(const Nest& nest, const std::vector<Scalar>& inputs) {
  return try_evaluate(nest.body[0].end, values_of(nest, inputs)).value_or(Scalar()).i;
}

// The counter is its start plus trip * step, and a C compiler takes that product not to overflow.
bool overflows(const Nest& nest, const std::vector<Scalar>& inputs) {
  const Values values = values_of(nest, inputs);
  const Variable& trip = nest.body[0].variable;
  const int64_t last = count_trips(nest, inputs) - 1;
  bool is_found = false;
  for_each_node(nest.body[0], [&](const Expr& node) {
    for (size_t side = 0; side < 2 && node->op == Op::Multiply; side++) {
      if (int64_t product = 0; is_read_of(node->operands[side], trip)) {
        is_found |= __builtin_mul_overflow(
            last, try_evaluate(node->operands[1 - side], values).value_or(Scalar()).i, &product);
      }
    }
  });
  return is_found;
}

class Divider {
 public:
  Divider(const Whole& whole, const Team& team, Traffic& traffic)
      : whole_(whole),
        team_(team),
        homes_(traffic.homes()),
        slice_(whole.kernel.slice()),
        trips_(count_trips(whole.kernel.nest(), whole.inputs())),
        slices_(slice_.nest(), whole.inputs(), whole.shape.arguments.arrays, trips_),
        bytes_(count_bytes(whole.shape)) {}

  Division run() {
    const std::vector<Drift>& drifts = slices_.drifts();
    const auto housed = std::ranges::find_if(
        drifts, [&](const Drift& drift) { return homes_.contains(buffer_of(drift)); });
    if (!drifts.empty()) {
      const int64_t grain = kGrainBytes / std::gcd(kGrainBytes, drifts[0].stride);
      grain_ = trips_ >= kFewestGrains * grain * team_.size() ? grain : 1;
      division_.is_reversed = (housed != drifts.end() ? *housed : drifts[0]).stride < 0;
    }

    time_members();
    Cuts cuts = team_.cut(trips_, seconds_, bytes_);
    const bool follows = housed != drifts.end() && !is_worth_moving(*housed, cuts);
    cuts = aligned(follows ? follow_home(*housed) : cuts);
    for (int member = 0; member < team_.size(); member++) {
      division_.pieces.push_back(make_pieces(part_of(cuts, member)));
      spare_room(member);
    }

    division_.obstacle = find_clash();
    if (division_.obstacle.empty() && team_.is_optional() && housed == drifts.end() &&
        team_.fits_one(bytes_) && !gains()) {
      division_.obstacle = kNoGain;
    }
    for (const Drift& drift : drifts) {
      if (division_.obstacle.empty() && covers(drift) &&
          (!follows || !homes_.contains(buffer_of(drift)))) {
        settle(drift, cuts);
      }
    }
    return std::move(division_);
  }

 private:
  pp_buffer* buffer_of(const Drift& drift) const {
    return whole_.desc.arguments[drift.binding].buffer;
  }

  bool covers(const Drift& drift) const {
    return (drift.stride < 0) == division_.is_reversed &&
           static_cast<uint64_t>(std::abs(drift.stride) * trips_) >=
               pp_buffer_size(buffer_of(drift)) / 2;
  }

  // Timings vary from run to run, and the rounding of a sum must not.
  void time_members() {
    const pp_work& work = whole_.shape.facts.work;
    if ((team_.is_optional() || !team_.is_uniform()) && !may_regroup(whole_.kernel.nest())) {
      seconds_ = team_.measure(slice_.handle(), work);
    }
    is_measured_ = !seconds_.empty();
    seconds_ = is_measured_ ? seconds_ : team_.estimate(work);
  }

  // Cuts count trips in the members' order, which is from the last trip back if reversed.
  int64_t centre_at(const Drift& drift, int64_t cut) const {
    return drift.centre + (division_.is_reversed ? trips_ - 1 - cut : cut) * drift.stride;
  }

  Cuts follow_home(const Drift& drift) const {
    Cuts cuts = homes_.at(buffer_of(drift));
    for (int64_t& cut : cuts) {
      cut = static_cast<int64_t>(std::clamp<Wide>(
          -floor_divide(centre_at(drift, 0) - cut, std::abs(drift.stride)), 0, trips_));
    }
    cuts.front() = 0;
    cuts.back() = trips_;
    return cuts;
  }

  void settle(const Drift& drift, Cuts cuts) {
    for (int64_t& cut : cuts) {
      cut = centre_at(drift, cut) - std::abs(drift.stride) / 2;
    }
    homes_[buffer_of(drift)] = std::move(cuts);
  }

  double seconds_for(const Cuts& cuts) const {
    double longest = 0;
    for (int member = 0; member < team_.size(); member++) {
      longest =
          std::max(longest, seconds_[member] * static_cast<double>(part_of(cuts, member).size()));
    }
    return longest / static_cast<double>(trips_);
  }

  // Other loops may move the data back each time, so one launch must repay it.
  bool is_worth_moving(const Drift& drift, const Cuts& best) const {
    return seconds_for(follow_home(drift)) >
           1.2 * seconds_for(best) + 2 * team_.link_seconds(bytes_);
  }

  Cuts aligned(Cuts cuts) const {
    for (int64_t& cut : cuts) {
      cut = cut < trips_ && !division_.is_reversed ? cut / grain_ * grain_ : cut;
    }
    return cuts;
  }

  // The trips at each end that need other members' elements, or that wrap around.
  int64_t find_rim(const Range& trips) const {
    const int64_t least = (slices_.reach() + grain_ - 1) / grain_ * grain_;
    for (int64_t rim = least; 2 * rim < trips.size(); rim = std::max(2 * rim, grain_)) {
      if (slices_.is_straight({trips.begin + rim, trips.end - rim})) {
        return rim;
      }
    }
    return least;
  }

  // An end that wraps around widens a window to the whole array. The host has that anyway.
  void spare_room(int member) {
    std::vector<Piece>& pieces = division_.pieces[member];
    double bytes = 0;
    for (const auto& [argument, window] : find_windows(pieces)) {
      bytes += static_cast<double>(window.size());
    }
    const Traits& traits = team_.traits(member);
    for (Piece& piece : pieces) {
      piece.is_on_host = bytes > traits.capacity && traits.has_host && pieces.size() > 1 &&
                         !piece.is_interior &&
                         (piece.trips.begin == 0 || piece.trips.end == trips_);
    }
  }

  std::vector<Piece> make_pieces(Range trips) const {
    trips = division_.is_reversed ? Range{trips_ - trips.end, trips_ - trips.begin} : trips;
    const int64_t rim = find_rim(trips);
    const Range interior = {trips.begin + rim, trips.end - rim};
    std::vector<Piece> pieces = {
        {{trips.begin, interior.begin}}, {interior, true}, {{interior.end, trips.end}}};
    if (interior.empty()) {
      pieces = {{trips}};
    }
    std::erase_if(pieces, [](const Piece& piece) { return piece.trips.empty(); });
    for (Piece& piece : pieces) {
      piece.touches = slices_.find_touches(piece.trips);
    }
    return pieces;
  }

  template <typename Visitor>
  void for_each_touch(const Visitor& visit) const {
    for (int member = 0; member < team_.size(); member++) {
      for (const Piece& piece : division_.pieces[member]) {
        for (const auto& [argument, touch] : piece.touches) {
          visit(member, argument, touch);
        }
      }
    }
  }

  // Each byte must have one member that writes it, even if their elements only interleave.
  std::string find_clash() {
    std::string clash;
    for_each_touch([&](int member, size_t argument, const pp_touch& touch) {
      if (touch.access == PP_ACCESS_READ) {
        return;
      }
      writers_[argument].for_each_owner(bytes_of(touch), [&](int owner, const Range&) {
        if (owner != member && owner != Directory::kEveryone) {
          const Nest& nest = whole_.kernel.nest();
          clash = cat("the elements of '",
                      std::ranges::find(nest.arrays, static_cast<int>(argument), &Array::binding)
                          ->pointer->name,
                      "' that its trips write do not form separate slabs");
        }
      });
      writers_[argument].assign(bytes_of(touch), member);
    });
    return clash;
  }

  bool gains() {
    Outlay outlay{.repeats = whole_.desc.trip_count, .is_measured = is_measured_};
    for_each_touch([&](int member, size_t argument, const pp_touch& touch) {
      outlay.bytes += static_cast<double>(touch.size);
      writers_[argument].for_each_owner(bytes_of(touch), [&](int owner, const Range& bytes) {
        outlay.traded_bytes += owner != member && owner != Directory::kEveryone
                                   ? static_cast<double>(bytes.size())
                                   : 0;
      });
    });
    // Members that read much of what the others write would take turns.
    return outlay.traded_bytes < bytes_ / 4 && team_.gains(seconds_, outlay);
  }

  const Whole& whole_;
  const Team& team_;
  std::unordered_map<pp_buffer*, Cuts>& homes_;
  Kernel& slice_;
  int64_t trips_;
  Slices slices_;
  double bytes_;
  int64_t grain_ = 1;
  std::vector<double> seconds_;
  bool is_measured_ = false;
  std::map<size_t, Directory> writers_;  // by argument
  Division division_;
};

}  // namespace

std::vector<Scalar> Whole::inputs() const {
  std::vector<Scalar> values;
  const auto* slot = static_cast<const std::byte*>(desc.scalars);
  for (const Input& input : kernel.nest().inputs) {
    values.push_back(load_scalar(slot, input.variable->type));
    slot += kScalarSlot;
  }
  return values;
}

std::map<size_t, Range> find_windows(const std::vector<Piece>& pieces) {
  std::map<size_t, Range> windows;
  for (const Piece& piece : pieces) {
    for (const auto& [argument, touch] : piece.touches) {
      windows[argument] =
          piece.is_on_host ? windows[argument] : hull(windows[argument], bytes_of(touch));
    }
  }
  return windows;
}

std::string find_obstacle(const Whole& whole, const Team& team) {
  const Nest& nest = whole.kernel.nest();
  const Shape& shape = whole.shape;
  if (!nest.is_parallel) {
    return "it is serial";
  }
  if (!nest.tallies.empty()) {
    return cat("all its trips update '", nest.tallies[0].array->name, '\'');
  }
  if (std::ranges::any_of(nest.results, &Result::starts_from_host)) {
    return "its trips share a scalar through atomics";
  }
  if (shape.has_checks || nest.is_cautious) {
    return "not all its indices are proved to be in bounds";
  }
  if (shape.arguments.span.input) {
    return kNoGain;
  }
  return team.find_lack(requirements_of({&nest}));
}

bool may_gain(const Whole& whole, const Team& team, Traffic& traffic) {
  const auto is_housed = [&](const pp_view& view) { return traffic.homes().contains(view.buffer); };
  return !team.fits_one(count_bytes(whole.shape)) ||
         std::ranges::any_of(std::span(whole.desc.arguments, whole.desc.argument_count),
                             is_housed) ||
         team.gains(team.estimate(whole.shape.facts.work),
                    {.repeats = whole.desc.trip_count, .is_measured = true});
}

Division divide(const Whole& whole, const Team& team, Traffic& traffic) {
  if (overflows(whole.kernel.nest(), whole.inputs())) {
    return {"its counter covers a range of over 2^63"};
  }
  return Divider(whole, team, traffic).run();
}

}  // namespace pp::compiler::split
