#pragma once

#include <atomic>
#include <mutex>
#include <perfport/sdk/backend.hpp>

namespace pp::paced {

// What the queues of one device share. It runs one kernel at a time, beside a copy each way.
struct Card {
  uint32_t index = 0;
  std::mutex processor;
  std::mutex inward_link;
  std::mutex outward_link;
  std::atomic<int64_t> dispatches = 0;
};

// Poisoned, and between pages that fault.
class CardMemory final : public sdk::Memory {
 public:
  static std::unique_ptr<sdk::Memory> allocate(const Card& card, uint64_t size);
  CardMemory(const Card& card, char* pages, size_t length, char* data)
      : Memory(data), card_(card), pages_(pages), length_(length) {}
  ~CardMemory() override;

  const Card& card() const { return card_; }

 private:
  const Card& card_;
  char* pages_;
  size_t length_;
};

std::unique_ptr<sdk::Queue> create_queue(Card& card);
std::unique_ptr<sdk::Event> create_event();

}  // namespace pp::paced
