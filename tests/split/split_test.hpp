// Runs pprun and pprun-mpi beside five paced devices.
#pragma once

#include "support/loopback.hpp"
#include "tools/tool_test.hpp"

namespace pp::test {

// A call, and the arrays or variables that it leaves.
struct Case {
  std::string name;
  std::string file;  // in kernels/, or else among the examples
  std::string arguments;
  Words results;
};

// What shares a run: a list of devices, or so many ranks.
struct Team {
  std::string devices;
  int ranks = 0;
};

Words words_of(const std::string& text);
bool has_mpi();

class SplitTest : public ToolTest {
 protected:
  Words command(const Case& call, const Team& team, const Words& more = {}) const;
  ProcessResult start(const Case& call, const Team& team, const Words& more = {}) const;
  ProcessResult start(const Words& words) const;

  // All that a run gave: what it printed but for its last line, and its files, which are removed.
  std::string take_outcome(const Case& call, const ProcessResult& result) const;
  testing::AssertionResult is_as_reference(const Case& call, const ProcessResult& result) const;

  const Loopback loopback_;
  const ScopedEnv plugins_{"PP_PLUGIN_PATH", build_dir() / "tests/paced"};
  const ScopedEnv devices_{"PACED_DEVICES", "5"};
};

class RanksTest : public SplitTest {
 protected:
  void SetUp() override {
    if (!has_mpi()) {
      GTEST_SKIP() << "this build has no MPI";
    }
  }
};

// Starts ranks that end within a limit, so that a hang is a failure. Open MPI leaks.
Words mpirun();

}  // namespace pp::test
