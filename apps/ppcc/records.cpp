#include "records.hpp"

#include <perfport/call.h>

#include <stdexcept>

#include "c_text.hpp"
#include "common/handles.hpp"
#include "common/tool.hpp"

namespace pp::apps {
namespace {

pp_record_info info_of(const pp_record* record) {
  return query<pp_record_info>(pp_record_get_info, record);
}

// "body", for "struct body".
std::string short_name(const std::string& name) {
  return name.substr(name.rfind(' ') + 1);
}

size_t size_of(pp_type type) {
  constexpr size_t kSizes[] = {0, 1, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8};
  return kSizes[type];
}

// Inner structs are reached through their members, since their types may have no names.
std::string check_members(const std::string& whole, const pp_record* record,
                          const std::string& prefix, size_t base) {
  std::string text;
  for (size_t index = 0; index < info_of(record).member_count; ++index) {
    const auto member = query<pp_member>(pp_record_get_member, record, index);
    const size_t offset = base + member.offset;
    std::string path = prefix + member.name;
    size_t size = member.record != nullptr ? info_of(member.record).size : size_of(member.type);
    for (size_t axis = 0; axis < member.rank; ++axis) {
      size *= static_cast<size_t>(member.extents[axis]);
    }
    const auto check = [&](const char* macro, const std::string& last) {
      text += macro + ("(" + whole) + ", " + path + ", " + last + ");\n";
    };
    if (*member.name != '\0') {
      check("PP_CHECK_MEMBER_", std::to_string(offset) + ", " + std::to_string(size));
    }
    for (size_t axis = 0; axis < member.rank; ++axis) {
      path += "[0]";
    }
    if (member.record != nullptr) {
      text += check_members(whole, member.record, *member.name != '\0' ? path + "." : path, offset);
    } else {
      const bool is_floating = member.type == PP_TYPE_F32 || member.type == PP_TYPE_F64;
      check("PP_CHECK_NUMBER_",
            std::to_string(size_of(member.type)) + (is_floating ? ", 1" : ", 0"));
    }
  }
  return text;
}

}  // namespace

Spelling Records::spell(const pp_record* record, const std::string& user) {
  const pp_record_info info = info_of(record);
  const std::string type = info.name;
  const std::string name = short_name(type);
  if (!is_identifier(name)) {
    throw std::runtime_error("a header cannot name the type of " + quote(user) +
                             "; give the struct a tag or a typedef");
  }
  const auto [known, is_new] = layouts_.try_emplace(name, pp_layout_of_(record));
  if (known->second != pp_layout_of_(record)) {
    throw std::runtime_error("a header cannot take two different structs called " + quote(name) +
                             "; rename that of " + quote(user));
  }
  if (is_new) {
    const std::string guard = "PP_HAS_STRUCT_" + name + '_';  // Several headers may take it.
    text_ += "\n/* ---- " + type + ": define it before including this header ---- */\n\n" +
             "PP_CHECK_SIZE_(" + type + ", " + std::to_string(info.size) + ");\n" +
             check_members(type, record, "", 0) + "#ifndef " + guard + "\n#define " + guard +
             "\nPP_DEFINE_STRUCT_(" + type + ", " + name + ")\n#endif\n";
  }
  return {.c = "pp_struct_" + name, .code = "PP_TYPE_RECORD", .suffix = "struct_" + name};
}

bool Records::has(const pp_record* record) const {
  const auto known = layouts_.find(short_name(info_of(record).name));
  return known != layouts_.end() && known->second == pp_layout_of_(record);
}

std::string layout_literal(const pp_record* record) {
  return "UINT64_C(" + std::to_string(pp_layout_of_(record)) + ")";
}

}  // namespace pp::apps
