#include "suites/stencil/python_side.hpp"

#include <stdexcept>

namespace pp::bench::stencil {
namespace {

// baselines/stencils/peer.py describes the commands.
class PythonSide final : public Side {
 public:
  PythonSide(const std::string& interpreter, const std::string& package, const Case& job,
             const Inputs& inputs, const Device& device)
      : server_(command(interpreter, package, job, device), settings(device)) {
    server_.send_line("prepare");
    for (const std::span<const std::byte> input : inputs) {
      server_.send(input);
    }
    description_ = server_.receive_line();
  }

  std::string description() const override { return description_; }
  void reset() override { ask("reset"); }
  double call() override { return std::stod(ask("run")); }

  void read(std::size_t field, std::span<std::byte> values) override {
    server_.send_line("read " + std::to_string(field));
    server_.receive(values);
  }

 private:
  std::vector<std::string> command(const std::string& interpreter, const std::string& package,
                                   const Case& job, const Device& device) const {
    scripts_.write(embedded_source("baselines/stencils/peer.py"));
    std::vector<std::string> words = {
        interpreter,
        scripts_.write(embedded_source("baselines/stencils/with_" + package + ".py")),
        job.stencil.function,
        job.type == PP_TYPE_F32 ? "float32" : "float64",
        std::to_string(job.steps),
        device.cuda_ordinal ? "cuda:" + std::to_string(*device.cuda_ordinal) : "cpu",
        std::to_string(job.stencil.fields.size())};
    for (const long extent : job.shape()) {
      words.push_back(std::to_string(extent));
    }
    return words;
  }

  static std::vector<std::string> settings(const Device& device) {
    if (device.cuda_ordinal) {
      return {"XLA_PYTHON_CLIENT_PREALLOCATE=false"};
    }
    return {"OMP_NUM_THREADS=" + std::to_string(core_count()), "OMP_PROC_BIND=true"};
  }

  std::string ask(const std::string& line) const {
    server_.send_line(line);
    return server_.receive_line();
  }

  TemporaryDirectory scripts_;
  Server server_;
  std::string description_;
};

}  // namespace

Python::Python(const Run& run)
    : run_(run), interpreter_(run.settings.python.empty() ? "python3" : run.settings.python) {}

std::vector<std::string> Python::packages_for(const Case& job, const Device& device) {
  std::vector<std::string> packages;
  if (interpreter_ == "none") {
    return packages;
  }
  if (!device.is_cpu && job.kind == Kind::Systems) {
    packages = {"torch", "jax"};
  } else if (device.is_cpu && job.steps > 1 && !job.stencil.is_periodic) {
    packages = {"devito"};
  }
  std::erase_if(packages, [&](const std::string& package) {
    const auto [entry, is_new] = installed_.try_emplace(package);
    if (is_new) {
      run_.attempt("with " + package, [&] { installed_[package] = is_installed(package); });
    }
    if (is_new && !entry->second) {
      run_.report.add_note(package + " is left out: " + interpreter_ + " lacks it; see --python");
    }
    return !entry->second;
  });
  return packages;
}

std::unique_ptr<Side> Python::side(const std::string& package, const Case& job,
                                   const Inputs& inputs, const Device& device) const {
  return std::make_unique<PythonSide>(interpreter_, package, job, inputs, device);
}

bool Python::is_installed(const std::string& package) const {
  const std::string script =
      "import importlib.util; print(importlib.util.find_spec('" + package + "') is not None)";
  try {
    return run_process({interpreter_, "-c", script}).starts_with("True");
  } catch (const std::runtime_error&) {
    // Only a Python that the user named has to exist.
    if (!run_.settings.python.empty()) {
      throw;
    }
    return false;
  }
}

}  // namespace pp::bench::stencil
