// One call to a function of the C library, or of OpenMP's, OpenACC's or ours, that is not
// mathematics. Its parts are in library_*.cpp.
#pragma once

#include "frontend/lowering.hpp"
#include "ir/primitives.hpp"

namespace pp::compiler::frontend {

class Library {
 public:
  Library(Lowering& lowering, std::string name, const Node& call)
      : lowering_(lowering), name_(std::move(name)), call_(call), position_(call.position) {}

  // Nothing if there is no such function.
  std::optional<Value> lower();

 private:
  // library.cpp
  void take_arguments(size_t count, size_t skipped = 0);
  [[noreturn]] void refuse_argument(size_t index, std::string_view wanted) const;
  Expr number(size_t index, Type type) const;
  Value pointer(size_t index) const;
  Value destination(size_t index) const;
  void set(const Value& target, const Expr& value);
  Expr saved(const Expr& value);
  Variable ask(Service service, std::vector<Expr> arguments, std::string text = "",
               const Variable& result = nullptr);
  void require_serial_code(std::string_view advice) const;
  std::optional<Value> lower_failure();
  std::optional<Value> lower_two_results();
  std::optional<Value> lower_frexp();

  // library_memory.cpp
  std::optional<Value> lower_allocation();
  std::optional<Value> lower_copy();
  Value allocate(Service service, std::vector<Expr> arguments);
  Value allocate_through_pointer();

  // library_output.cpp
  std::optional<Value> lower_output();
  Expr stream(size_t index) const;
  Value print(const Expr& stream, const std::string& format, size_t first_argument);
  Value print_formatted(const Expr& stream, size_t format);

  // library_text.cpp
  std::optional<Value> lower_comparison();
  std::optional<Value> lower_length();
  Expr byte_at(size_t index, const Expr& offset) const;

  // library_time.cpp
  std::optional<Value> lower_timer();
  Expr read_clock(const char* clock);
  void split_seconds(const Expr& seconds, size_t index, const char* member, double parts);

  // library_random.cpp
  std::optional<Value> lower_random();
  Expr next_random();
  Expr next_48_bits();
  Expr next_from_seed();

  // library_primitives.cpp
  std::optional<Value> lower_primitive();
  Expr array_argument(const Primitive& primitive, size_t index) const;
  Expr known_operator(const Primitive& primitive, size_t index, Type type) const;
  const FunctionSyntax* named_function(size_t index) const;
  void check_user_function(const FunctionSyntax& function, const Primitive& primitive, size_t index,
                           Type type);

  // library_threads.cpp
  std::optional<Value> lower_runtime_routine();

  Lowering& lowering_;
  std::string name_;
  const Node& call_;
  const Position& position_;
  std::vector<Value> arguments_;
};

// The runtime's count of threads is 1 to the code, as a team of one needs. Yet a team of that size
// is meant to have several members, so its directive keeps its promise. These two serve clauses.
bool asks_for_thread_count(const Node& node);
Expr means_several_threads(const Expr& count);

// These finish a lowered function: one settles the above, and one adds the state of `rand`.
void settle_thread_counts(Function& function, const VariableSet& mentioned);
void add_random_state(Function& function, const VariableSet& mentioned);

// Its variables, which can be reset by name as any other.
std::vector<Global> random_state();

}  // namespace pp::compiler::frontend
