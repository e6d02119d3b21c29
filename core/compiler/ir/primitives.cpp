#include "ir/primitives.hpp"

#include <algorithm>

#include "ir/walk.hpp"

namespace pp::compiler {
namespace {

using Role = Primitive::Role;
using Family = Primitive::Family;
using Result = Primitive::Result;

constexpr std::string_view kPrefix = "pp_array_";
constexpr std::string_view kOverlap = "may overlap";

const std::vector<Primitive>& primitives() {
  using enum Algorithm;
  constexpr Primitive::Parameter n{Role::Length};
  constexpr Primitive::Parameter bits{Role::Bits};
  constexpr Primitive::Parameter scalar{Role::Scalar};
  constexpr Primitive::Parameter op{Role::Operator};
  constexpr Primitive::Parameter test{Role::Predicate};
  constexpr Primitive::Parameter in{Role::Input};
  constexpr Primitive::Parameter out{Role::Output};
  constexpr Primitive::Parameter keys{Role::Input, Family::Keys};
  constexpr Primitive::Parameter out_keys{Role::Output, Family::Keys};
  constexpr Primitive::Parameter indices{Role::Input, Family::Integers};
  constexpr Primitive::Parameter out_integers{Role::Output, Family::Integers};
  constexpr Primitive::Parameter flags{Role::Input, Family::Flags};
  static const std::vector<Primitive> kPrimitives = {
      {Fill, "pp_array_fill", {n, scalar, out}},
      {Random, "pp_array_random", {n, bits, bits, out}},
      {Reduce, "pp_array_reduce", {n, in, op, scalar}, Result::Element},
      {ArgMin, "pp_array_arg_min", {n, in}, Result::Index},
      {ArgMax, "pp_array_arg_max", {n, in}, Result::Index},
      {InclusiveScan, "pp_array_inclusive_scan", {n, in, op, out}},
      {ExclusiveScan, "pp_array_exclusive_scan", {n, in, op, scalar, out}},
      {InclusiveSegmentedScan, "pp_array_inclusive_segmented_scan", {n, keys, in, op, out}},
      {ExclusiveSegmentedScan, "pp_array_exclusive_segmented_scan", {n, keys, in, op, scalar, out}},
      {Histogram, "pp_array_histogram", {n, in, scalar, scalar, n, out_integers}},
      {Select, "pp_array_select", {n, in, flags, out}, Result::Index},
      {SelectIf, "pp_array_select_if", {n, in, test, out}, Result::Index},
      {SelectWith, "pp_array_select_if_with", {n, in, test, scalar, out}, Result::Index},
      {Unique, "pp_array_unique", {n, in, out}, Result::Index},
      {ReduceByKey, "pp_array_reduce_by_key", {n, keys, in, op, out_keys, out}, Result::Index},
      {Sort, "pp_array_sort", {n, out}},
      {SortDescending, "pp_array_sort_descending", {n, out}},
      {SortByKey, "pp_array_sort_by_key", {n, out_keys, out}},
      {SortByKeyDescending, "pp_array_sort_by_key_descending", {n, out_keys, out}},
      {LowerBound, "pp_array_lower_bound", {n, in, n, in, out_integers}},
      {UpperBound, "pp_array_upper_bound", {n, in, n, in, out_integers}},
      {Gather, "pp_array_gather", {n, in, n, indices, out}},
      {Scatter, "pp_array_scatter", {n, in, indices, n, out}},
      {Gemv, "pp_array_gemv", {n, n, scalar, in, in, scalar, out}},
      {Gemm, "pp_array_gemm", {n, n, n, scalar, in, in, scalar, out}},
      {GemmStrided,
       "pp_array_gemm_strided",
       {n, n, n, scalar, in, n, n, in, n, n, scalar, out, n, n}},
      {Spmv, "pp_array_spmv", {n, n, n, scalar, indices, indices, in, in, scalar, out}}};
  return kPrimitives;
}

bool is_library_request(const Stmt& stmt) {
  return is_request(stmt) && stmt.service == Service::Library;
}

Stmt library_request(std::string_view text, std::vector<Expr> values, const Variable& result,
                     const Position& position) {
  Stmt stmt = request(Service::Library, std::move(values), result, position);
  stmt.text = text;
  return stmt;
}

}  // namespace

int Primitive::find(Role role) const {
  const auto found = std::ranges::find(parameters, role, &Parameter::role);
  return found == parameters.end() ? -1 : static_cast<int>(found - parameters.begin());
}

int Primitive::find_array(Family family) const {
  const auto found = std::ranges::find_if(parameters, [&](const Parameter& parameter) {
    return parameter.role >= Role::Input && parameter.family == family;
  });
  return found == parameters.end() ? -1 : static_cast<int>(found - parameters.begin());
}

const Primitive* find_primitive(std::string_view name) {
  if (!name.starts_with(kPrefix)) {
    return nullptr;
  }
  const auto found = std::ranges::find(primitives(), name, &Primitive::name);
  return found == primitives().end() ? nullptr : &*found;
}

const Primitive* primitive_of(const Stmt& stmt) {
  const std::string_view text = stmt.text;
  return is_library_request(stmt) ? find_primitive(text.substr(0, text.find(' '))) : nullptr;
}

Stmt call_primitive(Algorithm algorithm, std::vector<Expr> arguments, const Position& position) {
  return library_request(std::ranges::find(primitives(), algorithm, &Primitive::algorithm)->name,
                         std::move(arguments), nullptr, position);
}

std::string user_function_of(const Stmt& call) {
  const size_t space = call.text.find(' ');
  return space == std::string::npos ? "" : call.text.substr(space + 1);
}

bool has_one_answer(const Stmt& call) {
  const Primitive& primitive = *primitive_of(call);
  const bool groups = primitive.find(Role::Operator) >= 0 || primitive.algorithm >= Algorithm::Gemv;
  const bool rounds = is_float(call.values[primitive.find_array(Family::Elements)]->type);
  return !(groups && rounds) && primitive.algorithm != Algorithm::Scatter;
}

Stmt ask_overlap(std::vector<Expr> stretches, const Variable& result, const Position& position) {
  return library_request(kOverlap, std::move(stretches), result, position);
}

bool asks_overlap(const Stmt& stmt) {
  return is_library_request(stmt) && stmt.text == kOverlap;
}

std::vector<Variable> pointers_written_by(const Stmt& stmt) {
  std::vector<Variable> pointers;
  if (const Primitive* primitive = primitive_of(stmt)) {
    for (size_t i = 0; i < stmt.values.size(); i++) {
      if (primitive->parameters[i].role == Role::Output && stmt.values[i]->variable) {
        pointers.push_back(stmt.values[i]->variable);
      }
    }
  } else if (Variable pointer = written_pointer(stmt)) {
    pointers.push_back(std::move(pointer));
  }
  return pointers;
}

}  // namespace pp::compiler
