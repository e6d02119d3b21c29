#include "header.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "c_text.hpp"
#include "common/handles.hpp"
#include "records.hpp"
#include "variables.hpp"

namespace pp::apps {
namespace {

Strings operator+(Strings first, const Strings& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string exact_literal(double value) {
  char text[32];
  return {text, std::to_chars(text, std::end(text), value, std::chars_format::scientific).ptr};
}

// A function's parameters, in each form that the header needs. The user's names get a prefix, which
// keeps them clear of keywords, of the application's macros and of the header's own names.
struct Parameters {
  Strings names;
  Strings c_declarations;
  Strings cpp_declarations;
  Strings values;
  Strings expectations;
  Strings layouts;
  bool has_records = false;
  // Of a stencil file.
  size_t rank = 0;
  Strings shapes;
  Strings defaults;  // for the last few of `cpp_declarations`

  void add(const pp_parameter& parameter, Records& records) {
    const bool is_record = parameter.record != nullptr;
    const Spelling type = is_record ? records.spell(parameter.record, parameter.name)
                                    : spell(parameter.type, parameter.is_plain_char != 0);
    layouts.push_back(is_record ? layout_literal(parameter.record) : "0");
    has_records = has_records || is_record;
    const bool is_array = parameter.is_array != 0;
    const bool is_written = is_array && parameter.is_written != 0;
    std::string name = "pp_arg_" + to_identifier(parameter.name);
    while (std::ranges::count(names, name) != 0) {
      name += '_';
    }
    names.push_back(name);
    rank = std::max(rank, parameter.rank);
    const std::string own_rank = std::to_string(parameter.rank);
    shapes.push_back(parameter.rank != 0 ? "{pp_extents, " + own_rank + "}" : "{NULL, 0}");
    if (parameter.has_default != 0) {
      defaults.push_back(exact_literal(parameter.default_value.f));
    } else {
      defaults.clear();
    }
    if (is_array) {
      c_declarations.push_back((is_written ? "pp_inout_" : "pp_in_") + type.suffix + " " + name);
      const std::string element = (is_written ? "" : "const ") + type.c;
      cpp_declarations.push_back(parameter.rank != 0
                                     ? "pp::Field<" + element + ", " + own_rank + "> " + name
                                     : "pp::Array<" + element + "> " + name);
      values.push_back(name + ".value");
    } else if (is_record) {
      c_declarations.push_back(type.c + " " + name);
      cpp_declarations.push_back("pp::Struct<" + type.c + "> " + name);
      values.push_back("pp_host_value(PP_TYPE_RECORD, &" + name + ", 1, sizeof " + name + ")");
    } else {
      c_declarations.push_back(type.c + " " + name);
      cpp_declarations.push_back("pp::Scalar<" + type.c + "> " + name);
      values.push_back(type.maker + "(" + type.code + ", " + name + ")");
    }
    expectations.push_back("{" + string_literal(parameter.name) + ", " + type.code +
                           (is_array ? ", 1" : ", 0") + (is_written ? ", 1}" : ", 0}"));
  }

  Strings cpp_declarations_with_defaults() const {
    Strings declarations = cpp_declarations;
    for (size_t index = 0; index < defaults.size(); ++index) {
      declarations[declarations.size() - defaults.size() + index] += " = " + defaults[index];
    }
    return declarations;
  }
};

void add_function(const CheckedFunction& function, const std::string& name,
                  const std::string& name_with_options, Records& records, Text& text) {
  Parameters parameters;
  const size_t count = pp_function_count_parameters(function.handle);
  for (size_t index = 0; index < count; ++index) {
    parameters.add(query<pp_parameter>(pp_function_get_parameter, function.handle, index), records);
  }
  const Spelling result = spell(pp_function_result_type(function.handle));
  const bool has_result = !result.field.empty();
  const std::string signature = "pp_signature_of_" + name + '_';

  text.c += "\n/* ---- " + name + " ---- */\n";
  text.c += define("const pp_signature_*", signature, {"void"},
                   "  static const pp_expected_parameter_ pp_expected[] = {" +
                       list(parameters.expectations + Strings{"{\"\", 0, 0, 0}"}) + "};\n" +
                       "  static const pp_signature_ pp_whole = {" + string_literal(function.name) +
                       ", " + result.code + ", pp_expected, " + std::to_string(count) + "};\n" +
                       "  return &pp_whole;\n");

  std::string c_call = "pp_call_checked_(\n    pp_self, " + signature + "(), ";
  std::string cpp_check;
  if (parameters.has_records) {
    const std::string layouts = "pp_layouts_of_" + name;
    text.c += define("const uint64_t*", layouts, {"void"},
                     "  static const uint64_t pp_layouts[] = {" + list(parameters.layouts) +
                         "};\n  return pp_layouts;\n");
    c_call = "pp_call_with_structs_(\n    pp_self, " + signature + "(), " + layouts + "(), ";
    cpp_check =
        "  pp::check(pp_check_layouts_(pp_self.get(), " + signature + "(), " + layouts + "()));\n";
  }

  Strings declarations = parameters.c_declarations;
  Strings names = parameters.names;
  std::string body;
  if (parameters.rank != 0) {
    // C's arrays have no shape, so the grid's extents follow `steps`.
    Strings extents;
    for (size_t axis = 0; axis < parameters.rank; ++axis) {
      extents.push_back("pp_extent_" + std::to_string(axis));
      const auto place = static_cast<ptrdiff_t>(axis + 1);
      declarations.insert(declarations.begin() + place, "int64_t " + extents.back());
      names.insert(names.begin() + place, extents.back());
    }
    body = "  const int64_t pp_extents[] = {" + list(extents) + "};\n" +
           "  const pp_shape pp_shapes[] = {" + list(parameters.shapes) + "};\n";
    c_call = "pp_call_with_shapes_(\n    pp_self, " + signature + "(), pp_shapes, ";
  }
  body += "  const pp_value pp_values[] = {" +
          list(parameters.values + Strings{"pp_signed_value(0, 0)"}) + "};\n" +
          "  pp_scalar pp_returned;\n" + "  const pp_status pp_outcome = " + c_call +
          "pp_options, pp_values, &pp_returned);\n";
  if (has_result) {
    declarations.push_back(result.c + "* pp_result");
    names.emplace_back("pp_result");
    body += "  if (pp_outcome == PP_OK && pp_result) {\n    *pp_result = (" + result.c +
            ")pp_returned." + result.field + ";\n  }\n";
  }
  text.c += define("pp_status", name_with_options,
                   Strings{"pp_module* pp_self", "const pp_call_desc* pp_options"} + declarations,
                   body + "  return pp_outcome;\n");
  text.c += define(
      "pp_status", name, Strings{"pp_module* pp_self"} + declarations,
      "  return (" + name_with_options + ")(" + list(Strings{"pp_self", "NULL"} + names) + ");\n");
  text.cpp +=
      define(result.c, name,
             Strings{"const pp::Module& pp_self"} + parameters.cpp_declarations_with_defaults(),
             cpp_check + "  return pp_self.call<" + result.c + ">(" +
                 list(Strings{"*" + signature + "()"} + parameters.names) + ");\n");
}

void add_loader(const std::string& name, const std::string& symbol, Text& text) {
  text.c += "\n/* ---- The embedded module ---- */\n\n";
  text.c += "PP_EXTERN_ pp_status " + symbol + "(pp_context*, pp_module**);\n";
  text.c += define("pp_status", name, {"pp_context* pp_owner", "pp_module** pp_result"},
                   "  return " + symbol + "(pp_owner, pp_result);\n");
  text.cpp += define("pp::Module", name, {"const pp::Context& pp_owner"},
                     "  return pp::Module(pp_owner, " + symbol + ");\n");
}

std::string stem_of(const HeaderOptions& options) {
  const std::string name =
      options.prefix + to_identifier(std::filesystem::path(options.path).stem().string());
  return is_identifier(name) ? name : "kernels_" + name;
}

bool is_stencil(const pp_function* function) {
  return pp_function_count_parameters(function) > 1 &&
         query<pp_parameter>(pp_function_get_parameter, function, size_t{1}).rank != 0;
}

// Every stencil file's function is `run`, so it takes the file's name, as the loader does. A static
// function whose name another file has too is known as "FILE:NAME".
std::string c_name(const CheckedFunction& function, const HeaderOptions& options) {
  return is_stencil(function.handle)
             ? stem_of(options) + "_" + function.name
             : options.prefix + function.name.substr(function.name.rfind(':') + 1);
}

}  // namespace

std::string make_header(const std::vector<CheckedFunction>& functions,
                        const HeaderOptions& options) {
  // Functions whose names can stay as they are choose first.
  Names names;
  Strings chosen(functions.size());
  for (const bool may_rename : {false, true}) {
    for (size_t index = 0; index < functions.size(); ++index) {
      const std::string wanted = c_name(functions[index], options);
      if (chosen[index].empty() && (may_rename || names.is_free(wanted))) {
        chosen[index] = names.take(wanted);
      }
    }
  }
  Text text;
  Records records;
  if (!options.symbol.empty()) {
    add_loader(names.take(stem_of(options) + "_load"), options.symbol, text);
  }
  for (size_t index = 0; index < functions.size(); ++index) {
    const std::string with_options = names.take(c_name(functions[index], options) + "_with");
    add_function(functions[index], chosen[index], with_options, records, text);
  }
  add_variables(functions, stem_of(options), names, records, text);
  text.c.insert(0, records.text());

  // Files in different folders can share a name, so the guard comes from the content.
  const std::string guard = "PP_HEADER_" + std::to_string(std::hash<std::string>()(text.c));
  const std::string file = std::filesystem::path(options.path).filename();
  return "/* Written by ppcc from " + string_literal(file) + ". Do not edit. */\n" +
         "/* NOLINTBEGIN */\n#ifndef " + guard + "\n#define " + guard + "\n\n" +
         "#include <perfport/call.h>\n" + text.c +
         "\n#if defined(__cplusplus) && __cplusplus >= 201703L\nextern \"C++\" {\n" +
         "#include <perfport/cpp/module.hpp>\n" + text.cpp +
         "}\n#endif\n\n#endif\n/* NOLINTEND */\n";
}

}  // namespace pp::apps
