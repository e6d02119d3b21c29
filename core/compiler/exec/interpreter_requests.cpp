// Local arrays, and what the C library does for the code around the loops.
#include <cstdio>
#include <cstring>
#include <ctime>

#include "exec/interpreter.hpp"
#include "ir/format.hpp"
#include "ir/primitives.hpp"
#include "ir/random_state.hpp"

namespace pp::compiler {

Pointer Interpreter::allocate(Origin origin, const Variable& name, uint64_t size,
                              bool needs_zeros) {
  if ((needs_zeros || !memory_.has_spare(size)) && memory_.has_many_spares()) {
    before_release();
    memory_.release_spares();
  }
  return memory_.allocate(origin, name, size, needs_zeros);
}

void Interpreter::declare(const Stmt& stmt) {
  const Variable& array = stmt.variable;
  const int64_t length = value_of(stmt.value).i;
  if (length < 0) {
    throw SourceError(stmt.position,
                      cat("the length of the array '", array->name, "' is negative: ", length));
  }
  if (const Pointer old = pointer(array); old.object >= 0 && !memory_.is_dangling(old)) {
    memory_.end(old, stmt.position);
  }
  const Pointer fresh =
      allocate(Origin::Local, array, Pointer().moved(length, size_of(array->type)).offset, false);
  if (fresh.object < 0) {
    throw Error(PP_ERROR_OUT_OF_MEMORY, cat(stmt.position.text(), ": error: there is no room for ",
                                            "the ", length, " elements of '", array->name, '\''));
  }
  set(array, fresh);
}

// The argument of free or realloc.
Pointer Interpreter::allocation_at(const Stmt& stmt) {
  const Variable& name = stmt.values[0]->variable;
  const Pointer given = pointer_of(stmt.values[0]);
  if (given.object < 0) {
    return given;
  }
  if (memory_.is_dangling(given)) {
    throw SourceError(stmt.position, cat('\'', name->name, "' is freed twice"));
  }
  if (memory_.object(given.object).origin != Origin::Heap) {
    throw SourceError(stmt.position, cat('\'', name->name,
                                         "' cannot be freed, since this module's malloc did not ",
                                         "give it; free it where it was allocated"));
  }
  if (given.offset != 0) {
    throw SourceError(stmt.position, cat('\'', name->name, "' cannot be freed, since it points ",
                                         given.offset, " bytes past where malloc put it"));
  }
  return given;
}

void Interpreter::reallocate(const Stmt& stmt) {
  const Pointer old = allocation_at(stmt);
  const uint64_t size = value_of(stmt.values[1]).u;
  const bool only_frees = old.object >= 0 && size == 0;  // as in glibc
  const Pointer fresh = only_frees ? Pointer() : allocate(Origin::Heap, stmt.variable, size, false);
  if (old.object >= 0 && fresh.object >= 0) {
    const int64_t kept = std::min(memory_.object(old.object).size(), static_cast<int64_t>(size));
    const std::string bytes = read_bytes(old, kept, stmt.values[0]->variable, stmt.position);
    write_bytes(fresh, bytes, stmt.variable, stmt.position);
  }
  if (old.object >= 0 && (only_frees || fresh.object >= 0)) {
    memory_.end(old, stmt.position);
  }
  set(stmt.variable, fresh);
}

std::string Interpreter::read_bytes(Pointer from, int64_t size, const Variable& name,
                                    const Position& position) {
  if (size == 0) {
    return "";
  }
  const Touch touch{from, size, Type::Void, name, position};
  memory_.require(touch);
  before_access(touch);
  std::string bytes(size, '\0');
  memory_.read(from, bytes.data(), size);
  return bytes;
}

void Interpreter::write_bytes(Pointer to, std::string_view bytes, const Variable& name,
                              const Position& position) {
  if (bytes.empty()) {
    return;
  }
  const Touch touch{to, std::ssize(bytes), Type::Void, name, position, true};
  memory_.require(touch);
  before_access(touch);
  memory_.write(to, bytes.data(), touch.size);
}

void Interpreter::copy_or_fill(const Stmt& stmt) {
  const Expr& target = stmt.values[0];
  const Pointer to = pointer_of(target);
  const int64_t size = value_of(stmt.values[2]).i;
  if (size == 0) {
    return;
  }
  memory_.require({to, size, Type::Void, target->variable, stmt.position});
  const Expr& source = stmt.values[1];
  if (stmt.service == Service::Fill) {
    const auto byte = static_cast<char>(value_of(source).i);
    return write_bytes(to, std::string(size, byte), target->variable, stmt.position);
  }
  const Pointer from = pointer_of(source);
  write_bytes(to, read_bytes(from, size, source->variable, stmt.position), target->variable,
              stmt.position);
}

std::string Interpreter::read_string(const Expr& start, int64_t longest, const Position& position) {
  std::string text;
  for (Pointer at = pointer_of(start); std::ssize(text) != longest; at = at.moved(1, 1)) {
    const char letter = read_bytes(at, 1, start->variable, position)[0];
    if (letter == '\0') {
      break;
    }
    text += letter;
  }
  return text;
}

std::string Interpreter::format(const Stmt& stmt) {
  std::string text;
  auto argument = stmt.values.begin() + 1;
  for (const FormatPiece& piece : parse_format(stmt.text, stmt.position)) {
    text += piece.text;
    std::vector<int> stars;
    while (std::ssize(stars) < piece.stars()) {
      stars.push_back(static_cast<int>(value_of(*argument++).i));
      if (stars.back() > kWidestField || stars.back() < -kWidestField) {
        throw SourceError(stmt.position, cat("a field of ", stars.back(), " is too wide to print"));
      }
    }
    if (piece.letter == 's') {
      // With a precision, the array need not hold a terminator.
      const size_t dot = piece.options.find('.');
      const int64_t longest = dot == std::string::npos      ? -1
                              : piece.options.back() == '*' ? stars.back()
                                                            : std::atoi(&piece.options[dot + 1]);
      text += piece.show(stars, {}, read_string(*argument++, longest, stmt.position));
    } else if (piece.letter != '\0') {
      text += piece.show(stars, value_of(*argument++), "");
    }
  }
  return text;
}

void Interpreter::print(int stream, std::string_view text) {
  if (call_.output != nullptr) {
    call_.output(call_.output_user, stream, text.data(), text.size());
  } else {
    std::fwrite(text.data(), 1, text.size(), stream == 1 ? stdout : stderr);
  }
}

double Interpreter::clock(std::string_view name) {
  timespec now = {};
  clock_gettime(name == "real"        ? CLOCK_REALTIME
                : name == "processor" ? CLOCK_PROCESS_CPUTIME_ID
                                      : CLOCK_MONOTONIC,
                &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

void Interpreter::call_library(const Stmt& stmt) {
  if (primitive_of(stmt) != nullptr) {
    call_primitive(stmt);
  } else if (asks_overlap(stmt)) {
    const std::vector<Expr>& values = stmt.values;
    const auto size = [&](size_t start) {
      return Pointer().moved(value_of(values[start + 1]).i, size_of(values[start]->type)).offset;
    };
    const bool may =
        memory_.may_overlap(pointer_of(values[0]), size(0), pointer_of(values[2]), size(2));
    set(stmt.variable, Scalar{.i = may ? 1 : 0});
  } else if (stmt.text == "srand") {
    const auto words = seed_random_state(static_cast<uint32_t>(value_of(stmt.values[1]).u));
    write_bytes(pointer_of(stmt.values[0]), {reinterpret_cast<const char*>(&words), sizeof words},
                stmt.values[0]->variable, stmt.position);
  } else if (stmt.text != "fflush") {
    throw InternalError("a request for " + stmt.text);
  } else if (call_.output == nullptr) {
    std::fflush(stdout);
  }
}

void Interpreter::serve(const Stmt& stmt) {
  switch (stmt.service) {
  case Service::Allocate:
    return set(stmt.variable, allocate(Origin::Heap, stmt.variable, value_of(stmt.values[0]).u,
                                       stmt.text == "calloc"));
  case Service::Reallocate:
    return reallocate(stmt);
  case Service::Free:
    if (const Pointer given = allocation_at(stmt); given.object >= 0) {
      memory_.end(given, stmt.position);
    }
    return;
  case Service::Copy:
  case Service::Fill:
    return copy_or_fill(stmt);
  case Service::Print: {
    const std::string text = format(stmt);
    print(static_cast<int>(value_of(stmt.values[0]).i), text);
    if (stmt.variable) {
      set(stmt.variable, Scalar{.i = std::ssize(text)});
    }
    return;
  }
  case Service::Clock:
    return set(stmt.variable, Scalar{.f = clock(stmt.text)});
  case Service::Library:
    return call_library(stmt);
  case Service::Inspect:
    return inspect(stmt);
  case Service::Fail:
    throw SourceError(stmt.position, stmt.values.empty() ? stmt.text
                                                         : cat(stmt.text, " with status ",
                                                               value_of(stmt.values[0]).i));
  }
}

}  // namespace pp::compiler
