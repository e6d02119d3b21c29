// A loaded file, its variables, and the host arrays that those point into.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "operands.hpp"
#include "report/page.hpp"

namespace pp::python {

struct ModuleOptions {
  std::vector<std::string> paths;
  std::optional<std::string> text;  // in place of the first file's
  std::vector<std::string> defines;
  std::vector<std::string> include_dirs;
  pp_fp_mode fp = PP_FP_DEFAULT;
  std::optional<std::string> device;
};

class Module {
 public:
  explicit Module(const ModuleOptions& options);

  pp_module* get() const { return handle_.get(); }
  const std::optional<std::string>& device() const { return device_; }
  const std::vector<apps::page::SourceFile>& sources() const { return sources_; }
  nb::list function_names() const;

  // These raise KeyError if there is none.
  nb::object get_variable(const std::string& name);
  void set_variable(const std::string& name, nb::handle object);
  void reset_variable(const std::string& name);

  // A call that uses variables claims these too.
  void add_extents(std::vector<Extent>& extents) const;

  // C may keep an argument in this pointer, and use it in a later call.
  void watch(const std::string& pointer) { watched_.insert(pointer); }

  // Holds the host arrays that the watched variables now point into, and no others. Under a claim.
  void keep_reachable(const Operands& operands);

 private:
  using Targets = std::map<std::string, Extent>;

  pp_variable find_variable(const std::string& name) const;
  Claim claim_variables() const;
  void bind(const Subject& subject, const pp_variable& variable, nb::handle object);
  void store(const std::string& name, const pp_value* value);
  nb::object to_array(const pp_variable& variable, const pp_value& value) const;
  // Of the watched variables that point into memory. Nothing if one of them cannot be read.
  std::optional<Targets> find_targets() const;
  std::string drop_if_read_only(const std::string& name, const Extent& target,
                                const Operands& operands);

  std::optional<std::string> device_;
  std::vector<apps::page::SourceFile> sources_;
  std::set<std::string> watched_;
  std::vector<std::shared_ptr<const ForeignArray>> kept_;
  Targets targets_;      // of the variables whose memory Python may also reach
  apps::Module handle_;  // last, so that it goes before the memory that it refers to
};

}  // namespace pp::python
