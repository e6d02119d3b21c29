// The scalars of one call that are in their cells, and so need no wait until the host reads them.
#pragma once

#include "analysis/outline.hpp"
#include "exec/interpreter.hpp"

namespace pp::compiler {

class DeviceScalars final : public ScalarWatcher {
 public:
  DeviceScalars(const Program& program, Interpreter& host, Memory& memory)
      : program_(program), host_(host), memory_(memory) {}

  // Points the program's cells into the buffer, which is made if there is none.
  void attach(pp_context* context, BufferHandle& buffer);

  const CellSet& on_device() const { return on_device_; }

  // After a launch that stores these.
  void leave_on_device(const CellSet& cells);

  void before_read(const Variable& variable) override;
  void after_write(const Variable& variable) override;
  void save_state(std::vector<uint64_t>& state) const override;

 private:
  const Program& program_;
  Interpreter& host_;
  Memory& memory_;
  bool is_attached_ = false;
  CellSet on_device_;
  CellSet only_on_device_;
};

}  // namespace pp::compiler
