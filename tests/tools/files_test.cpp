// The files that pprun reads and writes.
#include <cmath>
#include <cstdint>
#include <filesystem>

#include "tool_test.hpp"

namespace pp::test {
namespace {

namespace fs = std::filesystem;

template <typename T>
std::vector<T> ramp(size_t count, size_t step = 1) {
  std::vector<T> values(count);
  for (size_t index = 0; index < count; ++index) {
    values[index] = static_cast<T>(index * step);
  }
  return values;
}

class Files : public ToolTest {
 protected:
  // Passes `value` to a function that does nothing, and writes the array to `out`.
  ProcessResult pass(const std::string& type, const std::string& value,
                     const std::string& out = "out.npy") const {
    return call({"keep_" + type, "a=" + value, "--out", "a=" + out});
  }
};

TEST_F(Files, EveryFormOfAnArrayGivesWhatNumPyWritesForIt) {
  for (const std::string form :
       {"v1_f8", "v2_f4", "v3_i8", "big_endian_f8", "fortran_f8", "fortran_big_endian_u2"}) {
    ASSERT_TRUE(succeeded(pass("f64", fixture("ramp_" + form + ".npy"))));
    EXPECT_EQ(read_file(folder_ / "out.npy"), read_file(fixture("ramp_v1_f8.npy"))) << form;
  }
}

TEST_F(Files, KeepsScalarEmptyAndBoolArrays) {
  for (const auto& [type, name] :
       {std::pair{"f64", "scalar.npy"}, {"f64", "empty.npy"}, {"bool", "flags.npy"}}) {
    ASSERT_TRUE(succeeded(pass(type, fixture(name))));
    EXPECT_EQ(read_file(folder_ / "out.npy"), read_file(fixture(name))) << name;
  }
}

TEST_F(Files, ReadsHeadersOfOtherWriters) {
  write_file(folder_ / "other name.dat",
             npy_file(R"({"shape":(1L,2L),"fortran_order":False,"descr":"=i4"})",
                      bytes_of<int>({7, -8, 99})));
  ASSERT_TRUE(succeeded(pass("i32", "other name.dat")));
  EXPECT_EQ(load<int>("out.npy"), (std::vector<int>{7, -8}));
  EXPECT_TRUE(contains(header("out.npy"), "(1, 2)"));
}

TEST_F(Files, TransposesFortranOrderOfManyTiles) {
  const std::vector<std::vector<size_t>> shapes = {
      {1031, 1, 1, 1201}, {3, 1, 1, 300007}, {300007, 1, 1, 3}, {5, 301, 127, 7}, {4, 0, 1, 3}};
  for (const std::vector<size_t>& shape : shapes) {
    const size_t count = shape[0] * shape[1] * shape[2] * shape[3];
    std::vector<int> stored(count);
    for (size_t position = 0; position < count; ++position) {
      size_t rest = position;
      size_t in_c_order = 0;
      for (const size_t extent : shape) {
        in_c_order = in_c_order * extent + rest % extent;
        rest /= extent;
      }
      stored[position] = static_cast<int>(in_c_order);
    }
    std::string tuple;
    for (const size_t extent : shape) {
      tuple += std::to_string(extent) + ",";
    }
    save_bytes("in.npy", "<i4", tuple, bytes_of(stored), true);
    ASSERT_TRUE(succeeded(pass("i32", "in.npy")));
    EXPECT_TRUE(load<int>("out.npy") == ramp<int>(count)) << tuple;
  }
}

TEST_F(Files, ConvertsWhenNoValueChanges) {
  ASSERT_TRUE(succeeded(pass("f32", fixture("halves.npy"))));
  EXPECT_EQ(load<float>("out.npy"), (std::vector<float>{0.5F, -2, 65504, 0x1p-24F, INFINITY}));
  ASSERT_TRUE(succeeded(pass("i32", fixture("ramp_v3_i8.npy"))));
  EXPECT_EQ(load<int>("out.npy"), ramp<int>(24));
  ASSERT_TRUE(succeeded(pass("u8", fixture("ramp_v1_f8.npy"))));
  EXPECT_EQ(load<uint8_t>("out.npy"), ramp<uint8_t>(24));

  save<double>("in.npy", "<f8", {NAN, -0.0});
  ASSERT_TRUE(succeeded(pass("f32", "in.npy")));
  EXPECT_TRUE(std::isnan(load<float>("out.npy").at(0)));
  EXPECT_TRUE(std::signbit(load<float>("out.npy").at(1)));

  save<uint8_t>("in.npy", "|b1", {0, 1, 255});
  ASSERT_TRUE(succeeded(pass("bool", "in.npy")));
  EXPECT_EQ(load<uint8_t>("out.npy"), (std::vector<uint8_t>{0, 1, 1}));

  save<uint8_t>("in.npy", "|u1", {200});
  ASSERT_TRUE(succeeded(pass("char", "in.npy")));
  EXPECT_EQ(load<uint8_t>("out.npy"), std::vector<uint8_t>{200});
}

TEST_F(Files, RefusesConversionsThatLose) {
  const auto expect_loss = [&](const std::string& type, const std::string& value) {
    EXPECT_TRUE(refused(pass(type, "in.npy"), 1, {"a=in.npy", value, "without loss"}));
  };
  save<double>("in.npy", "<f8", {1, 0.1});
  expect_loss("f32", "0.1");
  expect_loss("i32", "0.1");
  save<double>("in.npy", "<f8", {1e300});
  expect_loss("f32", "1e+300");
  save<double>("in.npy", "<f8", {0x1p64});
  expect_loss("u64", "float64");
  save<float>("in.npy", "<f4", {NAN});
  expect_loss("i32", "nan");
  save<int64_t>("in.npy", "<i8", {(int64_t{1} << 53) + 1});
  expect_loss("f64", "9007199254740993");
  expect_loss("i32", "9007199254740993");
  save<int8_t>("in.npy", "|i1", {-1});
  expect_loss("u8", "-1");
  expect_loss("bool", "-1");
  EXPECT_FALSE(fs::exists(folder_ / "out.npy"));
}

TEST_F(Files, NamesWhatAForeignFileIs) {
  write_file(folder_ / "empty.npy", "");
  write_file(folder_ / "text.npy", "1,2,3\n");
  write_file(folder_ / "future.npy", read_file(fixture("scalar.npy")).replace(6, 1, "\x04"));
  save_bytes("huge.npy", "<f8", "4294967296, 4294967296", "");
  save_bytes("negative.npy", "<f8", "-1,", "");
  save_bytes("quad.npy", "<f16", "0,", "");
  write_file(folder_ / "partial.npy", npy_file("{'descr': '<f8'}", ""));
  const std::vector<std::pair<std::string, std::string>> cases = {
      {fixture("objects.npy"), "Python objects"},
      {fixture("records.npy"), "structured"},
      {fixture("complex.npy"), "complex numbers"},
      {fixture("strings.npy"), "holds strings"},
      {fixture("archive.npz"), "zip archive"},
      {"empty.npy", "is empty"},
      {"text.npy", "not a .npy, PNG or JPEG"},
      {"future.npy", "version 4.0"},
      {"huge.npy", "too large"},
      {"negative.npy", "malformed"},
      {"partial.npy", "malformed"},
      {"quad.npy", "'<f16'"},
      {"absent.npy", "No such file"},
      {".", "folder"}};
  for (const auto& [path, cause] : cases) {
    EXPECT_TRUE(refused(pass("f64", path), 1, {"a=" + path, cause}));
  }
}

TEST_F(Files, NamesATruncatedFile) {
  for (const char* name : {"ramp_v2_f4.npy", "rgb.png", "noise.jpg", "flat_progressive.jpg"}) {
    const std::string whole = read_file(fixture(name));
    for (const size_t size : {size_t{9}, size_t{40}, whole.size() * 3 / 4, whole.size() - 1}) {
      write_file(folder_ / "cut", whole.substr(0, size));
      EXPECT_TRUE(refused(pass("f64", "cut"), 1, {"a=cut", "truncated"})) << name << " " << size;
    }
  }
}

TEST_F(Files, ReadsPicturesAsStored) {
  struct Case {
    std::string name;
    std::string shape;
    size_t samples;
  };
  for (const Case& picture : std::vector<Case>{{"grey.png", "(4, 5)", 20},
                                               {"grey_alpha.png", "(4, 5, 2)", 40},
                                               {"rgb.png", "(4, 5, 3)", 60},
                                               {"rgba.png", "(4, 5, 4)", 80},
                                               {"palette.png", "(4, 5, 3)", 60},
                                               {"rgb_keyed.png", "(4, 5, 3)", 60}}) {
    SCOPED_TRACE(picture.name);
    ASSERT_TRUE(succeeded(pass("u8", fixture(picture.name), "copy.PNG")));
    for (const std::string& path : {fixture(picture.name), std::string("copy.PNG")}) {
      ASSERT_TRUE(succeeded(pass("f32", path)));
      EXPECT_TRUE(contains(header("out.npy"), picture.shape));
      EXPECT_EQ(load<float>("out.npy"), ramp<float>(picture.samples, 3));
    }
  }
}

TEST_F(Files, ReadsSixteenBitPicturesWithoutLoss) {
  ASSERT_TRUE(succeeded(pass("u16", fixture("grey16.png"))));
  EXPECT_EQ(load<uint16_t>("out.npy"), ramp<uint16_t>(20, 3001));
  EXPECT_TRUE(refused(pass("u8", fixture("grey16.png")), 1, {"3001", "without loss"}));
}

TEST_F(Files, RefusesAPngWithAFlippedBit) {
  const std::string png = read_file(fixture("rgb.png"));
  for (const size_t offset : {png.find("IHDR") + 7, png.find("IDAT") + 20, png.size() - 1}) {
    std::string damaged = png;
    damaged.at(offset) ^= 1;
    write_file(folder_ / "damaged.png", damaged);
    EXPECT_TRUE(refused(pass("u8", "damaged.png"), 1, {"damaged.png", "checksum"})) << offset;
  }
}

TEST_F(Files, KnowsAJpegByItsContent) {
  for (const char* name : {"flat.jpg", "flat_progressive.jpg"}) {
    write_file(folder_ / "photo.npy", read_file(fixture(name)));
    ASSERT_TRUE(succeeded(pass("i32", "photo.npy")));
    EXPECT_TRUE(contains(header("out.npy"), "(16, 24, 3)"));
    const std::vector<int> samples = load<int>("out.npy");
    for (size_t index = 0; index < samples.size(); ++index) {
      ASSERT_NEAR(samples[index], 200 >> (index % 3), 2);
    }
  }
}

TEST_F(Files, RefusesOutputsBeforeRunning) {
  // The call itself would fail, for its array is too short.
  const auto attempt = [&](const std::string& out) {
    return call({"increment", "n=99", "a=in.npy", "--out", "a=first.npy", "--out", "a=" + out});
  };
  save<double>("in.npy", "<f8", {1});
  fs::create_symlink("in.npy", folder_ / "link.npy");
  fs::create_hard_link(folder_ / "in.npy", folder_ / "twin.npy");
  fs::create_directory(folder_ / "folder.npy");
  for (const char* alias : {"in.npy", "./in.npy", "link.npy", "twin.npy"}) {
    EXPECT_TRUE(refused(attempt(alias), 2, {"overwrite the input"}));
  }
  EXPECT_TRUE(refused(attempt("./first.npy"), 2, {"same file"}));
  EXPECT_TRUE(refused(attempt("out.jpg"), 2, {".npy or .png"}));
  EXPECT_TRUE(refused(attempt("out.png"), 2, {"unsigned char", "double"}));
  EXPECT_TRUE(refused(attempt("absent/out.npy"), 1, {"absent", "No such file"}));
  EXPECT_TRUE(refused(attempt("folder.npy"), 1, {"not a regular file"}));
  EXPECT_FALSE(fs::exists(folder_ / "first.npy"));

  for (const std::string shape : {"20", "4x5x6", "0x5"}) {
    EXPECT_TRUE(refused(pass("u8", "zeros:" + shape, "out.png"), 2, {"HEIGHTxWIDTH", shape}));
  }
  write_file(folder_ / "source.npy", "void f(int *a) {}");
  EXPECT_TRUE(refused(run("pprun", {"source.npy", "f", "a=zeros:1", "--out", "a=source.npy"}), 2,
                      {"overwrite the input"}));
}

TEST_F(Files, WritesThroughALinkAndKeepsPermissions) {
  fs::create_symlink("real file.npy", folder_ / "out.npy");
  ASSERT_TRUE(succeeded(pass("i32", "values:1")));
  const fs::perms mode = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(folder_ / "real file.npy", mode);
  ASSERT_TRUE(succeeded(pass("i32", "values:2")));
  EXPECT_TRUE(fs::is_symlink(folder_ / "out.npy"));
  EXPECT_EQ(load<int>("real file.npy"), std::vector<int>{2});
  EXPECT_EQ(fs::status(folder_ / "real file.npy").permissions(), mode);
}

TEST_F(Files, AFailedWriteChangesNoOutput) {
  write_file(folder_ / "small.npy", "precious");
  write_file(folder_ / "large.npy", "precious");
  const ProcessResult result =
      run_in_shell(R"(ulimit -f 64; "$@")", "pprun",
                   {kernel("arguments.c"), "add", "n=1", "a=zeros:1", "b=zeros:1e6", "--device",
                    "reference", "--out", "a=small.npy", "--out", "b=large.npy"});
  EXPECT_TRUE(refused(result, 1, {"large.npy", "cannot write"}));
  EXPECT_EQ(read_file(folder_ / "small.npy"), "precious");
  EXPECT_EQ(read_file(folder_ / "large.npy"), "precious");
}

TEST_F(Files, ACpuRunNeedsLittleMemoryBeyondItsArrays) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer's own memory would be counted";
#endif
  constexpr uint64_t kElements = uint64_t{4000} * 4000;
  for (const bool is_fortran_order : {false, true}) {
    save_bytes("in.npy", ">i8", "4000, 4000", "", is_fortran_order);
    fs::resize_file(folder_ / "in.npy", fs::file_size(folder_ / "in.npy") + kElements * 8);
    const ProcessResult result = call({"increment", "n=" + std::to_string(kElements), "a=in.npy",
                                       "--repeat", "2", "--out", "a=out.npy"},
                                      "tbb");
    ASSERT_TRUE(succeeded(result));
    EXPECT_GT(result.peak_bytes, kElements * 8);
    EXPECT_LT(result.peak_bytes, kElements * 8 + 64'000'000);
  }
}

}  // namespace
}  // namespace pp::test
