// The part of CLI11 that the tools use, so that its headers are compiled once.
#pragma once

#include <memory>
#include <string>
#include <vector>

namespace pp::apps {

class CommandLine {
 public:
  CommandLine(const std::string& tool, const std::string& summary, const std::string& footer = "");
  ~CommandLine();

  // Each binds a variable that `parse` fills. Options and positionals may be mixed in any order.
  void add_flag(const std::string& name, bool& value, const std::string& help);
  void add_option(const std::string& name, const std::string& placeholder, std::string& value,
                  const std::string& help);
  void add_choice(const std::string& name, const std::vector<std::string>& choices,
                  std::string& value, const std::string& help);
  void add_repeatable(const std::string& name, const std::string& placeholder,
                      std::vector<std::string>& values, const std::string& help);
  void add_required(const std::string& name, std::string& value, const std::string& help);
  void add_optional(const std::string& name, std::string& value, const std::string& help);
  void add_remaining(const std::string& name, std::vector<std::string>& values,
                     const std::string& help);

  // False if it answered --help or --version, leaving nothing to do. Throws UsageError.
  bool parse(int argc, const char* const* argv);

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace pp::apps
