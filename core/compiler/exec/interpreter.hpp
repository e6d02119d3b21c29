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
  Interpreter(Memory& memory, const pp_call_desc& call) : memory_(memory), call_(call) {}

  void set_watcher(ScalarWatcher* watcher) { watcher_ = watcher; }

  void set(const Variable& variable, Scalar value) {
    scalars_[variable.get()] = value;
    if (watcher_ != nullptr) {
      watcher_->after_write(variable);
    }
  }
  void set(const Variable& variable, Pointer value) { pointers_[variable.get()] = value; }
  Pointer pointer(const Variable& variable);  // that of a view is the one that it views
  Pointer pointer_of(const Expr& address);
  Scalar value_of(const Expr& expr) { return evaluate(expr, *this); }

  // Gives false if a Break ended it.
  bool run(const Block& block);

  // The start of a loop's trip. `total` is negative if the loop is not counted.
  struct Trip {
    const Stmt* loop = nullptr;
    int64_t done = 0;
    int64_t total = 0;
  };

  // Runs the rest of the block from there. No other loop lies around that one.
  void resume(const Block& block, const Trip& trip);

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
  // After the last trip of a counted loop that no Break ended.
  virtual void end_trips(const Stmt& /*loop*/, int64_t /*total*/) {}
  virtual void launch(const Stmt& stmt) = 0;
  virtual void call_primitive(const Stmt& request) = 0;

  virtual void before_access(const Touch& /*touch*/) {}  // which may yet prove out of bounds
  virtual void before_release() {}  // of the buffers of objects that have ended
  virtual void print(int stream, std::string_view text);
  virtual double clock(std::string_view name);  // "real", "monotonic" or "processor"
  virtual void inspect(const Stmt& /*request*/) {}

  Memory& memory() const { return memory_; }

 private:
  Scalar scalar(const Variable& variable);
  Scalar read(const ExprNode& node) override;
  Scalar load(const ExprNode& node, int64_t index) override;
  int64_t byte_address(const ExprNode& node, int64_t index) override;
  Scalar divide_by_zero(const ExprNode& node) override;

  Touch touch(const Variable& base, Type type, int64_t index, const Position& position);
  bool run_statement(const Stmt& stmt);
  void run_store(const Stmt& stmt);
  void run_atomic(const Stmt& stmt);

  // In interpreter_requests.cpp.
  void declare(const Stmt& stmt);
  void serve(const Stmt& stmt);
  Pointer allocate(Origin origin, const Variable& name, uint64_t size, bool needs_zeros);
  Pointer allocation_at(const Stmt& stmt);
  void reallocate(const Stmt& stmt);
  void copy_or_fill(const Stmt& stmt);
  void call_library(const Stmt& stmt);
  std::string format(const Stmt& stmt);
  std::string read_string(const Expr& start, int64_t longest, const Position& position);
  std::string read_bytes(Pointer from, int64_t size, const Variable& name,
                         const Position& position);
  void write_bytes(Pointer to, std::string_view bytes, const Variable& name,
                   const Position& position);

  Memory& memory_;
  const pp_call_desc& call_;
  ScalarWatcher* watcher_ = nullptr;
  Values scalars_;
  std::unordered_map<const VariableInfo*, Pointer> pointers_;
  const VariableInfo* watched_ = nullptr;
  bool has_read_watched_ = false;
  Trip resumed_;
};

}  // namespace pp::compiler
