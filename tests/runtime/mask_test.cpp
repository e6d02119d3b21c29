// Hiding plugins and cards, and making sure that work goes to the card that was described.
#include "fixture.hpp"

namespace pp::test {
namespace {

class Masks : public Runtime {
 protected:
  pp_status find(const char* name) {
    pp_device* found = nullptr;
    return pp_context_find_device(context_.get(), name, &found);
  }

  ScopedEnv all_visible_{"MOCK_VISIBLE", std::nullopt};
};

TEST_F(Masks, AMaskedPluginIsNeverOpened) {
  const ScopedEnv mask("PP_DEVICE_MASK", "gpu,,hang_dlopen,absent");
  start({"alt", "cpu", "gpu", "hang_dlopen"});
  EXPECT_TRUE(contains(reasons()["plugins/gpu.so"], "masked by PP_DEVICE_MASK"));
  EXPECT_EQ(devices(), (Names{"alt:0@0", "cpu:0@1"})) << "its card keeps its other routes";
  EXPECT_TRUE(fails(find("gpu:0"), PP_ERROR_NO_DEVICE, "take 'gpu' out of PP_DEVICE_MASK"));
  EXPECT_FALSE(contains(read_file(dir_ / "journal"), "gpu"));
  EXPECT_FALSE(contains(read_file(dir_ / "journal"), "hang"));
  open({.device_mask = ""});
  std::filesystem::remove(dir_ / "plugins/hang_dlopen.so");
  EXPECT_OK(find("gpu:0"));
}

TEST_F(Masks, APluginIsAlsoKnownByItsOwnName) {
  install({"cpu", "renamed"});
  for (int run = 0; run < 2; ++run) {
    open({.device_mask = "gpu"});
    EXPECT_TRUE(contains(reasons()["plugins/renamed.so"], "masked"));
  }
  EXPECT_EQ(count("renamed dlopen in a probe"), 1) << "only to learn its name";
}

TEST_F(Masks, AMaskedDeviceIsHiddenOnEveryRoute) {
  install({"cpu", "cpu2", "duo", "gpu", "portable"});
  for (const char* mask : {"duo:0", "portable:0", "gpu:0,duo:0"}) {
    open({.device_mask = mask});
    EXPECT_EQ(devices(), (Names{"duo:1@0", "portable:1@0", "cpu:0@1", "cpu2:0@1"})) << mask;
    EXPECT_EQ(id_of(device("duo")), "duo:1");
    EXPECT_TRUE(fails(find("portable:0"), PP_ERROR_NO_DEVICE, "is masked by PP_DEVICE_MASK"));
    EXPECT_TRUE(fails(find("gpu"), PP_ERROR_NO_DEVICE, "masked by PP_DEVICE_MASK"));
    EXPECT_TRUE(contains(reasons()["plugins/gpu.so"], "masked"));
  }
  open({.device_mask = "cpu2:0,duo:1,duo:7"});
  EXPECT_EQ(devices(), (Names{"duo:0@0", "gpu:0@0", "portable:0@0"}));
}

TEST_F(Masks, AMalformedMaskIsRefused) {
  for (const char* mask : {"GPU", "gpu:", ":0", "gpu:x", "gpu:-1", "gpu:01", "gpu:0:1", "gpu:0,1",
                           "gpu cpu", "gpu;cpu", "gpu.so", "*", "auto", "gpu,gpu:0"}) {
    const pp_context_desc desc{.struct_size = sizeof desc, .device_mask = mask};
    pp_context* context = nullptr;
    EXPECT_TRUE(
        fails(pp_context_create(&desc, &context), PP_ERROR_INVALID_ARGUMENT, "PP_DEVICE_MASK has"))
        << mask;
  }
}

TEST_F(Masks, ACardHiddenFromOneDriverIsHiddenFromAll) {
  install({"cpu", "duo", "gpu", "portable"});
  for (int run = 0; run < 2; ++run) {
    {
      const ScopedEnv visible("MOCK_VISIBLE", "1");
      open();
      EXPECT_EQ(devices(), (Names{"duo:0@0", "portable:1@0", "cpu:0@1"}));
      EXPECT_TRUE(fails(find("portable:0"), PP_ERROR_NO_DEVICE, "is masked by MOCK_VISIBLE"));
      EXPECT_OK(pp_device_start(device("duo")));
    }
    const ScopedEnv none("MOCK_VISIBLE", "");
    open();
    EXPECT_EQ(devices(), Names{"cpu:0@0"});
  }
  EXPECT_EQ(count("duo enumerate in a probe"), 4) << "twice for each setting, and then cached";
  EXPECT_EQ(count("duo uses card 0") + count("duo uses card 0 in a probe"), 0);
  open();
  EXPECT_EQ(devices().size(), 6U);
}

TEST_F(Masks, AHiddenCardThatCrashesItsDriverCostsNothing) {
  const ScopedEnv visible("MOCK_VISIBLE", "0");
  start({"crash_reveal"});
  EXPECT_EQ(devices(), Names{"crash_reveal:0@0"});
}

TEST_F(Masks, WorkFollowsTheCardThatWasDescribed) {
  start({"duo"});
  pp_device* first = device("duo:0");
  const ScopedEnv reordered("MOCK_VISIBLE", "1,0");
  EXPECT_OK(pp_device_start(first));
  EXPECT_EQ(count("duo uses card 0"), 1);
  EXPECT_EQ(count("duo uses card 1"), 0);
}

TEST_F(Masks, ACardThatHasGoneIsNotReplacedByAnother) {
  start({"duo"});
  pp_device* first = device("duo:0");
  const ScopedEnv narrowed("MOCK_VISIBLE", "1");
  EXPECT_TRUE(fails(pp_device_start(first), PP_ERROR_DEVICE, "has gone"));
  EXPECT_EQ(count("duo open"), 0);
}

}  // namespace
}  // namespace pp::test
