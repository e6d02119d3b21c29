// Hand-written WGSL, and the limits at which wgpu would abort.
#include "webgpu/fixture.hpp"

namespace pp::test {
namespace {

using Words = std::vector<uint32_t>;

class Dispatch : public OnAdapter {
 protected:
  Kernel<uint32_t, const uint32_t> kernel(const std::string& source, const char* entry,
                                          uint32_t lanes = 1) const {
    Kernel<uint32_t, const uint32_t> made(context_, entry);
    made.add_source(PP_DIALECT_WGSL, source, entry, lanes);
    return made;
  }

  static Words read(const Buffer<uint32_t>& buffer) {
    Words words(buffer.size());
    buffer.read(words);
    return words;
  }

  std::string error_in(const std::string& source, uint32_t lanes = 1) {
    const Words before = random_integers<uint32_t>(3);
    Buffer y(context_, before);
    const Buffer x(context_, before);
    const std::string error =
        error_of([&] { kernel(source, "number", lanes)(Launch(3).on(device()), y, x); });
    EXPECT_EQ(read(y), before);
    return error;
  }

  const std::string own_ = read_file(webgpu_kernels("own.wgsl"));
};

TEST_P(Dispatch, MoreThan65535GroupsEachRunOnce) {
  const auto number = kernel(own_, "number");
  for (const auto& [x, y, z] :
       {std::array{65535, 1, 1}, {65536, 1, 1}, {262143, 1, 1}, {70001, 2, 3}}) {
    const uint32_t count = x * y * z;
    const Words terms = random_integers<uint32_t>(count);
    Words expected = random_integers<uint32_t>(count + 9);
    Buffer result(context_, expected);
    number(Launch(x, y, z).on(device()), result, Buffer(context_, terms));
    for (uint32_t i = 0; i < count; i++) {
      expected[i] += i + terms[i];
    }
    EXPECT_TRUE(read(result) == expected) << x << " by " << y << " by " << z;
  }
}

TEST_P(Dispatch, TooManyRowsOfGroupsAreRefused) {
  Buffer y(context_, Words(70000));
  const Buffer x(context_, Words(70000));
  EXPECT_HOLDS(error_of([&] { kernel(own_, "number")(Launch(1, 70000).on(device()), y, x); }),
               "1 by 70000 by 1 groups");
}

TEST_P(Dispatch, OneBufferMayBeReadAndWritten) {
  Words expected = random_integers<uint32_t>(201);
  Buffer both(context_, expected);
  kernel(own_, "number")(Launch(100).on(device()), both.slice(101, 100), both.slice(0, 100));
  for (uint32_t i = 0; i < 100; i++) {
    expected[101 + i] += i + expected[i];
  }
  EXPECT_EQ(read(both), expected);
}

TEST_P(Dispatch, BadSourceIsAnError) {
  EXPECT_HOLDS(error_in(own_ + "fn broken() { return 1 }"), "reading WGSL");
  EXPECT_HOLDS(error_in(own_ + "const \xff\xfe = 1;"), "reading WGSL");
  EXPECT_HOLDS(error_in(own_ + "const deep = " + std::string(100000, '(')), "nest");
  for (const char* link : {" + 1", " + max(1, 2)", "[0]"}) {
    std::string chain = "const long = 1";
    for (int i = 0; i < 50000; i++) {
      chain += link;
    }
    EXPECT_HOLDS(error_in(own_ + chain + ';'), "nest");
  }
  for (const char* stub : {"@", "@a(", "fn", "var<", "fn f() {"}) {
    EXPECT_HOLDS(error_in(own_ + stub), "reading WGSL");
  }
  EXPECT_HOLDS(error_in(own_, 64), "another @workgroup_size");
  EXPECT_HOLDS(error_in("const n = 1; @compute @workgroup_size(n) fn number() {}"),
               "decimal numbers");
  EXPECT_HOLDS(error_in("fn number() {}"), "no compute entry point");
  EXPECT_HOLDS(error_in("@group(2) @binding(0) var<storage, read_write> y: u32;"
                        "@compute @workgroup_size(1) fn number() { y = 1u; }"),
               "'y' is not a binding");
  EXPECT_HOLDS(error_in("@group(1) @binding(0) var<uniform> s: array<vec4<u32>, 100>;"
                        "@group(0) @binding(0) var<storage, read_write> y: u32;"
                        "@compute @workgroup_size(1) fn number() { y = s[99].x; }"),
               "recording commands");
}

TEST_P(Dispatch, CommentsMayHoldAnyBytes) {
  Buffer y(context_, Words{5});
  kernel("// caf\xe9" + std::string(300, '(') + '\n' + own_, "number")(Launch(1).on(device()), y,
                                                                       Buffer(context_, Words{2}));
  EXPECT_EQ(read(y), Words{7});
}

TEST_P(Dispatch, ALoopIsWholeOrUndone) {
  const auto count = kernel(own_, "count");
  for (const uint32_t trips : {60000, 65535, 65536, 200000, 7}) {
    Buffer y(context_, Words{5});
    const std::string error =
        error_of([&] { count(Launch(1).on(device()), y, Buffer(context_, Words{trips})); });
    if (error == "no error" || trips <= 60000 || !is_software()) {
      EXPECT_EQ(read(y), Words{5 + trips}) << error;
    } else {
      EXPECT_HOLDS(error, "65,535 trips");
      EXPECT_EQ(read(y), Words{5});
    }
  }
}

PP_ON_EACH_ADAPTER(Dispatch);

}  // namespace
}  // namespace pp::test
