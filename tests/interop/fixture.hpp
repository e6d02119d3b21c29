// A context, a kernel in every dialect, and an application on one of the devices.
#pragma once

#include <gtest/gtest.h>

#include <string>

#include "application.hpp"

#define EXPECT_OK(call) EXPECT_EQ(call, PP_OK) << pp_last_error()

namespace pp::test {

testing::AssertionResult is_refused(pp_status status, const std::string& part);
Bytes random_bytes(size_t size);
// What the kernel does.
Bytes mixed(Bytes out, const Bytes& in);
// Whether libcuda.so.1 is the one of fake/, which runs no kernel but mix_bytes.
bool driver_is_fake();

class Sharing : public testing::Test {
 protected:
  // Skips the test if there is no such device.
  void start(const std::string& id, uint64_t memory_limit = 0);
  void TearDown() override;

  pp_device* device(const std::string& id);
  uint64_t bytes_moved();

  // The application's memory, with random contents.
  pp_native_span allocate(uint64_t size);
  // These two are ordered with the home's work.
  Bytes scramble(const pp_native_span& span);
  Bytes contents(const pp_native_span& span);

  // The fixture releases what these two return.
  pp_view import(const pp_native_span& span);
  pp_view create(const Bytes& bytes);
  pp_status mix(pp_view out, pp_view in, pp_device* on);

  pp_context* context_ = nullptr;
  pp_device* home_ = nullptr;
  pp_kernel* kernel_ = nullptr;
  std::unique_ptr<Application> app_;
  std::vector<pp_buffer*> buffers_;
};

}  // namespace pp::test
