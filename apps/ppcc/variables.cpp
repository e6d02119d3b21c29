#include "variables.hpp"

#include <set>

#include "common/handles.hpp"

namespace pp::apps {
namespace {

void add_scalar(const pp_variable& variable, const std::string& setter, const std::string& getter,
                Text& text) {
  const Spelling type = spell(variable.type);
  const std::string name = string_literal(variable.name);
  text.c += define("pp_status", setter, {"pp_module* pp_self", type.c + " pp_number"},
                   "  const pp_value pp_given = " + type.maker + "(" + type.code +
                       ", pp_number);\n  return pp_module_set_value(pp_self, " + name +
                       ", &pp_given);\n");
  text.c += define("pp_status", getter, {"pp_module* pp_self", type.c + "* pp_result"},
                   "  pp_value pp_found;\n  const pp_status pp_outcome = pp_get_scalar_(pp_self, " +
                       name + ", " + type.code + ", &pp_found);\n" +
                       "  if (pp_outcome == PP_OK) {\n    *pp_result = (" + type.c +
                       ")pp_found.as.scalar." + type.field + ";\n  }\n  return pp_outcome;\n");
  text.cpp +=
      define("void", setter, {"const pp::Module& pp_self", "pp::Scalar<" + type.c + "> pp_number"},
             "  pp_self.set<" + type.c + ">(" + name + ", pp_number);\n");
  text.cpp += define(type.c, getter, {"const pp::Module& pp_self"},
                     "  return pp_self.get<" + type.c + ">(" + name + ");\n");
}

void add_array(const pp_variable& variable, const Spelling& type, const std::string& binder,
               Text& text) {
  const std::string name = string_literal(variable.name);
  const std::string layout = variable.record != nullptr ? layout_literal(variable.record) : "0";
  const auto bind = [&](const std::string& module, const std::string& value) {
    return "pp_bind_checked_(" + module + ", " + name + ", " + layout + ", " + value + ")";
  };
  text.c +=
      define("pp_status", binder, {"pp_module* pp_self", "pp_inout_" + type.suffix + " pp_array"},
             "  return " + bind("pp_self", "pp_array.value") + ";\n");
  text.cpp +=
      define("void", binder, {"const pp::Module& pp_self", "pp::Array<" + type.c + "> pp_array"},
             "  pp::check(" + bind("pp_self.get()", "pp_array.get()") + ");\n");
}

// Static locals and the state of rand have a dot in their names. A struct that no caller need know
// must not make the header ask for its definition.
bool is_for_callers(const pp_variable& variable, const Records& records) {
  const bool is_extern = variable.is_extern != 0;
  return is_identifier(variable.name) && (is_extern || variable.is_const == 0) &&
         (is_extern || variable.record == nullptr || records.has(variable.record));
}

}  // namespace

void add_variables(const std::vector<CheckedFunction>& functions, const std::string& stem,
                   Names& names, Records& records, Text& text) {
  std::set<std::string> seen;
  for (const CheckedFunction& function : functions) {
    for (size_t index = 0; index < pp_function_count_variables(function.handle); ++index) {
      const auto variable = query<pp_variable>(pp_function_get_variable, function.handle, index);
      const std::string name = variable.name;
      if (!is_for_callers(variable, records) || !seen.insert(name).second) {
        continue;
      }
      text.c += "\n/* ---- The variable " + name + " ---- */\n";
      if (variable.kind == PP_VARIABLE_SCALAR) {
        const std::string setter = names.take(stem + "_set_" + name);
        add_scalar(variable, setter, names.take(stem + "_get_" + name), text);
      } else {
        const Spelling type = variable.record != nullptr ? records.spell(variable.record, name)
                                                         : spell(variable.type);
        add_array(variable, type, names.take(stem + "_bind_" + name), text);
      }
    }
  }
}

}  // namespace pp::apps
