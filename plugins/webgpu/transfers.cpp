#include "transfers.hpp"

#include <algorithm>
#include <cstring>

namespace pp::webgpu {
namespace {

constexpr std::string_view kBytesSource =
#include "bytes.inc"
    ;
constexpr uint32_t kBytesGroupSize = 256;

// The host copies one piece while the device copies the next.
constexpr uint64_t kPieceBytes = uint64_t{4} << 20;

pp_backend_memory* handle_of(Memory& memory) {
  return reinterpret_cast<pp_backend_memory*>(static_cast<sdk::Memory*>(&memory));
}

WGPUBuffer buffer_of(const pp_copy_end& end) {
  return sdk::object_of<Memory>(end.memory).buffer();
}

bool are_words(uint64_t numbers) {
  return numbers % 4 == 0;
}

void copy_on_host(const pp_copy& copy) {
  for (uint64_t row = 0; row < copy.rows; row++) {
    std::memcpy(sdk::address_of(copy.destination) + row * copy.destination.pitch,
                sdk::address_of(copy.source) + row * copy.source.pitch, copy.row_bytes);
  }
}

pp_copy between(const pp_copy_end& destination, const pp_copy_end& source, const pp_copy& shape) {
  return {sizeof shape, destination, source, shape.row_bytes, shape.rows};
}

}  // namespace

Transfers::Transfers(Gpu& gpu, Dispatcher& dispatcher)
    : gpu_(gpu), dispatcher_(dispatcher), bytes_(gpu, kBytesSource) {}

void Transfers::copy(const pp_copy& copy) {
  const auto& [unused, to, from, row_bytes, rows] = copy;
  if (to.memory == nullptr && from.memory == nullptr) {
    gpu_.wait(gpu_.latest());
    copy_on_host(copy);
  } else if (to.memory == nullptr) {
    download_rows(copy);
  } else if (from.memory == nullptr) {
    upload_rows(copy);
  } else if (rows == 1 && to.memory != from.memory &&
             are_words(to.offset | from.offset | row_bytes)) {
    gpu_.submit_copy(buffer_of(to), to.offset, buffer_of(from), from.offset, row_bytes);
  } else {
    move_bytes("copy", copy);
  }
}

void Transfers::fill(Memory& memory, uint64_t offset, uint64_t size, uint8_t byte) {
  if (byte == 0 && are_words(offset | size)) {
    gpu_.submit([&](WGPUCommandEncoder encoder) {
      wgpuCommandEncoderClearBuffer(encoder, memory.buffer(), offset, size);
    });
  } else {
    move_bytes("fill",
               {.destination = {handle_of(memory), nullptr, offset}, .row_bytes = size, .rows = 1},
               byte);
  }
}

void Transfers::upload_rows(const pp_copy& copy) {
  const auto& [unused, to, from, row_bytes, rows] = copy;
  if (rows == 1 && (are_words(to.offset | row_bytes) || row_bytes >= kPieceBytes)) {
    const uint64_t head = -to.offset % 4;
    const uint64_t words = (row_bytes - head) / 4 * 4;
    upload_words(buffer_of(to), to.offset + head, sdk::address_of(from) + head, words);
    for (const auto& [begin, end] :
         {std::pair<uint64_t, uint64_t>(0, head), {head + words, row_bytes}}) {
      if (begin < end) {
        upload_rows({sizeof copy,
                     {to.memory, nullptr, to.offset + begin},
                     {nullptr, from.host, from.offset + begin},
                     end - begin,
                     1});
      }
    }
    return;
  }
  std::vector<char> packed((rows * row_bytes + 3) / 4 * 4);
  copy_on_host(between({nullptr, packed.data(), 0, row_bytes}, from, copy));
  Memory staged(gpu_, packed.size());
  upload_words(staged.buffer(), 0, packed.data(), packed.size());
  move_bytes("copy", between(to, {handle_of(staged), nullptr, 0, row_bytes}, copy));
}

void Transfers::download_rows(const pp_copy& copy) {
  const auto& [unused, to, from, row_bytes, rows] = copy;
  if (rows == 1) {
    return download(buffer_of(from), from.offset, sdk::address_of(to), row_bytes);
  }
  std::vector<char> packed(rows * row_bytes);
  Memory staged(gpu_, packed.size());
  move_bytes("copy", between({handle_of(staged), nullptr, 0, row_bytes}, from, copy));
  download(staged.buffer(), 0, packed.data(), packed.size());
  copy_on_host(between(to, {nullptr, packed.data(), 0, row_bytes}, copy));
}

void Transfers::upload_words(WGPUBuffer buffer, uint64_t offset, const char* data, uint64_t size) {
  uint64_t previous = 0;
  for (uint64_t done = 0; done < size; done += kPieceBytes) {
    gpu_.write(buffer, offset + done, data + done, std::min(kPieceBytes, size - done));
    gpu_.wait(std::exchange(previous, gpu_.submit([](WGPUCommandEncoder) {})));
  }
}

void Transfers::download(WGPUBuffer buffer, uint64_t offset, char* data, uint64_t size) {
  const uint64_t skipped = offset % 4;
  const auto request = [&](uint64_t done) {
    Owned<WGPUBuffer>& landing = landings_[done / kPieceBytes % 2];
    if (!landing) {
      landing = gpu_.create_buffer(kPieceBytes + 4, kReadable);
    }
    return gpu_.submit_copy(landing.get(), 0, buffer, offset - skipped + done,
                            (skipped + std::min(kPieceBytes, size - done) + 3) / 4 * 4);
  };
  for (uint64_t done = 0, submission = request(0); done < size; done += kPieceBytes) {
    const uint64_t next = done + kPieceBytes < size ? request(done + kPieceBytes) : 0;
    gpu_.read(landings_[done / kPieceBytes % 2].get(), std::exchange(submission, next), skipped,
              data + done, std::min(kPieceBytes, size - done));
  }
}

void Transfers::move_bytes(const char* entry, const pp_copy& copy, uint8_t byte) {
  const auto& [unused, to, from, row_bytes, rows] = copy;
  const uint64_t lanes = (row_bytes + 6) / 4;
  // bytes.wgsl's Rows.
  const uint32_t scalars[] = {static_cast<uint32_t>(rows),       static_cast<uint32_t>(row_bytes),
                              static_cast<uint32_t>(lanes),      static_cast<uint32_t>(to.pitch),
                              static_cast<uint32_t>(from.pitch), byte * 0x01010101U};
  const pp_binding bindings[] = {{to.memory, static_cast<int64_t>(to.offset)},
                                 {from.memory, static_cast<int64_t>(from.offset)}};
  sdk::Function& function = bytes_.function(entry);
  dispatcher_.run({.struct_size = sizeof(pp_dispatch),
                   .function = reinterpret_cast<pp_backend_function*>(&function),
                   .groups = {(rows * lanes + kBytesGroupSize - 1) / kBytesGroupSize, 1, 1},
                   .group_size = {kBytesGroupSize, 1, 1},
                   .bindings = bindings,
                   .binding_count = std::size(bindings),
                   .scalars = scalars,
                   .scalars_size = sizeof scalars});
}

}  // namespace pp::webgpu
