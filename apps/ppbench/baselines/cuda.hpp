// The raw CUDA driver and NVRTC. They are declared here and opened at run time, so that ppbench
// builds, and measures the CPU, with no toolkit.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "harness/sources.hpp"
#include "harness/system.hpp"

namespace pp::bench {

// Opens lib<name> of the CUDA toolkit.
Library open_toolkit_library(const std::string& name);

// The source may include `header`, by the last part of its path.
std::string compile_cubin(Source source, const std::string& architecture,
                          const std::vector<std::string>& definitions, Source header = {});

struct LaunchShape {
  std::array<int, 3> blocks;
  std::array<int, 3> threads;
  int shared_bytes = 0;
};

// One stream on a card's primary context. Memory and code live as long as it does.
class CudaCard {
 public:
  // Makes the context current while it lives, as every other member needs. Between baseline
  // samples none is, so that ours runs as it does in a program that knows nothing of CUDA.
  class Current {
   public:
    explicit Current(const CudaCard& card);
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;
    ~Current();
  };

  explicit CudaCard(int ordinal);
  CudaCard(const CudaCard&) = delete;
  CudaCard& operator=(const CudaCard&) = delete;
  ~CudaCard();

  // These have finished when they return.
  void* allocate(std::size_t size);
  void* allocate_on_host(std::size_t size);  // Kernels can write to it.
  void* upload(std::span<const std::byte> data);
  void upload(void* memory, std::span<const std::byte> data) const;
  void download(const void* memory, std::span<std::byte> data) const;
  void copy(void* to, const void* from, std::size_t size) const;
  void fill(void* memory, std::size_t size, std::uint8_t byte) const;
  void poison(void* memory, std::size_t size) const { fill(memory, size, 0xff); }

  std::string architecture() const;  // such as "sm_90"
  void* load_module(Source source, const char* definition = nullptr);
  void* load_cubin(const std::string& cubin);
  void* function(void* module, const std::string& name) const;
  // A launch with more than 48 KiB of dynamic shared memory needs this first.
  void allow_shared_bytes(void* function, int bytes) const;
  // The blocks that the whole card runs at once.
  int resident_blocks(void* function, int block_size) const;

  // Runs with the context current, before the stream goes.
  void on_close(std::function<void()> cleanup) { cleanups_.push_back(std::move(cleanup)); }

  void* stream() const { return stream_; }
  void launch(void* function, unsigned blocks, unsigned block_size, void** arguments) const;
  void launch(void* function, const LaunchShape& shape, void** arguments) const;
  void wait() const;

 private:
  int attribute(int which) const;

  int device_ = 0;
  void* context_ = nullptr;
  void* stream_ = nullptr;
  std::vector<std::function<void()>> cleanups_;
};

}  // namespace pp::bench
