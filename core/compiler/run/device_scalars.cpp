#include "run/device_scalars.hpp"

#include <utility>

#include "analysis/nest.hpp"

namespace pp::compiler {

void DeviceScalars::attach(pp_context* context, BufferHandle& buffer) {
  if (std::exchange(is_attached_, true)) {
    return;
  }
  if (!buffer) {
    pp_buffer* made = nullptr;
    check(pp_buffer_create(context, program_.cells.size() * kSlotBytes, &made));
    buffer.reset(made);
  }
  uint64_t offset = 0;
  for (const Cell& cell : program_.cells) {
    const pp_view view{buffer.get(), offset, static_cast<uint64_t>(size_of(cell.pointer->type))};
    host_.set(cell.pointer,
              memory_.add_argument(cell.pointer->name, size_of(cell.pointer->type), {view}));
    offset += kSlotBytes;
  }
  host_.set_watcher(this);
}

void DeviceScalars::leave_on_device(const CellSet& cells) {
  on_device_ |= cells;
  only_on_device_ |= cells;
}

void DeviceScalars::before_read(const Variable& variable) {
  const int cell = program_.cell_of(variable);
  if (cell >= 0 && only_on_device_[cell]) {
    host_.set(variable, host_.value_of(load(program_.cells[cell].pointer, integer(0))));
    // Later launches go on reading the cell, and so need no other code.
    on_device_.set(cell);
  }
}

void DeviceScalars::after_write(const Variable& variable) {
  if (const int cell = program_.cell_of(variable); cell >= 0) {
    on_device_.reset(cell);
    only_on_device_.reset(cell);
  }
}

void DeviceScalars::save_state(std::vector<uint64_t>& state) const {
  for (size_t cell = 0; cell < program_.cells.size(); cell++) {
    state.push_back(only_on_device_[cell] ? 2 : on_device_[cell] ? 1 : 0);
  }
}

}  // namespace pp::compiler
