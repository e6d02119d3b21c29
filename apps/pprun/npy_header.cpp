#include "npy_header.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <set>
#include <stdexcept>

#include "common/tool.hpp"
#include "record.hpp"

namespace pp::apps {
namespace {

constexpr uint32_t kMaxHeaderBytes = 1 << 20;
constexpr uint64_t kMaxRecordBytes = 1 << 30;
constexpr int kMaxRecordDepth = 32;

[[noreturn]] void malformed(const std::string& detail) {
  throw std::runtime_error("the .npy header is malformed: " + detail);
}

[[noreturn]] void refuse_elements(const std::string& what) {
  throw std::runtime_error(
      "the file holds " + what +
      "; pprun reads bool, integers, float16, float32 and float64, and records of them");
}

// Gives whether it is big-endian.
bool take_byte_order(std::string_view& descr) {
  const bool is_big_endian = descr.starts_with('>');
  descr.remove_prefix(descr.find_first_of("<>|=") == 0 ? 1 : 0);
  return is_big_endian;
}

std::optional<ElementType> find_number(std::string_view descr) {
  for (const std::string_view known :
       {"b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"}) {
    if (descr == known) {
      return ElementType{static_cast<ElementType::Kind>(known[0]),
                         static_cast<size_t>(known[1] - '0')};
    }
  }
  return std::nullopt;
}

void parse_dtype(std::string_view descr, NpyHeader& header) {
  const std::string dtype = " (dtype " + quote(descr.substr(0, 32)) + ")";
  header.is_big_endian = take_byte_order(descr);
  if (const std::optional<ElementType> number = find_number(descr)) {
    header.type = *number;
    return;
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

// A field that is no number can still be stepped over. A string of bytes serves an array of `char`.
void parse_field_dtype(std::string_view descr, Record::Member& field) {
  std::string_view rest = descr;
  field.is_big_endian = take_byte_order(rest);
  if (const std::optional<ElementType> number = find_number(rest)) {
    field.type = *number;
    return;
  }
  uint32_t length = 0;
  if (rest.find_first_of("SUVcfMm") != 0 ||
      std::from_chars(rest.data() + 1, rest.data() + rest.size(), length).ec != std::errc()) {
    NpyHeader unused;
    parse_dtype(descr, unused);  // which says what it is
  }
  if (rest.front() == 'S') {
    field.shape.push_back(length);
  } else {
    field.type.size = size_t{length} * (rest.front() == 'U' ? sizeof(char32_t) : 1);
    field.unreadable = descr.substr(0, 32);
  }
}

std::string format_tuple(const Shape& shape) {
  std::string text = "(";
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    text += axis == 0 ? "" : ", ";
    text += std::to_string(shape[axis]);
  }
  return text + (shape.size() == 1 ? ",)" : ")");
}

std::string format_dtype(const ElementType& type) {
  if (!type.record) {
    return std::string(type.size == 1 ? "'|" : "'<") + static_cast<char>(type.kind) +
           std::to_string(type.size) + "'";
  }
  std::string fields;
  size_t end = 0;
  const auto add = [&](const std::string& field) {
    fields += (fields.empty() ? "(" : ", (") + field + ")";
  };
  const auto pad_to = [&](size_t offset) {
    if (offset > end) {
      add("'', '|V" + std::to_string(offset - end) + "'");
    }
  };
  for (const Record::Member* member : type.record->distinct_members()) {
    pad_to(member->offset);
    add("'" + member->name + "', " + format_dtype(member->type) +
        (member->shape.empty() ? "" : ", " + format_tuple(member->shape)));
    end = member->offset + member->size();
  }
  pad_to(type.size);
  return "[" + fields + "]";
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
        header.type = record(0);
      } else {
        parse_dtype(string(), header);
      }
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

  // The rest of [('x', '<f4'), ('', '|V4'), ('v', '<f8', (3,))], whose fields lie end to end.
  ElementType record(int depth) {
    if (depth == kMaxRecordDepth) {
      malformed("its fields are nested too deeply");
    }
    Record made;
    uint64_t size = 0;
    while (!accept("]")) {
      Record::Member member = field(depth);
      member.offset = size;
      size += std::min(count_bytes(member.shape, member.type.size), kMaxRecordBytes + 1);
      if (size > kMaxRecordBytes) {
        malformed("one record is larger than 1 GiB");
      }
      if (!member.name.empty()) {
        made.members.push_back(std::move(member));
      }
      if (!accept(",")) {
        expect("]");
        break;
      }
    }
    return {ElementType::kRecord, size, false, std::make_shared<const Record>(std::move(made))};
  }

  Record::Member field(int depth) {
    Record::Member member;
    expect("(");
    const bool has_title = accept("(");
    if (has_title) {
      string();
      expect(",");
    }
    member.name = string();
    if (has_title) {
      expect(")");
    }
    expect(",");
    if (accept("[")) {
      member.type = record(depth + 1);
    } else {
      parse_field_dtype(string(), member);
    }
    if (accept(",")) {
      const Shape shape = tuple();
      member.shape.insert(member.shape.begin(), shape.begin(), shape.end());
    }
    expect(")");
    return member;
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
    accept("u");  // Python 2 wrote Unicode names so.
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
  const uint64_t needed = count_bytes(header.shape, header.type.size);
  const uint64_t present = file.size() - header.data_offset;
  if (present < needed) {
    throw std::runtime_error("the file is truncated: " + numpy_name(header.type) + " of shape " +
                             format_shape(header.shape) + " takes " + std::to_string(needed) +
                             " bytes, and it has " + std::to_string(present));
  }
  return header;
}

std::string format_npy_header(const ElementType& type, const Shape& shape) {
  constexpr size_t kAlignment = 64;
  std::string text = "{'descr': " + format_dtype(type) +
                     ", 'fortran_order': False, 'shape': " + format_tuple(shape) + ", }";
  // Version 2 differs only in having room for a longer header.
  const bool is_long = text.size() + kAlignment > UINT16_MAX;
  std::string prefix = std::string(kNpyMagic) + (is_long ? '\2' : '\1') + '\0';
  const size_t length_size = is_long ? 4 : 2;
  text.append(kAlignment - 1 - (prefix.size() + length_size + text.size()) % kAlignment, ' ');
  text += '\n';
  for (size_t byte = 0; byte < length_size; ++byte) {
    prefix += static_cast<char>(text.size() >> (8 * byte));
  }
  return prefix + text;
}

}  // namespace pp::apps
