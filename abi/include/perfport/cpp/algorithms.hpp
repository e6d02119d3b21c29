// The parallel algorithms of algorithms.h, which has their contracts. An array is a host array, a
// Buffer or a Slice; a matrix is a view of one.
#ifndef PERFPORT_CPP_ALGORITHMS_HPP
#define PERFPORT_CPP_ALGORITHMS_HPP

#include <perfport/algorithms.h>

#include <perfport/cpp/module.hpp>

namespace pp {

// PP_OPERATOR_SUM and the like, or a module's function, which must outlive this.
class Operator {
 public:
  Operator(pp_operator_kind kind) noexcept : raw_{kind, nullptr} {}

  template <typename T>
  Operator(const Function<T(T, T)>& function) noexcept
      : raw_{PP_OPERATOR_FUNCTION, function.get()} {}

  pp_operator get() const noexcept { return raw_; }

 private:
  pp_operator raw_;
};

namespace detail {

template <typename Source>
using ValueOf = std::remove_const_t<typename ElementsOf<Source>::Element>;

// An array of any type. What is only read may be const.
template <bool IsWritten>
struct AnyArray {
  template <typename Source, typename T = typename ElementsOf<Source>::Element,
            std::enable_if_t<!IsWritten || !std::is_const_v<T>, int> = 0>
  AnyArray(Source&& source)  // NOLINT(bugprone-forwarding-reference-overload): only for arrays.
      : value(Array<T>(std::forward<Source>(source)).get()) {}

  pp_value value;
};

template <bool IsWritten>
struct AnyMatrix {
  template <typename Flat, Order Layout,
            std::enable_if_t<std::is_constructible_v<AnyArray<IsWritten>, Flat>, int> = 0>
  AnyMatrix(const BasicView<Flat, 2, Layout>& view)
      : value{sizeof value, {}, view.extent(0), view.extent(1), 1, 1} {
    if constexpr (Layout == Order::RowMajor) {
      value.elements = AnyArray<IsWritten>(view.row_major()).value;
      value.row_stride = value.columns;
    } else {
      value.elements = AnyArray<IsWritten>(view.column_major()).value;
      value.column_stride = value.rows;
    }
  }

  // For other strides.
  AnyMatrix(const pp_matrix& matrix) noexcept : value(matrix) {}

  pp_matrix value;
};

struct AnyNumber {
  template <typename T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
  AnyNumber(T number) : value(Scalar<T>(number).get()) {}

