// From NAME=VALUE words to the arguments of a call.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "array.hpp"
#include "progress.hpp"

namespace pp::apps {

struct Assignment {
  std::string name;
  std::string value;

  std::string text() const { return name + "=" + value; }
};

// `form`, such as "NAME=VALUE", is for the message.
Assignment parse_assignment(const std::string& word, const std::string& form);

class Arguments {
 public:
  // Checks all that can be checked without reading any array's elements.
  Arguments(const std::string& function_name, const pp_function* function,
            const std::vector<Assignment>& assignments);

  // Throws UsageError unless `name` is an array parameter.
  const Array& array(const std::string& name) const;

  const std::vector<std::string>& input_paths() const { return input_paths_; }

  // Fills the arrays, and gives the values to call with.
  std::vector<pp_value> load(pp_context* context, Progress& progress);

  // Undoes what a call wrote.
  void restore();

 private:
  struct Argument {
    pp_parameter parameter;
    Assignment assignment;  // empty until one is given
    pp_scalar scalar;
    std::shared_ptr<Array> array;  // shared with the arguments that name it by @

    bool is_alias() const { return assignment.value.starts_with('@'); }
  };

  size_t find(const std::string& name) const;
  std::string signature() const;
  void assign(const std::vector<Assignment>& assignments);
  void check_memory() const;
  void open_array(Argument& argument);
  void resolve_alias(Argument& argument);

  std::string function_name_;
  std::vector<Argument> arguments_;
  std::vector<std::string> input_paths_;
};

}  // namespace pp::apps
