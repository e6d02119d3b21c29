// Dispatches, as WebGPU records them. Everything here needs the Gpu's lock.
#pragma once

#include "module.hpp"

namespace pp::webgpu {

// A dispatch that can be recorded any number of times.
struct Command {
  std::shared_ptr<const Pipeline> pipeline;
  Owned<WGPUBindGroup> bindings;
  std::array<uint32_t, 3> groups;
  std::vector<WGPUBuffer> written;
  std::vector<std::byte> arguments;  // what its place in an ArgumentBuffer must hold
};

class Dispatcher;

// Uniform memory with numbered places for commands' arguments.
class ArgumentBuffer {
 public:
  ArgumentBuffer(Dispatcher& dispatcher, size_t places);

  // For later submissions.
  void set(size_t place, const Command& command);
  // Each command takes its arguments from the place of its own number.
  void submit(std::span<const Command> commands);

 private:
  Gpu& gpu_;
  Owned<WGPUBuffer> buffer_;
  std::vector<Owned<WGPUBindGroup>> groups_;
  std::vector<std::vector<std::byte>> contents_;
};

class Dispatcher {
 public:
  explicit Dispatcher(Gpu& gpu);

  Command prepare(const pp_dispatch& dispatch);
  void run(const pp_dispatch& dispatch);

 private:
  friend ArgumentBuffer;

  void run_watched(const Command& command);

  Gpu& gpu_;
  // For empty views, which are read or written.
  Owned<WGPUBuffer> stand_ins_[2] = {gpu_.create_buffer(256), gpu_.create_buffer(256)};
  Owned<WGPUBuffer> cut_short_ = gpu_.create_buffer(4);
  Owned<WGPUBuffer> verdict_ = gpu_.create_buffer(4, kReadable);
  // A write is ordered after earlier dispatches, so one place serves them all.
  ArgumentBuffer arguments_{*this, 1};
};

}  // namespace pp::webgpu
