// A plugin's memory, copies and fills. None of these needs a kernel.
#include <cstring>

#include "ppinfo/conformance/table.hpp"

namespace pp::conformance {
namespace {

PP_CHECK(Table, "table/copy-rows",
         "`copy` moves `rows` rows between any two places, each end with its own offset and "
         "pitch, and changes no other byte.",
         "In `copy`, an end is host memory if its `memory` is NULL, and `offset` applies to both "
         "kinds.") {
  constexpr size_t kSize = 1000;
  constexpr size_t kRowBytes = 13;
  constexpr size_t kRows = 9;
  // Places 0 and 1 are on the host; the last row of a destination ends where its memory does.
  for (const auto& [to, from] : {std::pair(2, 0), {0, 2}, {3, 2}, {2, 2}, {1, 0}}) {
    for (const auto& [to_pitch, from_pitch] : {std::pair(31, 17), {13, 13}, {13, 40}, {24, 24}}) {
      Bytes data[] = {random_bytes(kSize), random_bytes(kSize), random_bytes(kSize),
                      random_bytes(kSize)};
      pp_backend_memory* memory[] = {nullptr, nullptr, upload(data[2]), upload(data[3])};
      const size_t to_offset = kSize - (kRows - 1) * to_pitch - kRowBytes;
      const size_t from_offset = 45;
      Bytes expected = data[to];
      for (size_t row = 0; row < kRows; ++row) {
        std::memcpy(&expected[to_offset + row * to_pitch],
                    &data[from][from_offset + row * from_pitch], kRowBytes);
      }
      copy({memory[to], data[to].data(), to_offset, static_cast<uint64_t>(to_pitch)},
           {memory[from], data[from].data(), from_offset, static_cast<uint64_t>(from_pitch)},
           kRowBytes, kRows);
      const auto place = [](int number, int pitch) {
        return (number < 2 ? "the host (pitch " : "the device (pitch ") + std::to_string(pitch) +
               ")";
      };
      require_equal(to < 2 ? data[to] : download<uint8_t>(memory[to], kSize), expected,
                    "a copy from " + place(from, from_pitch) + " to " + place(to, to_pitch));
    }
  }
}

PP_CHECK(Table, "table/fill", "`fill` sets exactly `size` bytes from `offset`, at any alignment.",
         "If the driver fills whole words, set the bytes at each end separately.") {
  Bytes expected = random_bytes(600);
  pp_backend_memory* memory = upload(expected);
  uint8_t byte = 1;
  for (const auto& [offset, size] : {std::pair(16, 160), {204, 12}, {301, 7}, {599, 1}, {9, 0}}) {
    check(plugin_->fill(queue_, memory, offset, size, byte));
    std::memset(&expected[offset], byte++, size);
  }
  require_equal(download<uint8_t>(memory, 600), expected, "the memory");
}

PP_CHECK(Table, "table/large-copy-and-fill", "Copies and fills of megabytes are exact too.",
         "Look at where `copy` and `fill` split their work into pieces.") {
  constexpr size_t kSize = 9'000'001;
  Bytes rows = random_bytes(kSize);
  Bytes expected = random_bytes(kSize);
  pp_backend_memory* memory = upload(expected);
  copy({memory, nullptr, 3, 700'001}, {nullptr, rows.data(), 1, 800'000}, 600'007, 7);
  for (size_t row = 0; row < 7; ++row) {
    std::memcpy(&expected[3 + row * 700'001], &rows[1 + row * 800'000], 600'007);
  }
  check(plugin_->fill(queue_, memory, 5'000'001, 3'999'999, 0x5a));
  std::memset(&expected[5'000'001], 0x5a, 3'999'999);
  require_equal(download<uint8_t>(memory, kSize), expected, "the memory");
}

PP_CHECK(Table, "table/alignment", "`memory_allocate` aligns to 256 bytes.",
         "Allocate more, and round the address up: generated code relies on it.") {
  skip_if(plugin_->memory_native == nullptr || description_.dialect == PP_DIALECT_OPENCL ||
              description_.dialect == PP_DIALECT_WGSL ||
              kernel_source(description_.dialect).empty(),
          "the device's addresses cannot be seen");
  for (const uint64_t size : {1, 3, 100, 257, 4099}) {
    require(reinterpret_cast<uintptr_t>(plugin_->memory_native(allocate(size))) % 256 == 0,
            "a block of " + std::to_string(size) + " bytes is not aligned");
  }
}

PP_CHECK(Table, "table/pinned-memory", "Pinned memory serves as either end of a copy.",
         "`pinned_allocate` must give an address that the host can use. It may be left NULL.") {
  skip_if(plugin_->pinned_allocate == nullptr, "pinned_allocate is optional, and absent");
  const Bytes data = random_bytes(5001);
  void* pinned = nullptr;
  check(plugin_->pinned_allocate(device_, data.size(), &pinned));
  const std::shared_ptr<void> owner(pinned,
                                    [&](void* host) { plugin_->pinned_free(device_, host); });
  pp_backend_memory* target = upload(random_bytes(data.size()));
  copy({nullptr, pinned}, {upload(data)}, data.size());
  const auto* bytes = static_cast<const uint8_t*>(pinned);
  require_equal(Bytes(bytes, bytes + data.size()), data, "the pinned memory");
  copy({target}, {nullptr, pinned}, data.size());
  require_equal(download<uint8_t>(target, data.size()), data, "the device's memory");
}

PP_CHECK(Table, "table/open-twice",
         "A device can be open twice, and closing one handle leaves the other working.",
         "Keep a device's state in its handle, and count the references to what is shared.") {
  const Bytes data = random_bytes(100);
  pp_backend_memory* memory = upload(data);
  pp_backend_device* second = nullptr;
  check(plugin_->device_open(index_, &second));
  plugin_->device_close(second);
  require_equal(download<uint8_t>(memory, data.size()), data, "the memory");
}

PP_CHECK(Table, "table/refuses-impossible-allocation",
         "An allocation that cannot be had gives PP_ERROR_OUT_OF_MEMORY, and the device goes on.",
         "Return that status from `memory_allocate`: it makes the core evict or go elsewhere.") {
  require_status(error_of([&] { allocate(uint64_t{1} << 60); }).status, PP_ERROR_OUT_OF_MEMORY,
                 "allocating 2^60 bytes");
  const Bytes data = random_bytes(10);
  require_equal(download<uint8_t>(upload(data), 10), data, "the next allocation");
}

}  // namespace
}  // namespace pp::conformance
