// Runs IR on the host: the code around a function's loops, or all of it as the reference.
#pragma once

#include <unordered_map>

#include "exec/memory.hpp"
#include "ir/evaluate.hpp"
#include "ir/stmt.hpp"

namespace pp::compiler {

// Follows the host's use of its scalars, some of which may be on a device.
class ScalarWatcher {
 public:
  virtual ~ScalarWatcher() = default;
  virtual void before_read(const Variable& variable) = 0;
  virtual void after_write(const Variable& variable) = 0;
  virtual void save_state(std::vector<uint64_t>& state) const = 0;  // appends where each one is
};

class Interpreter : public Environment {
 public:
  explicit Interpreter(Memory& memory) : memory_(memory) {}

  void set_watcher(ScalarWatcher* watcher) { watcher_ = watcher; }

  void set(const Variable& variable, Scalar value) {
    scalars_[variable.get()] = value;
    if (watcher_ != nullptr) {
      watcher_->after_write(variable);
    }
  }
  void set(const Variable& variable, Pointer value) { pointers_[variable.get()] = value; }
  Pointer pointer(const Variable& variable) { return pointers_[variable.get()]; }
  Scalar value_of(const Expr& expr) { return evaluate(expr, *this); }

  // Gives false if a Break ended it.
  bool run(const Block& block);

  // OpenMP and OpenACC count a loop's trips before it starts, where serial C would test its bound
  // each time. Throws if the two differ, because the loop stored into its own bound.
  void require_unchanged_bound(const Stmt& loop, int64_t trips);

  // Lists every variable but one, with its value. Equal lists mean equal states.
  void save_state(const Variable& except, std::vector<uint64_t>& state) const;
  void watch(const Variable& scalar) {
    watched_ = scalar.get();
    has_read_watched_ = false;
  }
  bool has_read_watched() const { return has_read_watched_; }

 protected:
  // What a subclass may add to loops. `total` is negative where it is not known.
  virtual void run_loop(const Stmt& loop);
  virtual void begin_trip(const Stmt& loop, int64_t done, int64_t total) = 0;
  // After begin_trip of a counted loop: the trips from this one on whose work it has done itself.
  virtual int64_t skip_trips(const Stmt& /*loop*/, int64_t /*done*/, int64_t /*total*/) {
    return 0;
  }
  virtual void before_access(Pointer /*element*/, bool /*is_store*/) {}
  virtual void launch(const Stmt& stmt) = 0;

 private:
  Scalar scalar(const Variable& variable);
  Scalar read(const ExprNode& node) override;
  Scalar load(const ExprNode& node, int64_t index) override;
  int64_t byte_address(const ExprNode& node, int64_t index) override;
  Scalar divide_by_zero(const ExprNode& node) override;

  Pointer element(const Variable& pointer, int64_t index);
  void run_atomic(const Stmt& stmt);

  Memory& memory_;
  ScalarWatcher* watcher_ = nullptr;
  Values scalars_;
  std::unordered_map<const VariableInfo*, Pointer> pointers_;
  const VariableInfo* watched_ = nullptr;
  bool has_read_watched_ = false;
};

}  // namespace pp::compiler
