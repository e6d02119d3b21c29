#include "kernels.hpp"

#include <array>

namespace pp::test {
namespace {

constexpr std::array<uint32_t, 2> kOutFromIn{0, 1};
constexpr std::array<uint32_t, 2> kScratchFromIn{2, 1};
constexpr std::array<uint32_t, 2> kOutFromScratch{0, 2};

// Writes plans for the part of its views that one launch touches.
struct Planner {
  pp_step step(pp_step_kind kind, const std::array<uint32_t, 2>& slots) const {
    return {.struct_size = sizeof(pp_step),
            .kind = kind,
            .slots = slots.data(),
            .slot_count = kind == PP_STEP_FILL ? 1U : 2U,
            .size = lanes,
            .destination_offset = first,
            .source_offset = first};
  }

  pp_step dispatch(const char* entry, const std::array<uint32_t, 2>& slots) const {
    pp_step made = step(PP_STEP_DISPATCH, slots);
    made.program = program;
    made.entry = entry;
    return made;
  }

  pp_step stage() const { return step(PP_STEP_COPY, kScratchFromIn); }

  void add(const char* name, const std::vector<pp_step>& steps) const {
    const uint64_t scratch = first + lanes;
    const size_t areas = steps.size() > 1 ? 1 : 0;
    const pp_plan plan{sizeof plan, name, "mock", &scratch, areas, steps.data(), steps.size()};
    apps::check(pp_plan_list_add(plans, &plan));
  }

  pp_program* program;
  uint64_t first;
  uint64_t lanes;
  pp_plan_list* plans;
};

void plan_variants(const Planner& planner) {
  planner.add("direct", {planner.dispatch("mix_direct", kOutFromIn)});
  planner.add("staged", {planner.stage(), planner.dispatch("mix_staged", kOutFromScratch)});
}

void plan_every_step(const Planner& planner) {
  pp_step native = planner.step(PP_STEP_NATIVE, kOutFromIn);
  native.native = [](void*, void*, const pp_native_binding*, const void*) { return +PP_OK; };
  planner.add("every step", {planner.step(PP_STEP_FILL, kScratchFromIn), planner.stage(),
                             planner.dispatch("set", kOutFromScratch), native,
                             planner.dispatch("mix", kOutFromScratch)});
}

void plan_repeats(const Planner& planner) {
  const pp_step repeat{
      .struct_size = sizeof repeat, .kind = PP_STEP_REPEAT, .repeats = 3, .step_count = 1};
  planner.add("repeats", {planner.stage(), repeat, planner.dispatch("mix", kOutFromScratch)});
}

Planner planner_for(void* program, const pp_launch_desc& launch, pp_plan_list* plans) {
  return {static_cast<pp_program*>(program), launch.key >> 32, launch.key & UINT32_MAX, plans};
}

template <void (*Plan)(const Planner&)>
pp_status provide(void* program, pp_device*, const pp_launch_desc* launch, pp_plan_list* plans) {
  Plan(planner_for(program, *launch, plans));
  return PP_OK;
}

void propose_one_more(pp_provider& provider) {
  provider.keep = [](void* program, const pp_launch_desc* launch) -> void* {
    return new Planner(planner_for(program, *launch, nullptr));
  };
  provider.propose = [](void* kept, pp_device*, const char*, pp_plan_list* plans) {
    Planner planner = *static_cast<Planner*>(kept);
    planner.plans = plans;
    planner.add("proposed", {planner.stage(), planner.dispatch("mix_proposed", kOutFromScratch)});
    return +PP_OK;
  };
  provider.drop = [](void* kept) { delete static_cast<Planner*>(kept); };
}

}  // namespace

std::vector<ModelKernel> make_kernels(pp_context* context, pp_program* program) {
  std::vector<ModelKernel> kernels;
  const auto add = [&](const char* name, const std::vector<bool>& passes,
                       decltype(pp_provider::provide) planner = nullptr) {
    const std::array<pp_access, 2> parameters{passes[0] ? PP_ACCESS_READ_WRITE : PP_ACCESS_DISCARD,
                                              PP_ACCESS_READ};
    const pp_kernel_desc desc{sizeof desc, name, parameters.data(), 2, nullptr, 0, name};
    kernels.push_back({name, parameters[0], passes, planner != nullptr,
                       apps::create<apps::Kernel>(pp_kernel_create, context, &desc)});
    pp_kernel* kernel = kernels.back().handle.get();
    const char* dialect = "mock";
    pp_provider provider{sizeof provider, &dialect, 1, planner, nullptr, program};
    if (planner == provide<plan_variants>) {
      propose_one_more(provider);
    }
    apps::check(planner != nullptr ? pp_kernel_add_provider(kernel, &provider)
                                   : pp_kernel_add_source(kernel, dialect, name, name, 1));
    return kernel;
  };
  add("set", {false});
  add("mix", {true});
  // Each variant has its own source, and so is compiled apart.
  pp_kernel* tuned = add("mix_tuned", {true});
  for (const char* entry : {"mix_second", "mix_third"}) {
    apps::check(pp_kernel_add_source(tuned, "mock", entry, entry, 1));
  }
  add("variants", {true}, provide<plan_variants>);
  add("every_step", {false, true}, provide<plan_every_step>);
  add("repeats", {true, true, true}, provide<plan_repeats>);
  add("fault", {true});
  return kernels;
}

}  // namespace pp::test
