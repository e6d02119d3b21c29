// The plans of the algorithms that are plain loops: whatever the compiler's schedules make of them.
#include <algorithm>
#include <deque>
#include <mutex>
#include <numeric>

#include "loop_kernel.hpp"
#include "portable.hpp"

namespace pp::algorithms {
namespace {

// Past this many on a device, new shapes get generic code rather than yet another compilation.
constexpr int kMaxSpecialised = 8;

class LoopVariant final : public Portable {
 public:
  explicit LoopVariant(pp_context* context) : context_(context) {}

  void provide(const Task& task, pp_device* device, pp_plan_list* plans) override {
    const Setting setting(*this, task, device);
    Course course = choose_course(setting.situation, setting.shape.arranged);
    course.name = kPortable;
    offer(setting, course, false, plans);
  }

  void propose(const Task& task, pp_device* device, std::string_view wanted,
               pp_plan_list* plans) override {
    const Setting setting(*this, task, device);
    const std::string prefix = cat(kPortable, ':');
    wanted.remove_prefix(std::min(wanted.size(), prefix.size()));
    for (Course& course : list_rival_courses(setting.situation, setting.shape.arranged, wanted)) {
      course.name = prefix + course.name;
      offer(setting, course, true, plans);
    }
  }

 private:
  struct Code {
    pp_device* device;
    const Nest* nest;
    Choice choice;
    bool is_rival;
    Recipe recipe;
    ProgramHandle program;
  };

  struct Setting {
    Setting(LoopVariant& variant, const Task& given, pp_device* chosen)
        : task(given),
          device(chosen),
          kernel(variant.kernel_for(task)),
          shape(kernel.analyse(task)),
          target(target_of(describe_device(device))),
          situation{kernel.nest(), shape.arguments, shape.facts, target} {
      situation.is_generic = variant.has_enough_code(*this);
    }

    const Task& task;
    pp_device* device;
    const LoopKernel& kernel;
    LoopShape shape;
    Target target;
    Situation situation;
  };

  const LoopKernel& kernel_for(const Task& task) {
    const Macros macros = macros_of(task);
    const std::lock_guard lock(mutex_);
    return kernels_.try_emplace(macros, task, macros).first->second;
  }

  const Code* find_code(pp_device* device, const Leg& leg) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find_if(codes_, [&](const Code& code) {
      return code.device == device && code.nest == &leg.situation.nest &&
             code.choice == leg.decision.choice;
    });
    return found == codes_.end() ? nullptr : &*found;
  }

  bool has_enough_code(const Setting& setting) {
    std::unique_lock lock(mutex_);
    const auto count = std::ranges::count_if(codes_, [&](const Code& code) {
      return code.device == setting.device && code.nest == &setting.kernel.nest() && !code.is_rival;
    });
    lock.unlock();
    return count >= kMaxSpecialised &&
           std::ranges::any_of(choose_course(setting.situation, setting.shape.arranged).legs,
                               [&](const Leg& leg) { return !find_code(setting.device, leg); });
  }

  // Null for a rival that the device cannot run.
  const Code* write_code(const Setting& setting, const Leg& leg, bool is_rival) {
    constexpr const char* kName = "loop";
    Schedule schedule = make_schedule(leg);
    Recipe recipe = make_recipe(schedule, kName);
    setting.kernel.arrange_scalars(schedule.inputs, schedule.constants);
    ProgramHandle program =
        print_program(context_, setting.device, kName, schedule, PP_FP_FUSED, is_rival);
    if (!program) {
      return nullptr;
    }
    const std::lock_guard lock(mutex_);
    return &codes_.emplace_back(Code{setting.device, &leg.situation.nest, leg.decision.choice,
                                     is_rival, std::move(recipe), std::move(program)});
  }

  void offer(const Setting& setting, const Course& course, bool is_rival, pp_plan_list* plans) {
    std::vector<DeviceCode> legs;
    for (const Leg& leg : course.legs) {
      const Code* code = find_code(setting.device, leg);
      code = code != nullptr ? code : write_code(setting, leg, is_rival);
      if (code == nullptr) {
        return;
      }
      legs.push_back({code->recipe, code->program.get(), leg.decision.geometry});
    }
    Draft draft = draft_plan(course, legs);
    for (Draft::Dispatch& dispatch : draft.dispatches) {
      rebind(setting, draft.scratch.size(), dispatch);
    }
    std::vector<pp_step> before;
    const uint32_t counts = 1;
    if (const Task& task = setting.task; task.is(PP_ALGORITHM_HISTOGRAM)) {
      const auto size = static_cast<uint64_t>(task.length(counts) * size_of(task.type(counts)));
      before.push_back({sizeof(pp_step), PP_STEP_FILL, &counts, 1});
      before.back().size = size;
    }
    add_plan(plans, describe_device(setting.device).dialect, draft, std::move(before));
  }

  // From the nest's slots and scalars to the algorithm's. These loops have no results, so any array
  // will do for that binding.
  static void rebind(const Setting& setting, size_t scratch_count, Draft::Dispatch& dispatch) {
    const std::vector<uint32_t>& arrays = setting.kernel.arrays();
    const auto results = static_cast<uint32_t>(arrays.size());
    if (dispatch.slots.empty()) {
      dispatch.slots.resize(results + 1 + scratch_count);
      std::iota(dispatch.slots.begin(), dispatch.slots.end(), 0);
    }
    for (uint32_t& slot : dispatch.slots) {
      slot = slot <= results ? arrays[slot % results]
                             : slot - results - 1 + setting.task.problem.array_count;
    }
    const std::vector<uint64_t>& numbers = setting.shape.numbers;
    dispatch.constants.insert(dispatch.constants.begin(), numbers.begin(), numbers.end());
  }

  pp_context* context_;
  std::mutex mutex_;
  std::map<Macros, LoopKernel> kernels_;
  std::deque<Code> codes_;
};

}  // namespace

std::unique_ptr<Portable> make_loop_variant(pp_context* context) {
  return std::make_unique<LoopVariant>(context);
}

}  // namespace pp::algorithms
