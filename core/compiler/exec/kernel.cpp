#include "exec/kernel.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "exec/device_code.hpp"
#include "ir/print.hpp"
#include "schedule/describe.hpp"
#include "schedule/rivals.hpp"

namespace pp::compiler {
namespace {

constexpr size_t kRememberedShapes = 16;

// Past this many on a device, new shapes get generic code rather than yet another compilation.
constexpr int kMaxSpecialisedVariants = 8;

// The entry points' names say nothing of the source, so equal loops share a cache entry.
const char* const kEntryPrefix = "loop";

std::vector<pp_capability> requirements_of(const Nest& nest) {
  bool has_doubles = false;
  bool has_floats = false;
  bool has_wide_atomics = false;
  auto note = [&](Type type) {
    has_doubles = has_doubles || type == Type::F64;
    has_floats = has_floats || is_float(type);
  };
  for (const Stmt& stmt : nest.finale) {
    for_each_node(stmt, [&](const Expr& node) { note(node->type); });
  }
  // Code that was moved from the host must round as it would there.
  const bool has_host_floats = has_floats;
  for (const Stmt& outer : nest.body) {
    for_each_node(outer, [&](const Expr& node) { note(node->type); });
    has_wide_atomics = has_wide_atomics || any_stmt(outer, [](const Stmt& stmt) {
                         return stmt.kind == StmtKind::Atomic && size_of(stmt.variable->type) == 8;
                       });
  }
  std::ranges::for_each(nest.inputs, [&](const Input& input) { note(input.variable->type); });
  return {{PP_CAP_FP64, has_doubles},
          {PP_CAP_ATOMICS64, has_wide_atomics},
          {PP_CAP_EXACT_FP,
           has_host_floats || (has_floats && (nest.fp == PP_FP_EXACT || nest.is_host_code))}};
}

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

void describe_touches(const Nest& nest, Shape& shape) {
  for (const BindingFacts& binding : shape.facts.bindings) {
    shape.touches.push_back({static_cast<uint64_t>(binding.bytes.low),
                             static_cast<uint64_t>(binding.bytes.size()), binding.access});
  }
  const bool is_prepared =
      shape.has_checks || std::ranges::any_of(nest.results, &Result::starts_from_host);
  const size_t slots = is_prepared || !nest.results.empty() ? nest.results.size() + 1 : 0;
  shape.touches.back() = {0, slots * kSlotBytes,
                          is_prepared ? PP_ACCESS_READ_WRITE : PP_ACCESS_DISCARD};
}

}  // namespace

Kernel::Kernel(pp_context* context, Nest nest, std::string name,
               std::vector<Precompiled> precompiled)
    : context_(context),
      nest_(std::move(nest)),
      name_(std::move(name)),
      precompiled_(std::move(precompiled)) {
  for (size_t i = 0; i < nest_.inputs.size(); i++) {
    if (nest_.shape_inputs.contains(nest_.inputs[i].variable)) {
      shape_inputs_.push_back(i);
    }
  }
  const std::vector<pp_access> parameters(nest_.results_binding + 1, PP_ACCESS_READ_WRITE);
  const std::vector<pp_capability> requirements = requirements_of(nest_);
  const std::string identity = identity_of(nest_);
  const pp_kernel_desc desc{sizeof desc,       name_.c_str(),       parameters.data(),
                            parameters.size(), requirements.data(), requirements.size(),
                            identity.c_str()};
  pp_kernel* kernel = nullptr;
  check(pp_kernel_create(context, &desc, &kernel));
  handle_.reset(kernel);
  if (!precompiled_.empty()) {
    add_provider<&Kernel::provide_binary>(false);
  }
  add_provider<&Kernel::provide_source>(nest_.is_parallel);
}

template <void (Kernel::*kProvide)(const Shape&, pp_device*, pp_plan_list*)>
void Kernel::add_provider(bool proposes) {
  const char* const dialects[] = {PP_DIALECT_C, PP_DIALECT_CUDA, PP_DIALECT_HIP, PP_DIALECT_OPENCL};
  pp_provider provider{
      .struct_size = sizeof provider,
      .dialects = dialects,
      .dialect_count = std::size(dialects),
      .provide =
          [](void* self, pp_device* device, const pp_launch_desc* launch, pp_plan_list* plans) {
            const auto& shape = *static_cast<const Shape*>(launch->situation);
            return guarded([&] { (static_cast<Kernel*>(self)->*kProvide)(shape, device, plans); });
          },
      .user = this};
  if (proposes) {
    struct Kept {
      Kernel* kernel;
      Shape shape;
    };
    provider.keep = [](void* self, const pp_launch_desc* launch) {
      void* kept = nullptr;
      guarded([&] {
        kept = new Kept{static_cast<Kernel*>(self), *static_cast<const Shape*>(launch->situation)};
      });
      return kept;
    };
    provider.propose = [](void* kept, pp_device* device, const char* wanted, pp_plan_list* plans) {
      const Kept& own = *static_cast<Kept*>(kept);
      return guarded([&] { own.kernel->propose(own.shape, device, wanted, plans); });
    };
    provider.drop = [](void* kept) { delete static_cast<Kept*>(kept); };
  }
  check(pp_kernel_add_provider(handle_.get(), &provider));
}

std::shared_ptr<const Shape> Kernel::find_shape(const std::vector<Scalar>& inputs,
                                                const std::vector<ArrayArgument>& arrays,
                                                const Doubts& doubts) {
  auto input_of = [&](size_t number) { return inputs[number].i; };
  const std::lock_guard lock(mutex_);
  for (const std::shared_ptr<const Shape>& shape : shapes_) {
    if (std::ranges::equal(shape->key, shape_inputs_, {}, {}, input_of) &&
        shape->arguments.arrays == arrays && shape->doubts == doubts) {
      return shape;
    }
  }
  static std::atomic<uint64_t> shapes_made = 0;
  auto shape = std::make_shared<Shape>();
  shape->id = ++shapes_made;
  shape->arguments.arrays = arrays;
  for (const size_t number : shape_inputs_) {
    shape->key.push_back(input_of(number));
    shape->arguments.scalars[nest_.inputs[number].variable.get()] = inputs[number];
  }
  shape->facts = find_facts(nest_, shape->arguments);
  shape->doubts = doubts;
  apply_doubts(doubts, shape->facts);
  shape->has_checks = needs_checks(shape->facts);
  consult_binaries(*shape);
  describe_touches(nest_, *shape);
  shapes_.push_front(shape);
  shapes_.resize(std::min(shapes_.size(), kRememberedShapes));
  return shape;
}

pp_kernel* Kernel::prepare(const Shape& shape, pp_launch_desc& launch) const {
  launch.touches = shape.touches.data();
  launch.key = shape.id;
  launch.situation = &shape;
  return handle_.get();
}

const Kernel::Variant* Kernel::find_code(pp_device* device, const Choice& choice, bool is_rival) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find_if(variants_, [&](const Variant& variant) {
    return variant.device == device && variant.choice == choice;
  });
  if (found == variants_.end()) {
    return nullptr;
  }
  found->is_rival = found->is_rival && is_rival;
  return &*found;
}

