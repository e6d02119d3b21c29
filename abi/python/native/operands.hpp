// The arrays of one call, from Python objects to values of the C interface and back.
#pragma once

#include <memory>
#include <vector>

#include "claim.hpp"
#include "foreign.hpp"

namespace pp::python {

class Export;

struct Operand {
  Subject subject;
  pp_value* value;
  const ElementType* type;
  Shape shape;
  bool is_writable;
  std::shared_ptr<const ForeignArray> foreign;  // null for a perfport.Array
  bool needs_import = false;
};

class Operands {
 public:
  explicit Operands(size_t capacity) {
    operands_.reserve(capacity);
    extents_.reserve(capacity);
  }

  // Sets all of `value` but its type. That of a GPU's array is whole only inside `while_lent`.
  const Operand& add(const Subject& subject, nb::handle object, bool will_write, pp_value& value);

  // For memory that the call reaches otherwise.
  void order_with(const Export& shared);

  const std::vector<Operand>& all() const { return operands_; }
  std::vector<Extent> take_extents() { return std::move(extents_); }

  // For a call that names none: the GPU of the first array that must stay on one, unless PP_DEVICE
  // names another. None leaves it to that, and then to placement.
  std::optional<std::string> default_device() const;

  // Runs `work` after what the arrays' streams hold, and before what they are given next. Needs no
  // GIL, and does not wait for a GPU unless an array's library has no stream to order.
  template <typename Work>
  void while_lent(const Work& work) {
    try {
      lend();
      work();
    } catch (...) {
      give_back();
      throw;
    }
    check(give_back());
  }

 private:
  void order_with(const Stream& stream);
  void lend();
  void import_on(pp_device* device);
  pp_status give_back() noexcept;

  std::vector<Operand> operands_;
  std::vector<Extent> extents_;
  std::vector<Stream> streams_;
  pp_device* home_ = nullptr;
};

}  // namespace pp::python
