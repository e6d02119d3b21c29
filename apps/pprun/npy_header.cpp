#include "npy_header.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <set>
#include <stdexcept>

#include "common/tool.hpp"

namespace pp::apps {
namespace {

constexpr uint32_t kMaxHeaderBytes = 1 << 20;

[[noreturn]] void malformed(const std::string& detail) {
  throw std::runtime_error("the .npy header is malformed: " + detail);
}

[[noreturn]] void refuse_elements(const std::string& what) {
  throw std::runtime_error("the file holds " + what +
                           "; pprun reads bool, integers, float16, float32 and float64");
}

void parse_dtype(std::string_view descr, NpyHeader& header) {
  const std::string dtype = " (dtype " + quote(descr.substr(0, 32)) + ")";
  if (descr.find_first_of("<>|=") == 0) {
    header.is_big_endian = descr.front() == '>';
    descr.remove_prefix(1);
  }
  for (const std::string_view known :
       {"b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"}) {
    if (descr == known) {
      header.type = {static_cast<ElementType::Kind>(known[0]), static_cast<size_t>(known[1] - '0')};
      return;
    }
  }
  switch (descr.empty() ? '\0' : descr.front()) {
  case 'O':
    refuse_elements("pickled Python objects" + dtype);
  case 'c':
    refuse_elements("complex numbers" + dtype);
  case 'S':
  case 'U':
    refuse_elements("strings" + dtype);
  case 'M':
  case 'm':
    refuse_elements("dates or times" + dtype);
  default:
    refuse_elements("an unsupported type" + dtype);
  }
}

// Reads the Python literal {'descr': '<f8', 'fortran_order': False, 'shape': (4, 5), }.
class DictionaryParser {
 public:
  explicit DictionaryParser(std::string_view text) : rest_(text) {}

  void parse(NpyHeader& header) {
    std::set<std::string_view> keys;
    expect("{");
    while (!accept("}")) {
      const std::string_view key = string();
      keys.insert(key);
      expect(":");
      value(key, header);
      if (!accept(",")) {
        expect("}");
        break;
      }
    }
    if (keys.size() != 3) {
      malformed("it must give descr, fortran_order and shape");
    }
  }

 private:
  void value(std::string_view key, NpyHeader& header) {
    if (key == "descr") {
      if (accept("[")) {
        refuse_elements("a structured array");
      }
      parse_dtype(string(), header);
    } else if (key == "fortran_order") {
      header.is_fortran_order = accept("True");
      if (!header.is_fortran_order) {
        expect("False");
      }
    } else if (key == "shape") {
      header.shape = tuple();
    } else {
      malformed("it has an unknown key");
    }
  }

  void skip_space() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool accept(std::string_view token) {
    skip_space();
    const bool found = rest_.starts_with(token);
    rest_.remove_prefix(found ? token.size() : 0);
    return found;
  }

  void expect(std::string_view token) {
    if (!accept(token)) {
      malformed("expected " + quote(token));
    }
  }

  std::string_view string() {
    skip_space();
    const bool is_quoted = rest_.starts_with('\'') || rest_.starts_with('"');
    const size_t end = is_quoted ? rest_.find(rest_.front(), 1) : std::string_view::npos;
    if (end == std::string_view::npos) {
      malformed("expected a string");
    }
    const std::string_view text = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    return text;
  }

  Shape tuple() {
    Shape shape;
    expect("(");
    while (!accept(")")) {
      const auto [end, error] =
          std::from_chars(rest_.data(), rest_.data() + rest_.size(), shape.emplace_back());
      if (error != std::errc()) {
        malformed("the shape is not a tuple of sizes");
      }
      rest_.remove_prefix(end - rest_.data());
      accept("L");  // Python 2 wrote long integers so.
      if (!accept(",")) {
        expect(")");
        break;
      }
    }
    return shape;
  }

  std::string_view rest_;
};

}  // namespace

NpyHeader read_npy_header(const InputFile& file) {
  std::array<uint8_t, 2> version{};
  file.read(kNpyMagic.size(), version.data(), version.size());
  if (version[0] < 1 || version[0] > 3 || version[1] != 0) {
    throw std::runtime_error("the file has .npy version " + std::to_string(version[0]) + "." +
                             std::to_string(version[1]) + "; pprun reads 1.0, 2.0 and 3.0");
  }
  const size_t length_offset = kNpyMagic.size() + version.size();
  const size_t length_size = version[0] == 1 ? 2 : 4;
  uint32_t length = 0;
  file.read(length_offset, &length, length_size);
  if (length > kMaxHeaderBytes) {
    malformed("it is longer than 1 MiB");
  }
  std::string text(length, '\0');
  file.read(length_offset + length_size, text.data(), text.size());

  NpyHeader header;
  DictionaryParser(text).parse(header);
  header.data_offset = length_offset + length_size + length;
  const uint64_t needed = count_elements(header.shape) * header.type.size;
  const uint64_t present = file.size() - header.data_offset;
  if (present < needed) {
    throw std::runtime_error("the file is truncated: " + numpy_name(header.type) + " of shape " +
                             format_shape(header.shape) + " takes " + std::to_string(needed) +
                             " bytes, and it has " + std::to_string(present));
  }
  return header;
}

std::string format_npy_header(ElementType type, const Shape& shape) {
  constexpr size_t kAlignment = 64;
  constexpr size_t kPrefixBytes = kNpyMagic.size() + 4;
  std::string text = "{'descr': '";
  text += type.size == 1 ? '|' : '<';
  text += static_cast<char>(type.kind);
  text += std::to_string(type.size) + "', 'fortran_order': False, 'shape': (";
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    text += axis == 0 ? "" : ", ";
    text += std::to_string(shape[axis]);
  }
  text += shape.size() == 1 ? ",), }" : "), }";
  text.append(kAlignment - 1 - (kPrefixBytes + text.size()) % kAlignment, ' ');
  text += '\n';
  const std::string version_and_length = {1, 0, static_cast<char>(text.size() & 0xff),
                                          static_cast<char>(text.size() >> 8)};
  return std::string(kNpyMagic) + version_and_length + text;
}

}  // namespace pp::apps
