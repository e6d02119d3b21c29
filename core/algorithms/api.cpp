// The C API: what each function asks of its arguments.
#include <cmath>

#include "run.hpp"
#include "run/call.hpp"
#include "support/boundary.hpp"

using namespace pp::algorithms;

namespace {

using Kind = Call::Kind;
constexpr pp_access kReads = PP_ACCESS_READ;
constexpr pp_access kFills = PP_ACCESS_DISCARD;
constexpr pp_access kUpdates = PP_ACCESS_READ_WRITE;

constexpr int64_t kMostBins = INT32_MAX;

void refuse_overlapping_outputs(const Call& call) {
  for (size_t second = 0; second < call.count(); second++) {
    for (size_t first = 0; first < second && call.writes(second); first++) {
      if (call.writes(first) && overlap(call.arrays[first], call.arrays[second])) {
        call.refuse(
            cat("the outputs '", call.name(first), "' and '", call.name(second), "' overlap"));
      }
    }
  }
}

pp_algorithm_options read_options(const pp_algorithm_options* given) {
  pp_algorithm_options options = given != nullptr ? read_sized(given) : pp_algorithm_options{};
  require((options.flags & ~uint32_t{PP_TRUST_INDICES}) == 0,
          "the options have a flag that this release does not know");
  require(options.outcome == nullptr || options.outcome->struct_size >= sizeof(size_t),
          "the outcome's struct_size is not set");
  if (options.variant != nullptr && *options.variant == '\0') {
    options.variant = nullptr;
  }
  return options;
}

template <typename Matrix>
Matrix read_matrix(const Matrix* given) {
  require(given != nullptr && given->struct_size >= sizeof(Matrix::struct_size),
          "a matrix is null, or its struct_size is not set");
  return read_sized(given);
}

void run(pp_algorithms& algorithms, Call& call, const pp_algorithm_options& options) {
  refuse_overlapping_outputs(call);
  if (call.function != nullptr) {
    call.task.function = &algorithms.inlinable(*call.function);
  }
  const bool is_serial = is_on_reference(algorithms.context(), options.device);
  require(is_serial || algorithms.context() != nullptr,
          "with no context, the device must be \"reference\"");
  const pp_algorithm_outcome outcome =
      is_serial ? run_on_reference(call, options) : run_on_devices(algorithms, call, options);
  if (options.outcome != nullptr) {
    write_sized(options.outcome, outcome);
  }
}

// `describe` adds the arguments to a call.
template <typename Describe>
pp_status make_call(pp_algorithms* algorithms, pp_algorithm_kind algorithm,
                    const pp_algorithm_options* given, const Describe& describe) {
  return guarded([&] {
    const DefaultFloatingPoint floating_point;
    Call call(algorithm);
    try {
      require(algorithms != nullptr, "the pp_algorithms is null");
      const pp_algorithm_options options = read_options(given);
      call.checks_indices = (options.flags & PP_TRUST_INDICES) == 0;
      describe(call);
      run(*algorithms, call, options);
    } catch (const Error& error) {
      if (error.status() != PP_ERROR_INVALID_ARGUMENT) {
        throw;
      }
      throw Error(error.status(), cat(call.task.signature().name, ": ", error.what()));
    }
  });
}

pp_status find_extreme(pp_algorithms* algorithms, pp_operator_kind kind, const pp_value& input,
                       const pp_value& index, const pp_algorithm_options* options) {
  return make_call(algorithms, PP_ALGORITHM_ARG_EXTREME, options, [&](Call& call) {
    call.add(input, kReads);
    call.add_answer(index, Type::I64);
    call.set_operator({kind});
  });
}

pp_status scan(pp_algorithms* algorithms, const pp_value* keys, const pp_value& input,
               const pp_operator& op, const pp_value* initial, const pp_value& output,
               const pp_algorithm_options* options) {
  const pp_algorithm_kind algorithm =
      keys != nullptr ? PP_ALGORITHM_SEGMENTED_SCAN : PP_ALGORITHM_SCAN;
  return make_call(algorithms, algorithm, options, [&](Call& call) {
    if (keys != nullptr) {
      call.add(*keys, kReads);
    }
    call.add(input, kReads);
    call.require_length_of(0);
    call.add_like(call.count() - 1, output, kFills);
    call.set_operator(op);
    if (initial != nullptr) {
      call.task.problem.flags |= PP_PROBLEM_EXCLUSIVE;
      call.set_scalar(0, *initial);
    }
  });
}

pp_status search(pp_algorithms* algorithms, uint32_t flags, const pp_value& sorted,
                 const pp_value& needles, const pp_value& indices,
                 const pp_algorithm_options* options) {
  return make_call(algorithms, PP_ALGORITHM_SEARCH, options, [&](Call& call) {
    call.task.problem.flags = flags;
    call.add(sorted, kReads);
    call.add(needles, kReads);
    call.require_type_of(0);
    call.add(indices, kFills, Kind::Integers);
    call.require_length_of(1);
    call.require_room_for(call.task.length(0));
  });
}

// With no element to index, there is none that a bad index could be clamped to.
void refuse_indexing_nothing(const Call& call, size_t indices, size_t indexed) {
  if (call.task.length(indices) > 0 && call.task.length(indexed) == 0) {
    call.refuse_indices();
  }
}

void set_factors(Call& call, const pp_value& alpha, const pp_value& beta) {
  call.set_scalar(0, alpha);
  call.set_scalar(1, beta);
  const size_t output = call.count() - 1;
  const pp_problem& problem = call.task.problem;
  if (!call.task.reads_output() && problem.lengths[output] == problem.rows * problem.columns) {
    call.accesses[output] = kFills;
  }
}

void set_sizes(Call& call, uint64_t rows, uint64_t columns, uint64_t depth) {
  call.task.problem.rows = rows;
  call.task.problem.columns = columns;
  call.task.problem.depth = depth;
}

}  // namespace

