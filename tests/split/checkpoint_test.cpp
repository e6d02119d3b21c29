#include "split_test.hpp"

namespace pp::test {
namespace {

namespace fs = std::filesystem;

class Checkpoints : public SplitTest {
 protected:
  ProcessResult save_every(int steps, const Case& call, const Team& team) const {
    return start(call, team,
                 {"--checkpoint", "state", "--checkpoint-every", std::to_string(steps)});
  }

  // The run went on from that step, and ended as the reference does from the start.
  testing::AssertionResult resumed(const Case& call, const ProcessResult& result,
                                   const std::string& step) const {
    if (testing::AssertionResult said =
            contains(result.out + result.err, "resumed at step " + step);
        !said) {
      return said;
    }
    std::string ours = take_outcome(call, result);
    const size_t notice = ours.find("resumed at step");
    ours.erase(notice, ours.find('\n', notice) + 1 - notice);
    const std::string expected = take_outcome(call, start(call, {"reference"}));
    return expected.ends_with(ours) ? testing::AssertionSuccess()
                                    : testing::AssertionFailure() << ours << "is not the end of\n"
                                                                  << expected;
  }

  // Ranks where there are any.
  static Team spread(int members) {
    return has_mpi() ? Team{"tbb", members} : Team{"paced:0,paced:1"};
  }

