// y'Ax: a nest whose best mapping depends on the matrix's shape and layout.
#include <array>
#include <functional>
#include <map>
#include <optional>

#include "baselines/cublas.hpp"
#include "baselines/gcc.hpp"
#include "harness/data.hpp"
#include "harness/function.hpp"
#include "suites/suite.hpp"

namespace pp::bench {
namespace {

constexpr int kLongSideLog2 = 20;
constexpr int kShortSideLog2 = 10;

struct Shape {
  int rows_log2;
  int columns_log2;
  bool is_row_major;

  long rows() const { return 1L << rows_log2; }
  long columns() const { return 1L << columns_log2; }
  long elements() const { return rows() * columns(); }
};

// How the source and the floating-point mode treat the inner sum.
struct Form {
  const char* name;
  const char* function_prefix;
  pp_fp_mode fp;
  bool may_reorder;
};

constexpr std::array<Form, 3> kForms = {{{"declared", "declared", PP_FP_DEFAULT, true},
                                         {"undeclared reorder", "undeclared", PP_FP_REORDER, true},
                                         {"undeclared fused", "undeclared", PP_FP_DEFAULT, false}}};

std::string case_name(const Shape& shape, const Form& form) {
  return "2^" + std::to_string(shape.rows_log2) + "x2^" + std::to_string(shape.columns_log2) +
         (shape.is_row_major ? " row-major " : " column-major ") + form.name;
}

std::string function_name(const Shape& shape, const Form& form) {
  return std::string(form.function_prefix) + (shape.is_row_major ? "_row_major" : "_column_major");
}

Target target_for(const Device& device, const Form& form) {
  if (device.cuda_ordinal && form.may_reorder) {
    return {.least_ratio = 0.90};
  }
  if (device.dialect == PP_DIALECT_C) {
    return {.least_ratio = 0.95};
  }
  return {};
}

// One set of arrays, which every shape reads in its own way.
class Matvec {
 public:
  Matvec(const Run& run, long long_side, long elements)
      : run_(run),
        y_(random_array<double>(run.context, long_side, 1)),
        matrix_(random_array<double>(run.context, elements, 2)),
        x_(random_array<double>(run.context, long_side, 3)) {}

  // Walks the matrix in storage order.
  double reference(const Shape& shape) const {
    const Mapping y(y_.in());
    const Mapping matrix(matrix_.in());
    const Mapping x(x_.in());
    const double* across_lines = shape.is_row_major ? y.data() : x.data();
    const double* along_line = shape.is_row_major ? x.data() : y.data();
    const long length = shape.is_row_major ? shape.columns() : shape.rows();
    return static_cast<double>(parallel_sum(shape.elements() / length, [&](long begin, long end) {
      long double sum = 0;
      for (long line = begin; line < end; ++line) {
        sum += across_lines[line] * precise_dot(matrix.data() + line * length, along_line, length);
      }
      return sum;
    }));
  }

  // All the forms take turns together, so that those whose baseline is the same code can share it.
  void compare(const Device& device, const Shape& shape, const std::vector<Form>& forms,
               double expected) {
    std::vector<Contender> contenders;
    const auto enter = [&](const Timer& timer, bool needs_warm_up) {
      const auto sample = [timer, expected, terms = shape.elements()] {
        double result = kPoison<double>;
        const double seconds = timer(result);
        check_sum(result, expected, terms);
        return seconds;
      };
      contenders.push_back({.sample = sample, .needs_warm_up = needs_warm_up});
      return contenders.size() - 1;
    };
    for (const Form& form : forms) {
      enter(our_timer(device, shape, form), true);
    }
    const auto baseline_of = [&](const Form& form) {
      return device.cuda_ordinal ? CublasMatvec::kName : function_name(shape, form);
    };
    std::map<std::string, std::size_t> baselines;
    for (const Form& form : forms) {
      if (!baselines.contains(baseline_of(form))) {
        // One call of gcc's column-major code can take a minute, and has nothing to warm up.
        baselines[baseline_of(form)] = device.cuda_ordinal
                                           ? enter(cublas_timer(*device.cuda_ordinal, shape), true)
                                           : enter(gcc_timer(shape, form), false);
      }
    }

    const std::vector<Measurement> seconds = measure(contenders, run_.settings.max_samples);
    const auto bytes =
        static_cast<double>((shape.elements() + shape.rows() + shape.columns()) * sizeof(double));
    for (std::size_t i = 0; i < forms.size(); ++i) {
      run_.report.add({run_.suite, case_name(shape, forms[i]), device.id, "GB/s",
                       gigabytes_per_second(seconds[i], bytes),
                       gigabytes_per_second(seconds[baselines.at(baseline_of(forms[i]))], bytes),
                       device.cuda_ordinal ? CublasMatvec::kName : kGccName,
                       target_for(device, forms[i])});
    }
  }

 private:
  // Stores y'Ax, and returns the seconds.
  using Timer = std::function<double(double& result)>;

  Timer our_timer(const Device& device, const Shape& shape, const Form& form) const {
    const auto function =
        std::make_shared<Function>(device, source_, function_name(shape, form), nullptr, form.fp);
    return [this, function, shape](double& result) {
      return function->time(result, shape.rows(), shape.columns(), y_.first(shape.rows()),
                            matrix_.in(), x_.first(shape.columns()));
    };
  }

  Timer gcc_timer(const Shape& shape, const Form& form) {
    if (!gcc_) {
      gcc_ = build_with_gcc(source_);
    }
    return [this, symbol = (*gcc_)[function_name(shape, form)], shape](double& result) {
      return time_c_call<double>(symbol, result, shape.rows(), shape.columns(), y_.in(),
                                 matrix_.in(), x_.in());
    };
  }

  Timer cublas_timer(int ordinal, const Shape& shape) {
    const Mapping y(y_.in());
    const Mapping matrix(matrix_.in());
    const Mapping x(x_.in());
    CublasMatvec& cublas =
        cards_.try_emplace(ordinal, ordinal, y.span(), matrix.span(), x.span()).first->second;
    return [&cublas, shape](double& result) {
      return cublas.time(static_cast<int>(shape.rows()), static_cast<int>(shape.columns()),
                         shape.is_row_major, result);
    };
  }

  const Run& run_;
  Source source_ = embedded_source("kernels/matvec.c");
  Array<double> y_;
  Array<double> matrix_;
  Array<double> x_;
  std::map<int, CublasMatvec> cards_;
  std::optional<Library> gcc_;
};

}  // namespace

void run_matvec(const Run& run) {
  const int short_halvings = run.settings.shrink / 3;
  const int short_log2 = kShortSideLog2 - short_halvings;
  const int long_log2 = kLongSideLog2 - (run.settings.shrink - short_halvings);

  std::optional<Matvec> matvec;
  for (const Shape& shape :
       {Shape{long_log2, short_log2, false}, Shape{long_log2, short_log2, true},
        Shape{short_log2, long_log2, false}, Shape{short_log2, long_log2, true}}) {
    std::vector<Form> forms(kForms.begin(), kForms.end());
    std::erase_if(forms, [&](const Form& form) { return !run.wants(case_name(shape, form)); });
    if (forms.empty()) {
      continue;
    }
    if (!matvec) {
      matvec.emplace(run, 1L << long_log2, shape.elements());
    }
    const double expected = matvec->reference(shape);
    run.for_each_device(
        [&](const Device& device) { matvec->compare(device, shape, forms, expected); });
  }
}

}  // namespace pp::bench