pp_status pp_algorithms_create(pp_context* context, pp_algorithms** algorithms) {
  return guarded([&] {
    require(algorithms != nullptr, "pp_algorithms_create needs an output");
    *algorithms = new pp_algorithms(context);
  });
}

void pp_algorithms_retain(pp_algorithms* algorithms) {
  if (algorithms != nullptr) {
    algorithms->references++;
  }
}

void pp_algorithms_release(pp_algorithms* algorithms) {
  if (algorithms != nullptr && --algorithms->references == 0) {
    delete algorithms;
  }
}

pp_status pp_fill(pp_algorithms* algorithms, pp_value value, pp_value output,
                  const pp_algorithm_options* options) {
  return make_call(algorithms, PP_ALGORITHM_FILL, options, [&](Call& call) {
    call.add(output, kFills);
    call.set_scalar(0, value);
  });
}

pp_status pp_random(pp_algorithms* algorithms, uint64_t seed, uint64_t first, pp_value output,
                    const pp_algorithm_options* options) {
  return make_call(algorithms, PP_ALGORITHM_RANDOM, options, [&](Call& call) {
    call.add(output, kFills);
    pp_problem& problem = call.task.problem;
    require(problem.lengths[0] == 0 || problem.lengths[0] - 1 <= UINT64_MAX - first,
            "the stream ends after 2^64 elements");
    problem.scalars[0].u = seed;
    problem.scalars[1].u = first;
  });
}

pp_status pp_reduce(pp_algorithms* algorithms, pp_value input, pp_operator op, pp_value initial,
                    pp_value result, const pp_algorithm_options* options) {
  return make_call(algorithms, PP_ALGORITHM_REDUCE, options, [&](Call& call) {
    call.add(input, kReads);
    call.add_answer(result, call.task.type(0));
    call.set_operator(op);
    call.set_scalar(0, initial);
  });
}

pp_status pp_arg_min(pp_algorithms* algorithms, pp_value input, pp_value index,
                     const pp_algorithm_options* options) {
  return find_extreme(algorithms, PP_OPERATOR_MIN, input, index, options);
}

pp_status pp_arg_max(pp_algorithms* algorithms, pp_value input, pp_value index,
                     const pp_algorithm_options* options) {
  return find_extreme(algorithms, PP_OPERATOR_MAX, input, index, options);
}

pp_status pp_inclusive_scan(pp_algorithms* algorithms, pp_value input, pp_operator op,
                            pp_value output, const pp_algorithm_options* options) {
  return scan(algorithms, nullptr, input, op, nullptr, output, options);
}

pp_status pp_exclusive_scan(pp_algorithms* algorithms, pp_value input, pp_operator op,
                            pp_value initial, pp_value output,
                            const pp_algorithm_options* options) {
  return scan(algorithms, nullptr, input, op, &initial, output, options);
}

