// A case's arrays, on the host and in perfport's buffers. The next case uses the same memory, since
// first touching a gigabyte takes longer than measuring it.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "suites/stencil/cases.hpp"

namespace pp::bench::stencil {

class HostBlock {
 public:
  // Growing loses the contents.
  std::span<std::byte> bytes(std::size_t size);

 private:
  std::unique_ptr<std::byte[]> bytes_;
  std::size_t capacity_ = 0;
};

using HostBlocks = std::map<std::size_t, HostBlock>;

// What each field starts as.
using Inputs = std::vector<std::span<const std::byte>>;

Inputs make_inputs(const Case& job, HostBlocks& blocks);

// Each part is first touched by the core that a static schedule gives it to, and so lies near it.
void copy_in_parallel(std::span<const std::byte> from, std::byte* to);

// The buffers of one device. Those of another size go when these are asked for.
class BufferPool {
 public:
  explicit BufferPool(Device device) : device_(std::move(device)) {}

  const Device& device() const { return device_; }
  std::vector<pp_view> views(std::size_t count, std::size_t size);

 private:
  Device device_;
  std::vector<apps::Buffer> buffers_;
};

// The arrays that one side passes. The sides of a device share their memory.
class Arrays {
 public:
  Arrays(const Case& job, const Inputs& inputs, BufferPool& pool, bool is_c);

  const std::vector<pp_view>& views() const { return views_; }
  void reset() const;
  // Puts the array that now holds the result first, as the caller of a C function would.
  void note_call();
  void read(std::size_t field, std::span<std::byte> values) const;

 private:
  const Case& job_;
  const Inputs& inputs_;
  bool is_on_host_;
  bool is_c_;
  std::vector<pp_view> views_;
};

}  // namespace pp::bench::stencil
