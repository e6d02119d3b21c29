// The entry points for compiling ahead of time.
#include <perfport/core.h>

#include "boundary.hpp"

using namespace pp::runtime;

pp_status pp_context_get_target(pp_context* context, const char* target, pp_device_info* info) {
  return guarded([&] {
    write_sized(info, object(context).targets().find(&given(target, "target")).info(),
                "pp_device_info");
  });
}

pp_status pp_program_compile(pp_program* program, const char* target,
                             void (*sink)(void* user, const char* bytes, size_t size), void* user) {
  return guarded([&] {
    const auto& source = static_cast<const Program&>(given(program, "program"));
    require(sink != nullptr, "the sink is NULL");
    const std::string binary =
        source.compile_ahead(source.context().targets().find(&given(target, "target")));
    sink(user, binary.data(), binary.size());
  });
}
