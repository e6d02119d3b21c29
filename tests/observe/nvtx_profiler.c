/* Stands in for Nsight: NVTX loads it as it would a profiler's library, and it prints each call. */
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>

static nvtxDomainHandle_t create_domain(const char* name) {
  return (nvtxDomainHandle_t)name;
}

static int push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* attributes) {
  return printf("%s: push %s\n", (const char*)domain, attributes->message.ascii);
}

static int pop(nvtxDomainHandle_t domain) {
  return printf("%s: pop\n", (const char*)domain);
}

/* NOLINTNEXTLINE(readability-identifier-naming): NVTX looks for this name. */
__attribute__((visibility("default"))) int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get) {
  const NvtxExportTableCallbacks* callbacks = get(NVTX_ETID_CALLBACKS);
  NvtxFunctionTable table = NULL;
  unsigned size = 0;
  if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &table, &size)) {
    return 0;
  }
  *table[NVTX_CBID_CORE2_DomainCreateA] = (NvtxFunctionPointer)create_domain;
  *table[NVTX_CBID_CORE2_DomainRangePushEx] = (NvtxFunctionPointer)push;
  *table[NVTX_CBID_CORE2_DomainRangePop] = (NvtxFunctionPointer)pop;
  return 1;
}
