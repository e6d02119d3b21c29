// glibc's random numbers, as plain arithmetic on variables of the module. So a loop that draws
// them is compiled, and the application's own sequence is left alone.
#include "frontend/library.hpp"
#include "ir/build.hpp"
#include "ir/random_state.hpp"

namespace pp::compiler::frontend {
namespace {

struct RandomVariables {
  Variable words = make_pointer("rand.words", Type::U32);
  Variable front = make_variable("rand.front", Type::U32);
  Variable bits = make_variable("drand48.bits", Type::U64);
};

const RandomVariables& state() {
  static const RandomVariables kVariables;
  return kVariables;
}

Expr shifted(Op op, const Expr& value, int64_t count) {
  return binary(op, value, integer(count, value->type));
}

Expr low_bits(const Expr& value, int count) {
  return binary(Op::BitAnd, value, integer((int64_t{1} << count) - 1, value->type));
}

template <typename Bytes>
Global global_for(const Variable& variable, const Bytes& initial) {
  Global global{.name = variable->name,
                .key = variable->name,
                .type = {variable->type},
                .initial = {reinterpret_cast<const char*>(&initial), sizeof initial},
                .variable = variable};
  if (variable->is_pointer) {
    global.type.extents = {kRandomWords};
  }
  return global;
}

}  // namespace

std::vector<Global> random_state() {
  return {global_for(state().words, seed_random_state(1)),
          global_for(state().front, uint32_t{kRandomLag}), global_for(state().bits, uint64_t{0})};
}

void add_random_state(Function& function, const VariableSet& mentioned) {
  for (Global& global : random_state()) {
    if (mentioned.contains(global.variable)) {
      function.globals.push_back(std::move(global));
    }
  }
}

Expr Library::next_random() {
  const Expr front = read(state().front);
  const auto place = [&](int ahead) { return cast(Type::I64, (front + ahead) % kRandomWords); };
  const Expr sum = saved(load(state().words, place(0), position_) +
                         load(state().words, place(kRandomWords - kRandomLag), position_));
  lowering_.emit(store(state().words, place(0), sum, position_));
  lowering_.emit(assign(state().front, (front + 1) % kRandomWords, position_));
  return shifted(Op::ShiftRight, sum, 1);
}

Expr Library::next_48_bits() {
  const Expr bits = saved(low_bits(read(state().bits) * 0x5deece66d + 0xb, 48));
  lowering_.emit(assign(state().bits, bits, position_));
  return bits;
}

// rand_r takes 11 bits from one step of its generator, and 10 from each of two more.
Expr Library::next_from_seed() {
  const Value seed = dereferenced(destination(0), position_);
  if (!seed.type.is_integral() || size_of(seed.type.scalar) != 4) {
    refuse_argument(0, "an 'unsigned *'");
  }
  Expr next = cast(Type::U32, seed.expr);
  Expr result = integer(0, Type::U32);
  for (const int count : {11, 10, 10}) {
    next = saved(next * 1103515245 + 12345);
    result = binary(Op::BitXor, shifted(Op::ShiftLeft, result, count),
                    low_bits(shifted(Op::ShiftRight, next, 16), count));
  }
  set(seed, next);
  return cast(Type::I32, result);
}

std::optional<Value> Library::lower_random() {
  if (name_ == "rand_r") {
    take_arguments(1);
    return scalar_value(next_from_seed());
  }
  const bool seeds = is_among(name_, "srand srandom srand48");
  if (!seeds && !is_among(name_, "rand random drand48 lrand48 mrand48")) {
    return std::nullopt;
  }
  require_serial_code("fill an array before it, or call 'rand_r' with a seed for each iteration");
  take_arguments(seeds ? 1 : 0);
  if (name_ == "srand48") {
    const Expr seed = cast(Type::U64, cast(Type::U32, number(0, Type::I64)));
    lowering_.emit(assign(state().bits, shifted(Op::ShiftLeft, seed, 16) + 0x330e, position_));
    return Value();
  }
  if (seeds) {
    ask(Service::Library, {address(state().words, integer(0)), number(0, Type::U32)}, "srand");
    lowering_.emit(assign(state().front, integer(kRandomLag, Type::U32), position_));
    return Value();
  }
  if (!name_.ends_with("48")) {
    return scalar_value(cast(name_ == "rand" ? Type::I32 : Type::I64, next_random()));
  }
  const Expr bits = next_48_bits();
  return scalar_value(name_ == "drand48" ? cast(Type::F64, bits) * floating(0x1p-48, Type::F64)
                      : name_ == "lrand48"
                          ? cast(Type::I64, shifted(Op::ShiftRight, bits, 17))
                          : cast(Type::I64, cast(Type::I32, shifted(Op::ShiftRight, bits, 16))));
}

}  // namespace pp::compiler::frontend
