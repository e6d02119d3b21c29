#include "baselines/gcc.hpp"

#include <vector>

namespace pp::bench {

Library build_with_gcc(Source source, const char* definition, bool may_reorder) {
  const TemporaryDirectory directory;
  const std::string file = directory.write(source);
  const std::string library = file + ".so";
  std::vector<std::string> command = {"gcc", "-O3", "-march=native", "-fopenmp", "-fPIC", "-shared",
                                      file,  "-o",  library,         "-lm"};
  if (definition != nullptr) {
    command.push_back(std::string("-D") + definition);
  }
  if (may_reorder) {
    command.insert(command.end(),
                   {"-fassociative-math", "-fno-signed-zeros", "-fno-trapping-math"});
  }
  run_process(command);
  return Library{library};
}

BoundTeam::BoundTeam(const Library& built_by_gcc)
    : run_region_(built_by_gcc["GOMP_parallel"]),
      thread_number_(built_by_gcc["omp_get_thread_num"]) {
  run_region_([](void* self) { bind_thread(static_cast<BoundTeam*>(self)->thread_number_()); },
              this, 0, 0);
}

BoundTeam::~BoundTeam() {
  run_region_([](void*) { unbind_thread(); }, nullptr, 0, 0);
}

}  // namespace pp::bench
