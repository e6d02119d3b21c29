#include "exec/kernel.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "emit/unit.hpp"

namespace pp::compiler {
namespace {

constexpr size_t kRememberedShapes = 16;

// Past this many on a device, new shapes get generic code rather than yet another compilation.
constexpr int kMaxSpecialisedVariants = 8;

// The entry points' names say nothing of the source, so equal loops share a cache entry.
const char* const kEntryPrefix = "loop";

// The core asks for variants on the launching thread.
thread_local const Shape* launching_shape = nullptr;

std::vector<pp_capability> requirements_of(const Nest& nest) {
  bool has_doubles = false;
  bool has_floats = false;
  bool has_wide_atomics = false;
  auto note = [&](Type type) {
    has_doubles = has_doubles || type == Type::F64;
    has_floats = has_floats || is_float(type);
  };
  for (const Stmt& outer : nest.body) {
    for_each_node(outer, [&](const Expr& node) { note(node->type); });
    has_wide_atomics = has_wide_atomics || any_stmt(outer, [](const Stmt& stmt) {
                         return stmt.kind == StmtKind::Atomic && size_of(stmt.variable->type) == 8;
                       });
  }
  std::ranges::for_each(nest.inputs, [&](const Input& input) { note(input.variable->type); });
  return {{PP_CAP_FP64, has_doubles},
          {PP_CAP_ATOMICS64, has_wide_atomics},
          {PP_CAP_EXACT_FP, has_floats && nest.fp == PP_FP_EXACT}};
}

void describe_touches(const Nest& nest, Shape& shape) {
  for (const BindingFacts& binding : shape.facts.bindings) {
    shape.touches.push_back({static_cast<uint64_t>(binding.bytes.low),
                             static_cast<uint64_t>(binding.bytes.size()), binding.access});
  }
  shape.has_checks =
      std::ranges::count(shape.facts.accesses, Safety::Checked, &AccessFacts::safety) > 0;
  const bool is_prepared =
      shape.has_checks || std::ranges::any_of(nest.results, &Result::starts_from_host);
  const size_t slots = is_prepared || !nest.results.empty() ? nest.results.size() + 1 : 0;
  shape.touches.back() = {0, slots * kSlotBytes,
                          is_prepared ? PP_ACCESS_READ_WRITE : PP_ACCESS_DISCARD};
}

// The schedule's host values for one shape.
Values run_setup(const Schedule& schedule, const Shape& shape, const Geometry& geometry) {
  Values values = shape.arguments.scalars;
  values[schedule.workers.get()].i = geometry.workers;
  values[schedule.splits.get()].i = geometry.splits;
  for (size_t i = 0; i < schedule.parameters.size(); i++) {
    const ArrayParameters& parameters = schedule.parameters[i];
    const ArrayArgument& array = shape.arguments.arrays[i];
    values[parameters.byte_offset.get()].i = array.byte_offset;
    values[parameters.low.get()].i = array.low;
    values[parameters.high.get()].i = array.high;
    values[parameters.first.get()].i = static_cast<int64_t>(shape.facts.touched[i].low);
    values[parameters.length.get()].i = static_cast<int64_t>(shape.facts.touched[i].size());
  }
  for (const Stmt& stmt : schedule.setup) {
    values[stmt.variable.get()] = try_evaluate(stmt.value, values).value();
  }
  return values;
}

}  // namespace

Target target_of(const pp_device* device) {
  auto capability = [&](const char* name, int64_t least) {
    return std::max(pp_device_capability(device, name), least);
  };
  return {.is_cpu = !find_dialect(describe_device(device).dialect)->has_groups,
          .compute_units = capability(PP_CAP_COMPUTE_UNITS, 1),
          .lanes_per_unit = capability(PP_CAP_LANES_PER_UNIT, 1),
          .shuffle_width = capability(PP_CAP_SHUFFLE, 0) * capability(PP_CAP_SUBGROUP_WIDTH, 0),
          .max_group_size = capability(PP_CAP_MAX_GROUP_SIZE, 1),
          .shared_bytes = capability(PP_CAP_SHARED_BYTES, 0),
          .cache_bytes = capability(PP_CAP_CACHE_BYTES, 0)};
}

Kernel::Kernel(pp_context* context, Nest nest, std::string name)
    : context_(context), nest_(std::move(nest)), name_(std::move(name)) {
  for (size_t i = 0; i < nest_.inputs.size(); i++) {
    if (nest_.shape_inputs.contains(nest_.inputs[i].variable)) {
      shape_inputs_.push_back(i);
    }
  }
  const std::vector<pp_access> parameters(nest_.results_binding + 1, PP_ACCESS_READ_WRITE);
  const std::vector<pp_capability> requirements = requirements_of(nest_);
  const pp_kernel_desc desc{sizeof desc,       name_.c_str(),       parameters.data(),
                            parameters.size(), requirements.data(), requirements.size()};
  pp_kernel* kernel = nullptr;
  check(pp_kernel_create(context, &desc, &kernel));
  handle_.reset(kernel);

  const char* const dialects[] = {PP_DIALECT_C, PP_DIALECT_CUDA, PP_DIALECT_HIP, PP_DIALECT_OPENCL};
  const pp_provider provider{
      .struct_size = sizeof provider,
      .dialects = dialects,
      .dialect_count = std::size(dialects),
      .provide =
          [](void* self, pp_device* device, const pp_launch_desc*, pp_plan_list* plans) {
            return guarded(
                [&] { static_cast<Kernel*>(self)->provide(*launching_shape, device, plans); });
          },
      .user = this};
  check(pp_kernel_add_provider(kernel, &provider));
}

std::shared_ptr<const Shape> Kernel::find_shape(const std::vector<Scalar>& inputs,
                                                const std::vector<ArrayArgument>& arrays) {
  auto input_of = [&](size_t number) { return inputs[number].i; };
  const std::lock_guard lock(mutex_);
  for (const std::shared_ptr<const Shape>& shape : shapes_) {
    if (std::ranges::equal(shape->key, shape_inputs_, {}, {}, input_of) &&
        shape->arguments.arrays == arrays) {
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
  describe_touches(nest_, *shape);
  shapes_.push_front(shape);
  shapes_.resize(std::min(shapes_.size(), kRememberedShapes));
  return shape;
}

pp_status Kernel::launch(const Shape& shape, pp_launch_desc& launch, pp_device** ran_on) {
  launch.touches = shape.touches.data();
  launch.key = shape.id;
  launching_shape = &shape;
  return pp_launch(handle_.get(), &launch, ran_on);
}

std::pair<const Kernel::Variant*, Geometry> Kernel::find_variant(const Shape& shape,
                                                                 pp_device* device) {
  const Target target = target_of(device);
  const std::lock_guard lock(mutex_);
  Decision decision;
  for (const bool is_generic : {false, true}) {
    decision = choose({nest_, shape.arguments, shape.facts, target, is_generic});
    for (const Variant& variant : variants_) {
      if (variant.device == device && variant.choice == decision.choice) {
        return {&variant, decision.geometry};
      }
    }
    if (std::ranges::count(variants_, device, &Variant::device) < kMaxSpecialisedVariants) {
      break;
    }
  }
  Schedule schedule = make_schedule(nest_, decision.choice);
  const char* dialect = describe_device(device).dialect;
  Unit unit(*find_dialect(dialect));
  unit.add(kEntryPrefix, schedule);
  const std::string source = unit.text();
  const pp_program_desc desc{.struct_size = sizeof desc,
                             .dialect = dialect,
                             .code = source.c_str(),
                             .flags = nest_.fp == PP_FP_EXACT ? uint32_t{PP_COMPILE_NO_FUSING} : 0,
                             .generator = "perfport-compiler " PP_VERSION};
  pp_program* program = nullptr;
  check(pp_program_create(context_, &desc, &program));
  variants_.push_back({device, decision.choice, std::move(schedule), ProgramHandle(program)});
  return {&variants_.back(), decision.geometry};
}

void Kernel::provide(const Shape& shape, pp_device* device, pp_plan_list* plans) {
  const auto [variant, geometry] = find_variant(shape, device);
  const Schedule& schedule = variant->schedule;
  const Values values = run_setup(schedule, shape, geometry);
  auto count = [&](const Expr& expr) { return try_evaluate(expr, values).value().u; };
  static_assert(sizeof(int64_t) == kScalarSlot);
  std::vector<int64_t> constants;
  for (const Variable& constant : schedule.constants) {
    constants.push_back(values.at(constant.get()).i);
  }
  std::vector<uint64_t> scratch;
  std::ranges::transform(schedule.scratch_bytes, std::back_inserter(scratch), count);

  std::deque<std::string> entries;
  std::vector<pp_step> steps;
  for (const Stage& stage : schedule.stages) {
    if (const uint64_t groups = count(stage.groups); groups > 0) {
      steps.push_back({.struct_size = sizeof(pp_step),
                       .kind = PP_STEP_DISPATCH,
                       .program = variant->program.get(),
                       .entry = entries.emplace_back(Unit::entry_name(kEntryPrefix, stage)).c_str(),
                       .group_size = {static_cast<uint32_t>(stage.group_size)},
                       .groups = {groups},
                       .constants = constants.data(),
                       .constants_size = constants.size() * kScalarSlot});
    }
  }
  const pp_plan plan{sizeof plan,    schedule.name.c_str(), describe_device(device).dialect,
                     scratch.data(), scratch.size(),        steps.data(),
                     steps.size()};
  check(pp_plan_list_add(plans, &plan));
}

std::string Kernel::describe(const Shape& shape, pp_device* device) {
  const Schedule& schedule = find_variant(shape, device).first->schedule;
  return cat("schedule ", schedule.name, ": ", schedule.description);
}

double Kernel::take_seconds(pp_device* device) {
  double total = 0;
  check(pp_kernel_get_seconds(handle_.get(), device, &total));
  const std::lock_guard lock(mutex_);
  return total - std::exchange(seconds_taken_[device], total);
}

}  // namespace pp::compiler
