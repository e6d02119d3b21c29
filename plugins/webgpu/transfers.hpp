// Copies and fills. Everything here needs the Gpu's lock.
#pragma once

#include "command.hpp"

namespace pp::webgpu {

class Transfers {
 public:
  Transfers(Gpu& gpu, Dispatcher& dispatcher);

  void copy(const pp_copy& copy);
  void fill(Memory& memory, uint64_t offset, uint64_t size, uint8_t byte);

 private:
  void upload_rows(const pp_copy& copy);
  void download_rows(const pp_copy& copy);
  void upload_words(WGPUBuffer buffer, uint64_t offset, const char* data, uint64_t size);
  void download(WGPUBuffer buffer, uint64_t offset, char* data, uint64_t size);
  void move_bytes(const char* entry, const pp_copy& copy, uint8_t byte = 0);

  Gpu& gpu_;
  Dispatcher& dispatcher_;
  Module bytes_;
  Owned<WGPUBuffer> landings_[2];  // for downloads, in turn
};

}  // namespace pp::webgpu
