#include "random/generator/program.hpp"

#include <algorithm>
#include <cctype>
#include <sstream>

namespace pp::test::random {
namespace {

constexpr const char* kHeaders =
    "#include <math.h>\n#include <stdbool.h>\n#include <stdint.h>\n"
    "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n\n";

std::string indented(std::string text) {
  std::erase_if(text, [](char c) { return c == *kPieceStart || c == *kPieceEnd; });
  std::istringstream lines(text);
  std::string result;
  std::size_t depth = 0;
  for (std::string line; std::getline(lines, line);) {
    depth -= line.starts_with('}') ? 1 : 0;
    result += std::string(2 * depth, ' ') + line + "\n";
    depth += line.ends_with('{') ? 1 : 0;
  }
  return result;
}

struct Division {
  std::vector<Object> first;  // Each declared as that file has it.
  std::string second;
};

// Gives each file what it uses.
Division divide(const Program& program) {
  Division division;
  std::string first_users = program.body + program.result;
  for (auto object = program.objects.rbegin(); object != program.objects.rend(); ++object) {
    bool in_first = mentions(first_users, object->name);
    bool in_second =
        object->place == Object::Place::File && mentions(division.second, object->name);
    std::string first = object->declaration;
    std::string second = object->declaration;
    if (!object->foreign.empty() && (in_first || in_second)) {
      (object->is_in_second_file ? first : second) = object->foreign;
      in_first = in_first || !object->is_in_second_file || object->is_compared;
      in_second = in_second || object->is_in_second_file;
    }
    if (in_first) {
      first_users += " " + first + object->clean_up + " " + object->base;
      division.first.insert(division.first.begin(), *object)->declaration = first;
    }
    division.second.insert(0, in_second ? second + "\n" : "");
  }
  return division;
}

// Counts `index` down past the pieces of `text`.
bool erase_piece(std::string& text, std::size_t& index) {
  for (std::size_t start = text.find(kPieceStart); start != std::string::npos;
       start = text.find(kPieceStart, start + 1)) {
    if (index-- == 0) {
      std::size_t end = start + 1;
      for (int depth = 1; depth > 0; ++end) {
        depth += text[end] == *kPieceStart ? 1 : text[end] == *kPieceEnd ? -1 : 0;
      }
      text.erase(start, end - start);
      return true;
    }
  }
  return false;
}

}  // namespace

Sources Program::sources() const {
  const Division division = divide(*this);
  std::string file = division.second.empty() ? "" : "// sources: " + second_file() + "\n";
  std::string head;
  std::string tail;
  std::string globals;
  std::string values;
  std::string overlapping;
  std::vector<std::string> parameters;
  for (const Object& object : division.first) {
    if (object.place == Object::Place::Parameter) {
      parameters.push_back(object.declaration);
    } else {
      (object.place == Object::Place::File ? file : head) += object.declaration + "\n";
    }
    tail += object.clean_up;
    globals += object.is_compared ? " " + object.name : "";
    values += object.values.empty() ? "" : " " + object.values;
    overlapping += object.overlapping.empty() ? "" : " " + object.overlapping;
  }
  file += globals.empty() ? "\n" : "\n// globals:" + globals + "\n";
  file += "// args " + flags + ":" + values + "\n";
  for (const Run& run : runs) {
    if (!run.overlaps || !overlapping.empty()) {
      file += "// run " + run.text + (run.overlaps ? overlapping : "") + "\n";
    }
  }
  const std::string first = indented(
      format("$0$1 $2($3) {\n$4$5$6$7}\n",
             {file, result_type, name, parameters.empty() ? "void" : join(parameters, ", "), head,
              body, tail, result.empty() ? "" : "return " + result + ";\n"}));
  return {kHeaders + first, division.second.empty() ? "" : kHeaders + indented(division.second)};
}

std::string Program::text() const {
  const auto [first, second] = sources();
  return second.empty() ? first : format("$0\n// In $1:\n$2", {first, second_file(), second});
}

std::optional<Program> Program::without_piece(std::size_t index) const {
  Program smaller = *this;
  if (index < runs.size()) {
    smaller.runs.erase(smaller.runs.begin() + static_cast<std::ptrdiff_t>(index));
    return smaller;
  }
  index -= runs.size();
  if (erase_piece(smaller.body, index)) {
    return smaller;
  }
  for (Object& object : smaller.objects) {
    if (erase_piece(object.declaration, index)) {
      return smaller;
    }
  }
  return std::nullopt;
}

std::string join(const std::vector<std::string>& parts, const std::string& separator) {
  std::string text;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    text += (i == 0 ? "" : separator) + parts[i];
  }
  return text;
}

std::string format(const std::string& pattern, std::initializer_list<std::string> arguments) {
  std::string text;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == '$') {
      text += arguments.begin()[pattern[++i] - '0'];
    } else {
      text += pattern[i];
    }
  }
  return text;
}

bool mentions(const std::string& text, const std::string& name) {
  const auto in_word = [](unsigned char c) { return c == '_' || std::isalnum(c) != 0; };
  for (std::size_t at = text.find(name); at != std::string::npos; at = text.find(name, at + 1)) {
    if ((at == 0 || !in_word(text[at - 1])) && !in_word(text[at + name.size()])) {
      return true;
    }
  }
  return false;
}

}  // namespace pp::test::random
