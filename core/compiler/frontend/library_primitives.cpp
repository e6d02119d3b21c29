// The algorithms of <perfport/primitives.h>, whose calls are checked here and left to the host.
#include <perfport/algorithms.h>

#include "frontend/library.hpp"
#include "ir/math.hpp"

namespace pp::compiler::frontend {
namespace {

using Role = Primitive::Role;
using Family = Primitive::Family;

bool suits(Type type, Family family) {
  return size_of(type) >= 4
             ? family == Family::Elements || family == Family::Keys || is_integer(type)
             : family == Family::Flags && size_of(type) == 1;
}

std::string_view describe_family(Family family) {
  return family == Family::Integers ? "a pointer to 32- or 64-bit integers"
         : family == Family::Flags  ? "a pointer to bools, chars, or 32- or 64-bit integers"
                                    : "a pointer to 32- or 64-bit integers or floats";
}

bool is_function(const TopLevel& top_level, const std::string& name) {
  const auto found = top_level.declarations.find(name);
  return found != top_level.declarations.end() && found->second.type != nullptr &&
         found->second.type->form == TypeForm::Function;
}

}  // namespace

std::optional<Value> Library::lower_primitive() {
  const Primitive* primitive = find_primitive(name_);
  if (primitive == nullptr) {
    return std::nullopt;
  }
  require_serial_code("it is parallel itself, so call it before or after the loop");
  const std::vector<Primitive::Parameter>& parameters = primitive->parameters;
  const int op = std::max(primitive->find(Role::Operator), primitive->find(Role::Predicate));
  const FunctionSyntax* function =
      op >= 0 && call_.operands.size() == parameters.size() + 1 ? named_function(op) : nullptr;
  take_arguments(parameters.size(), function != nullptr ? op + 1 : 0);

  std::vector<Expr> values(parameters.size());
  for (size_t i = 0; i < parameters.size(); i++) {
    if (parameters[i].role >= Role::Input) {
      values[i] = array_argument(*primitive, i);
    }
  }
  const Type type = values[primitive->find_array(Family::Elements)]->type;
  for (size_t i = 0; i < parameters.size(); i++) {
    const Role role = parameters[i].role;
    if (role == Role::Length || role == Role::Bits || role == Role::Scalar) {
      values[i] = number(i, role == Role::Length ? Type::I64
                            : role == Role::Bits ? Type::U64
                                                 : type);
    }
  }
  std::string text = name_;
  if (function != nullptr) {
    check_user_function(*function, *primitive, op, type);
    values[op] = integer(PP_OPERATOR_FUNCTION, Type::I32);
    text += ' ' + lowering_.linker_.name_of(*function);
  } else if (op >= 0) {
    values[op] = known_operator(*primitive, op, type);
  }

  if (primitive->result == Primitive::Result::None) {
    ask(Service::Library, std::move(values), text);
    return Value();
  }
  const Type given = primitive->result == Primitive::Result::Element ? type : Type::I64;
  const Variable result = make_variable(name_, given, position_);
  return scalar_value(read(ask(Service::Library, std::move(values), text, result)));
}

Expr Library::array_argument(const Primitive& primitive, size_t index) const {
  const auto [role, family] = primitive.parameters[index];
  const CType& type = arguments_[index].type;
  if (!type.is_pointer() || !type.element->is_arithmetic() || !suits(type.scalar, family)) {
    refuse_argument(index, describe_family(family));
  }
  if (const int first = primitive.find_array(family);
      arguments_[first].type.scalar != type.scalar) {
    refuse_argument(index, cat("a pointer to '", describe(CType::of(arguments_[first].type.scalar)),
                               "', as argument ", first + 1, " is,"));
  }
  return role == Role::Output ? destination(index).expr : arguments_[index].expr;
}

Expr Library::known_operator(const Primitive& primitive, size_t index, Type type) const {
  const Value& given = arguments_[index];
  const Position& position = call_.operands[index + 1]->position;
  if (primitive.parameters[index].role == Role::Predicate) {
    refuse_argument(index, "the name of a function");
  }
  const bool is_known = given.type.is_integral() && is_constant(given.expr);
  const int64_t kind = is_known ? given.expr->value.i : 0;
  if (kind < PP_OPERATOR_SUM || kind > PP_OPERATOR_BIT_XOR) {
    throw SourceError(position,
                      cat('\'', name_, "' needs an operator here; write PP_OPERATOR_SUM, ",
                          "PP_OPERATOR_PRODUCT, PP_OPERATOR_MIN, PP_OPERATOR_MAX, "
                          "PP_OPERATOR_BIT_AND, PP_OPERATOR_BIT_OR, ",
                          "PP_OPERATOR_BIT_XOR, or the name of a function"));
  }
  if (kind >= PP_OPERATOR_BIT_AND && is_float(type)) {
    throw SourceError(position, cat("an operator on bits needs integers, and the elements are '",
                                    describe(CType::of(type)), "'; use another operator"));
  }
  return integer(kind, Type::I32);
}

// Null unless the argument is `f` or `&f`.
const FunctionSyntax* Library::named_function(size_t index) const {
  const Node* node = call_.operands[index + 1];
  node = node->kind == NodeKind::AddressOf ? node->operands[0] : node;
  if (node->kind != NodeKind::Name || lowering_.find_local(node->text) != nullptr) {
    return nullptr;
  }
  const FunctionSyntax* function = lowering_.linker_.function(lowering_.frame().unit, node->text);
  if (function == nullptr && is_function(lowering_.top_level(), node->text)) {
    throw SourceError(node->position, cat("unknown function '", node->text,
                                          "'; define it in this file or in a header"));
  }
  if (function == nullptr && find_math_function(node->text) != nullptr &&
      !lowering_.top_level().declarations.contains(node->text)) {
    throw SourceError(node->position, cat("libm's '", node->text, "' cannot be passed to '", name_,
                                          "'; pass a function of your own that calls it"));
  }
  return function;
}

// It is compiled only when a call needs it, but `ppcc --check` should find what is wrong with it.
void Library::check_user_function(const FunctionSyntax& function, const Primitive& primitive,
                                  size_t index, Type type) {
  const Position& position = call_.operands[index + 1]->position;
  const std::string& name = function.declaration.name;
  const bool is_predicate = primitive.parameters[index].role == Role::Predicate;
  std::vector<Type> wanted = {is_predicate ? Type::I32 : type, type, type};
  wanted.resize(is_predicate && primitive.find(Role::Scalar) < 0 ? 2 : 3);
  const std::vector<CType> signature = lowering_.at_file_scope(
      function.unit, [&] { return lowering_.signature_of(*function.declaration.type); });
  const auto is_of = [](const CType& given, Type scalar) {
    return given.is_arithmetic() && given.scalar == scalar;
  };
  if (!std::ranges::equal(signature, wanted, is_of)) {
    const std::string element = describe(CType::of(type));
    throw SourceError(position, cat('\'', name, "' does not suit '", name_, "' on these elements; ",
                                    "define it as '", describe(CType::of(wanted[0])), ' ', name,
                                    '(', element, wanted.size() == 3 ? ", " + element : "", ")'"));
  }

  const Block body = lowering_.collect([&] {
    lowering_.enter(function, position);
    for (const Declaration& parameter : function.declaration.type->members) {
      lowering_.define_variable(parameter, CType::of(type));
    }
    lowering_.lower_body();
    lowering_.frames_.pop_back();
  });
  const auto refuse = [&](const std::string& fault) {
    throw SourceError(position, cat('\'', name, "' cannot be passed to '", name_, "', since it ",
                                    fault, "; compute its result from its parameters alone"));
  };
  for_each_stmt(body, [&](const Stmt& stmt) {
    if (is_request(stmt)) {
      refuse("calls a library function that is not libm's");
    }
    if (stmt.marking != Marking::None || stmt.kind == StmtKind::Region) {
      refuse("has a directive");
    }
  });
  VariableSet mentioned = used_variables(body);
  mentioned.insert(assigned_variables(body));
  for (const Global& global : lowering_.globals_among(mentioned)) {
    refuse(cat("uses the module's '", global.variable->name, '\''));
  }
}

}  // namespace pp::compiler::frontend
