#include "bundle/foresee.hpp"

#include <algorithm>
#include <numeric>

#include "analysis/typical.hpp"
#include "bundle/match.hpp"
#include "bundle/stencils.hpp"
#include "fusion/legality.hpp"
#include "restructure/course.hpp"
#include "schedule/survey.hpp"

namespace pp::compiler {
namespace {

// For separate arrays. Each costs a tenth of a second or so to compile.
constexpr size_t kMaxVariants = 8;

constexpr int64_t kShortExtent = 256;
constexpr int64_t kLongExtent = int64_t{1} << 20;
constexpr int64_t kHugeExtent = int64_t{1} << 26;  // past every cache
constexpr int64_t kChannels = 3;
constexpr size_t kMaxVariedInputs = 6;

Arguments with_input(Arguments arguments, const Variable& input, int64_t value) {
  arguments.scalars[input.get()] = integer(value, input->type)->value;
  return arguments;
}

Arguments with_tallies(Arguments arguments, const Nest& nest, int64_t length) {
  for (const Tally& tally : nest.tallies) {
    ArrayArgument& array = arguments.arrays[nest.array_of(tally.array)];
    array.low = 0;
    array.high = length;
  }
  return arguments;
}

// Square, with few or many bins; huge; then each extent in turn long, or as small as a pixel.
std::vector<Arguments> common_shapes(const Nest& nest) {
  const Arguments square = typical_arguments(nest);
  std::vector<Arguments> shapes = {with_tallies(square, nest, kShortExtent),
                                   with_tallies(square, nest, kHugeExtent)};
  if (nest.loops.size() == 1) {
    shapes.push_back(with_tallies(typical_arguments(nest, kHugeExtent), nest, kShortExtent));
    return shapes;
  }
  std::vector<Variable> inputs(nest.shape_inputs.begin(), nest.shape_inputs.end());
  inputs.resize(std::min(inputs.size(), kMaxVariedInputs));
  for (const Variable& input : inputs) {
    shapes.push_back(with_tallies(
        with_input(typical_arguments(nest, kShortExtent), input, kLongExtent), nest, kShortExtent));
  }
  for (const Variable& input : inputs) {
    shapes.push_back(with_tallies(with_input(square, input, kChannels), nest, kShortExtent));
  }
  return shapes;
}

// Nothing if the made-up arguments do not suit the loop.
std::optional<Choice> try_choose(const Nest& nest, const Nest& addressed,
                                 const Arguments& arguments, const Target& target,
                                 bool is_generic) {
  try {
    const Facts facts = find_facts(addressed, arguments);
    if (nest.is_parallel && !facts.loops[0].is_parallel) {
      return std::nullopt;
    }
    return choose({nest, arguments, facts, target, is_generic}).choice;
  } catch (const SourceError&) {
    return std::nullopt;
  }
}

// Some schedules load ahead of the source, or on behalf of other lanes, and cannot check indices.
Choice choose_checked(const Nest& nest, const Nest& addressed, const Arguments& arguments,
                      const Target& target) {
  Facts facts = find_facts(addressed, arguments);
  for (AccessFacts& access : facts.accesses) {
    access.safety = Safety::Checked;
  }
  return choose({nest, arguments, facts, target, true}).choice;
}

// Only the outer loop is parallel, which needs nothing more of a call.
Choice plain_choice(const Nest& nest, const Target& target) {
  if (!nest.is_parallel) {
    return {};
  }
  constexpr int kGroupSize = 64;
  const int lanes = power_of_two_below(static_cast<double>(target.max_group_size), 1, kGroupSize);
  return {.strategy = target.is_cpu ? Strategy::Ranges : Strategy::Points,
          .mapping = {.group_size = lanes, .lanes = lanes},
          .shuffle_width = static_cast<int>(target.shuffle_width)};
}

// Leaves out what depends on the lengths of arrays.
Choice generalise(Choice choice, const Nest& nest, bool checks_indices) {
  choice.tallies.clear();
  choice.tally_rooms.clear();
  choice.aligned_arrays.clear();
  for (const Tally& tally : nest.tallies) {
    choice.tallies.push_back(tally.is_repeatable ? TallyPlace::PerWorker : TallyPlace::Atomics);
  }
  choice.checked.resize(checks_indices ? nest.accesses.size() : 0);
  std::iota(choice.checked.begin(), choice.checked.end(), 0);
  return choice;
}

// A cautious nest is scheduled with all its pointers in one binding, and called with one for each.
void separate_bindings(Schedule& schedule, const Nest& nest) {
  const int pointers = nest.pointer_count();
  const int added = pointers - nest.results_binding;
  for (int i = 0; i < std::ssize(schedule.arrays); i++) {
    int& binding = schedule.arrays[i].binding;
    binding = i < pointers ? i : binding + added;
  }
  schedule.binding_count += added;
  schedule.bindings_may_overlap = true;
}

class Foreseer {
 public:
  Foreseer(const Program& program, const Target& target, Unit& unit)
      : program_(program), target_(target), unit_(unit) {}

