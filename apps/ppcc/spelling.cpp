#include "spelling.hpp"

#include <array>

namespace pp::apps {

Spelling spell(pp_type type, bool is_plain_char) {
  static const std::array<Spelling, 12> kSpellings = {{
      {"void", "PP_TYPE_VOID"},
      {"pp_bool", "PP_TYPE_BOOL", "bool", "pp_unsigned_value", "u"},
      {"int8_t", "PP_TYPE_I8", "i8", "pp_signed_value", "i"},
      {"uint8_t", "PP_TYPE_U8", "u8", "pp_unsigned_value", "u"},
      {"int16_t", "PP_TYPE_I16", "i16", "pp_signed_value", "i"},
      {"uint16_t", "PP_TYPE_U16", "u16", "pp_unsigned_value", "u"},
      {"int32_t", "PP_TYPE_I32", "i32", "pp_signed_value", "i"},
      {"uint32_t", "PP_TYPE_U32", "u32", "pp_unsigned_value", "u"},
      {"int64_t", "PP_TYPE_I64", "i64", "pp_signed_value", "i"},
      {"uint64_t", "PP_TYPE_U64", "u64", "pp_unsigned_value", "u"},
      {"float", "PP_TYPE_F32", "f32", "pp_floating_value", "f"},
      {"double", "PP_TYPE_F64", "f64", "pp_floating_value", "f"},
  }};
  Spelling spelling = kSpellings.at(type);
  if (is_plain_char) {
    spelling.c = "char";
  }
  return spelling;
}

std::string list(const Strings& items) {
  std::string text;
  for (const std::string& item : items) {
    text += (text.empty() ? "\n    " : ",\n    ") + item;
  }
  return text;
}

// The parentheses keep a macro with parameters, such as `max`, from rewriting the name.
std::string define(const std::string& result, const std::string& name, const Strings& parameters,
                   const std::string& body) {
  return "\nPP_INLINE_ " + result + " (" + name + ")(" + list(parameters) + ") {\n" + body + "}\n";
}

}  // namespace pp::apps
