// pprun on structs, file-scope variables, several files, and functions that print.
#include <nlohmann/json.hpp>

#include "tool_test.hpp"

namespace pp::test {
namespace {

// As in kernels/module.c.
struct Body {
  char tag[3];
  double mass;
  float path[2][2];
  short id;
};

class Modules : public ToolTest {
 protected:
  ProcessResult pprun(const Words& words, const std::string& device = "reference") const {
    return run("pprun", Words{kernel("module.c"), "--device", device} + words);
  }

  void save_records(const std::string& fields, const std::string& shape,
                    const std::string& data) const {
    write_file(
        folder_ / "in.npy",
        npy_file("{'descr': [" + fields + "], 'fortran_order': False, 'shape': " + shape + "}",
                 data));
  }
};

constexpr const char* kPath = "('path', [('y', '<f4'), ('x', '<f4')], (2,))";

TEST_F(Modules, ReadsRecordsByNameAndWritesThemAsCLaysThemOut) {
  // Packed, in another order, of other types, and with a field that the struct lacks.
  const auto record = [](char id, float mass) {
    return std::string{0, 0, 0, id} + "pad" + bytes_of<float>({mass, 1, 2, 3, 4}) + "abc" +
           std::string(8, 'u');
  };
  save_records(std::string("('id', '>i4'), ('', '|V3'), ('mass', '<f4'), ") + kPath +
                   ", ('tag', '|S3'), ('name', '<U2')",
               "(2,)", record(5, 1.5F) + record(7, 2));
  const ProcessResult result =
      pprun({"weigh", "s.count=2", "s.gain=10", "bodies=in.npy", "--out", "bodies=out.npy"}, "tbb");
  ASSERT_TRUE(succeeded(result));
  EXPECT_TRUE(contains(result.out, "result: 3.5\n"));
  EXPECT_TRUE(contains(header("out.npy"),
                       "[('tag', '|i1', (3,)), ('', '|V5'), ('mass', '<f8'), ('path', [('x', "
                       "'<f4'), ('y', '<f4')], (2,)), ('id', '<i2'), ('', '|V6')]"));
  const std::vector<Body> bodies = load<Body>("out.npy");
  ASSERT_EQ(bodies.size(), 2U);
  EXPECT_EQ(std::string(bodies[1].tag, 3), "abc");
  EXPECT_EQ(bodies[1].path[0][0], 2);
  EXPECT_EQ(bodies[1].path[1][1], 73);

  ASSERT_TRUE(
      succeeded(pprun({"weigh", "s=values:0,0", "bodies=out.npy", "--out", "bodies=again.npy"})));
  EXPECT_EQ(read_file(folder_ / "again.npy"), read_file(folder_ / "out.npy"));
}

TEST_F(Modules, SaysWhyRecordsDoNotFit) {
  const Words words = {"weigh", "s=zeros", "bodies=in.npy"};
  const std::string start = std::string("('tag', '|S3'), ") + kPath;
  const std::vector<std::pair<std::string, Words>> faults = {
      {start + ", ('id', '<i2'), ('Mass', '<f8')", {"no field 'mass'", "struct body", "'Mass'"}},
      {start + ", ('id', '<i2'), ('mass', '<c8')", {"'mass'", "'<c8'", "float64"}},
      {start + ", ('id', '<i2', (2,)), ('mass', '<f8')", {"'id'", "of shape 2"}},
      {start + ", ('id', '<i8'), ('mass', '<f8')", {"field 'id'", "without loss"}},
      {start + ", ('id', '|O')", {"pickled"}},
      {"('id', '<i8', (4000000000, 4000000))", {"1 GiB"}},
      {"('id', '<i2'", {"malformed"}}};
  for (const auto& [fields, causes] : faults) {
    save_records(fields, "(1,)", std::string(64, 'x'));
    EXPECT_TRUE(refused(pprun(words), 1, causes)) << fields;
  }
  save<double>("in.npy", "<f8", {1});
  EXPECT_TRUE(refused(pprun(words), 1, {"float64", "structured dtype"}));
  EXPECT_TRUE(refused(pprun({"weigh", "s.gian=1", "bodies=zeros:1"}), 2, {"'gian'", "'gain'"}));
  EXPECT_TRUE(refused(pprun({"weigh", "s=values:1", "bodies=zeros:1"}), 2, {"takes 2 numbers"}));
  EXPECT_TRUE(refused(pprun({"weigh", "s=zeros:2", "bodies=zeros:1"}), 1, {"shape 2"}));
}

TEST_F(Modules, GeneratesStructs) {
  ASSERT_TRUE(succeeded(pprun({"weigh", "s=zeros", "bodies=random:2x50", "bodies.id=9",
                               "bodies.path[0]=values:1,2", "--out", "bodies=out.npy"})));
  const std::vector<Body> bodies = load<Body>("out.npy");
  ASSERT_EQ(bodies.size(), 100U);
  for (const Body& body : bodies) {
    EXPECT_TRUE(body.mass > 0 && body.mass < 1 && body.id == 9 && body.path[0][1] == 2);
    EXPECT_NE(body.path[1][0], body.path[1][1]);
  }
  EXPECT_NE(bodies[0].mass, bodies[1].mass);
}

TEST_F(Modules, SetsAndSavesVariablesAsOfOneCall) {
  const Words inputs = {"step",           "grid=values:1,2,3,4,5,6",   "scale=3", "defaults.gain=4",
                        "next=zeros:2x3", "current=values:1,1,1,2,2,2"};
  const Words outputs = {"--out", "grid=grid.npy",   "--out", "current=current.npy",
                         "--out", "calls=calls.npy", "--out", "made=made.npy"};
  ASSERT_TRUE(succeeded(pprun(inputs + outputs)));
  const std::vector<long> made = load<long>("made.npy");
  ASSERT_EQ(made.size(), 4U);

  ASSERT_TRUE(succeeded(pprun(inputs + outputs + Words{"--repeat", "3", "--verify"}, "tbb")));
  EXPECT_EQ(load<float>("grid.npy"), (std::vector<float>{3, 6, 9, 12, 15, 18}));
  EXPECT_EQ(load<float>("current.npy"), (std::vector<float>{5, 5, 5, 6, 6, 6}));
  EXPECT_EQ(load<int>("calls.npy"), std::vector<int>{1});
  EXPECT_EQ(load<long>("made.npy"), made);
  EXPECT_TRUE(contains(header("grid.npy"), "(2, 3)"));
  EXPECT_TRUE(contains(header("current.npy"), "(2, 3)"));
  EXPECT_TRUE(contains(header("calls.npy"), "()"));
}

TEST_F(Modules, RefusesWhatAVariableCannotTake) {
  EXPECT_TRUE(refused(pprun({"step", "rows=3"}), 2, {"'rows' is const"}));
  EXPECT_TRUE(refused(pprun({"step", "scael=3"}), 2, {"'scael'", "'scale'"}));
  EXPECT_TRUE(refused(pprun({"step", "grid=zeros:3x2"}), 1, {"float grid[2][3]", "3x2"}));
  EXPECT_TRUE(refused(pprun({"shifted", "x=1"}), 1, {"module.c:", "'offset' is 'extern'"}));
  EXPECT_TRUE(contains(pprun({"shifted", "x=1", "offset=4"}).out, "result: 5\n"));
}

TEST_F(Modules, RunsAProgramOfSeveralFilesAndKeepsItsOutputApart) {
  const ProcessResult result = pprun({kernel("linked.c"), "main", "--repeat", "2", "--json"});
  ASSERT_TRUE(succeeded(result));
  EXPECT_EQ(result.err, "starting\n");
  ASSERT_TRUE(result.out.starts_with("{42\n")) << result;
  EXPECT_EQ(nlohmann::json::parse(result.out.substr(4))["result"], 0);
  EXPECT_TRUE(refused(pprun({kernel("linked.c")}), 2, {"function's name"}));
  EXPECT_TRUE(refused(pprun({"absent.c", "main"}), 1, {"absent.c"}));
}

}  // namespace
}  // namespace pp::test
