#include "baselines/gcc.hpp"

#include <fstream>
#include <stdexcept>
#include <vector>

namespace pp::bench {

Library build_with_gcc(Source source, const char* definition) {
  const TemporaryDirectory directory;
  const std::string file = directory.path() / std::filesystem::path(source.path).filename();
  const std::string library = file + ".so";
  if (!(std::ofstream(file) << source.text << std::flush)) {
    throw std::runtime_error("cannot write " + file);
  }
  std::vector<std::string> command = {"gcc", "-O3", "-march=native", "-fopenmp", "-fPIC", "-shared",
                                      file,  "-o",  library};
  if (definition != nullptr) {
    command.push_back(std::string("-D") + definition);
  }
  run_process(command);
  return Library{library};
}

}  // namespace pp::bench
