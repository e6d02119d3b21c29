#include "operands.hpp"

#include <perfport/interop.h>
#include <perfport/split.h>

#include <algorithm>

#include "array.hpp"
#include "export.hpp"

namespace pp::python {
namespace {

// A view of a perfport.Array, made by another library, stands for that part of the array itself.
const Export* find_export(const ForeignArray& array) {
  const Extent given = Extent::of(array.data(), array.size(), false);
  for (const Export* shared : Export::all()) {
    const Extent whole = Extent::of(shared->data(), shared->view().size, false);
    if (array.size() > 0 && whole.contains(given)) {
      return shared;
    }
  }
  return nullptr;
}

}  // namespace

const Operand& Operands::add(const Subject& subject, nb::handle object, bool will_write,
                             pp_value& value) {
  value.kind = PP_VALUE_BUFFER;
  value.as.buffer = {};
  if (nb::isinstance<Array>(object)) {
    const Array& array = nb::cast<const Array&>(object);
    if (will_write && !array.is_writable()) {
      subject.refuse("is read-only, but may be written; pass a writable array");
    }
    value.as.buffer = array.view();
    extents_.push_back(Extent::of(array.view(), will_write));
    if (const Export* shared = array.find_export()) {
      order_with(*shared);
    }
    return operands_.emplace_back(
        Operand{subject, &value, &array.type(), array.shape(), array.is_writable()});
  }

  const ForeignArray* sibling = operands_.empty() ? nullptr : operands_.back().foreign.get();
  const auto array = std::make_shared<const ForeignArray>(subject, object, will_write, sibling);
  Operand& operand = operands_.emplace_back(
      Operand{subject, &value, &array->type(), array->shape(), array->is_writable(), array});
  if (const Export* shared = find_export(*array)) {
    const auto offset = static_cast<uint64_t>(array->data() - shared->data());
    value.as.buffer = {shared->view().buffer, shared->view().offset + offset, array->size()};
    extents_.push_back(Extent::of(value.as.buffer, will_write));
    order_with(*shared);
    return operand;
  }
  extents_.push_back(Extent::of(array->data(), array->size(), will_write));
  if (array->device() == nullptr) {
    value.kind = PP_VALUE_HOST;
    value.as.host = {array->data(), array->size()};
  } else {
    operand.needs_import = true;
    order_with(Stream{array->device(), array->stream()});
    home_ = home_ != nullptr ? home_ : array->device();
  }
  return operand;
}

std::optional<std::string> Operands::default_device() const {
  const std::string_view pinned = home_ != nullptr ? pp_context_device_setting(context()) : "";
  const bool is_pinned = !pinned.empty() && pinned != "auto";
  return is_pinned || home_ == nullptr ? std::nullopt : std::optional<std::string>(id_of(home_));
}

void Operands::order_with(const Export& shared) {
  pp_device* const device = shared.device();
  if (home_ == nullptr && !is_host(place_of(device))) {
    home_ = device;
  }
  for (const Stream& stream : current_streams(device)) {
    order_with(stream);
  }
}

void Operands::order_with(const Stream& stream) {
  if (std::ranges::count(streams_, stream) == 0) {
    streams_.push_back(stream);
  }
}

void Operands::lend() {
  for (const Stream& stream : streams_) {
    check(pp_device_wait_stream(stream.device, stream.handle));
  }
  for (const Operand& operand : operands_) {
    if (operand.needs_import && operand.value->as.buffer.buffer == nullptr) {
      import_on(operand.foreign->device());
    }
  }
}

// All at once, so that those which overlap become views of one buffer.
void Operands::import_on(pp_device* device) {
  const auto is_there = [&](const Operand& operand) {
    return operand.needs_import && operand.foreign->device() == device;
  };
  std::vector<pp_native_span> spans;
  spans.reserve(operands_.size());
  for (const Operand& operand : operands_) {
    if (is_there(operand)) {
      spans.push_back({operand.foreign->data(), 0, operand.foreign->size()});
    }
  }
  std::vector<pp_view> views(spans.size());
  if (const pp_status status = pp_buffer_import(device, spans.data(), spans.size(), views.data());
      status != PP_OK) {
    std::string message = pp_last_error();
    for (const Operand& operand : operands_) {
      message += is_there(operand) ? "\n  in sharing " + operand.subject.text() : "";
    }
    throw Error(status, message);
  }
  auto view = views.begin();
  for (const Operand& operand : operands_) {
    if (is_there(operand)) {
      operand.value->as.buffer = *view++;
    }
  }
}

// Gives the last failure, whose message is then the thread's.
pp_status Operands::give_back() noexcept {
  pp_status failure = PP_OK;
  const auto note = [&](pp_status status) { failure = status != PP_OK ? status : failure; };
  for (const Operand& operand : operands_) {
    pp_buffer* const buffer = operand.needs_import ? operand.value->as.buffer.buffer : nullptr;
    if (buffer == nullptr) {
      continue;
    }
    const ForeignArray& array = *operand.foreign;
    if (array.follows_stream()) {
      note(pp_buffer_release_to_stream(buffer, array.stream()));
      std::erase(streams_, Stream{array.device(), array.stream()});
    } else {
      note(pp_buffer_finish(operand.value->as.buffer));
      note(pp_buffer_release(buffer));
    }
  }
  for (const Stream& stream : streams_) {
    note(pp_device_signal_stream(stream.device, stream.handle));
  }
  return failure;
}

}  // namespace pp::python
