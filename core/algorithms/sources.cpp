#include "sources.hpp"

#include <algorithm>
#include <bit>

#include "frontend/frontend.hpp"

namespace pp::algorithms {
namespace {

struct File {
  std::string_view name;
  std::string_view text;
};
constexpr File kFiles[] = {
#include "kernel_files.inc"
};

constexpr std::pair<std::string_view, int> kNames[] = {
    {"SUM", PP_OPERATOR_SUM},
    {"PRODUCT", PP_OPERATOR_PRODUCT},
    {"MIN", PP_OPERATOR_MIN},
    {"MAX", PP_OPERATOR_MAX},
    {"AND", PP_OPERATOR_BIT_AND},
    {"OR", PP_OPERATOR_BIT_OR},
    {"FUNCTION", PP_OPERATOR_FUNCTION},
    {"REDUCE", PP_ALGORITHM_REDUCE},
    {"ARG_EXTREME", PP_ALGORITHM_ARG_EXTREME},
    {"SCAN", PP_ALGORITHM_SCAN},
    {"SEGMENTED_SCAN", PP_ALGORITHM_SEGMENTED_SCAN},
    {"SELECT", PP_ALGORITHM_SELECT},
    {"SELECT_IF", PP_ALGORITHM_SELECT_IF},
    {"UNIQUE", PP_ALGORITHM_UNIQUE},
    {"REDUCE_BY_KEY", PP_ALGORITHM_REDUCE_BY_KEY},
};

// Signed arithmetic is done unsigned, where it wraps around, unless something compares.
Type working_type(const Task& task) {
  const Type type = task.element_type();
  const bool compares = task.problem.op == PP_OPERATOR_MIN || task.problem.op == PP_OPERATOR_MAX ||
                        task.function != nullptr || task.is(PP_ALGORITHM_HISTOGRAM);
  return task.treats_as_bits() || (is_integer(type) && !compares) ? bits_of(type) : type;
}

Type type_of(const Task& task, std::string_view array, Type otherwise) {
  const int number = task.find(array);
  return number < 0 ? otherwise : task.type(number);
}

}  // namespace

std::string c_name(Type type) {
  return type == Type::F32   ? "float"
         : type == Type::F64 ? "double"
                             : cat(is_signed(type) ? "int" : "uint", 8 * size_of(type), "_t");
}

Type bits_of(Type type) {
  return size_of(type) == 8 ? Type::U64 : size_of(type) == 4 ? Type::U32 : Type::U8;
}

// What a kernel does not need is the same for all, so that their code can be shared.
Macros macros_of(const Task& task) {
  const Type type = working_type(task);
  const bool orders = task.is(PP_ALGORITHM_SORT) || task.is(PP_ALGORITHM_SORT_BY_KEY) ||
                      task.is(PP_ALGORITHM_SEARCH);
  const Type key = task.type(0);
  const Type index = type_of(task, "indices", type_of(task, "columns", Type::I32));
  const auto flag = [](bool holds) { return holds ? "1" : "0"; };
  Macros macros = {
      {"T", c_name(type)},
      {"IS_FLOAT", flag(is_float(type))},
      {"Key", c_name(bits_of(key))},
      {"KEY_IS_FLOAT", flag(is_float(key))},
      {"KEY_IS_SIGNED", flag(orders && is_signed(key))},
      {"Index", c_name(index)},
      {"Count", c_name(bits_of(type_of(task, "counts", index)))},
      {"Flag", c_name(bits_of(type_of(task, "flags", Type::U8)))},
      {"ALGORITHM", cat(task.problem.algorithm)},
      {"OPERATOR", cat(task.problem.op)},
      {"EXCLUSIVE", flag(task.has(PP_PROBLEM_EXCLUSIVE))},
      {"DESCENDING", flag(task.has(PP_PROBLEM_DESCENDING))},
      {"UPPER_BOUND", flag(task.has(PP_PROBLEM_UPPER_BOUND))},
      {"CHECKED", flag(task.has(PP_PROBLEM_CHECKED))},
  };
  if (task.is_product()) {
    macros["READS_FACTORS"] = flag(task.reads_factors());
    macros["READS_OUTPUT"] = flag(task.reads_output());
  } else if (task.is(PP_ALGORITHM_RANDOM)) {
    const uint64_t per_block = 16 / size_of(type);
    const uint64_t phase = task.scalar(1).u % per_block;
    macros["PHASE"] = cat(phase);
    macros["CARRIES"] = flag(task.carries_counter());
    macros["IS_RAGGED"] = flag(phase != 0 || task.length(0) % per_block != 0);
  } else if (task.is(PP_ALGORITHM_HISTOGRAM) && is_integer(type)) {
    const uint64_t width = task.scalar(1).u;
    macros["WIDTH_SHIFT"] = cat(std::has_single_bit(width) ? std::countr_zero(width) : -1);
  }
  return macros;
}

Function lower_kernel(const std::vector<std::string_view>& files, const Macros& macros,
                      const std::string& entry) {
  SourceOptions options{.path = "<algorithms>", .text = "#include <stdint.h>\n"};
  for (const std::string_view name : files) {
    *options.text += std::ranges::find(kFiles, name, &File::name)->text;
  }
  for (const auto& [name, value] : kNames) {
    options.defines.push_back(cat(name, '=', value));
  }
  for (const auto& [name, value] : macros) {
    options.defines.push_back(cat(name, '=', value));
  }
  return SourceFile(options).lower(entry, true);
}

}  // namespace pp::algorithms
