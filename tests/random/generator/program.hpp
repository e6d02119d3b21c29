// A generated program, in a form from which parts can be taken away.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

namespace pp::test::random {

// Text between these can go, and what remains is still well defined if it compiles.
constexpr const char* kPieceStart = "\x01";
constexpr const char* kPieceEnd = "\x02";

// Something that is declared only if its name is used.
struct Object {
  enum class Place : std::uint8_t { File, Parameter, Entry };

  std::string name;
  Place place = Place::File;
  std::string declaration;
  std::string clean_up;     // At the entry function's end.
  std::string values;       // For the `args` line.
  std::string overlapping;  // For a run in which arrays overlap.
  std::string base;         // The array that it then lies in.
  bool is_compared = false;
  // What the file that lacks `declaration` has instead. Without it, each file has a copy.
  std::string foreign;
  bool is_in_second_file = false;
};

struct Sources {
  std::string first;   // A file of one language case.
  std::string second;  // Empty if there is none.
};

struct Run {
  std::string text;  // "FLAGS: VALUES".
  bool overlaps = false;
};

struct Program {
  std::string name;
  std::string flags;
  std::vector<Run> runs;
  std::vector<Object> objects;  // Each uses only earlier ones.
  std::string body;
  std::string result_type = "void";
  std::string result;

  Sources sources() const;
  std::string second_file() const { return name + "_more.c"; }
  // Of both files, to be read.
  std::string text() const;

  // Nothing if there are not that many pieces. An outer piece comes before those inside it.
  std::optional<Program> without_piece(std::size_t index) const;
};

std::string join(const std::vector<std::string>& parts, const std::string& separator);

// Puts arguments[0] for $0, and so on.
std::string format(const std::string& pattern, std::initializer_list<std::string> arguments);

bool mentions(const std::string& text, const std::string& name);

}  // namespace pp::test::random
