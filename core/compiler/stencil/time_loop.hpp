// The launches of a time loop's round, as one stencil.
#pragma once

#include "stencil/rounds.hpp"

namespace pp::compiler::stencil {

// On fewer cells, launches take longer than their work, and replaying them is as good.
constexpr double kFewestCells = 1024;

// One launch of the round.
struct Call {
  const Nest* nest = nullptr;
  const Arguments* arguments = nullptr;
  const Facts* facts = nullptr;
  std::vector<int> bindings;  // the round's number for each of the nest's
  std::vector<int> values;    // likewise for its inputs: those that have one number are equal
};

class TimeLoop {
 public:
  // One of the chain's inputs. Weights become inputs, since a GPU reads those at no cost.
  struct Source {
    int call = -1;   // whose input numbered `index` it is
    int table = -1;  // or else the field whose element it is
    int64_t index = 0;
  };

  // Throws Obstacle.
  explicit TimeLoop(const std::vector<Call>& calls);

  const Position& position() const { return position_; }  // of its first loop
  const Rounds& rounds() const { return rounds_; }
  const std::vector<Source>& sources() const { return sources_; }

 private:
  Chain compose(const std::vector<Call>& calls);

  Position position_;
  std::vector<Source> sources_;
  Rounds rounds_;
};

}  // namespace pp::compiler::stencil
