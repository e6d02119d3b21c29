// What tuning has found for one kernel. Plans belong to one launch key, which means nothing in
// another run, so findings go by the variants' names, and serve every key of about the same size.
#pragma once

#include <map>
#include <memory>

#include "tuning/race.hpp"

namespace pp::runtime {

class CacheKey;
class Device;

struct Finding {
  Device* device = nullptr;
  Table table;
  bool is_final = false;
  bool is_inherited = false;  // from an earlier run
};
using SharedFinding = std::shared_ptr<const Finding>;

class Ledger {
 public:
  // Nothing persists without an identity.
  Ledger(std::string kernel, std::string identity)
      : kernel_(std::move(kernel)), identity_(std::move(identity)) {}

  const std::string& kernel() const { return kernel_; }

  // `topic` tells apart a device's findings. Null if there is none. The disk is asked once.
  SharedFinding find(Device& device, const std::string& topic);
  // One that is not final never replaces one that is. A final one persists.
  void note(const std::string& topic, const Finding& finding);
  // For this run only: what failed here, such as for lack of memory, may serve the next.
  void overrule(const std::string& topic, const Finding& finding);

  // Whether a new contest may add to trials_left. Not once a few periods have brought new ones and
  // no new winner: keys that never come again, or are forgotten first, would be owed for ever.
  bool gives_credit(uint64_t period);
  void renew_credit();

  std::vector<SharedFinding> findings();

 private:
  CacheKey key_of(const Device& device, const std::string& topic) const;

  const std::string kernel_;
  const std::string identity_;
  std::mutex mutex_;
  std::map<std::string, SharedFinding> findings_;  // by device and topic
  uint64_t credited_period_ = 0;
  int credited_periods_ = 0;
};

// A table as bytes. Reading gives an empty table unless the bytes are whole, in today's format, and
// were written under the same seal.
std::string write_table(const Table& table, const std::string& seal);
Table read_table(std::string_view bytes, const std::string& seal);

}  // namespace pp::runtime