  std::vector<StoredNest> run() {
    for (int number = 0; number < std::ssize(program_.loops); number++) {
      const Loop& loop = program_.loops[number];
      if (loop.is_scalar || (loop.is_sequential() && !target_.is_cpu)) {
        continue;
      }
      add_separate(number, loop, loop.parallel ? *loop.parallel : loop.serial);
      if (loop.parallel) {
        add_cautious(number, *loop.parallel);
      }
      add_cautious(number, loop.serial);
    }
    // For other arguments, the members serve.
    for (const auto& [number, fused] : foresee_fused_loops(program_)) {
      add_separate(number, fused, *fused.parallel);
    }
    stencil::foresee_stencils(program_, target_, unit_, nests_);
    return std::move(nests_);
  }

 private:
  Nest make(const Loop& loop, const Form& form, const Sharing& sharing) const {
    Nest nest = make_nest(loop, form, sharing, program_.fp);
    nest.divisions.clear();  // a made-up divisor may be zero
    return nest;
  }

  void add_separate(int number, const Loop& loop, const Form& form) {
    const Nest nest = make(loop, form, no_sharing(loop));
    nests_.push_back({interface_of(number, nest)});
    for (const Arguments& arguments : common_shapes(nest)) {
      const std::optional<Choice> generic = try_choose(nest, nest, arguments, target_, true);
      const std::optional<Choice> fast = try_choose(nest, nest, arguments, target_, false);
      if (generic && fast && nests_.back().variants.size() < kMaxVariants) {
        add(nest, generalise(*generic, nest, false), true);
        add(nest, *fast, false);
      }
    }
    add_pieces(nest, interface_of(number, nest));
  }

  // Of the arrangement that a square shape would run. For other shapes, the nest as written serves.
  void add_pieces(const Nest& nest, const std::string& interface) {
    const std::vector<Arrangement> arrangements = list_arrangements(nest);
    const Arguments square = with_tallies(typical_arguments(nest), nest, kTypicalExtent);
    if (arrangements.empty() || try_pieces(nest, interface, arrangements, square)) {
      return;
    }
    // One of the inputs may be a position within the others, as a pivot is.
    for (const Variable& input : nest.shape_inputs) {
      if (try_pieces(nest, interface, arrangements, with_input(square, input, 0))) {
        return;
      }
    }
  }

  bool try_pieces(const Nest& nest, const std::string& interface,
                  const std::vector<Arrangement>& arrangements, const Arguments& arguments) {
    if (!try_choose(nest, nest, arguments, target_, false)) {
      return false;
    }
    const Facts facts = find_facts(nest, arguments);
    const auto arranged = prove_arrangement(arrangements, nest, arguments, facts);
    const Course course = choose_course({nest, arguments, facts, target_}, arranged);
    if (course.arranged == nullptr || needs_checks(facts)) {
      return false;
    }
    for (const Leg& leg : course.legs) {
      Situation situation = leg.situation;
      const Nest& piece = situation.nest;
      nests_.push_back({piece_interface(interface, piece)});
      situation.is_generic = true;
      add(piece, generalise(choose(situation).choice, piece, false), true);
      add(piece, leg.decision.choice, false);
    }
    return true;
  }

  void add_cautious(int number, const Form& form) {
    const Loop& loop = program_.loops[number];
    Sharing sharing = cautious(no_sharing(loop));
    const Nest separate = make(loop, form, sharing);
    std::ranges::fill(sharing.bindings, 0);
    const Nest nest = make(loop, form, sharing);
    nests_.push_back({interface_of(number, nest)});
    if (nest.is_parallel) {
      // The same nest, but for the bindings that the facts are found with.
      Nest addressed = nest;
      addressed.results_binding = separate.results_binding;
      for (size_t i = 0; i < nest.arrays.size(); i++) {
        addressed.arrays[i].binding = separate.arrays[i].binding;
      }
      const Arguments arguments = with_tallies(typical_arguments(nest), nest, kShortExtent);
      if (const auto generic = try_choose(nest, addressed, arguments, target_, true)) {
        add(nest, generalise(*generic, nest, false), true);
        const Choice checking = choose_checked(nest, addressed, arguments, target_);
        add(nest, generalise(checking, nest, true), true);
      }
    }
    const auto is_unconditional = [](const StoredVariant& variant) {
      return variant.guards.independent_loops.empty();
    };
    if (std::ranges::none_of(nests_.back().variants, is_unconditional)) {
      add(nest, generalise(plain_choice(nest, target_), nest, true), true);
    }
  }

  void add(const Nest& nest, const Choice& choice, bool is_general) {
    std::vector<StoredVariant>& variants = nests_.back().variants;
    std::string key = key_of(choice, nest);
    if (std::ranges::count(variants, key, &StoredVariant::choice) > 0) {
      return;
    }
    Schedule schedule = make_schedule(nest, choice);
    if (nest.is_cautious) {
      separate_bindings(schedule, nest);
    }
    const std::string name = cat("nest", nests_.size(), "_variant", variants.size());
    unit_.add(name, schedule);
    variants.push_back({std::move(key), is_general, is_general ? guards_of(choice, nest) : Guards(),
                        make_recipe(schedule, name)});
  }

  const Program& program_;
  const Target& target_;
  Unit& unit_;
  std::vector<StoredNest> nests_;
};

}  // namespace

std::vector<StoredNest> foresee_variants(const Program& program, const Target& target, Unit& unit) {
  return Foreseer(program, target, unit).run();
}

}  // namespace pp::compiler
