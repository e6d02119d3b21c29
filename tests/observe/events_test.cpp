// What subscribers hear.
#include <perfport/cpp/observe.hpp>
#include <thread>

#include "runtime/fixture.hpp"

namespace pp::test {
namespace {

struct Heard {
  pp_event event;
  std::string name;
  std::string device;
  std::string variant;
  pp_resources resources;
};

class Events : public Runtime {
 protected:
  void start_on(const char* plugin, pp_context_desc desc = {}) {
    desc.device = plugin;
    start_controlled({plugin}, desc);
    kernel_ = make_kernel("mix");
    buffer_ = make_buffer(random_bytes(1001, 1));
  }

  auto listen(pp_event_kind kinds = 0) {
    const auto keep = [this](const pp_event& event) {
      heard_.push_back({event, event.name, event.device != nullptr ? id_of(event.device) : "",
                        event.variant, *event.resources});
    };
    return Subscription(Context(context_.get()), keep, kinds);
  }

  void launch(int count = 1) {
    MockLaunch mock(whole(buffer_), {}, nullptr);
    for (int i = 0; i < count; ++i) {
      check(mock.run(kernel_));
    }
  }

  std::vector<Heard> heard(pp_event_kind kind) {
    std::vector<Heard> some = heard_;
    std::erase_if(some, [&](const Heard& each) { return each.event.kind != kind; });
    return some;
  }

  uint64_t bytes_of(pp_event_kind kind) {
    uint64_t bytes = 0;
    for (const Heard& each : heard(kind)) {
      bytes += each.event.bytes;
    }
    return bytes;
  }

