// Runs the IR of each function in kernels/ against the host compiler's build of it.
#include <dlfcn.h>
#include <gtest/gtest.h>

#include <cstring>
#include <map>
#include <random>

#include "frontend/frontend.hpp"
#include "ir/arithmetic.hpp"
#include "ir/evaluate.hpp"
#include "ir/verify.hpp"
#include "support/files.hpp"

namespace pp::compiler {
namespace {

// Executes IR just as it was lowered. A pointer's value is a place in one array of bytes, which
// holds the argument, then the module's variables, and then the local arrays.
class Machine : public Environment {
 public:
  int64_t call(const Function& function, int n, int m, std::vector<int>& array) {
    const size_t size = array.size() * sizeof(int);
    memory_.resize(std::max(memory_.size(), size));
    std::memcpy(memory_.data(), array.data(), size);
    values_[function.parameters[0].variable.get()].i = n;
    values_[function.parameters[1].variable.get()].i = m;
    values_[function.parameters[2].variable.get()].i = 0;
    for (const Global& global : function.globals) {
      const int64_t place = place_of(global, function);
      values_[global.variable.get()] = global.is_in_memory()
                                           ? Scalar{.i = place}
                                           : load_scalar(&memory_[place], held_by(global));
    }
    const size_t lasting = memory_.size();
    run(function.body);
    for (const Global& global : function.globals) {
      if (!global.is_in_memory()) {
        store_scalar(&memory_[places_.at(global.key)], held_by(global),
                     values_.at(global.variable.get()));
      }
    }
    memory_.resize(lasting);
    std::memcpy(array.data(), memory_.data(), size);
    return values_.at(function.result.get()).i;
  }

  Scalar read(const ExprNode& node) override { return values_.at(node.variable.get()); }
  Scalar load(const ExprNode& node, int64_t index) override {
    return load_scalar(&memory_.at(byte_address(node, index)), node.type);
  }
  int64_t byte_address(const ExprNode& node, int64_t index) override {
    return node.variable ? values_.at(node.variable.get()).i + index * size_of(node.type) : kNull;
  }
  Scalar divide_by_zero(const ExprNode&) override { throw std::runtime_error("division by zero"); }

 private:
  static constexpr int64_t kNull = -1000000;
  static constexpr char kPoison = 0x5a;

  static Type held_by(const Global& global) {
    return global.is_pointer ? Type::I64 : global.type.scalar;
  }

  int64_t allocate(int64_t size, char fill) {
    const int64_t place = std::ssize(memory_);
    memory_.resize(place + size, fill);
    return place;
  }

  int64_t place_of(const Global& global, const Function& function) {
    if (const auto known = places_.find(global.key); known != places_.end()) {
      return known->second;
    }
    int64_t size = global.is_pointer ? size_of(Type::I64) : element_size(global.type);
    for (const int64_t extent : global.type.extents) {
      size *= global.is_pointer ? 1 : extent;
    }
    const int64_t place = places_[global.key] = allocate(size, 0);
    std::ranges::copy(global.initial, memory_.begin() + place);
    if (global.is_pointer) {
      const auto target = std::ranges::find(function.globals, global.target, &Global::key);
      const int64_t start = global.target.empty() ? kNull : place_of(*target, function);
      store_scalar(&memory_[place], Type::I64, {.i = start + global.target_offset});
    }
    return place;
  }

  Scalar value_of(const Expr& expr) {
    return expr->op == Op::Address ? Scalar{.i = byte_address(*expr, value_of(expr->operands[0]).i)}
                                   : evaluate(expr, *this);
  }

  void write(const Stmt& stmt) {
    const Scalar value = value_of(stmt.value);
    if (stmt.kind == StmtKind::Declare) {
      values_[stmt.variable.get()].i = allocate(value.i * size_of(stmt.variable->type), kPoison);
    } else if (stmt.index) {
      const Type type = accessed_type(stmt);
      store_scalar(&memory_.at(value_of(address_as(type, stmt.variable, stmt.index)).i), type,
                   value);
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
        values_[stmt.old.get()] =
            value_of(stmt.index ? load_as(stmt.old->type, stmt.variable, stmt.index)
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

  std::vector<char> memory_;
  std::map<std::string, int64_t> places_;  // by key
  Values values_;
};

void compare(Machine& machine, const Function& function, long (*oracle)(int, int, int*)) {
  std::mt19937 random(1);
  for (const int n : {-3, -1, 0, 1, 2, 5, 7, 12}) {
    for (const int m : {-2, 0, 1, 3, 4, 12}) {
      std::vector<int> expected(256);
      for (int& value : expected) {
        value = static_cast<int>(random() % 23) - 8;
      }
      std::vector<int> actual = expected;
      SCOPED_TRACE(cat(function.name, '(', n, ", ", m, ')'));
      ASSERT_EQ(machine.call(function, n, m, actual), oracle(n, m, expected.data()));
      ASSERT_EQ(actual, expected);
    }
  }
}

// Gives how many functions it compared.
int compare_file(const std::string& name) {
  SourceFile file({.path = test::source_dir() / "tests/frontend/kernels" / name});
  Machine machine;
  int compared = 0;
  for (const Definition& definition : file.definitions()) {
    if (!definition.is_static) {
      const Function function = file.lower(definition.name);
      verify(function.body);
      void* oracle = dlsym(RTLD_DEFAULT, definition.name.c_str());
      if (oracle == nullptr) {
        throw std::runtime_error("no oracle for " + definition.name);
      }
      EXPECT_NO_THROW(
          compare(machine, function, reinterpret_cast<long (*)(int, int, int*)>(oracle)))
          << definition.name;
      compared++;
    }
  }
  return compared;
}

TEST(Meaning, AgreesWithTheHostCompiler) {
  EXPECT_GT(compare_file("meaning.c"), 40);
}

TEST(Meaning, ObjectsAgreeWithTheHostCompiler) {
  EXPECT_GT(compare_file("objects.c"), 20);
}

}  // namespace
}  // namespace pp::compiler
