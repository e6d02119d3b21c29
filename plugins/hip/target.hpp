// AMD's target names, such as gfx90a or gfx90a:sramecc+:xnack-, and what they tell of a card.
#pragma once

#include <perfport/sdk/backend.hpp>

namespace pp::hip {

// What differs between the cards of one processor.
struct Card {
  int64_t compute_units;
  int64_t lanes_per_unit;
  int64_t cache_bytes;
  int64_t memory_bytes;
  int64_t kilohertz;
  int64_t wavefront = 64;
  int64_t max_group_size = 1024;
  int64_t shared_bytes = 64 << 10;
};

class Target {
 public:
  // Throws if `name` does not have the form of one.
  explicit Target(std::string name);

  const std::string& processor() const { return processor_; }

  // Everything but what identifies the card and its driver.
  sdk::Description describe(const Card& card) const;

 private:
  std::vector<std::string> more_general_names() const;

  std::string name_;
  std::string processor_;
  std::vector<std::string> features_;  // each with its colon
};

// A typical card.
sdk::Description describe_target(const std::string& name);

}  // namespace pp::hip
