#include "baselines/nvcc.hpp"

#include <vector>

#include "baselines/cuda.hpp"

namespace pp::bench {

Library build_port(const std::string& name, int ordinal, bool needs_cublas) {
  const TemporaryDirectory directory;
  const auto write = [&](const std::string& file) {
    return directory.write(embedded_source("baselines/ports/" + file));
  };
  write("port.cuh");
  write("csr.cuh");
  const std::string file = write(name + ".cu");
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
  if (needs_cublas) {
    open_toolkit_library("cublas");  // The loader may not know where it is.
    command.emplace_back("-lcublas");
  }
  run_process(command);
  return Library{library};
}

}  // namespace pp::bench
