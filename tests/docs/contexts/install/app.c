#include <perfport/compiler.h>

int main(void) {
  pp_module_desc source = PP_INIT(pp_module_desc);
  source.path = "heat.c";
  pp_module* module;
  return pp_module_load(NULL, &source, &module);
}