// The source is written with no lock held, so that tuning never holds up a launch.
const Kernel::Variant& Kernel::make_code(pp_device* device, const Choice& choice,
                                         const Schedule& schedule, bool is_rival) {
  const char* dialect = describe_device(device).dialect;
  Unit unit(*find_dialect(dialect));
  unit.add(kEntryPrefix, schedule);
  Variant made{device, choice, make_recipe(schedule, kEntryPrefix),
               make_program(context_, dialect, unit, nest_.fp), is_rival};
  const std::lock_guard lock(mutex_);
  for (const Variant& variant : variants_) {
    if (variant.device == device && variant.choice == choice) {
      return variant;
    }
  }
  return variants_.emplace_back(std::move(made));
}

// Rivals do not count, so that tuning has no say in which code a shape starts with.
bool Kernel::needs_generic(const Situation& situation, pp_device* device) {
  const auto is_usual = [&](const Variant& each) {
    return each.device == device && !each.is_rival;
  };
  const std::lock_guard lock(mutex_);
  if (std::ranges::count_if(variants_, is_usual) < kMaxSpecialisedVariants) {
    return false;
  }
  const Choice choice = choose(situation).choice;
  return std::ranges::none_of(
      variants_, [&](const Variant& each) { return is_usual(each) && each.choice == choice; });
}

std::optional<Match> Kernel::find_stored(const Shape& shape, pp_device* device,
                                         bool may_check) const {
  for (const auto& [served, stored] : precompiled_) {
    if (served->device == device && stored != nullptr) {
      const Target target = target_of(describe_device(device));
      return find_match(*stored, {nest_, shape.arguments, shape.facts, target}, may_check);
    }
  }
  return std::nullopt;
}

// A cautious variant may check more than the shape needs.
void Kernel::consult_binaries(Shape& shape) const {
  if (nest_.is_parallel && !shape.facts.loops[0].is_parallel) {
    return;
  }
  for (const auto& [served, stored] : precompiled_) {
    const std::optional<Match> match = find_stored(shape, served->device, true);
    if (match) {
      shape.has_checks = shape.has_checks || match->variant->guards.checks_indices;
    } else {
      shape.unmatched.push_back(served);
    }
  }
}