pp_status pp_inclusive_segmented_scan(pp_algorithms* algorithms, pp_value keys, pp_value input,
                                      pp_operator op, pp_value output,
                                      const pp_algorithm_options* options) {
  return scan(algorithms, &keys, input, op, nullptr, output, options);
}

pp_status pp_exclusive_segmented_scan(pp_algorithms* algorithms, pp_value keys, pp_value input,
                                      pp_operator op, pp_value initial, pp_value output,
                                      const pp_algorithm_options* options) {
  return scan(algorithms, &keys, input, op, &initial, output, options);
}

pp_status pp_histogram(pp_algorithms* algorithms, pp_value input, pp_value lower, pp_value width,
                       pp_value counts, const pp_algorithm_options* options) {
  return make_call(algorithms, PP_ALGORITHM_HISTOGRAM, options, [&](Call& call) {
    const Task& task = call.task;
    call.add(input, kReads);
    call.add(counts, kFills, Kind::Integers);
    call.require_room_for(task.length(0));
    require(task.length(1) <= kMostBins, "'counts' is past the limit of 2^31 - 1 bins");
    call.set_scalar(0, lower);
    call.set_scalar(1, width);
    const Type type = task.type(0);
    const Scalar step = task.scalar(1);
    require(is_float(type)    ? step.f > 0
            : is_signed(type) ? step.i > 0
                              : step.u > 0,
            "'width' must be positive");
    require(!is_float(type) || (std::isfinite(task.scalar(0).f) && std::isfinite(step.f)),
            "'lower' and 'width' must be finite");
  });
}

pp_status pp_select(pp_algorithms* algorithms, pp_value input, pp_value flags, pp_value output,
                    pp_value count, const pp_algorithm_options* options) {
  return make_call(algorithms, PP_ALGORITHM_SELECT, options, [&](Call& call) {
    call.add(input, kReads);
    call.add(flags, kReads, Kind::Flags);
    call.require_length_of(0);
    call.add_like(0, output, kUpdates);
    call.add_answer(count, Type::I64);
  });
}

pp_status pp_select_if(pp_algorithms* algorithms, pp_value input, pp_function* predicate,
                       const pp_value* parameter, pp_value output, pp_value count,
                       const pp_algorithm_options* options) {
  return make_call(algorithms, PP_ALGORITHM_SELECT_IF, options, [&](Call& call) {
    call.add(input, kReads);
    call.add_like(0, output, kUpdates);
    call.add_answer(count, Type::I64);
    call.set_predicate(predicate, parameter);
  });
}

pp_status pp_unique(pp_algorithms* algorithms, pp_value input, pp_value output, pp_value count,
                    const pp_algorithm_options* options) {
  return make_call(algorithms, PP_ALGORITHM_UNIQUE, options, [&](Call& call) {
    call.add(input, kReads);
    call.add_like(0, output, kUpdates);
    call.add_answer(count, Type::I64);
  });
}

pp_status pp_reduce_by_key(pp_algorithms* algorithms, pp_value keys, pp_value values,
                           pp_operator op, pp_value output_keys, pp_value output_values,
                           pp_value count, const pp_algorithm_options* options) {
  return make_call(algorithms, PP_ALGORITHM_REDUCE_BY_KEY, options, [&](Call& call) {
    call.add(keys, kReads);
    call.add(values, kReads);
    call.require_length_of(0);
    call.add_like(0, output_keys, kUpdates);
    call.add_like(1, output_values, kUpdates);
    call.add_answer(count, Type::I64);
    call.set_operator(op);
  });
}

pp_status pp_sort(pp_algorithms* algorithms, pp_value keys, pp_order order,
                  const pp_algorithm_options* options) {
  return make_call(algorithms, PP_ALGORITHM_SORT, options, [&](Call& call) {
    call.add(keys, kUpdates);
    call.set_order(order);
  });
}

pp_status pp_sort_by_key(pp_algorithms* algorithms, pp_value keys, pp_value values, pp_order order,
                         const pp_algorithm_options* options) {
  return make_call(algorithms, PP_ALGORITHM_SORT_BY_KEY, options, [&](Call& call) {
    call.add(keys, kUpdates);
    call.add(values, kUpdates);
    call.require_length_of(0);
    call.set_order(order);
  });
}

pp_status pp_lower_bound(pp_algorithms* algorithms, pp_value sorted, pp_value needles,
                         pp_value indices, const pp_algorithm_options* options) {
  return search(algorithms, 0, sorted, needles, indices, options);
}

