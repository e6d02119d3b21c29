#include "split_test.hpp"

#include <cstdlib>
#include <iterator>
#include <sstream>

namespace pp::test {

Words words_of(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

bool has_mpi() {
  return std::filesystem::exists(tool("pprun-mpi"));
}

Words mpirun() {
  const char* options = std::getenv("ASAN_OPTIONS");
  return {"env",
          std::string("ASAN_OPTIONS=") + (options != nullptr ? options : "") + ":detect_leaks=0",
          "mpirun",
          "--quiet",
          "--timeout",
          "300"};
}

Words SplitTest::command(const Case& call, const Team& team, const Words& more) const {
  const std::filesystem::path own = source_dir() / "tests/split/kernels" / call.file;
  Words words = team.ranks == 0
                    ? Words{tool("pprun")}
                    : mpirun() + Words{"-np", std::to_string(team.ranks), tool("pprun-mpi")};
  words.push_back(std::filesystem::exists(own) ? own.string() : example(call.file));
  words =
      words + words_of(call.arguments) + Words{"--fp", "exact", "--device", team.devices} + more;
  for (const std::string& name : call.results) {
    words = words + Words{"--out", (name + "=").append(name + ".npy")};
  }
  return words;
}

ProcessResult SplitTest::start(const Words& words) const {
  return run_process(words, folder_.path());
}

ProcessResult SplitTest::start(const Case& call, const Team& team, const Words& more) const {
  return start(command(call, team, more));
}

std::string SplitTest::take_outcome(const Case& call, const ProcessResult& result) const {
  std::string outcome = result.out.substr(0, result.out.rfind('\n', result.out.size() - 2) + 1);
  for (const std::string& name : call.results) {
    const std::filesystem::path file = folder_ / (name + ".npy");
    outcome +=
        name + " has the hash " + std::to_string(std::hash<std::string>()(read_file(file))) + "\n";
    std::filesystem::remove(file);
  }
  return outcome;
}

testing::AssertionResult SplitTest::is_as_reference(const Case& call,
                                                    const ProcessResult& result) const {
  if (result.status != 0) {
    return succeeded(result);
  }
  const std::string ours = take_outcome(call, result);
  const std::string expected = take_outcome(call, start(call, {"reference"}));
  return ours == expected ? testing::AssertionSuccess()
                          : testing::AssertionFailure() << "got:\n"
                                                        << ours << "but the reference gives:\n"
                                                        << expected;
}

}  // namespace pp::test
