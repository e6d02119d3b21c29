#include "observe/nvtx.hpp"

#ifdef PP_HAS_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

#include "support/process.hpp"

namespace pp::runtime {

void subscribe_nvtx([[maybe_unused]] Subscribers& subscribers) {
#ifdef PP_HAS_NVTX
  // NVTX is only headers, which load the library that a profiler names here.
  if (environment("NVTX_INJECTION64_PATH").empty()) {
    return;
  }
  static auto* const domain = nvtxDomainCreateA("perfport");
  subscribers.add(PP_EVENT_ENTER | PP_EVENT_LEAVE, [](const pp_event& event) {
    if (event.kind == PP_EVENT_LEAVE) {
      nvtxDomainRangePop(domain);
      return;
    }
    const nvtxEventAttributes_t attributes{.version = NVTX_VERSION,
                                           .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                           .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                           .message = {.ascii = event.name}};
    nvtxDomainRangePushEx(domain, &attributes);
  });
#endif
}

}  // namespace pp::runtime