  Handle<pp_kernel> kernel_;
  Handle<pp_buffer> buffer_;
  std::vector<Heard> heard_;
};

TEST_F(Events, DescribeALaunchAndAllThatItTook) {
  mock_.clock = [](const MockWork& work) { return work.entry == "mix" ? 0.25 : 0; };
  mock_.describe = [](const MockWork&, pp_resources& resources) { resources.registers = 41; };
  start_on("gpu");
  const auto subscription = listen();
  const int64_t before = pp_now_ns();
  MockLaunch mock(whole(buffer_), {}, nullptr);
  mock.desc.work.operations = 7;
  mock.desc.flags = PP_LAUNCH_TIMED;
  EXPECT_OK(mock.run(kernel_));
  double seconds = 0;
  EXPECT_OK(pp_kernel_get_seconds(kernel_.get(), mock.ran_on, &seconds));
  EXPECT_DOUBLE_EQ(seconds, 0.25);
  read(whole(buffer_));

  const std::vector<Heard> launches = heard(PP_EVENT_LAUNCH);
  ASSERT_EQ(launches.size(), 1);
  const auto& [event, name, device, variant, resources] = launches[0];
  EXPECT_EQ(name, "sample");
  EXPECT_EQ(device, "gpu:0");
  EXPECT_NE(variant, "");
  EXPECT_EQ(resources.registers, 41);
  EXPECT_EQ(event.duration_ns, 250'000'000);
  EXPECT_LE(before, event.enqueued_ns);
  EXPECT_LE(event.enqueued_ns, event.start_ns);
  EXPECT_EQ(event.thread, gettid());
  EXPECT_EQ(event.bytes, 1001);
  EXPECT_EQ(event.work.bytes, 1001);
  EXPECT_EQ(event.work.operations, 7);
  EXPECT_EQ(bytes_of(PP_EVENT_UPLOAD), 1001);
  EXPECT_EQ(bytes_of(PP_EVENT_DOWNLOAD), 1001);
  EXPECT_EQ(heard(PP_EVENT_STARTUP).size(), 1);
  EXPECT_EQ(heard(PP_EVENT_COMPILE).size(), 1);
  EXPECT_EQ(heard(PP_EVENT_ENTER).size(), 0);
}

TEST_F(Events, TellOfEvictions) {
  start_on("gpu", {.memory_limit = 3 << 19});
  const auto subscription = listen(PP_EVENT_EVICTION);
  const std::array buffers{make_buffer(1 << 20), make_buffer(1 << 20)};
  for (const Handle<pp_buffer>& buffer : buffers) {
    EXPECT_OK(MockLaunch(whole(buffer), {}, nullptr).run(kernel_));
  }
  EXPECT_EQ(heard_.size(), 1);
  EXPECT_EQ(bytes_of(PP_EVENT_EVICTION), 1 << 20);
}

// "far" cannot be asked whether an event has been reached, so any launch heard of was waited for.
TEST_F(Events, NeitherWaitForTheDeviceNorLoseALaunch) {
  int made = 0;
  mock_.clock = [&](const MockWork& work) { return work.entry == "mix" ? 1e-6 * ++made : 0; };
  start_on("far");
  const auto subscription = listen(PP_EVENT_LAUNCH);
  launch(500);
  EXPECT_EQ(heard_.size(), 0);
  launch(2000);
  EXPECT_OK(pp_context_finish(context_.get()));
  ASSERT_EQ(heard_.size(), 2500);
  int64_t end = 0;
  for (size_t i = 0; i < heard_.size(); ++i) {
    const pp_event& event = heard_[i].event;
    ASSERT_EQ(event.duration_ns, 1000 * (i + 1));
    ASSERT_GT(event.start_ns, end);
    end = event.start_ns + event.duration_ns;
  }
}

TEST_F(Events, LeaveIndependentLaunchesOverlapping) {
  mock_.keeps_work = true;
  start_on("gpu");
  const auto subscription = listen(PP_EVENT_LAUNCH);
  const std::array buffers{make_buffer(10), make_buffer(10)};
  for (const Handle<pp_buffer>& buffer : buffers) {
    MockLaunch mock(whole(buffer), {}, nullptr);
    mock.desc.work.operations = kLongWork;
    EXPECT_OK(mock.run(kernel_));
  }
  EXPECT_OK(pp_context_finish(context_.get()));
  std::erase_if(mock_.work, [](const MockWork& work) { return work.entry != "mix"; });
  ASSERT_EQ(heard_.size(), 2);
  EXPECT_NE(heard_[0].event.queue, heard_[1].event.queue);
  EXPECT_TRUE(may_overlap(mock_.work.at(0), mock_.work.at(1)));
}

TEST_F(Events, ArriveAsTheirKernelAndContextGo) {
  start_on("far");
  const auto subscription = listen(PP_EVENT_LAUNCH);
  launch(3);
  kernel_.reset();
  buffer_.reset();
  context_.reset();
  ASSERT_EQ(heard_.size(), 3);
  EXPECT_EQ(heard_[2].name, "sample");
  EXPECT_EQ(mock_.live_objects, 0);
}

TEST_F(Events, CostNothingOnceNobodyListens) {
  start_on("gpu");
  {
    const auto subscription = listen();
    launch(100);
  }
  EXPECT_OK(pp_context_finish(context_.get()));
  heard_.clear();
  const Context context(context_.get());
  const int records = count("gpu record");
  const uint64_t allocations = allocation_count();
  { const NamedRange range(context, "a name that is too long for a string to hold in place"); }
  EXPECT_EQ(allocation_count(), allocations);
  launch(10);
  EXPECT_EQ(count("gpu record"), records);
  EXPECT_EQ(heard_.size(), 0);
}

TEST_F(Events, RangesNestAroundLaunches) {
  start_on("cpu");
  EXPECT_TRUE(fails(pp_range_end(), PP_ERROR_INVALID_ARGUMENT, "no range"));
  EXPECT_TRUE(fails(pp_range_begin(context_.get(), nullptr), PP_ERROR_INVALID_ARGUMENT, "name"));
  EXPECT_OK(pp_range_begin(context_.get(), "unheard"));
  const auto subscription = listen(PP_EVENT_RANGE | PP_EVENT_ENTER | PP_EVENT_LEAVE);
  {
    const NamedRange outer(Context(context_.get()), "outer");
    const NamedRange inner(Context(context_.get()), "inner");
    launch();
  }
  EXPECT_OK(pp_range_end());
  std::string story;
  for (const Heard& each : heard_) {
    const pp_event_kind kind = each.event.kind;
    story += (kind == PP_EVENT_ENTER ? " >" : kind == PP_EVENT_LEAVE ? " <" : " =") + each.name;
  }
  EXPECT_EQ(story, " >outer >inner >sample <sample <inner =inner <outer =outer");
  EXPECT_EQ(count("cpu record"), 0) << "nobody asked for the device's times";
}

TEST_F(Events, ACallbackMayUnsubscribeAndSubscribe) {
  start_on("cpu");
  struct Relay {
    pp_context* context;
    pp_subscription* subscription;
    int calls;
  } relay{context_.get()};
  static const auto pass_on = +[](Relay& self, decltype(pp_subscriber::notify) notify) {
    const pp_subscriber subscriber{sizeof subscriber, notify, &self, PP_EVENT_RANGE};
    EXPECT_OK(pp_context_subscribe(self.context, &subscriber, &self.subscription));
  };
  pass_on(relay, [](void* user, const pp_event*) {
    Relay& self = *static_cast<Relay*>(user);
    pp_subscription_release(self.subscription);
    self.calls += 1;
    pass_on(self, [](void* same, const pp_event*) { static_cast<Relay*>(same)->calls += 10; });
  });
  for (int i = 0; i < 3; ++i) {
    const NamedRange range(Context(context_.get()), "tick");
  }
  pp_subscription_release(relay.subscription);
  EXPECT_EQ(relay.calls, 21);

  const pp_subscriber deaf = PP_INIT(pp_subscriber);
  EXPECT_TRUE(fails(pp_context_subscribe(context_.get(), &deaf, &relay.subscription),
                    PP_ERROR_INVALID_ARGUMENT, "notify"));
}

TEST_F(Events, SubscribersComeAndGoWhileThreadsLaunch) {
  start_on("gpu");
  const auto throughout = listen(PP_EVENT_LAUNCH);
  std::atomic<int> running = 3;
  std::vector<std::jthread> threads;
  for (int i = 0; i < 3; ++i) {
    threads.emplace_back([&] {
      const Handle<pp_buffer> own = make_buffer(10);
      for (int k = 0; k < 300; ++k) {
        EXPECT_OK(MockLaunch(whole(own), {}, nullptr).run(kernel_));
      }
      --running;
    });
  }
  while (running > 0) {
    std::atomic<bool> is_released = false;
    {
      const Subscription brief(Context(context_.get()),
                               [&](const pp_event&) { EXPECT_FALSE(is_released); });
      std::this_thread::yield();
    }
    is_released = true;
    std::this_thread::yield();
  }
  threads.clear();
  EXPECT_OK(pp_context_finish(context_.get()));
  EXPECT_EQ(heard_.size(), 900);
}

}  // namespace
}  // namespace pp::test