void Kernel::provide_binary(const Shape& shape, pp_device* device, pp_plan_list* plans) {
  const std::optional<Match> match = find_stored(shape, device, shape.has_checks);
  const pp_device_info info = describe_device(device);
  if (!match) {
    throw Error(PP_ERROR_UNSUPPORTED,
                cat("the bundle has no code of this loop for ", info.plugin, ':', info.target));
  }
  const auto serves = [&](const Precompiled& each) { return each.served->device == device; };
  pp_program* program = std::ranges::find_if(precompiled_, serves)->served->program.get();
  add_plan(plans, {match->variant->recipe, program, info.dialect, true},
           {nest_, shape.arguments, shape.facts, target_of(info)}, match->geometry);
}

void Kernel::provide_source(const Shape& shape, pp_device* device, pp_plan_list* plans) {
  const pp_device_info info = describe_device(device);
  if (*info.no_compiler != '\0') {
    throw Error(PP_ERROR_UNSUPPORTED, info.no_compiler);
  }
  if (find_stored(shape, device, shape.has_checks)) {
    const std::lock_guard lock(mutex_);
    refused_binary_.insert(device);
  }
  const Target target = target_of(info);
  Situation situation{nest_, shape.arguments, shape.facts, target};
  situation.is_generic = needs_generic(situation, device);
  const auto [choice, geometry] = choose(situation);
  const Variant* variant = find_code(device, choice, false);
  if (variant == nullptr) {
    variant = &make_code(device, choice, make_schedule(nest_, choice), false);
  }
  add_plan(plans, {variant->recipe, variant->program.get(), info.dialect}, situation, geometry);
}

void Kernel::propose(const Shape& shape, pp_device* device, const char* wanted,
                     pp_plan_list* plans) {
  const pp_device_info info = describe_device(device);
  const Target target = target_of(info);
  Situation situation{nest_, shape.arguments, shape.facts, target};
  situation.is_generic = needs_generic(situation, device);
  for (const Rival& rival : list_rivals(situation, wanted != nullptr ? wanted : "")) {
    const auto& [choice, geometry] = rival.decision;
    const Variant* variant = find_code(device, choice, true);
    if (variant == nullptr) {
      const Schedule schedule = make_schedule(nest_, choice);
      if (!fits(schedule, target)) {
        continue;
      }
      variant = &make_code(device, choice, schedule, true);
    }
    Recipe recipe = variant->recipe;
    recipe.name = rival.name;
    add_plan(plans,
             {.recipe = recipe,
              .program = variant->program.get(),
              .dialect = info.dialect,
              .flags = rival.regroups ? uint32_t{PP_PLAN_ROUNDS_DIFFERENTLY} : 0},
             situation, geometry);
  }
}

void Kernel::list_variants(const Shape& shape, pp_device* device, pp_variant_fn visit,
                           void* user) const {
  pp_launch_desc launch{.struct_size = sizeof launch,
                        .argument_count = shape.touches.size(),
                        .work = shape.facts.work};
  check(pp_kernel_list_variants(prepare(shape, launch), device, &launch, visit, user));
}

// Empty for the first variant.
std::string Kernel::find_variant_in_use(const Shape& shape, pp_device* device) const {
  std::string name;
  const auto visit = [](void* found, const pp_variant_info* info) {
    if (info->state == PP_VARIANT_IN_USE && info->index > 0) {
      *static_cast<std::string*>(found) = info->name;
    }
  };
  list_variants(shape, device, visit, &name);
  return name;
}

std::string Kernel::describe(const Shape& shape, pp_device* device) {
  std::optional<Match> match = find_stored(shape, device, shape.has_checks);
  if (const std::lock_guard lock(mutex_); refused_binary_.contains(device)) {
    match.reset();
  }
  if (match) {
    const Recipe& recipe = match->variant->recipe;
    return cat("schedule ", recipe.name, ": ", recipe.description, "; compiled ahead of time",
               nest_.is_cautious ? ", for any arguments" : "");
  }
  const Target target = target_of(describe_device(device));
  Situation situation{nest_, shape.arguments, shape.facts, target};
  situation.is_generic = needs_generic(situation, device);
  const Choice usual = choose(situation).choice;
  if (const std::string name = find_variant_in_use(shape, device); !name.empty()) {
    for (const Rival& rival : list_rivals(situation, name)) {
      return cat("schedule ", name, ": ", describe_choice(nest_, rival.decision.choice),
                 "; tuned, in place of ", name_choice(usual));
    }
  }
  return cat("schedule ", name_choice(usual), ": ", describe_choice(nest_, usual));
}

double Kernel::take_seconds(pp_device* device) {
  double total = 0;
  check(pp_kernel_get_seconds(handle_.get(), device, &total));
  const std::lock_guard lock(mutex_);
  return total - std::exchange(seconds_taken_[device], total);
}

}  // namespace pp::compiler
