// A module's file-scope and `static` variables, between calls.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <span>
#include <thread>

#include "exec/storage.hpp"
#include "ir/stmt.hpp"

namespace pp::compiler {

class Variables {
 public:
  struct State {
    Global global;
    bool is_started = false;
    Scalar value;  // of a scalar that has never needed storage
    // What a pointer points into. An array keeps one for good, so that pointers into it follow.
    std::shared_ptr<Storage> storage;
    int64_t offset = 0;

    bool is_scalar() const {
      return !global.is_pointer && !global.type.record && global.type.extents.empty();
    }
    bool is_constant() const { return global.is_const && global.is_defined; }
    Scalar load() const;
    void store(Scalar scalar);
  };

  // The right to use the variables that can change.
  class Turn {
   public:
    explicit Turn(Variables& variables);
    Turn(const Turn&) = delete;
    ~Turn();

   private:
    Variables& variables_;
  };

  explicit Variables(pp_context* context) : context_(context) {}

  // Gives a state for each, which lasts as long as this does. Nothing is allocated yet.
  std::vector<State*> declare(std::span<const Global> globals);

  // Gives it its first value, if it has had none. Throws for an `extern` that was never set.
  void prepare(State& state, bool needs_storage);

  // As pp_module_set_value and pp_module_get_value.
  void set(State& state, const pp_value* value);
  pp_value get(State& state);

 private:
  void start(State& state);
  void require_value(State& state);
  void give_storage(State& state);
  std::shared_ptr<Storage> allocate(const Global& global, int64_t size, std::string_view initial);

  pp_context* context_;
  std::mutex mutex_;  // for the map, and for starting a variable
  std::map<std::string, State> states_;

  std::mutex turn_;
  std::atomic<std::thread::id> turn_holder_;
};

pp_type public_type(const DataType& type);

}  // namespace pp::compiler
