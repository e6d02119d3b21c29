// A kernel with several variants, on a mock whose clock says what each takes.
#pragma once

#include <algorithm>

#include "runtime/fixture.hpp"

namespace pp::test {

constexpr double kMillisecond = 1e-3;
constexpr int kLaunchesBeforeTuning = 500;  // of a millisecond: ten of the mock's compiles
constexpr int kEndless = 100;               // calls
constexpr size_t kBytes = 64;

struct Variant {
  std::string name;
  double milliseconds = 1;
  uint32_t flags = 0;
  std::string kind = "mix";
  uint64_t scratch = 0;
  uint32_t group_size = 1;
};

struct Seen {
  pp_variant_state state = 0;
  std::string reason;
  uint64_t samples = 0;
  double median_seconds = 0;
  uint32_t registers = 0;
};

class Tuning : public Runtime {
 protected:
  void TearDown() override {
    mock_.release_compiles();
    kernel_.reset();
  }

  // The first is provided, and the others are proposed.
  void begin(std::vector<Variant> variants, pp_tuning mode = PP_TUNING_ON) {
    variants_ = std::move(variants);
    mock_.clock = [this](const MockWork& work) { return time(work); };
    start_controlled({"gpu"}, {.tuning = mode});
    make();
  }

  // As a later process would.
  void reopen(pp_tuning mode = PP_TUNING_ON) {
    open({.tuning = mode});
    make();
  }

  void make(bool has_provider = true) {
    const std::array<pp_access, 2> parameters{PP_ACCESS_READ_WRITE, PP_ACCESS_READ};
    const pp_kernel_desc desc{sizeof desc, "sample", parameters.data(), 2, nullptr, 0, identity_};
    pp_kernel* kernel = nullptr;
    check(pp_kernel_create(context_.get(), &desc, &kernel));
    kernel_.reset(kernel);
    out_ = make_buffer(kBytes);
    expected_ = 0;
    runs_.clear();
    if (has_provider) {
      add_provider();
    }
  }

  void add_provider() {
    const char* dialect = "mock";
    const pp_provider provider{
        .struct_size = sizeof provider,
        .dialects = &dialect,
        .dialect_count = 1,
        .provide =
            [](void* user, pp_device*, const pp_launch_desc*, pp_plan_list* plans) {
              auto& self = *static_cast<Tuning*>(user);
              return self.add(self.variants_[0], plans);
            },
        .user = this,
        .keep =
            [](void* user, const pp_launch_desc*) {
              auto& self = *static_cast<Tuning*>(user);
              ++self.kept_;
              self.in_provider_();
              return user;
            },
        .propose =
            [](void* kept, pp_device*, const char*, pp_plan_list* plans) {
              auto& self = *static_cast<Tuning*>(kept);
              self.in_provider_();
              for (size_t i = 1; i < self.variants_.size(); ++i) {
                EXPECT_OK(self.add(self.variants_[i], plans));
              }
              return self.proposal_ == PP_OK ? PP_OK : pp_fail(self.proposal_, "out of ideas");
            },
        .drop = [](void* kept) { ++static_cast<Tuning*>(kept)->dropped_; }};
    check(pp_kernel_add_provider(kernel_.get(), &provider));
  }

  // To the list, or else to the kernel.
  pp_status add(const Variant& variant, pp_plan_list* plans = nullptr) {
    const Handle<pp_program> program = make_program({.code = variant.name.c_str()});
    const std::string entry = variant.kind + "_" + variant.name;
    const pp_step step{.struct_size = sizeof step,
                       .kind = PP_STEP_DISPATCH,
                       .program = program.get(),
                       .entry = entry.c_str(),
                       .group_size = {variant.group_size}};
    const pp_plan plan{sizeof plan,
                       variant.name.c_str(),
                       "mock",
                       &variant.scratch,
                       variant.scratch > 0 ? 1U : 0U,
                       &step,
                       1,
                       variant.flags};
    return plans != nullptr ? pp_plan_list_add(plans, &plan)
                            : pp_kernel_add_plan(kernel_.get(), &plan);
  }

  double time(const MockWork& work) {
    const auto variant = std::ranges::find(variants_, work.source, &Variant::name);
    if (variant == variants_.end()) {
      return work.seconds;
    }
    last_ = variant->name;
    const int run = runs_[variant->name]++;
    return kMillisecond * variant->milliseconds * (disturb_ ? disturb_(last_, run) : 1);
  }

  // Gives the variant that ran last.
  std::string launch(int count = 1) {
    for (int i = 0; i < count; ++i) {
      MockLaunch one(whole(out_), {}, device("gpu"), 1);
      one.desc.key = key_;
      one.desc.work.bytes = work_;
      check(one.run(kernel_));
      expected_ = static_cast<uint8_t>(3 * expected_ + 1);
    }
    return last_;
  }

  std::map<std::string, Seen> list() {
    std::map<std::string, Seen> seen;
    const pp_launch_desc desc{.struct_size = sizeof desc, .key = key_, .work = {work_}};
    const auto visit = [](void* user, const pp_variant_info* info) {
      (*static_cast<decltype(seen)*>(user))[info->name] = {info->state, info->reason, info->samples,
                                                           info->median_seconds,
                                                           info->resources->registers};
    };
    check(pp_kernel_list_variants(kernel_.get(), device("gpu"), &desc, visit, &seen));
    return seen;
  }

  bool is_settled() {
    return std::ranges::none_of(list(), [](const auto& entry) {
      return entry.second.reason == "not tuned yet" || entry.second.reason == "tuning is under way";
    });
  }

  // Gives the winner. Each launch must have run exactly once.
  std::string settle() {
    do {
      launch();
    } while (!is_settled());
    EXPECT_EQ(read(whole(out_)), Bytes(kBytes, expected_));
    return launch();
  }

  // The loop that docs/tuning.md prescribes. Gives the number of calls.
  int tune(const std::function<void()>& call) {
    int calls = 0;
    do {
      call();
      check(pp_context_finish(context_.get()));
    } while (++calls < kEndless && statistics().trials_left > 0);
    return calls;
  }

  // Leaves a rival's compile under way.
  void begin_held() {
    mock_.hold_compiles("fast");
    begin({{"usual"}, {"fast", 0.5}});
    for (bool is_held = false; !is_held;) {
      launch();
      const std::lock_guard lock(mock_.mutex);
      is_held = mock_.held_compiles > 0;
    }
  }

  std::vector<Variant> variants_;
  std::function<double(const std::string& name, int run)> disturb_;
  std::function<void()> in_provider_ = [] {};  // in keep and propose
  std::map<std::string, int> runs_;
  std::string last_;
  const char* identity_ = "sample";
  uint64_t key_ = 1;
  double work_ = 1 << 20;
  pp_status proposal_ = PP_OK;
  std::atomic<int> kept_{0};
  std::atomic<int> dropped_{0};
  uint8_t expected_ = 0;
  Handle<pp_buffer> out_;
  Handle<pp_kernel> kernel_;
};

}  // namespace pp::test
