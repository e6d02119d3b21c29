// The structs that a generated header takes. The application defines them, and the header checks
// that it lays them out as the module does.
#pragma once

#include <map>

#include "spelling.hpp"

namespace pp::apps {

class Records {
 public:
  // Adds the struct, if it is new. `user` names a parameter or variable of that type, for errors.
  Spelling spell(const pp_record* record, const std::string& user);

  bool has(const pp_record* record) const;

  // The checks and the array types of all that were added.
  const std::string& text() const { return text_; }

 private:
  std::map<std::string, uint64_t> layouts_;  // by tag or typedef name
  std::string text_;
};

// The struct's layout as a constant, which a module's can be compared with at run time.
std::string layout_literal(const pp_record* record);

}  // namespace pp::apps
