// The mock's memory.
#include <malloc.h>

#include "mock.hpp"

namespace pp::test::mock {
namespace {

pp_backend_memory* make_poisoned(uint64_t size) {
  void* bytes = nullptr;
  if (posix_memalign(&bytes, 256, size) != 0) {
    std::abort();
  }
  return new pp_backend_memory{static_cast<uint8_t*>(std::memset(bytes, 0xa5, size)), size, true};
}

void count_bytes(const pp_backend_device& device, const pp_backend_memory& memory, int sign) {
  if (MockControl* given = control(); given != nullptr && memory.on_card) {
    const std::lock_guard lock(given->mutex);
    int64_t& held = given->held_bytes.at(device.card);
    held += sign * static_cast<int64_t>(memory.size);
    given->peak_bytes.at(device.card) = std::max(given->peak_bytes.at(device.card), held);
  }
}

}  // namespace

void add_memory_functions(pp_plugin& table) {
  table.memory_allocate = [](pp_backend_device* device, uint64_t size, pp_backend_memory** memory) {
    journal("allocate");
    if (is_named_by("MOCK_NO_MEMORY")) {
      return fail(PP_ERROR_OUT_OF_MEMORY, "the card is full");
    }
    if (const pp_status status = inject("memory_allocate")) {
      return status;
    }
    pp_backend_memory* made = make_poisoned(size);
    made->on_card = !is("cpu") && !is("cpu2");
    count_bytes(*device, *made, 1);
    return hand_out(made, memory);
  };
  table.memory_wrap = [](pp_backend_device*, void* host, uint64_t size, pp_backend_memory** made) {
    if (const pp_status status = inject("memory_wrap")) {
      return status;
    }
    return hand_out(new pp_backend_memory{static_cast<uint8_t*>(host), size, false}, made);
  };
  table.memory_free = [](pp_backend_device* device, pp_backend_memory* memory) {
    retire(*device, "memory was freed under queued work", [&](const Command& command) {
      return std::ranges::count(command.memories, memory) != 0;
    });
    count_bytes(*device, *memory, -1);
    std::free(memory->owned ? memory->bytes : nullptr);
    count_live(-1);
    delete memory;
  };
  table.memory_native = [](pp_backend_memory* memory) -> void* { return memory->bytes; };
  if (is("far")) {
    return;
  }
  table.memory_allocate_visible = [](pp_backend_device*, uint64_t size, pp_backend_memory** memory,
                                     void** host) {
    if (const pp_status status = inject("memory_allocate_visible")) {
      return status;
    }
    pp_backend_memory* made = make_poisoned(size);
    *host = made->bytes;
    return hand_out(made, memory);
  };
  table.pinned_allocate = [](pp_backend_device*, uint64_t size, void** host) {
    journal("pin");
    if (const pp_status status = inject("pinned_allocate")) {
      return status;
    }
    return hand_out(std::malloc(size), host);
  };
  table.pinned_free = [](pp_backend_device* device, void* host) {
    const uint8_t* begin = static_cast<uint8_t*>(host);
    const uint8_t* end = begin + malloc_usable_size(host);
    retire(*device, "pinned memory was freed under a queued copy", [&](const Command& command) {
      return std::ranges::any_of(command.bytes, [&](auto* at) { return at >= begin && at < end; });
    });
    count_live(-1);
    std::free(host);
  };
}

}  // namespace pp::test::mock
