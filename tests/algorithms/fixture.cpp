#include "fixture.hpp"

#include <set>

#include "support/devices.hpp"
#include "support/files.hpp"

namespace pp::test {
namespace {

std::vector<Subject> list_subjects() {
  std::vector<Subject> subjects;
  if (is_selected("reference")) {
    subjects.push_back({"reference", "serial"});
  }
  for (const std::string& device : devices_to_test()) {
    subjects.push_back({device, "portable"});
    const std::string plugin = device.substr(0, device.find(':'));
    std::set<std::string> libraries;
    std::error_code missing;
    for (const std::filesystem::path& file : std::filesystem::directory_iterator(
             build_dir() / "lib/perfport/algorithms" / plugin, missing)) {
      libraries.insert(file.stem());
    }
    for (const std::string& library : libraries) {
      subjects.push_back({device, library});
    }
  }
  return subjects;
}

struct Shared {
  Context context;
  Algorithms algorithms{context};
  Module operators{context, source_dir() / "tests/algorithms/operators.c"};
};

// It lasts until the exit, which must do no harm with any vendor's library open.
std::optional<Shared>& shared() {
  static std::optional<Shared> all{std::in_place};
  return all;
}

// But Oclgrind cannot be called once the exit has begun.
class Oclgrind : public testing::Environment {
  void TearDown() override {
    if (std::getenv("OCLGRIND_LOG") != nullptr) {
      shared().reset();
    }
  }
};
const testing::Environment* const kOclgrind = testing::AddGlobalTestEnvironment(new Oclgrind);

}  // namespace

INSTANTIATE_TEST_SUITE_P(Algorithms, EveryVariant, testing::ValuesIn(list_subjects()),
                         [](const testing::TestParamInfo<Subject>& given) {
                           return test_name(given.param.device + '_' + given.param.variant);
                         });

std::ostream& operator<<(std::ostream& stream, const Subject& subject) {
  return stream << subject.variant << " on " << subject.device;
}

const Context& shared_context() {
  return shared()->context;
}

const Algorithms& shared_algorithms() {
  return shared()->algorithms;
}

const Module& operators() {
  return shared()->operators;
}

std::string failure_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "nothing was refused";
}

bool EveryVariant::is_vendor() const {
  return GetParam().variant != "portable" && GetParam().variant != "serial";
}

void EveryVariant::SetUp() {
  const auto& [device, variant] = GetParam();
  run_ = shared_algorithms().on(device).variant(variant);
  if (device == "reference") {
    is_thorough_ = true;
    return;
  }
  if (!is_present(device)) {
    GTEST_SKIP() << "there is no " << device;
  }
  const pp_device_info info = shared_context().device(device).info();
  is_simulated_ = std::string_view(info.name).find("Oclgrind") != std::string_view::npos;
  const bool compiles_slowly = info.kind != PP_DEVICE_GPU || is_simulated_;
  is_thorough_ = !compiles_slowly || (is_vendor() && !device.starts_with("opencl")) ||
                 std::getenv("PP_TEST_EVERY_TYPE") != nullptr;
}

void EveryVariant::TearDown() {
  if (served_ == 0 && !refusal_.empty() && !HasFailure()) {
    GTEST_SKIP() << refusal_;
  }
}

bool EveryVariant::attempt(const std::function<void()>& check) {
  try {
    check();
    served_++;
    return true;
  } catch (const Error& error) {
    const std::string_view message = error.what();
    const bool may_refuse = is_vendor() || is_simulated_ || GetParam().device.starts_with("webgpu");
    if (!may_refuse || message.find(is_vendor() ? "declines" : "it lacks") == std::string::npos) {
      throw;
    }
    refusal_ = message;
    return false;
  }
}

// They lie around a lane's run, a tile and a CPU's task. large_test.cpp has longer ones.
void EveryVariant::for_lengths(const std::function<void(size_t)>& check) {
  std::vector<size_t> lengths = {4097};
  if (!is_simulated_) {
    lengths.insert(lengths.end(), {0, 1, 2, 31, 3840, 70001});
  }
  for (const size_t length : lengths) {
    SCOPED_TRACE(testing::Message() << length << " elements");
    if (HasFailure() || !attempt([&] { check(length); })) {
      return;
    }
  }
}

}  // namespace pp::test
