// Our side of each comparison: a function of a source file, called through compiler.h.
#pragma once

#include <perfport/compiler.h>

#include <array>
#include <span>
#include <string>
#include <type_traits>

#include "harness/runtime.hpp"
#include "harness/sources.hpp"
#include "harness/timing.hpp"

namespace pp::bench {

template <typename T>
constexpr pp_type kElementType =
    std::is_same_v<std::remove_const_t<T>, float> ? PP_TYPE_F32 : PP_TYPE_F64;
template <>
inline constexpr pp_type kElementType<int> = PP_TYPE_I32;
template <>
inline constexpr pp_type kElementType<std::uint8_t> = PP_TYPE_U8;

// What gives a kernel file's REAL the type T.
template <typename T>
constexpr const char* kRealDefinition = std::is_same_v<T, float> ? "REAL=float" : "REAL=double";

inline pp_value to_value(int value) {
  return {PP_VALUE_SCALAR, PP_TYPE_I32, {.scalar = {.i = value}}};
}

inline pp_value to_value(long value) {
  return {PP_VALUE_SCALAR, PP_TYPE_I64, {.scalar = {.i = value}}};
}

template <std::floating_point T>
pp_value to_value(T value) {
  return {PP_VALUE_SCALAR, kElementType<T>, {.scalar = {.f = value}}};
}

template <std::floating_point T>
pp_value to_value(std::span<T> values) {
  return {PP_VALUE_HOST, kElementType<T>, {.host = {values.data(), values.size_bytes()}}};
}

template <std::floating_point T>
pp_value to_value(View<T> view) {
  return {PP_VALUE_BUFFER, kElementType<T>, {.buffer = view.bytes}};
}

// Runs on one device, whose id may be "auto".
class Function {
 public:
  Function(const Device& device, Source source, const std::string& name,
           const char* definition = nullptr, pp_fp_mode fp = PP_FP_DEFAULT);

  // Returns a floating result, if there is one. Work on buffers may still be in flight.
  template <typename... Arguments>
  double call(Arguments... arguments) const {
    return call_with(std::array{to_value(arguments)...});
  }

  // The seconds that a call takes to finish.
  template <typename... Arguments>
  double time(double& result, Arguments... arguments) const {
    return seconds_of([&] {
      result = call(arguments...);
      check(pp_context_finish(device_.context));
    });
  }

  // `call` may set any field but the arguments.
  double call_with(std::span<const pp_value> arguments, pp_call_desc call = {}) const;

  std::size_t count_parameters() const { return pp_function_count_parameters(function_); }
  pp_parameter parameter(std::size_t index) const;
  pp_type parameter_type(std::size_t index) const { return parameter(index).type; }

 private:
  Device device_;
  apps::Module module_;
  pp_function* function_ = nullptr;
};

}  // namespace pp::bench
