#include "array.hpp"

#include <perfport/interop.h>
#include <perfport/split.h>

#include <algorithm>

#include "export.hpp"
#include "operands.hpp"

namespace pp::python {
namespace {

constexpr size_t kMostAxes = 64;  // the buffer protocol's limit

uint64_t count_bytes(const ElementType& type, Shape shape) {
  if (type.type == PP_TYPE_VOID) {
    raise(PyExc_TypeError, "an Array cannot hold " + to_utf8(type.dtype));
  }
  if (shape.size() > kMostAxes) {
    raise(PyExc_ValueError, "an Array has at most " + std::to_string(kMostAxes) + " axes");
  }
  auto size = static_cast<int64_t>(type.size);
  for (const int64_t extent : shape) {
    if (extent < 0 || __builtin_mul_overflow(size, extent, &size)) {
      raise(PyExc_ValueError, "the shape has a negative extent, or fits in no memory");
    }
  }
  return size;
}

// An array as the source of a copy.
class Source {
 public:
  Source(const char* function, nb::handle object)
      : operand_(operands_.add({function, "source"}, object, false, value_)) {}

  const Operand& operand() const { return operand_; }

  void copy_to(const Array& array) {
    if (const Export* shared = array.find_export()) {
      operands_.order_with(*shared);
    }
    const pp_view to = array.view();
    std::vector<Extent> extents = operands_.take_extents();
    extents.push_back(Extent::of(to, true));
    const Claim claim(std::move(extents));
    if (to.size > 0) {
      without_gil([&] { operands_.while_lent([&] { copy_lent(to); }); });
    }
  }

 private:
  void copy_lent(const pp_view& to) const {
    if (value_.kind == PP_VALUE_HOST) {
      return check(pp_buffer_write(to, value_.as.host.data));
    }
    const pp_view& from = value_.as.buffer;
    if (from.buffer == to.buffer && from.offset == to.offset) {
      return;
    }
    pp_device* device = nullptr;
    check(pp_buffer_get_device(from.buffer, &device));
    if (device != nullptr) {
      return check(pp_buffer_copy(to, from, device));
    }
    const apps::Mapping mapping(from, PP_ACCESS_READ);
    check(pp_buffer_write(to, mapping.data()));
  }

  pp_value value_ = {};
  Operands operands_{1};
  const Operand& operand_;
};

}  // namespace

Array::Array(ElementType type, std::vector<int64_t> shape)
    : buffer_(apps::create<apps::Buffer>(pp_buffer_create, context(), count_bytes(type, shape))),
      view_(apps::whole(buffer_)),
      type_(std::move(type)),
      shape_(std::move(shape)) {}

Array::Array(pp_view view, ElementType type, std::vector<int64_t> shape, bool is_writable)
    : buffer_(view.buffer),
      view_(view),
      type_(std::move(type)),
      shape_(std::move(shape)),
      is_writable_(is_writable) {
  pp_buffer_retain(view.buffer);
}

Array Array::copy_of(nb::handle source) {
  Source from("Array", source);
  const Operand& given = from.operand();
  Array array(*given.type, {given.shape.begin(), given.shape.end()});
  from.copy_to(array);
  return array;
}

pp_device* Array::device() const {
  pp_device* device = nullptr;
  without_gil([&] { check(pp_buffer_get_device(view_.buffer, &device)); });
  return device != nullptr && pp_device_capability(device, PP_CAP_HOST_MEMORY) == 0 ? device
                                                                                    : nullptr;
}

const Export* Array::find_export() const {
  const auto all = Export::all();
  const auto found = std::ranges::find_if(
      all, [&](const Export* shared) { return shared->view().buffer == view_.buffer; });
  return found != all.end() ? *found : nullptr;
}

void Array::move_to(nb::handle device) const {
  const std::string text = device_name(device);
  pp_device* const target = text == "host" ? host_device() : find_device(text);
  // An export leaves the data there and nowhere else, and is refused if a view keeps it elsewhere.
  const bool is_on_host = pp_device_capability(target, PP_CAP_HOST_MEMORY) != 0;
  if (is_on_host || !is_host(place_of(target)) || find_export() != nullptr) {
    const Export moved(view_, is_on_host ? host_device() : target, std::nullopt);
  } else {
    without_gil([&] { check(pp_buffer_prefetch(view_, target)); });
  }
}

void Array::assign(nb::handle source) const {
  if (!is_writable_) {
    throw Error(PP_ERROR_INVALID_ARGUMENT, "assign(): the Array is read-only");
  }
  Source from("assign", source);
  const Operand& given = from.operand();
  const nb::object dtype = given.type->describe();
  if (given.type->type != type_.type || !dtype.equal(type_.describe())) {
    given.subject.refuse(PyExc_TypeError, "has elements of " + to_utf8(dtype) + ", not of " +
                                              to_utf8(type_.describe()));
  }
  if (!std::ranges::equal(given.shape, shape_)) {
    given.subject.refuse("has another shape than the Array");
  }
  from.copy_to(*this);
}

nb::bytearray Array::read() const {
  nb::bytearray bytes;
  bytes.resize(view_.size);
  Operands ordering(0);
  if (const Export* shared = find_export()) {
    ordering.order_with(*shared);
  }
  void* const data = bytes.data();
  without_gil([&] { ordering.while_lent([&] { check(pp_buffer_read(view_, data)); }); });
  return bytes;
}

}  // namespace pp::python
