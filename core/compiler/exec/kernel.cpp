#include "exec/kernel.hpp"

#include <algorithm>

#include "exec/device_code.hpp"
#include "exec/slices.hpp"
#include "ir/print.hpp"

namespace pp::compiler {
namespace {

// Past this many on a device, new shapes get generic code rather than yet another compilation.
constexpr int kMaxSpecialisedVariants = 8;

// The entry points' names say nothing of the source, so equal loops share a cache entry.
const char* const kEntryPrefix = "loop";

// What the nest computes, and nothing of where it stands in its file.
std::string identity_of(const Nest& nest) {
  std::string text = cat(kGenerator, " fp ", nest.fp, nest.is_parallel ? " parallel" : " serial",
                         nest.is_cautious ? " cautious" : "");
  for (const Input& input : nest.inputs) {
    text += cat(", ", name_of(input.variable->type), ' ', input.variable->name);
  }
  for (const Array& array : nest.arrays) {
    text += cat(", ", name_of(array.pointer->type), "* ", array.pointer->name, '@', array.binding);
  }
  for (const Result& result : nest.results) {
    text += cat(", ", name_of(result.variable->type), "& ", result.variable->name);
  }
  return cat(text, '\n', to_text(nest.body), to_text(nest.finale));
}

}  // namespace

Kernel::Kernel(pp_context* context, Nest nest, const std::string& name,
               std::vector<Precompiled> precompiled, bool is_slice)
    : context_(context),
      nest_(std::move(nest)),
      precompiled_(std::move(precompiled)),
      stencil_code_(context, nest_.fp, nest_.results_binding + 1),
      shapes_(nest_, is_slice) {
  open(context, name, nest_.results_binding + 1, requirements_of({&nest_}), identity_of(nest_),
       !precompiled_.empty(), nest_.is_parallel);
}

Kernel& Kernel::slice() {
  const std::lock_guard lock(mutex_);
  if (!slice_) {
    slice_ = std::make_unique<Kernel>(context_, split::make_slice(nest_), name() + ", in pieces",
                                      std::vector<Precompiled>(), true);
  }
  return *slice_;
}

std::shared_ptr<const Shape> Kernel::find_shape(const std::vector<Scalar>& inputs,
                                                const std::vector<ArrayArgument>& arrays,
                                                const Doubts& doubts, bool may_span) {
  const std::lock_guard lock(mutex_);
  if (std::shared_ptr<const Shape> known = shapes_.find(inputs, arrays, doubts, may_span)) {
    return known;
  }
  Shape shape = shapes_.analyse(inputs, arrays, doubts, may_span);
  consult_binaries(shape);
  return shapes_.add(std::move(shape));
}

Kernel::Variant* Kernel::find_variant(pp_device* device, const Leg& leg) {
  const auto found = std::ranges::find_if(variants_, [&](const Variant& variant) {
    return variant.device == device && variant.nest == &leg.situation.nest &&
           variant.choice == leg.decision.choice;
  });
  return found == variants_.end() ? nullptr : &*found;
}

// Makes it if need be. Null for a rival that the device cannot hold, or its dialect express.
const Kernel::Variant* Kernel::find_code(pp_device* device, const Leg& leg, bool is_rival) {
  std::unique_lock lock(mutex_);
  if (Variant* known = find_variant(device, leg)) {
    known->is_rival = known->is_rival && is_rival;
    return known;
  }
  // The source is written with no lock held, so that tuning never holds up a launch.
  lock.unlock();
  const Nest& nest = leg.situation.nest;
  const Schedule schedule = make_schedule(leg);
  ProgramHandle program =
      print_program(context_, device, kEntryPrefix, schedule, nest_.fp, is_rival);
  if (!program) {
    return nullptr;
  }
  Variant made{
      device,  &nest, leg.decision.choice, make_recipe(schedule, kEntryPrefix), std::move(program),
      is_rival};
  lock.lock();
  const Variant* known = find_variant(device, leg);
  return known != nullptr ? known : &variants_.emplace_back(std::move(made));
}

void Kernel::offer(pp_device* device, const Course& course, bool is_rival, pp_plan_list* plans) {
  std::vector<DeviceCode> legs;
  for (const Leg& leg : course.legs) {
    const Variant* variant = find_code(device, leg, is_rival);
    if (variant == nullptr) {
      return;
    }
    legs.push_back({variant->recipe, variant->program.get(), leg.decision.geometry});
  }
  add_plan(plans, describe_device(device).dialect, draft_plan(course, legs));
}

// Rivals do not count towards the limit, so that tuning has no say in which code a shape starts
// with.
Situation Kernel::situate(const Shape& shape, pp_device* device, const Target& target) {
  Situation situation{nest_, shape.arguments, shape.facts, target};
  const auto is_usual = [&](const Variant& each) {
    return each.device == device && !each.is_rival;
  };
  const auto is_new = [&](const Leg& leg) {
    const Variant* variant = find_variant(device, leg);
    return variant == nullptr || variant->is_rival;
  };
  const auto pieces = shape.arranged ? std::ssize(shape.arranged->facts) : 1;
  const std::lock_guard lock(mutex_);
  situation.is_generic =
      std::ranges::count_if(variants_, is_usual) >= kMaxSpecialisedVariants * pieces &&
      std::ranges::any_of(choose_course(situation, shape.arranged).legs, is_new);
  return situation;
}

std::optional<Kernel::Stored> Kernel::find_stored(const Shape& shape, pp_device* device,
                                                  const Target& target, bool may_check) const {
  const auto found = std::ranges::find_if(precompiled_, [&](const Precompiled& each) {
    return each.served->device == device && each.nest != nullptr;
  });
  if (found == precompiled_.end()) {
    return std::nullopt;
  }
  const Situation situation{nest_, shape.arguments, shape.facts, target};
  Stored stored{shape.arranged && !needs_checks(shape.facts)
                    ? choose_course(situation, shape.arranged)
                    : Course()};
  if (stored.course.arranged != nullptr) {
    const std::vector<StoredNest>& nests = found->served->binary->nests;
    for (const Leg& leg : stored.course.legs) {
      const auto piece =
          std::ranges::find(nests, piece_interface(found->nest->interface, leg.situation.nest),
                            &StoredNest::interface);
      if (const auto match =
              piece == nests.end() ? std::nullopt : find_match(*piece, leg.situation, false)) {
        stored.matches.push_back(*match);
      }
    }
  }
  if (stored.course.arranged == nullptr || stored.matches.size() < stored.course.legs.size()) {
    const std::optional<Match> match = find_match(*found->nest, situation, may_check);
    if (!match) {
      return std::nullopt;
    }
    stored = {{.legs = {{situation}}}, {*match}};
  }
  std::vector<std::string> names;
  for (const Match& match : stored.matches) {
    names.push_back(match.variant->recipe.name);
  }
  stored.course.name = join(names, "+");
  return stored;
}

// A cautious variant may check more than the shape needs.
void Kernel::consult_binaries(Shape& shape) const {
  if (nest_.is_parallel && !shape.facts.loops[0].is_parallel) {
    return;
  }
  for (const Precompiled& each : precompiled_) {
    const Target target = target_of(describe_device(each.served->device));
    if (const std::optional<Stored> stored =
            find_stored(shape, each.served->device, target, true)) {
      shape.has_checks = shape.has_checks || stored->matches[0].variant->guards.checks_indices;
    } else {
      shape.unmatched.push_back(each.served);
    }
  }
}

void Kernel::provide_binary(const Shape& shape, pp_device* device, pp_plan_list* plans) {
  const pp_device_info info = describe_device(device);
  const Target target = target_of(info);
  const std::optional<Stored> stored = find_stored(shape, device, target, shape.has_checks);
  if (!stored) {
    throw Error(PP_ERROR_UNSUPPORTED,
                cat("the bundle has no code of this loop for ", info.plugin, ':', info.target));
  }
  const auto serves = [&](const Precompiled& each) { return each.served->device == device; };
  pp_program* program = std::ranges::find_if(precompiled_, serves)->served->program.get();
  std::vector<DeviceCode> legs;
  for (const Match& match : stored->matches) {
    legs.push_back({match.variant->recipe, program, match.geometry, true});
  }
  add_plan(plans, info.dialect, draft_plan(stored->course, legs));
}

void Kernel::provide_source(const Shape& shape, pp_device* device, pp_plan_list* plans) {
  const pp_device_info info = describe_device(device);
  if (*info.no_compiler != '\0') {
    throw Error(PP_ERROR_UNSUPPORTED, info.no_compiler);
  }
  const Target target = target_of(info);
  if (find_stored(shape, device, target, shape.has_checks)) {
    const std::lock_guard lock(mutex_);
    refused_binary_.insert(device);
  }
  if (!shape.stencil || !stencil_code_.provide({shape.stencil.get()}, device, plans)) {
    offer(device, choose_course(situate(shape, device, target), shape.arranged), false, plans);
  }
}

void Kernel::propose(const Shape& shape, pp_device* device, std::string_view wanted,
                     pp_plan_list* plans) {
  const Target target = target_of(describe_device(device));
  const Situation situation = situate(shape, device, target);
  if (shape.stencil && stencil_code_.propose({shape.stencil.get()}, device, wanted, plans)) {
    return offer(device, choose_course(situation, shape.arranged), true, plans);
  }
  for (const Course& course : list_rival_courses(situation, shape.arranged, wanted)) {
    offer(device, course, true, plans);
  }
}

std::string Kernel::describe(const Shape& shape, pp_device* device) {
  const Target target = target_of(describe_device(device));
  std::optional<Stored> stored = find_stored(shape, device, target, shape.has_checks);
  if (const std::lock_guard lock(mutex_); refused_binary_.contains(device)) {
    stored.reset();
  }
  if (stored) {
    std::vector<std::string> legs;
    for (const Match& match : stored->matches) {
      legs.push_back(match.variant->recipe.description);
    }
    return cat("schedule ", describe_course(stored->course, legs), "; compiled ahead of time",
               nest_.is_cautious ? ", for any arguments" : "");
  }
  const Situation situation = situate(shape, device, target);
  const Course usual = choose_course(situation, shape.arranged);
  const std::string name = find_variant_in_use(shape, device);
  if (const auto text = shape.stencil ? stencil::Code::describe({shape.stencil.get()}, device, name)
                                      : std::nullopt) {
    return *text;
  }
  if (!name.empty()) {
    for (const Course& rival : list_rival_courses(situation, shape.arranged, name)) {
      return cat("schedule ", describe_course(rival), "; tuned, in place of ", usual.name);
    }
  }
  return "schedule " + describe_course(usual);
}

}  // namespace pp::compiler
