// However a call is shared, it gives the bits of the serial reference.
#include "split_test.hpp"
#include "support/devices.hpp"

namespace pp::test {
namespace {

// Outputs start random too. The grids of seven planes have slabs thinner than their halos.
const std::vector<Case>& cases() {
  static const std::vector<Case> all = {
      {"FixedEdges",
       "loops.c",
       "heat n=61 m=67 steps=23 a=random:61x67 b=random:61x67",
       {"a", "b"}},
      {"UnfusedSteps",
       "loops.c",
       "driven n=61 m=67 steps=9 a=random:61x67 b=random:61x67",
       {"a", "b"}},
      {"Torus",
       "loops.c",
       "torus n=190 m=181 pitch=181 steps=5 a=random:190x181 b=random:190x181",
       {"a", "b"}},
      {"GapsBetweenRows",
       "loops.c",
       "torus n=7 m=200 pitch=203 steps=12 a=random:7x203 b=random:7x203",
       {"a", "b"}},
      {"HostCodeBetween",
       "loops.c",
       "relax n=31 m=29 most=25 tolerance=1e-9 u=random:31x29",
       {"u"}},
      {"RedBlack", "loops.c", "red_black n=33 m=30 steps=4 u=random:33x30", {"u"}},
      {"Backwards", "loops.c", "ring n=10007 steps=3 a=random:10007 b=random:10007", {"a", "b"}},
      {"AllToAll",
       "loops.c",
       "power n=53 steps=3 matrix=random:53x53 x=random:53 y=random:53",
       {"x", "y"}},
      {"Reductions", "loops.c", "reductions n=20011 x=random:20011", {}},
      {"FewerTripsThanMembers", "loops.c", "reductions n=2 x=random:2", {}},
      {"CounterOfAll64Bits", "loops.c", "wide half=9000000000000000000", {}},
      {"OneSidedWrap",
       "loops.c",
       "rotate n=30011 by=700 steps=3 a=random:30011 b=random:30011",
       {"a", "b"}},
      {"NoTrips", "loops.c", "ring n=0 steps=3 a=zeros:0 b=zeros:0", {"a"}},
      {"Unsplittable",
       "loops.c",
       "mixed n=47 a=random:47x47 turned=random:47x47 counts=random:16",
       {"a", "turned", "counts"}},
      {"Variables", "loops.c", "phases n=9001 steps=11 u=random:9001", {"u", "history", "calls"}},
      {"Periodic", "periodic.stencil", "run steps=13 u=random:7x18x20 k=random:7x18x20", {"u"}},
      {"HaloDeeperThanGrid",
       "periodic.stencil",
       "run steps=5 u=random:3x20x21 k=random:3x20x21",
       {"u"}},
      {"Mirror",
       "wave.stencil",
       "run steps=17 u=random:37x70 prev=random:37x70 c=random:37x70",
       {"u", "prev"}},
      {"ManyStretches",
       "gray_scott.stencil",
       "run steps=100 u=random:30x40 v=random:30x40",
       {"u", "v"}},
  };
  return all;
}

class SameBits : public SplitTest, public testing::WithParamInterface<size_t> {
 protected:
  const Case& call_ = cases()[GetParam()];
  const int members_ = 2 + static_cast<int>(GetParam() % 4);
};

TEST_P(SameBits, OnUnlikeDevices) {
  const ScopedEnv speeds("PACED_SLOWDOWN", "1,3,2");
  const ScopedEnv peers("PACED_PEERS", "1,1,0,1");
  std::string list = "paced:0";
  for (int member = 1; member < members_; ++member) {
    list += member == 3 ? ",tbb" : ",paced:" + std::to_string(member);
  }
  EXPECT_TRUE(is_as_reference(call_, start(call_, {list})));
}

TEST_P(SameBits, OnRanks) {
  if (!has_mpi()) {
    GTEST_SKIP() << "this build has no MPI";
  }
  const ScopedEnv pointers("PP_MPI_DEVICE_POINTERS", GetParam() % 2 == 0 ? "on" : "off");
  EXPECT_TRUE(is_as_reference(call_, start(call_, {"tbb", 7 - members_})));
  EXPECT_TRUE(is_as_reference(call_, start(call_, {GetParam() % 3 == 0 ? "paced" : "paced:0,tbb",
                                                   GetParam() % 5 == 1 ? 1 : members_})));
}

// PoCL takes seconds to compile a case, so it has only a few.
TEST_P(SameBits, OnLogicalDevicesOfAllHardware) {
  for (const std::string& id : exact_devices_to_test()) {
    if (!is_present(id) || id.starts_with("paced") ||
        (GetParam() % 6 != 0 && is_opencl_on_cpu(id))) {
      continue;
    }
    const std::string two = (id + ",").append(id);
    EXPECT_TRUE(is_as_reference(
        call_, start(call_, {GetParam() % 2 == 0 ? two : (two + ",tbb,").append(id)})))
        << id;
    if (id.starts_with("cuda") && has_mpi()) {
      EXPECT_TRUE(is_as_reference(call_, start(call_, {id, members_}))) << id;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Split, SameBits, testing::Range(size_t{0}, cases().size()),
                         [](const auto& index) { return cases()[index.param].name; });

}  // namespace
}  // namespace pp::test
