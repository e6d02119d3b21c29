// printf and its kin, to stdout and stderr.
#include "frontend/library.hpp"
#include "ir/build.hpp"
#include "ir/format.hpp"

namespace pp::compiler::frontend {
namespace {

constexpr int kStdout = 1;
constexpr int kStderr = 2;

}  // namespace

Expr Library::stream(size_t index) const {
  const Node& given = *call_.operands[index + 1];
  if (given.kind != NodeKind::Name || !is_among(given.text, "stdout stderr")) {
    throw SourceError(
        given.position,
        cat('\'', name_, "' is supported only for 'stdout' and 'stderr'; name one of ",
            "them here, or write the file in the calling program"));
  }
  return integer(given.text == "stdout" ? kStdout : kStderr, Type::I32);
}

// Any integer suits any integer conversion, since much code prints a size_t with %d.
Value Library::print(const Expr& stream, const std::string& format, size_t first_argument) {
  std::vector<Expr> values = {stream};
  size_t next = first_argument;
  const auto take = [&](Type type, char letter) {
    if (next == arguments_.size()) {
      throw SourceError(position_, cat("the format has no argument for its '%", letter,
                                       "'; pass one, or write '%%' for a '%'"));
    }
    const CType& given = arguments_[next].type;
    const bool is_string =
        given.is_pointer() && given.element->is_integral() && size_of(given.scalar) == 1;
    if (type == Type::Void ? !is_string
                           : !given.is_arithmetic() || is_float(given.scalar) != is_float(type)) {
      refuse_argument(next, cat(type == Type::Void ? "a string"
                                : is_float(type)   ? "a floating number"
                                                   : "an integer",
                                " for '%", letter, '\''));
    }
    values.push_back(type == Type::Void ? arguments_[next].expr : number(next, type));
    next++;
  };
  for (const FormatPiece& piece : parse_format(format, position_)) {
    for (int star = 0; star < piece.stars(); star++) {
      take(Type::I32, '*');
    }
    if (piece.letter != '\0') {
      take(piece.type, piece.letter);
    }
  }
  return scalar_value(read(ask(Service::Print, std::move(values), format,
                               make_variable("printed", Type::I32, position_))));
}

Value Library::print_formatted(const Expr& stream, size_t format) {
  const std::optional<std::string> text = lowering_.string_at(arguments_[format]);
  if (!text) {
    throw SourceError(call_.operands[format + 1]->position,
                      "a format that is not constant is not supported; write it out, and print "
                      "other text with '%s'");
  }
  return print(stream, *text, format + 1);
}

// The results are glibc's.
std::optional<Value> Library::lower_output() {
  if (!is_among(
          name_,
          "printf fprintf puts fputs putchar putc fputc fflush perror setbuf setvbuf setlinebuf")) {
    return std::nullopt;
  }
  require_serial_code("store the values in an array, and print them after the loop");
  const Expr standard = integer(kStdout, Type::I32);
  if (name_.ends_with("printf")) {
    const size_t format = name_ == "printf" ? 0 : 1;
    if (call_.operands.size() < format + 2) {
      throw SourceError(position_, cat('\'', name_, "' needs a format; pass one"));
    }
    const Expr target = format == 0 ? standard : stream(0);
    arguments_ = lowering_.library_arguments(call_, format);
    return print_formatted(target, format);
  }
  if (name_ == "fflush") {
    take_arguments(1, 1);
    ask(Service::Library, {}, name_);
    return scalar_value(integer(0, Type::I32));
  }
  if (name_.starts_with("set")) {  // Buffering is the calling program's to choose.
    take_arguments(name_ == "setvbuf" ? 4 : name_ == "setbuf" ? 2 : 1, 1);
    stream(0);
    return name_ == "setvbuf" ? scalar_value(integer(0, Type::I32)) : Value();
  }
  if (name_ == "perror") {  // There is no errno to describe.
    take_arguments(1);
    print(integer(kStderr, Type::I32), "%s\n", 0);
    return Value();
  }
  const bool has_stream = is_among(name_, "fputs putc fputc");
  take_arguments(has_stream ? 2 : 1, 2);
  const Expr target = has_stream ? stream(1) : standard;
  if (name_ == "puts") {
    return print(target, "%s\n", 0);
  }
  if (name_ == "fputs") {
    print(target, "%s", 0);
    return scalar_value(integer(1, Type::I32));
  }
  arguments_[0] = scalar_value(saved(cast(Type::I32, cast(Type::U8, number(0, Type::I32)))));
  print(target, "%c", 0);
  return arguments_[0];
}

}  // namespace pp::compiler::frontend