  const Case plate_ = {"", "heat.stencil", "run steps=25 u=random:40x50", {"u"}};
  const Case phases_ = {
      "", "loops.c", "phases n=301 steps=11 u=random:301", {"u", "history", "calls"}};
};

// The field spans several blocks of the file.
TEST_F(Checkpoints, AStencilGoesOnWithMoreStepsOnOtherTeams) {
  const auto steps = [](int count) {
    return Case{
        "", "heat.stencil", "run steps=" + std::to_string(count) + " u=random:301x2003", {"u"}};
  };
  ASSERT_TRUE(succeeded(save_every(2, steps(3), spread(3))));
  EXPECT_TRUE(contains(save_every(2, steps(4), {"paced:0,tbb"}).out, "resumed at step 2"));
  EXPECT_TRUE(contains(save_every(5, steps(6), spread(2)).out, "resumed at step 4"));
  const ProcessResult last = save_every(5, steps(7), {"tbb"});
  EXPECT_TRUE(contains(last.out, "resumed at step 5"));
  const std::string ours = read_file(folder_ / "u.npy");
  ASSERT_TRUE(succeeded(start(steps(7), {"tbb"})));
  EXPECT_TRUE(ours == read_file(folder_ / "u.npy"));
  EXPECT_TRUE(refused(save_every(5, steps(4), {"tbb"}), 1, {"is at step 5, past the 4"}));
}

TEST_F(Checkpoints, CKeepsItsScalarsPointersHeapAndVariables) {
  const Case relax = {
      "", "loops.c", "relax n=31 m=29 most=45 tolerance=1e-9 u=random:31x29", {"u"}};
  const Case heat = {
      "", "loops.c", "heat n=61 m=67 steps=200 a=random:61x67 b=random:61x67", {"a", "b"}};
  for (const auto& [call, every, step] :
       {std::tuple{relax, 17, "34"}, {heat, 63, "189"}, {phases_, 7, "7"}, {phases_, 2, "4"}}) {
    fs::remove(folder_ / "state");
    EXPECT_TRUE(
        is_as_reference(call, save_every(every, call, every % 3 == 0 ? Team{"tbb"} : spread(2))));
    EXPECT_TRUE(
        resumed(call, save_every(1000, call, every % 2 == 0 ? Team{"paced:0"} : spread(3)), step));
  }
}

TEST_F(Checkpoints, OneAtTheLastStepKeepsWhatFollowsTheLoop) {
  const Case call = {"", "loops.c", "four_steps n=9 a=random:9 b=random:9", {"a", "b"}};
  EXPECT_TRUE(is_as_reference(call, save_every(2, call, {"tbb"})));
  EXPECT_TRUE(resumed(call, save_every(2, call, {"tbb"}), "4"));
}

// Nearly all its time goes to checkpoints, so the kills fall inside them.
TEST_F(Checkpoints, ARunThatIsKilledResumes) {
  const Case call = {"", "heat.stencil", "run steps=400 u=random:40x50", {"u"}};
  const ScopedEnv pace("PACED_LINK", "1e6");
  const std::string script = R"sh(before=$(cksum state 2>&1); "$@" & run=$!
    while [ "$(cksum state 2>&1)" = "$before" ] && kill -0 $run; do sleep 0.01; done; kill -9 $run; wait $run)sh";
  for (int kills = 0; kills < 4; ++kills) {
    const ProcessResult killed =
        start(Words{"sh", "-c", script, "sh"} +
              command(call, {"paced:0"}, {"--checkpoint", "state", "--checkpoint-every", "1"}));
    ASSERT_EQ(killed.status, 128 + 9) << killed;
  }
  write_file(folder_ / "state.partial", "what a kill may leave");
  EXPECT_TRUE(resumed(call, save_every(1000, call, spread(2)), ""));
  EXPECT_FALSE(fs::exists(folder_ / "state.partial"));
}

// These files must open in every later release. samples/README.md says how they were made.
TEST_F(Checkpoints, TheSamplesOfEachVersionResume) {
  const fs::path samples = source_dir() / "tests/split/samples";
  const Case stencil = {"", samples / "plate.stencil", "run steps=9 u=random:12x10", {"u"}};
  const Case program = {"", samples / "rod.c", "rod n=50 steps=9 u=random:50", {"u", "total"}};
  for (const auto& [call, file] :
       {std::pair{stencil, "plate-1.checkpoint"}, {program, "rod-1.checkpoint"}}) {
    write_file(folder_ / "state", read_file(samples / file));
    EXPECT_TRUE(resumed(call, save_every(100, call, {"tbb"}), "5"));
  }
}

TEST_F(Checkpoints, DamageIsFoundAndTheFileIsKept) {
  ASSERT_TRUE(succeeded(save_every(10, plate_, {"tbb"})));
  const std::string sound = read_file(folder_ / "state");
  const auto flipped = [&](size_t offset) {
    std::string bytes = sound;
    bytes[offset] ^= 4;
    return bytes;
  };
  for (const auto& [bytes, cause] : {std::pair{flipped(5000), "the array 'u' fails its checksum"},
                                     {flipped(sound.size() - 9), "its index fails its checksum"},
                                     {flipped(8), "has format version 5"},
                                     {sound.substr(0, 6000), "is damaged"},
                                     {"my notes", "is not a checkpoint"},
                                     {"", "is not a checkpoint"}}) {
    write_file(folder_ / "state", bytes);
    EXPECT_TRUE(refused(save_every(10, plate_, {"tbb"}), 1, {"'state'", cause}));
    EXPECT_TRUE(read_file(folder_ / "state") == bytes);
  }
}

TEST_F(Checkpoints, ThatOfAnotherCallIsRefused) {
  ASSERT_TRUE(succeeded(save_every(10, plate_, {"tbb"})));
  for (const auto& [call, cause] :
       {std::pair{Case{"", "heat.stencil", "run steps=25 u=zeros:40x50"},
                  "other arguments or input arrays"},
        {{"", "heat.stencil", "run steps=25 u=random:50x40"}, "other arguments or input arrays"},
        {{"", "heat.stencil", "run steps=25 rate=0.1 u=random:40x50"},
         "other arguments or input arrays"},
        {{"", "gray_scott.stencil", "run steps=25 u=random:40x50 v=zeros:40x50"}, "another source"},
        {phases_, "by the function 'run'"}}) {
    EXPECT_TRUE(refused(save_every(10, call, {"tbb"}), 1, {cause, "remove it"}));
  }
}

TEST_F(Checkpoints, ThatOfArraysWhichOverlapOtherwiseIsRefused) {
  ASSERT_TRUE(succeeded(
      save_every(2, {"", "loops.c", "rotate n=9 by=0 steps=3 a=zeros:9 b=zeros:9"}, {"tbb"})));
  EXPECT_TRUE(
      refused(save_every(2, {"", "loops.c", "rotate n=9 by=0 steps=3 a=zeros:9 b=@a"}, {"tbb"}), 1,
              {"other arguments"}));
}

TEST_F(Checkpoints, WhatCannotWorkIsRefusedBeforeTheRun) {
  EXPECT_TRUE(
      refused(start(plate_, {"tbb"}, {"--checkpoint", "absent/state", "--checkpoint-every", "99"}),
              1, {"cannot be written"}));
  EXPECT_TRUE(refused(start(plate_, {"tbb"}, {"--checkpoint", "u.npy", "--checkpoint-every", "9"}),
                      2, {"writes the same file"}));
  EXPECT_TRUE(
      refused(start(plate_, {"tbb"},
                    {"--checkpoint", "a.html", "--checkpoint-every", "9", "--report", "a.html"}),
              2, {"writes the same file"}));
  EXPECT_TRUE(refused(start(plate_, {"tbb"}, {"--checkpoint", "state"}), 2, {"go together"}));
  EXPECT_TRUE(refused(save_every(0, plate_, {"tbb"}), 2, {"at least 1"}));
  EXPECT_TRUE(refused(save_every(1, plate_, {"reference"}), 1, {"takes no checkpoints"}));
  EXPECT_TRUE(refused(save_every(1, {"", "loops.c", "dot n=1 x=zeros:1 y=zeros:1"}, {"tbb"}), 1,
                      {"has no time loop"}));
}

}  // namespace
}  // namespace pp::test
