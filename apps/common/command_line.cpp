#include "common/command_line.hpp"

#include <CLI/CLI.hpp>
#include <sstream>

#include "common/tool.hpp"

namespace pp::apps {

struct CommandLine::Parser : CLI::App {
  using CLI::App::App;
};

CommandLine::CommandLine(const std::string& tool, const std::string& summary,
                         const std::string& footer)
    : parser_(std::make_unique<Parser>(summary, tool)) {
  parser_->footer(footer);
  parser_->set_version_flag("--version", tool + " " PP_RELEASE);
}

CommandLine::~CommandLine() = default;

void CommandLine::add_flag(const std::string& name, bool& value, const std::string& help) {
  parser_->add_flag(name, value, help);
}

void CommandLine::add_option(const std::string& name, const std::string& placeholder,
                             std::string& value, const std::string& help) {
  parser_->add_option(name, value, help)->option_text(placeholder);
}

void CommandLine::add_choice(const std::string& name, const std::vector<std::string>& choices,
                             std::string& value, const std::string& help) {
  const CLI::IsMember is_choice(choices);
  parser_->add_option(name, value, help)
      ->option_text(is_choice.get_description())
      ->check(is_choice);
}

void CommandLine::add_repeatable(const std::string& name, const std::string& placeholder,
                                 std::vector<std::string>& values, const std::string& help) {
  parser_->add_option(name, values, help)->option_text(placeholder)->allow_extra_args(false);
}

void CommandLine::add_required(const std::string& name, std::string& value,
                               const std::string& help) {
  parser_->add_option(name, value, help)->type_name("")->required();
}

void CommandLine::add_optional(const std::string& name, std::string& value,
                               const std::string& help) {
  parser_->add_option(name, value, help)->type_name("");
}

void CommandLine::add_remaining(const std::string& name, std::vector<std::string>& values,
                                const std::string& help) {
  parser_->add_option(name, values, help)->type_name("");
}

bool CommandLine::parse(int argc, const char* const* argv) {
  try {
    parser_->parse(argc, argv);
    return true;
  } catch (const CLI::Success& request) {
    std::ostringstream answer;
    parser_->exit(request, answer);
    print(answer.str());
    return false;
  } catch (const CLI::ParseError& error) {
    throw UsageError(std::string(error.what()) + "; see '" + parser_->get_name() + " --help'");
  }
}

}  // namespace pp::apps
