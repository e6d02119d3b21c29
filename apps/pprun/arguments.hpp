// From NAME=VALUE words to the arguments of a call, and the file-scope variables that it starts
// with.
#pragma once

#include <memory>
#include <optional>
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
  Arguments(pp_context* context, Crew& crew, pp_module* module, const std::string& function_name,
            const pp_function* function, const std::vector<Assignment>& assignments);

  // Throws UsageError unless `name` is an array parameter or a variable. Null for a variable, whose
  // shape is known only after the call.
  const Array* plan_to_read(const std::string& name) const;
  Array read(pp_context* context, const std::string& name) const;

  // The parameters and variables that a call may have changed, and that can be read.
  std::vector<std::string> results() const;

  const std::vector<std::string>& input_paths() const { return input_paths_; }

  // Fills the arrays, sets the variables, and gives the values to call with.
  std::vector<pp_value> load(pp_context* context, Progress& progress);

  // One for each of those values. They point into this.
  std::vector<pp_shape> shapes() const;
  std::vector<std::optional<Part>> parts() const;

  // Undoes what a call wrote.
  void restore();

 private:
  struct Argument {
    std::string name;
    pp_type public_type = PP_TYPE_VOID;
    ElementType type;
    bool is_scalar = false;
    bool is_pointer = false;
    bool is_written = false;
    bool is_variable = false;
    std::optional<Shape> shape;  // that it must have
    bool has_default = false;    // which `scalar` starts as

    Assignment assignment;            // empty until one is given
    std::vector<Assignment> members;  // NAME.MEMBER=VALUE
    pp_scalar scalar = {};
    std::shared_ptr<Array> array;  // shared with the arguments that name it by @

    bool is_alias() const { return assignment.value.starts_with('@'); }
    bool owns_array() const { return array && !is_alias(); }
    std::string subject() const;  // for messages
    std::string declaration() const;
    pp_value value() const;
  };

  const Argument* find(const std::string& name) const;
  Argument* find_or_add(const std::string& name);
  [[noreturn]] void refuse_name(const std::string& name) const;
  std::string signature() const;
  void assign(const std::vector<Assignment>& assignments);
  void check_memory() const;
  ArraySource open_source(pp_context* context, const Argument& argument);
  void open_array(pp_context* context, Argument& argument);
  void resolve_alias(Argument& argument);
  void set_variables() const;

  Crew& crew_;
  pp_module* module_;
  const pp_function* function_;
  std::string function_name_;
  std::vector<Argument> arguments_;  // the parameters, and then the variables that are set
  std::vector<std::string> input_paths_;
};

}  // namespace pp::apps
