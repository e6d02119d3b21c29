#include "language/harness/trampolines.hpp"

#include <algorithm>
#include <cctype>
#include <set>
#include <sstream>

#include "support/files.hpp"

namespace pp::test {
namespace {

namespace fs = std::filesystem;

struct Record {
  std::string type;
  Words members;
  fs::path file;  // Of the cases that see it.
};

bool is_name(const std::string& token) {
  return token[0] == '_' || std::isalpha(static_cast<unsigned char>(token[0])) != 0;
}

// Words and punctuation, without comments or directives, and with the file's own headers.
Words read_tokens(const fs::path& file) {
  const std::string text = read_file(file) + "\n";
  Words tokens;
  for (std::size_t at = 0, end = 0; at < text.size(); at = end) {
    const std::string_view rest = std::string_view(text).substr(at);
    end = at + 1;
    if (rest.starts_with("#include \"")) {
      const std::size_t open = rest.find('"') + 1;
      const Words own =
          read_tokens(file.parent_path() / rest.substr(open, rest.find('"', open) - open));
      tokens.insert(tokens.end(), own.begin(), own.end());
    }
    if (rest.starts_with("//") || rest.starts_with('#')) {
      do {
        end = text.find('\n', end) + 1;
      } while (text[end - 2] == '\\');
    } else if (rest.starts_with("/*")) {
      end = text.find("*/", at) + 2;
    } else if (rest[0] == '"' || rest[0] == '\'') {
      while (end < text.size() && text[end++] != rest[0]) {
        end += text[end - 1] == '\\' ? 1 : 0;
      }
    } else if (std::isspace(static_cast<unsigned char>(rest[0])) == 0) {
      const auto in_word = [](unsigned char c) { return c == '_' || std::isalnum(c) != 0; };
      while (in_word(text[at]) && in_word(text[end])) {
        ++end;
      }
      tokens.push_back(text.substr(at, end - at));
    }
  }
  return tokens;
}

// The keyword of the struct or union that the brace at `at` opens, or "".
std::string record_kind(const Words& tokens, std::size_t at) {
  for (const std::string& word : {tokens[at - 1], tokens[at - 2]}) {
    if (tokens[at] == "{" && (word == "struct" || word == "union")) {
      return word;
    }
  }
  return "";
}

// The paths of the members between the brace at `at` and its partner, where `at` is left. A union
// counts as its first member.
Words read_members(const Words& tokens, std::size_t& at) {
  const bool is_union = record_kind(tokens, at) == "union";
  Words members;
  Words inner;  // Of a type that the current declaration defines.
  std::string name;
  bool is_plain = true;
  bool is_complete = false;
  for (int depth = 0; tokens.at(++at) != "}" || depth > 0;) {
    if (depth == 0 && !record_kind(tokens, at).empty()) {
      inner = read_members(tokens, at);
      is_plain = is_plain && !inner.empty();
      name.clear();
      continue;
    }
    const std::string& token = tokens[at];
    is_plain = is_plain && (token != "[" || inner.empty());
    depth += token == "{" || token == "[" ? 1 : token == "}" || token == "]" ? -1 : 0;
    if (depth == 0 && is_name(token)) {
      name = token;
    } else if (depth == 0 && (token == ";" || token == ",")) {
      for (const std::string& path : is_complete ? Words() : inner.empty() ? Words{""} : inner) {
        members.push_back(name + (name.empty() || path.empty() ? "" : ".") + path);
      }
      is_complete = is_union;
      inner.resize(token == "," ? inner.size() : 0);
    } else if (depth == 0 && token != "]") {
      is_plain = false;
    }
  }
  return is_plain ? members : Words();
}

// Those at file scope, but for any with a pointer, a bit-field or an array of a type that is
// defined inside.
void find_records(const fs::path& file, std::vector<Record>& records) {
  Words tokens = read_tokens(file);
  tokens.insert(tokens.begin(), 3, ";");
  int depth = 0;
  for (std::size_t at = 3; at < tokens.size(); ++at) {
    const std::string kind = record_kind(tokens, at);
    if (depth == 0 && !kind.empty()) {
      const bool has_tag = tokens[at - 2] == kind;
      const bool is_typedef = tokens[at - 2] == "typedef";
      const std::string& tag = tokens[at - 1];
      const Words members = read_members(tokens, at);
      const std::string& next = tokens.at(at + 1);
      if (!members.empty() && (has_tag || is_typedef)) {
        records.push_back({has_tag ? kind + " " + tag : next, members, file});
      }
    } else {
      depth += tokens[at] == "{" ? 1 : tokens[at] == "}" ? -1 : 0;
    }
  }
}

void write_members(std::ostream& out, const Record& record, std::size_t index) {
  std::ostringstream list;
  for (std::size_t i = 0; i < record.members.size(); ++i) {
    const std::string& member = record.members[i];
    const std::string element = "member_" + std::to_string(index) + "_" + std::to_string(i);
    const std::string object = "((" + record.type + "*)0)->" + member;
    out << "ORACLE_ELEMENT(" << element << ", " << object << ");\n";
    list << "ORACLE_DESCRIBE(\"" << member << "\", " << element << ", " << object << ", &" << object
         << "), ";
  }
  out << "static const oracle_described members_" << index << "[] = {" << list.str() << "{0}};\n";
}

void write_globals(std::ostream& out, const Case& test_case) {
  std::ostringstream list;
  for (const std::string& name : test_case.globals) {
    const std::string element = "global_" + test_case.function + "_" + name + "_type";
    out << "ORACLE_ELEMENT(" << element << ", " << name << ");\n";
    list << "ORACLE_DESCRIBE(\"" << name << "\", " << element << ", " << name << ", &" << name
         << "), ";
  }
  out << "const oracle_described globals_" << test_case.function << "[] = {" << list.str()
      << "{0}};\n";
}

void write_trampoline(std::ostream& out, const Case& test_case) {
  out << "const int types_" << test_case.function << "[] = {ORACLE_TYPE(" << test_case.result_type
      << ")";
  for (const DeclaredParameter& parameter : test_case.parameters) {
    out << ", ORACLE_TYPE(" << parameter.type << ")";
  }
  out << "};\nvoid call_" << test_case.function
      << "(const pp_value* oracle_in, pp_scalar* oracle_out) {\n  ";
  if (test_case.result_type != "void") {
    out << "ORACLE_SCALAR(" << test_case.result_type << ", *oracle_out) = ";
  }
  out << test_case.function << "(";
  for (std::size_t i = 0; i < test_case.parameters.size(); ++i) {
    const DeclaredParameter& parameter = test_case.parameters[i];
    out << (i == 0 ? "" : ", ");
    if (parameter.is_array) {
      out << "oracle_in[" << i << "].as.host.data";
    } else {
      out << "ORACLE_VALUE(" << parameter.type << ", oracle_in[" << i << "])";
    }
  }
  out << ");\n}\n";
}

}  // namespace

std::string write_trampolines(const std::vector<Case>& cases) {
  std::set<fs::path> files;
  for (const Case& test_case : cases) {
    files.insert(test_case.file);
  }
  std::ostringstream out;
  // First, where the files' macros cannot reach it.
  out << "#include " << source_dir() / "tests/language/harness/trampoline.h"
      << "\n";
  std::vector<Record> records;
  for (const fs::path& file : files) {
    out << "#include " << fs::absolute(file) << "\n#undef ORACLE_RECORD\n#define ORACLE_RECORD(T) ";
    const std::size_t first = records.size();
    find_records(file, records);
    for (std::size_t i = first; i < records.size(); ++i) {
      out << "ORACLE_IS(T, " << records[i].type << ") ? -1 - " << i << " : ";
    }
    out << "PP_TYPE_RECORD\n";
    for (std::size_t i = first; i < records.size(); ++i) {
      write_members(out, records[i], i);
    }
    for (const Case& test_case : cases) {
      if (test_case.file == file && !test_case.calls.empty()) {
        write_globals(out, test_case);
        write_trampoline(out, test_case);
      }
    }
  }
  out << "const oracle_described oracle_records[] = {";
  for (std::size_t i = 0; i < records.size(); ++i) {
    out << "{\"\", 0, 0, 0, sizeof(" << records[i].type << "), members_" << i << "}, ";
  }
  out << "{0}};\n";
  return out.str();
}

}  // namespace pp::test