pp_status pp_upper_bound(pp_algorithms* algorithms, pp_value sorted, pp_value needles,
                         pp_value indices, const pp_algorithm_options* options) {
  return search(algorithms, PP_PROBLEM_UPPER_BOUND, sorted, needles, indices, options);
}

pp_status pp_gather(pp_algorithms* algorithms, pp_value input, pp_value indices, pp_value output,
                    const pp_algorithm_options* options) {
  return make_call(algorithms, PP_ALGORITHM_GATHER, options, [&](Call& call) {
    call.add(input, kReads);
    call.add(indices, kReads, Kind::Integers);
    call.add(output, kFills);
    call.require_type_of(0);
    call.require_length_of(1);
    call.add_fault();
    refuse_indexing_nothing(call, 1, 0);
  });
}

pp_status pp_scatter(pp_algorithms* algorithms, pp_value input, pp_value indices, pp_value output,
                     const pp_algorithm_options* options) {
  return make_call(algorithms, PP_ALGORITHM_SCATTER, options, [&](Call& call) {
    call.add(input, kReads);
    call.add(indices, kReads, Kind::Integers);
    call.require_length_of(0);
    call.add(output, kUpdates);
    call.require_type_of(0);
    call.add_fault();
    refuse_indexing_nothing(call, 1, 2);
  });
}

pp_status pp_gemv(pp_algorithms* algorithms, pp_value alpha, const pp_matrix* a, pp_value x,
                  pp_value beta, pp_value y, const pp_algorithm_options* options) {
  return make_call(algorithms, PP_ALGORITHM_GEMV, options, [&](Call& call) {
    const pp_matrix matrix = read_matrix(a);
    call.add_matrix(matrix, kReads);
    call.add(x, kReads);
    call.require_type_of(0);
    call.require_length(matrix.columns, "one for each column of 'a'");
    call.add(y, kUpdates);
    call.require_type_of(0);
    call.require_length(matrix.rows, "one for each row of 'a'");
    for (const size_t vector : {1, 2}) {
      std::ranges::fill(call.task.problem.strides[vector], 1);
    }
    set_sizes(call, matrix.rows, 1, matrix.columns);
    set_factors(call, alpha, beta);
  });
}

pp_status pp_gemm(pp_algorithms* algorithms, pp_value alpha, const pp_matrix* a, const pp_matrix* b,
                  pp_value beta, const pp_matrix* c, const pp_algorithm_options* options) {
  return make_call(algorithms, PP_ALGORITHM_GEMM, options, [&](Call& call) {
    const pp_matrix left = read_matrix(a);
    const pp_matrix right = read_matrix(b);
    const pp_matrix product = read_matrix(c);
    call.add_matrix(left, kReads);
    call.add_matrix(right, kReads);
    call.add_matrix(product, kUpdates);
    if (left.columns != right.rows || left.rows != product.rows ||
        right.columns != product.columns) {
      call.refuse(cat("'a' is ", left.rows, " by ", left.columns, " and 'b' is ", right.rows,
                      " by ", right.columns, ", which do not multiply to 'c', ", product.rows,
                      " by ", product.columns));
    }
    set_sizes(call, product.rows, product.columns, left.columns);
    set_factors(call, alpha, beta);
  });
}

pp_status pp_spmv(pp_algorithms* algorithms, pp_value alpha, const pp_csr_matrix* a, pp_value x,
                  pp_value beta, pp_value y, const pp_algorithm_options* options) {
  return make_call(algorithms, PP_ALGORITHM_SPMV, options, [&](Call& call) {
    const Task& task = call.task;
    const pp_csr_matrix matrix = read_matrix(a);
    call.add(matrix.offsets, kReads, Kind::Integers);
    require(task.length(0) > 0, "'offsets' needs an element for each row, and one more");
    call.add(matrix.columns, kReads, Kind::Integers);
    call.require_type_of(0);
    call.add(matrix.values, kReads);
    call.require_length_of(1);
    call.add(x, kReads);
    call.require_type_of(2);
    call.add(y, kUpdates);
    call.require_type_of(2);
    call.require_length(task.length(0) - 1, "one for each row of 'a'");
    set_sizes(call, task.length(4), 1, task.length(3));
    set_factors(call, alpha, beta);
    call.checks_indices = call.checks_indices && !task.is_zero(0);
    call.add_fault();
    if (task.reads_factors()) {
      refuse_indexing_nothing(call, 1, 3);
      refuse_indexing_nothing(call, 1, 4);
    }
  });
}
