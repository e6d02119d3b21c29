#include "run.hpp"
#include "run/call.hpp"
#include "run/module.hpp"
#include "serial.hpp"

namespace pp::algorithms {

// It works on copies, so it need not mind overlaps, or where the arrays are.
pp_algorithm_outcome run_on_reference(const Call& call, const pp_algorithm_options& options) {
  constexpr const char* kSerial = "serial";
  if (options.variant != nullptr && options.variant != std::string_view(kSerial)) {
    throw Error(PP_ERROR_UNSUPPORTED, cat("reference has no variant '", options.variant, '\''));
  }
  std::array<std::vector<uint64_t>, kMaxArrays> copies;
  std::array<void*, kMaxArrays> memory = {};
  for (size_t array = 0; array < call.count(); array++) {
    copies[array].resize(call.arrays[array].view.size / sizeof(uint64_t) + 1);
    memory[array] = copies[array].data();
    if (call.accesses[array] != PP_ACCESS_DISCARD) {
      call.arrays[array].read(memory[array]);
    }
  }

  const auto interpret = [&](pp_scalar first, pp_scalar second) {
    const auto type = static_cast<pp_type>(call.task.element_type());
    const pp_value arguments[] = {{PP_VALUE_SCALAR, type, {first}},
                                  {PP_VALUE_SCALAR, type, {second}}};
    const pp_call_desc desc{sizeof desc, arguments,
                            call.function->program().source.parameters.size(), "reference"};
    return pp_scalar{.u = call_function(*call.function, desc, {}).u};
  };
  try {
    run_serially(call.task.problem, memory.data(), interpret);
  } catch (const Error& error) {
    if (call.task.find("fault") >= 0) {
      call.refuse_indices();
    }
    call.refuse(error.what());  // The user's function was accepted, so the data is at fault.
  }

  for (size_t array = 0; array < call.count(); array++) {
    if (call.writes(array)) {
      call.arrays[array].write(memory[array]);
    }
  }
  return {0, "reference", kSerial};
}

}  // namespace pp::algorithms
