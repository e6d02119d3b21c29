// The plugin with the ROCm that is installed. None of this needs a card.
#include <elf.h>

#include <csignal>
#include <cstring>

#include "../../plugins/hip/code_object.hpp"
#include "hip/fixture.hpp"
#include "support/devices.hpp"
#include "support/process.hpp"

namespace pp::test {
namespace {

bool holds(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

class Rocm : public testing::Test {
 protected:
  void SetUp() override {
    static const bool is_absent = fails([] { compile("gfx90a", ";"); }, PP_ERROR_NOT_FOUND, "");
    if (is_absent) {
      GTEST_SKIP() << "hiprtc is not installed";
    }
  }

  std::string instructions(const std::string& entry, const char* file = "fused") const {
    return run_process({"llvm-objdump", "--disassemble-symbols=" + entry, folder_ / file}).out;
  }

  const std::string source_ = read_file(kernel_file("arithmetic.hip"));
  const TempDir folder_;
};

TEST_F(Rocm, KeepsTheFloatingPointContractInItsInstructions) {
  if (run_process({"llvm-objdump", "--version"}).status != 0) {
    GTEST_SKIP() << "llvm-objdump is not installed";
  }
  write_file(folder_ / "fused", compile("gfx90a", source_));
  write_file(folder_ / "exact", compile("gfx90a", source_, PP_COMPILE_NO_FUSING));
  // v_sqrt_f32 alone is not correctly rounded. Both ways to correct it take a multiply-add.
  EXPECT_TRUE(holds(instructions("root"), "v_fma")) << instructions("root");
  EXPECT_TRUE(holds(instructions("overloaded_root"), "v_fma"));
  EXPECT_TRUE(holds(instructions("quotient"), "v_div_fixup_f32"));
  EXPECT_TRUE(holds(instructions("add_atomically"), "global_atomic_cmpswap"));
  for (const char* entry : {"multiply_add32", "multiply_add64"}) {
    EXPECT_TRUE(holds(instructions(entry), "v_fma")) << entry;
    EXPECT_TRUE(holds(instructions(entry, "exact"), "v_mul_f")) << entry;
    EXPECT_FALSE(holds(instructions(entry, "exact"), "v_fma")) << entry;
  }
}

// A kernel's 64-byte descriptor. They are all that the read-only data holds.
std::string first_descriptor(const std::string& binary) {
  Elf64_Ehdr header;
  std::memcpy(&header, binary.data(), sizeof header);
  Elf64_Shdr section{};
  for (size_t at = header.e_shoff; section.sh_type != SHT_PROGBITS; at += sizeof section) {
    std::memcpy(&section, &binary.at(at), sizeof section);
  }
  return binary.substr(section.sh_offset, 64);
}

TEST_F(Rocm, KeepsSubnormalsAndCompilesForTheWavefrontThatItReports) {
  const Context context;
  for (const auto& [target, width] : {std::pair<std::string, int>("gfx906", 64),
                                      {"gfx90a:sramecc+:xnack-", 64},
                                      {"gfx1030", 32}}) {
    const std::string descriptor = first_descriptor(compile(target, source_));
    EXPECT_EQ(descriptor[50] & 0xf, 0xf) << target;  // the modes for subnormal floats and doubles
    EXPECT_EQ((descriptor[57] & 4) != 0 ? 32 : 64, width) << target;

    const auto info =
        query<pp_device_info>(pp_context_get_target, context.get(), ("hip:" + target).c_str());
    const std::span capabilities(info.capabilities, info.capability_count);
    const auto found =
        std::ranges::find(capabilities, std::string(PP_CAP_SUBGROUP_WIDTH), &pp_capability::name);
    ASSERT_NE(found, capabilities.end());
    EXPECT_EQ(found->value, width) << target;
  }
}

TEST_F(Rocm, ReadsSignaturesFromARealCodeObject) {
  const std::string binary = compile("gfx90a", read_file(kernel_file("lanes.hip")));
  const auto signatures = hip::read_signatures(binary);
  EXPECT_EQ(signatures.size(), 6U);
  EXPECT_EQ(signatures.at("add").parameter_sizes, (std::vector<uint64_t>{8, 4}));
  EXPECT_EQ(signatures.at("add").max_group_size, 1024U);
  EXPECT_EQ(signatures.at("sum_across_64").parameter_sizes, std::vector<uint64_t>{8});
  EXPECT_EQ(signatures.at("sum_across_64").max_group_size, 128U);

  for (size_t length = 0; length < binary.size(); length += 97) {
    EXPECT_THROW(hip::read_signatures(binary.substr(0, length)), std::runtime_error) << length;
  }
  std::string damaged = binary;
  damaged[damaged.find("AMDGPU") + 8] = '\xc1';  // no such tag
  EXPECT_THROW(hip::read_signatures(damaged), std::runtime_error);
}

TEST_F(Rocm, RefusesBadSourceWithItsLine) {
  EXPECT_TRUE(fails([] { compile("gfx90a", "\n\nno_such_type x;"); }, PP_ERROR_COMPILE,
                    "kernel.hip:3:1: error: unknown type name 'no_such_type'"));
}

TEST_F(Rocm, SurvivesAnArchitectureThatHiprtcDoesNotKnow) {
  const ScopedEnv litter("TMPDIR", folder_.path());
  EXPECT_TRUE(fails([&] { compile("gfx9ff", source_); }, PP_ERROR_COMPILE, "hiprtc"));
}

TEST_F(Rocm, CompilesInAHostThatIgnoresItsChildren) {
  const auto previous = std::signal(SIGCHLD, SIG_IGN);
  EXPECT_TRUE(holds(compile("gfx906", source_), "root.kd"));
  std::signal(SIGCHLD, previous);
}

// In one process, hiprtc and PoCL abort it in either order.
TEST_F(Rocm, CompilesBeforeAndAfterOpenclRuns) {
  if (!is_present("opencl:0")) {
    GTEST_SKIP() << "there is no OpenCL device";
  }
  EXPECT_TRUE(holds(compile("gfx906", source_), "root.kd"));
  const Context context;
  const Function<void(int, int, int*)> add(Module(context, kernel_file("add.c")).on("opencl:0"),
                                           "add");
  std::vector<int> x = {3, -1, 8};
  add(3, 5, x);
  EXPECT_EQ(x, (std::vector{8, 4, 13}));
  EXPECT_TRUE(holds(compile("gfx1030", source_), "root.kd"));
}

TEST(Hip, RefusesWhatIsNotATarget) {
  for (const char* target : {"sm_90", "gfx", "gfx90", "gfx100", "gfx90a:", "gfx90a:xnack",
                             "gfx90a:xnack+:sramecc+", "gfx90a -O0", "GFX90A"}) {
    EXPECT_TRUE(fails([&] { compile(target, ";"); }, PP_ERROR_INVALID_ARGUMENT, "such as gfx906"))
        << target;
  }
}

TEST(Hip, SaysWhatHasNotRunAndWhatToDoWithoutACard) {
  const Context context;
  pp_plugin_info info{.name = ""};
  for (size_t i = 0; info.name != std::string("hip"); ++i) {
    info = query<pp_plugin_info>(pp_context_get_plugin, context.get(), i);
  }
  EXPECT_TRUE(holds(info.note, "never run on AMD hardware"));
  if (info.usable == 0) {
    EXPECT_TRUE(holds(info.reason, "libamdhip64")) << info.reason;
    EXPECT_STRNE(info.remedy, "");
  }
}

}  // namespace
}  // namespace pp::test
