// The routines of OpenMP and OpenACC, for a team of one whose memory is the host's.
#include "frontend/library.hpp"
#include "ir/build.hpp"

namespace pp::compiler::frontend {
namespace {

constexpr std::string_view kThreadCounts = "omp_get_max_threads omp_get_num_procs";

// Both are 1 in the end. Until then, they show where a count comes from, and where it is tested.
struct Marks {
  Variable asked = make_variable("threads", Type::I32);
  Variable one = make_variable("one", Type::I64);
};

const Marks& marks() {
  static const Marks kMarks;
  return kMarks;
}

const Expr& without_casts(const Expr& value) {
  return value->op == Op::Cast ? without_casts(value->operands[0]) : value;
}

bool is_test(const Expr& node) {
  return node->op == Op::Greater && is_read_of(node->operands[1], marks().one);
}

// Gives each variable whose value may reach a test a flag: whether it came from the runtime.
class Provenances {
 public:
  explicit Provenances(const Block& body) {
    for (const Stmt& top : body) {
      for_each_node(top, [&](const Expr& node) {
        if (is_test(node)) {
          follow(node->operands[0]);
        }
      });
    }
    for (size_t known = 0; known != followed_.size();) {
      known = followed_.size();
      for_each_stmt(body, [&](const Stmt& stmt) {
        if (stmt.kind == StmtKind::Assign && followed_.contains(stmt.variable)) {
          follow(stmt.value);
        }
      });
    }
  }

  void add_flags(Block& body) const {
    rewrite(body, [&](const Expr& node) {
      return is_test(node) ? either(is_asked(node->operands[0]), node) : node;
    });
    replace_stmts(body, [&](const Stmt& stmt) {
      if (!followed_.contains(stmt.variable)) {
        return Block{stmt};
      }
      const Expr asked = stmt.kind == StmtKind::Assign ? is_asked(stmt.value) : boolean(false);
      return Block{assign(flags_.at(stmt.variable), asked, stmt.position), stmt};
    });
    for (const Variable& variable : followed_) {
      body.insert(body.begin(), begin_lifetime(flags_.at(variable), variable->position));
    }
  }

 private:
  void follow(const Expr& value) {
    const Expr& plain = without_casts(value);
    if (plain->op == Op::Read && plain->variable != marks().asked &&
        followed_.insert(plain->variable)) {
      flags_[plain->variable] = make_variable("is_asked", Type::Bool, plain->variable->position);
    }
  }

  Expr is_asked(const Expr& value) const {
    const Expr& plain = without_casts(value);
    if (plain->op == Op::Max && is_read_of(plain->operands[0], marks().asked)) {
      return cast(Type::Bool, plain->operands[1]);
    }
    return plain->op == Op::Read && followed_.contains(plain->variable)
               ? read(flags_.at(plain->variable))
               : boolean(is_read_of(plain, marks().asked));
  }

  VariableSet followed_;
  Renaming flags_;
};

}  // namespace

bool asks_for_thread_count(const Node& node) {
  return node.kind == NodeKind::Call && node.operands.size() == 1 &&
         node.operands[0]->kind == NodeKind::Name &&
         is_among(node.operands[0]->text, kThreadCounts);
}

Expr means_several_threads(const Expr& count) {
  return binary(Op::Greater, cast(Type::I64, count),
                is_constant(count) ? integer(1) : read(marks().one));
}

void settle_thread_counts(Function& function, const VariableSet& mentioned) {
  if (!mentioned.contains(marks().asked) && !mentioned.contains(marks().one)) {
    return;
  }
  if (mentioned.contains(marks().asked)) {
    Provenances(function.body).add_flags(function.body);
  }
  function.body = substitute(std::move(function.body),
                             {{marks().asked, integer(1, Type::I32)}, {marks().one, integer(1)}});
}

std::optional<Value> Library::lower_runtime_routine() {
  if (is_among(name_, kThreadCounts)) {
    take_arguments(0);
    // After omp_set_num_threads, the count is what that was given. The maximum only records it.
    const Variable& allows_several = lowering_.default_has_threads_;
    const Expr asked = read(marks().asked);
    return scalar_value(allows_several && name_ == "omp_get_max_threads"
                            ? maximum(asked, cast(Type::I32, read(allows_several)))
                            : asked);
  }
  const bool is_one =
      is_among(name_, "omp_get_num_threads omp_get_num_teams omp_is_initial_device");
  if (is_one || is_among(name_,
                         "omp_in_parallel omp_get_num_devices omp_get_default_device "
                         "omp_get_initial_device omp_get_dynamic omp_get_nested")) {
    take_arguments(0);
    return scalar_value(integer(is_one ? 1 : 0, Type::I32));
  }
  if (name_ == "omp_set_num_threads") {
    take_arguments(1);
    lowering_.set_default_threads(number(0, Type::I32), position_);
    return Value();
  }
  if (is_among(name_, "acc_copyin acc_create acc_present_or_copyin acc_present_or_create")) {
    take_arguments(2);
    return converted(pointer(0), pointer_to({}), position_);
  }
  if (is_among(name_,
               "omp_set_dynamic omp_set_nested omp_set_default_device omp_set_max_active_levels "
               "acc_init acc_shutdown acc_set_device_num acc_set_device_type acc_wait acc_wait_all "
               "acc_copyout acc_delete acc_update_device acc_update_self")) {
    lowering_.library_arguments(call_);
    return Value();
  }
  return std::nullopt;
}

}  // namespace pp::compiler::frontend
