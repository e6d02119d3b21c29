#include "ppinfo_run.hpp"

#include <nlohmann/json.hpp>

#include "support/files.hpp"

namespace pp::conformance {

using Json = nlohmann::json;

PpinfoRun::PpinfoRun(const std::vector<std::string>& arguments, std::vector<std::string> launcher) {
  launcher.insert(launcher.end(), {test::build_dir() / "bin/ppinfo", "--json"});
  launcher.insert(launcher.end(), arguments.begin(), arguments.end());
  static_cast<ProcessResult&>(*this) = test::run_process(launcher, "/");
}

std::string PpinfoRun::at(const std::string& pointer) const {
  const Json value = Json::parse(out).at(Json::json_pointer(pointer));
  return value.is_string() ? value.get<std::string>() : value.dump();
}

std::map<std::string, std::string> PpinfoRun::checks(const std::string& result) const {
  std::map<std::string, std::string> details;
  for (const Json& check : Json::parse(at("/devices/0/checks"))) {
    if (check.at("result").get<std::string>() == result) {
      details[check.at("name")] = check.at("detail");
    }
  }
  return details;
}

}  // namespace pp::conformance
