#pragma once

#include <string>
#include <vector>

namespace pp::test {

// The ids of this machine's devices, best first, such as "tbb:0".
std::vector<std::string> device_ids();

// What to instantiate a test with: device_ids(), plus "cuda:0" even where there is none, so that
// its cases show as skipped. PP_TEST_DEVICES restricts the list.
std::vector<std::string> devices_to_test();

// Those that take floating loops under --fp exact.
std::vector<std::string> exact_devices_to_test();

// False for an entry of devices_to_test() whose cases should call GTEST_SKIP.
bool is_present(const std::string& id);

// Such as PoCL's, which takes seconds to compile. The device must be present.
bool is_opencl_on_cpu(const std::string& id);

// Whether PP_TEST_DEVICES, a comma-separated list of ids and plugins, is unset or names `id`.
bool is_selected(const std::string& id);

// `id` as GoogleTest allows it in a name: "tbb_0".
std::string test_name(std::string id);

}  // namespace pp::test
