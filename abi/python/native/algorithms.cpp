#include "algorithms.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <perfport/algorithms.h>
#include <perfport/call.h>

#include <map>

#include "array.hpp"
#include "function.hpp"
#include "scalar.hpp"

namespace pp::python {
namespace {

using namespace nb::literals;
using Named = std::vector<std::pair<std::string, nb::object>>;

pp_algorithms* shared_algorithms() {
  static pp_algorithms* shared = nullptr;
  pp_context* const owner = context();
  if (shared == nullptr) {
    check(pp_algorithms_create(owner, &shared));
    Py_AtExit([] { pp_algorithms_release(std::exchange(shared, nullptr)); });
  }
  return shared;
}

struct Arguments {
  pp_algorithms* all = nullptr;
  std::vector<pp_value> arrays;  // the inputs, the outputs, and the answer
  std::vector<pp_value> numbers;
  std::vector<uint64_t> words;  // an order, a seed, or the sizes and strides of matrices
  pp_operator op = {};
  pp_algorithm_options options = PP_INIT(pp_algorithm_options);

  pp_matrix matrix(size_t i) const {
    return {sizeof(pp_matrix), arrays[i],        words[4 * i],
            words[4 * i + 1],  words[4 * i + 2], words[4 * i + 3]};
  }
};

// Each takes its arguments in the order of the C function.
#define PP_ENTRY(name, ...)                                        \
  {                                                                \
#name, [](const Arguments& given) {                              \
      [[maybe_unused]] const auto& [all, a, n, w, op, options] = given; \
      return pp_##name(all, __VA_ARGS__, &options);                  \
    } \
  }

// For a pointer to a temporary, which lasts for the call.
template <typename T>
const T* at(const T& value) {
  return &value;
}

const std::map<std::string_view, pp_status (*)(const Arguments&)> kEntries = {
    PP_ENTRY(fill, n[0], a[0]),
    PP_ENTRY(random, w[0], w[1], a[0]),
    PP_ENTRY(reduce, a[0], op, n[0], a[1]),
    PP_ENTRY(arg_min, a[0], a[1]),
    PP_ENTRY(arg_max, a[0], a[1]),
    PP_ENTRY(inclusive_scan, a[0], op, a[1]),
    PP_ENTRY(exclusive_scan, a[0], op, n[0], a[1]),
    PP_ENTRY(inclusive_segmented_scan, a[0], a[1], op, a[2]),
    PP_ENTRY(exclusive_segmented_scan, a[0], a[1], op, n[0], a[2]),
    PP_ENTRY(histogram, a[0], n[0], n[1], a[1]),
    PP_ENTRY(select, a[0], a[1], a[2], a[3]),
    PP_ENTRY(select_if, a[0], op.function, n.empty() ? nullptr : n.data(), a[1], a[2]),
    PP_ENTRY(unique, a[0], a[1], a[2]),
    PP_ENTRY(reduce_by_key, a[0], a[1], op, a[2], a[3], a[4]),
    PP_ENTRY(sort, a[0], static_cast<pp_order>(w[0])),
    PP_ENTRY(sort_by_key, a[0], a[1], static_cast<pp_order>(w[0])),
    PP_ENTRY(lower_bound, a[0], a[1], a[2]),
    PP_ENTRY(upper_bound, a[0], a[1], a[2]),
    PP_ENTRY(gather, a[0], a[1], a[2]),
    PP_ENTRY(scatter, a[0], a[1], a[2]),
    PP_ENTRY(gemv, n[0], at(given.matrix(0)), a[1], n[1], a[2]),
    PP_ENTRY(gemm, n[0], at(given.matrix(0)), at(given.matrix(1)), n[1], at(given.matrix(2))),
    PP_ENTRY(spmv, n[0], at(pp_csr_matrix{sizeof(pp_csr_matrix), a[0], a[1], a[2]}), a[3], n[1],
             a[4]),
};

void require_numbers(const Operand& array) {
  if (array.type->type == PP_TYPE_VOID || array.type->type == PP_TYPE_RECORD) {
    array.subject.refuse(PyExc_TypeError, "has elements of " + to_utf8(array.type->describe()) +
                                              ", which no algorithm takes");
  }
}

nb::tuple describe_array(const std::string& function, const std::string& name, nb::handle object) {
  pp_value value = {};
  Operands operands(1);
  const Operand& array = operands.add({function.c_str(), name.c_str()}, object, false, value);
  require_numbers(array);
  return nb::make_tuple(array.type->describe(),
                        nb::tuple(nb::cast(std::vector(array.shape.begin(), array.shape.end()))));
}

// The numbers have the type of the last array, as the answer of `reduce` does; but those of a
// histogram have the first's.
nb::object run(const std::string& name, const Named& inputs, const Named& outputs,
               const Named& numbers, std::vector<uint64_t> words, nb::handle op, bool answers,
               nb::handle device, const std::optional<std::string>& variant, bool trusts) {
  Arguments given{shared_algorithms(), {}, {}, std::move(words)};
  given.arrays.reserve(inputs.size() + outputs.size() + 1);
  Operands operands(given.arrays.capacity());
  for (const Named* list : {&inputs, &outputs}) {
    for (const auto& [label, object] : *list) {
      pp_value& value = given.arrays.emplace_back();
      const Operand& array =
          operands.add({name.c_str(), label.c_str()}, object, list == &outputs, value);
      require_numbers(array);
      value.type = array.type->type;
    }
  }
  const pp_type type = (name == "histogram" ? given.arrays.front() : given.arrays.back()).type;
  for (const auto& [label, object] : numbers) {
    given.numbers.push_back(to_scalar({name.c_str(), label.c_str()}, object, type));
  }
  const NumberType& answer_type = number_type(name == "reduce" ? type : PP_TYPE_I64);
  uint64_t answer = 0;
  if (answers) {
    given.arrays.push_back(pp_host_value(answer_type.type, &answer, 1, answer_type.size()));
  }
  given.op = nb::isinstance<Function>(op)
                 ? pp_operator{PP_OPERATOR_FUNCTION, nb::cast<const Function&>(op).get()}
                 : pp_operator{nb::cast<pp_operator_kind>(op)};
  const std::optional<std::string> place =
      device.is_none() ? operands.default_device() : device_name(device);
  given.options.device = place ? place->c_str() : nullptr;
  given.options.variant = variant ? variant->c_str() : nullptr;
  given.options.flags = trusts ? PP_TRUST_INDICES : 0;

  const auto entry = kEntries.at(name);
  const Claim claim(operands.take_extents());
  without_gil([&] { operands.while_lent([&] { check(entry(given)); }); });
  return nb::memoryview(nb::bytes(&answer, answer_type.size())).attr("cast")(answer_type.format)[0];
}

}  // namespace

void bind_algorithms(nb::module_& scope) {
  const nb::call_guard<InFlight> guard;
  scope.def("describe_array", describe_array, "function"_a, "name"_a, "array"_a.none(), guard);
  scope.def("run_algorithm", run, "name"_a, "inputs"_a, "outputs"_a, "numbers"_a, "words"_a, "op"_a,
            "answers"_a, "device"_a.none(), "variant"_a.none(), "trusts"_a, guard);
  scope.def("first_elements", [](const Array& array, int64_t count) {
    pp_view view = array.view();
    view.size = std::min<uint64_t>(view.size, count * array.type().size);
    return Array(view, array.type(), {static_cast<int64_t>(view.size / array.type().size)},
                 array.is_writable());
  });
}

}  // namespace pp::python