  pp_value value;
};

}  // namespace detail

// The compiled algorithms of a context, and the settings of calls through this handle. Copies share
// the code and its tuning, so make one and keep it.
class Algorithms
    : public detail::Handle<pp_algorithms, pp_algorithms_retain, pp_algorithms_release> {
  using In = detail::AnyArray<false>;
  using Out = detail::AnyArray<true>;
  using Matrix = detail::AnyMatrix<false>;
  using Number = detail::AnyNumber;

 public:
  explicit Algorithms(const Context& context) { check(pp_algorithms_create(context.get(), &raw_)); }

  // Adds a reference to those from the C interface.
  explicit Algorithms(pp_algorithms* raw) noexcept : Handle(raw) {}

  // Each gives a handle whose calls have one more setting, as in pp_algorithm_options:
  //   algorithms.on("cuda").sort(keys)
  [[nodiscard]] Algorithms on(std::string device) const {
    Algorithms changed = *this;
    changed.device_ = std::move(device);
    return changed;
  }

  [[nodiscard]] Algorithms on(const Device& device) const { return on(device.id()); }

  [[nodiscard]] Algorithms variant(std::string name) const {
    Algorithms changed = *this;
    changed.variant_ = std::move(name);
    return changed;
  }

  [[nodiscard]] Algorithms trusting_indices() const {
    Algorithms changed = *this;
    changed.options_.flags |= PP_TRUST_INDICES;
    return changed;
  }

  [[nodiscard]] Algorithms expecting(uint64_t call_count) const {
    Algorithms changed = *this;
    changed.options_.call_count = call_count;
    return changed;
  }

  // `outcome` must outlive the calls.
  [[nodiscard]] Algorithms reporting(pp_algorithm_outcome& outcome) const {
    Algorithms changed = *this;
    outcome.struct_size = sizeof outcome;
    changed.options_.outcome = &outcome;
    return changed;
  }

  void fill(Number value, Out output) const { call(pp_fill, value.value, output.value); }

  void random(uint64_t seed, uint64_t first, Out output) const {
    call(pp_random, seed, first, output.value);
  }

  template <typename Source>
  detail::ValueOf<const Source&> reduce(const Source& input, Operator op, Number initial) const {
    return ask<detail::ValueOf<const Source&>>(pp_reduce, In(input).value, op.get(), initial.value);
  }

  // This leaves the result in an array of one, so with a Buffer it need not wait.
  void reduce(In input, Operator op, Number initial, Out result) const {
    call(pp_reduce, input.value, op.get(), initial.value, result.value);
  }

  int64_t arg_min(In input) const { return ask<int64_t>(pp_arg_min, input.value); }
  int64_t arg_max(In input) const { return ask<int64_t>(pp_arg_max, input.value); }

  void inclusive_scan(In input, Operator op, Out output) const {
    call(pp_inclusive_scan, input.value, op.get(), output.value);
  }

  void exclusive_scan(In input, Operator op, Number initial, Out output) const {
    call(pp_exclusive_scan, input.value, op.get(), initial.value, output.value);
  }

  void inclusive_segmented_scan(In keys, In input, Operator op, Out output) const {
    call(pp_inclusive_segmented_scan, keys.value, input.value, op.get(), output.value);
  }

  void exclusive_segmented_scan(In keys, In input, Operator op, Number initial, Out output) const {
    call(pp_exclusive_segmented_scan, keys.value, input.value, op.get(), initial.value,
         output.value);
  }

  void histogram(In input, Number lower, Number width, Out counts) const {
    call(pp_histogram, input.value, lower.value, width.value, counts.value);
  }

  // These five give how many elements they kept.
  size_t select(In input, In flags, Out output) const {
    return ask<int64_t>(pp_select, input.value, flags.value, output.value);
  }

  template <typename Truth, typename T>
  size_t select_if(In input, const Function<Truth(T)>& predicate, Out output) const {
    return ask<int64_t>(pp_select_if, input.value, predicate.get(), nullptr, output.value);
  }

  template <typename Truth, typename T>
  size_t select_if(In input, const Function<Truth(T, T)>& predicate, Number parameter,
                   Out output) const {
    return ask<int64_t>(pp_select_if, input.value, predicate.get(), &parameter.value, output.value);
  }

  size_t unique(In input, Out output) const {
    return ask<int64_t>(pp_unique, input.value, output.value);
  }

  size_t reduce_by_key(In keys, In values, Operator op, Out output_keys, Out output_values) const {
    return ask<int64_t>(pp_reduce_by_key, keys.value, values.value, op.get(), output_keys.value,
                        output_values.value);
  }

  void sort(Out keys, pp_order order = PP_ASCENDING) const { call(pp_sort, keys.value, order); }

  void sort_by_key(Out keys, Out values, pp_order order = PP_ASCENDING) const {
    call(pp_sort_by_key, keys.value, values.value, order);
  }

  void lower_bound(In sorted, In needles, Out indices) const {
    call(pp_lower_bound, sorted.value, needles.value, indices.value);
  }

  void upper_bound(In sorted, In needles, Out indices) const {
    call(pp_upper_bound, sorted.value, needles.value, indices.value);
  }

  void gather(In input, In indices, Out output) const {
    call(pp_gather, input.value, indices.value, output.value);
  }

  void scatter(In input, In indices, Out output) const {
    call(pp_scatter, input.value, indices.value, output.value);
  }

  void gemv(Number alpha, const Matrix& a, In x, Number beta, Out y) const {
    call(pp_gemv, alpha.value, &a.value, x.value, beta.value, y.value);
  }

  void gemm(Number alpha, const Matrix& a, const Matrix& b, Number beta,
            const detail::AnyMatrix<true>& c) const {
    call(pp_gemm, alpha.value, &a.value, &b.value, beta.value, &c.value);
  }

  void spmv(Number alpha, In offsets, In columns, In values, In x, Number beta, Out y) const {
    const pp_csr_matrix a = {sizeof a, offsets.value, columns.value, values.value};
    call(pp_spmv, alpha.value, &a, x.value, beta.value, y.value);
  }

 private:
  template <typename Entry, typename... Argument>
  void call(Entry entry, const Argument&... arguments) const {
    pp_algorithm_options options = options_;
    options.struct_size = sizeof options;
    options.device = device_.empty() ? nullptr : device_.c_str();
    options.variant = variant_.empty() ? nullptr : variant_.c_str();
    check(entry(raw_, arguments..., &options));
  }

  template <typename Answer, typename Entry, typename... Argument>
  Answer ask(Entry entry, const Argument&... arguments) const {
    Answer answer[1] = {};
    call(entry, arguments..., Out(answer).value);
    return answer[0];
  }

  std::string device_;
  std::string variant_;
  pp_algorithm_options options_ = {};
};

}  // namespace pp

#endif
