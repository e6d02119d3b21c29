#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "suites/stencil/checker.hpp"

namespace pp::bench::stencil {

// One way of running a case, compiled and tuned by the time that it has been constructed. Times
// are in seconds, until the work has finished.
class Side {
 public:
  Side() = default;
  Side(const Side&) = delete;
  Side& operator=(const Side&) = delete;
  virtual ~Side() = default;

  // What it is, and what its tuning chose.
  virtual std::string description() const = 0;
  // Puts the inputs back.
  virtual void reset() = 0;
  // Takes exactly the case's steps, from what the last call left.
  virtual double call() = 0;
  // What a call takes when it is one of the case's batch.
  virtual double sample() { return call(); }
  virtual void read(std::size_t field, std::span<std::byte> values) = 0;

  // After a reset and one call.
  virtual void verify(Checker& checker, const std::string& name) {
    checker.check_result(name, reader());
  }

 protected:
  Checker::Reader reader() {
    return [this](std::size_t field, std::span<std::byte> values) { read(field, values); };
  }
};

}  // namespace pp::bench::stencil
