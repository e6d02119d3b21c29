// Chooses among the plans that serve one launch key on one device, with a contest for each size.
#pragma once

#include "tuning/contest.hpp"

namespace pp::runtime {

// The functions are those of Verdict.
class Tuner {
 public:
  Tuner(Device& device, Offer offer, std::shared_ptr<Ledger> ledger)
      : ledger_(std::move(ledger)), lineup_(device, std::move(offer)) {}

  // Loads the one plan that the launch needs: an earlier winner, or else the first.
  const LoadedPlan& open(const pp_launch_desc& launch);

  Pick pick(const pp_launch_desc& launch, Receivers& receivers);
  const LoadedPlan* settled(const pp_launch_desc& launch);
  void count_replays(const pp_launch_desc& launch, uint64_t count);
  const LoadedPlan* stand_in(const LoadedPlan& failed);
  void reject(const pp_launch_desc& launch, const LoadedPlan& failed, const Error& error);

  // Empty if there has been no launch of that size.
  Table table(const pp_launch_desc& launch);

 private:
  Contest& contest_for(double size);

  const std::shared_ptr<Ledger> ledger_;
  Lineup lineup_;
  std::mutex mutex_;
  std::list<Contest> contests_;
  std::atomic<Contest*> latest_{nullptr};
};

}  // namespace pp::runtime
