// malloc and its kin, memcpy and memset.
#include <cerrno>

#include "frontend/library.hpp"
#include "ir/build.hpp"

namespace pp::compiler::frontend {
namespace {

constexpr std::string_view kLoopAdvice = "declare a local array in the loop, or allocate before it";

// Too large for anything, if it overflows.
Expr product(const Expr& count, const Expr& size) {
  const Expr most = integer(-1, Type::U64);
  const Expr one = integer(1, Type::U64);
  return select(less(most / maximum(size, one), count), most, count * size);
}

}  // namespace

Value Library::allocate(Service service, std::vector<Expr> arguments) {
  const CType type = pointer_to({});
  const Variable result = lowering_.new_variable(name_, type, position_);
  return decayed(variable_value(ask(service, std::move(arguments), name_, result), type));
}

Value Library::allocate_through_pointer() {
  take_arguments(3);
  if (!arguments_[0].type.points_to_pointer()) {
    refuse_argument(0, "the address of a pointer");
  }
  const Value target = dereferenced(arguments_[0], position_);
  const Expr alignment = saved(number(1, Type::U64));
  const Expr is_valid = both(at_most(integer(sizeof(void*), Type::U64), alignment),
                             equal(binary(Op::BitAnd, alignment, alignment - 1), alignment * 0));
  const Variable status = make_variable("status", Type::I32, position_);
  lowering_.emit(assign(status, integer(EINVAL, Type::I32), position_));
  Block attempt = lowering_.collect([&] {
    const Value memory = allocate(Service::Allocate, {number(2, Type::U64)});
    lowering_.write(target, converted(memory, target.type, position_), position_);
    lowering_.emit(assign(
        status, select(truth(memory, position_), integer(0, Type::I32), integer(ENOMEM, Type::I32)),
        position_));
  });
  append_if(lowering_.block_, is_valid, std::move(attempt));
  return scalar_value(read(status));
}

// No code can see an address as a number, so an alignment changes nothing.
std::optional<Value> Library::lower_allocation() {
  const bool is_plain = is_among(name_, "malloc valloc acc_malloc");
  const bool has_size_first = is_among(name_, "_mm_malloc omp_target_alloc");
  const bool has_size_last = is_among(name_, "aligned_alloc memalign");
  const bool frees = is_among(name_, "free _mm_free acc_free omp_target_free");
  if (!is_plain && !has_size_first && !has_size_last && !frees &&
      !is_among(name_, "calloc realloc posix_memalign")) {
    return std::nullopt;
  }
  require_serial_code(kLoopAdvice);
  if (name_ == "posix_memalign") {
    return allocate_through_pointer();
  }
  take_arguments(is_plain || (frees && name_ != "omp_target_free") ? 1 : 2);
  if (frees) {
    ask(Service::Free, {pointer(0).expr});
    return Value();
  }
  if (name_ == "realloc") {
    return allocate(Service::Reallocate, {pointer(0).expr, number(1, Type::U64)});
  }
  return allocate(
      Service::Allocate,
      {name_ == "calloc" ? product(saved(number(0, Type::U64)), saved(number(1, Type::U64)))
                         : number(has_size_last ? 1 : 0, Type::U64)});
}

std::optional<Value> Library::lower_copy() {
  if (!is_among(name_, "memcpy memmove memset bzero")) {
    return std::nullopt;
  }
  const bool is_bzero = name_ == "bzero";
  take_arguments(is_bzero ? 2 : 3);
  Value to = destination(0);
  if (has_load(to.expr)) {  // It is also the result.
    to.expr = with_operands(to.expr, {saved(to.expr->operands[0])});
  }
  if (is_bzero) {
    ask(Service::Fill, {to.expr, integer(0, Type::I32), number(1, Type::U64)}, name_);
    return Value();
  }
  const bool is_fill = name_ == "memset";
  ask(is_fill ? Service::Fill : Service::Copy,
      {to.expr, is_fill ? number(1, Type::I32) : pointer(1).expr, number(2, Type::U64)}, name_);
  return converted(to, pointer_to({}), position_);
}

}  // namespace pp::compiler::frontend
