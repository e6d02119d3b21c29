#include "baselines/nvcc.hpp"

#include <vector>

#include "baselines/cuda.hpp"

namespace pp::bench {

Library build_with_nvcc(const std::vector<std::string>& paths, int ordinal,
                        const std::vector<std::string>& toolkit_libraries) {
  const TemporaryDirectory directory;
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    files.push_back(directory.write(embedded_source(path)));
  }
  const std::string& file = files.front();
  const std::string library = file + ".so";
  const std::string usual = "/usr/local/cuda/bin/nvcc";
  std::vector<std::string> command = {std::filesystem::exists(usual) ? usual : "nvcc",
                                      "-O3",
                                      "-std=c++17",
                                      "-arch=" + CudaCard(ordinal).architecture(),
                                      "-shared",
                                      "-Xcompiler=-fPIC",
                                      file,
                                      "-o",
                                      library};
  for (const std::string& name : toolkit_libraries) {
    open_toolkit_library(name);  // The loader may not know where it is.
    command.push_back("-l" + name);
  }
  run_process(command);
  return Library{library};
}

Library build_port(const std::string& name, int ordinal, bool needs_cublas) {
  const std::string folder = "baselines/ports/";
  return build_with_nvcc({folder + name + ".cu", folder + "port.cuh", folder + "csr.cuh"}, ordinal,
                         std::vector<std::string>(needs_cublas ? 1 : 0, "cublas"));
}

}  // namespace pp::bench
