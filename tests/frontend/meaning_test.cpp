// Runs the IR of each function in kernels/meaning.c against the host compiler's build of it.
#include <dlfcn.h>
#include <gtest/gtest.h>

#include <random>

#include "frontend/frontend.hpp"
#include "ir/evaluate.hpp"
#include "ir/verify.hpp"
#include "support/files.hpp"

namespace pp::compiler {
namespace {

// Executes IR just as it was lowered, over one array. A pointer's value is an index into it.
class Machine : public Environment {
 public:
  explicit Machine(std::vector<int>& memory) : memory_(memory) {}

  int64_t call(const Function& function, int n, int m) {
    values_[function.parameters[0].variable.get()].i = n;
    values_[function.parameters[1].variable.get()].i = m;
    values_[function.parameters[2].variable.get()].i = 0;
    run(function.body);
    return values_.at(function.result.get()).i;
  }

  Scalar read(const ExprNode& node) override { return values_.at(node.variable.get()); }
  Scalar load(const ExprNode& node, int64_t index) override {
    return {.i = element(node.variable, index)};
  }
  int64_t byte_address(const ExprNode& node, int64_t index) override {
    return 4 * index_of(node.variable, index);
  }
  Scalar divide_by_zero(const ExprNode&) override { throw std::runtime_error("division by zero"); }

 private:
  static constexpr int64_t kNull = -1000000;

  int64_t index_of(const Variable& pointer, int64_t index) {
    return pointer ? values_.at(pointer.get()).i + index : kNull;
  }
  int& element(const Variable& pointer, int64_t index) {
    return memory_.at(index_of(pointer, index));
  }
  Scalar value_of(const Expr& expr) {
    return expr->op == Op::Address
               ? Scalar{.i = index_of(expr->variable, value_of(expr->operands[0]).i)}
               : evaluate(expr, *this);
  }

  void write(const Stmt& stmt) {
    const Scalar value = value_of(stmt.value);
    if (stmt.index) {
      element(stmt.variable, value_of(stmt.index).i) = static_cast<int>(value.i);
    } else {
      values_[stmt.variable.get()] = value;
    }
  }

  void run_loop(const Stmt& loop) {
    const int64_t count = loop.end ? value_of(loop.end).i : INT64_MAX;
    for (int64_t trip = 0; trip < count; trip++) {
      if (trip > 100000) {
        throw std::runtime_error("a loop does not end");
      }
      values_[loop.variable.get()].i = trip;
      if (!run(loop.body)) {
        return;
      }
    }
  }

  // False after a Break.
  bool run(const Block& block) {
    for (const Stmt& stmt : block) {
      if (stmt.kind == StmtKind::Atomic) {
        values_[stmt.old.get()] = value_of(stmt.index ? compiler::load(stmt.variable, stmt.index)
                                                      : compiler::read(stmt.variable));
      }
      if (is_loop(stmt)) {
        run_loop(stmt);
      } else if (stmt.variable && stmt.value) {
        write(stmt);
      } else if (stmt.kind == StmtKind::Break ||
                 !run(!stmt.value || value_of(stmt.value).i != 0 ? stmt.body : stmt.otherwise)) {
        return false;
      }
    }
    return true;
  }

  std::vector<int>& memory_;
  Values values_;
};

void compare(const Function& function, long (*oracle)(int, int, int*)) {
  std::mt19937 random(1);
  for (const int n : {-3, -1, 0, 1, 2, 5, 7, 12}) {
    for (const int m : {-2, 0, 1, 3, 4, 12}) {
      std::vector<int> expected(256);
      for (int& value : expected) {
        value = static_cast<int>(random() % 23) - 8;
      }
      std::vector<int> actual = expected;
      SCOPED_TRACE(cat(function.name, '(', n, ", ", m, ')'));
      ASSERT_EQ(Machine(actual).call(function, n, m), oracle(n, m, expected.data()));
      ASSERT_EQ(actual, expected);
    }
  }
}

TEST(Meaning, AgreesWithTheHostCompiler) {
  SourceFile file({.path = test::source_dir() / "tests/frontend/kernels/meaning.c"});
  int compared = 0;
  for (const Definition& definition : file.definitions()) {
    if (!definition.is_static) {
      const Function function = file.lower(definition.name);
      verify(function.body);
      void* oracle = dlsym(RTLD_DEFAULT, definition.name.c_str());
      ASSERT_NE(oracle, nullptr) << definition.name;
      EXPECT_NO_THROW(compare(function, reinterpret_cast<long (*)(int, int, int*)>(oracle)))
          << definition.name;
      compared++;
    }
  }
  EXPECT_GT(compared, 40);
}

}  // namespace
}  // namespace pp::compiler
