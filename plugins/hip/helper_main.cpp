// pp-hiprtc. helper.hpp says what it is for and how it answers.
#include <dlfcn.h>
#include <hip/hiprtc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <iostream>
#include <iterator>
#include <perfport/sdk/backend.hpp>

#include "helper.hpp"
#include "library.hpp"

namespace pp::hip {
namespace {

constexpr int kDefaultTimeout = 300;

Library find_hiprtc() {
  try {
    return Library::compiler(Library::runtime());
  } catch (const sdk::Error& error) {
    const std::string advice = error.remedy().empty() ? "" : "; " + error.remedy();
    throw sdk::Error(PP_ERROR_NOT_FOUND, error.what() + advice);
  }
}

// It is never destroyed: the process ends instead.
class Program {
 public:
  explicit Program(const std::string& source) {
    const decltype(&hiprtcCreateProgram) create = hiprtc_["hiprtcCreateProgram"];
    check(create(&handle_, source.c_str(), "kernel.hip", 0, nullptr, nullptr));
  }

  std::string compile(std::vector<const char*> options) const {
    const decltype(&hiprtcCompileProgram) run = hiprtc_["hiprtcCompileProgram"];
    const hiprtcResult result = run(handle_, static_cast<int>(options.size()), options.data());
    if (result != HIPRTC_SUCCESS) {
      const std::string log = fetch(hiprtc_["hiprtcGetProgramLogSize"], "hiprtcGetProgramLog");
      check(result, ":\n" + log.substr(0, log.find('\0')));
    }
    return fetch(hiprtc_["hiprtcGetCodeSize"], "hiprtcGetCode");
  }

 private:
  void check(hiprtcResult result, const std::string& details = {}) const {
    if (result != HIPRTC_SUCCESS) {
      const decltype(&hiprtcGetErrorString) text = hiprtc_["hiprtcGetErrorString"];
      throw sdk::Error(PP_ERROR_COMPILE,
                       std::string("hiprtc failed (") + text(result) + ')' + details);
    }
  }

  std::string fetch(decltype(&hiprtcGetCodeSize) measure, const char* getter) const {
    size_t size = 0;
    check(measure(handle_, &size));
    std::string bytes(size, '\0');
    const decltype(&hiprtcGetCode) get = hiprtc_[getter];
    check(bytes.empty() ? HIPRTC_SUCCESS : get(handle_, bytes.data()));
    return bytes;
  }

  Library hiprtc_ = find_hiprtc();
  hiprtcProgram handle_ = nullptr;
};

std::string serve(std::string_view command, const std::vector<const char*>& arguments) {
  if (command == "compile") {
    return Program({std::istreambuf_iterator<char>(std::cin), {}}).compile(arguments);
  }
  if (command == "rehearse") {
    dlopen(arguments.at(0), RTLD_NOW);
    const Program loads_llvm(";");
    return "";
  }
  // hiprtcVersion gives 9.0 in every release.
  return "hiprtc " + find_hiprtc().file().string();
}

// The deadline holds even if the parent has gone, or had the signal blocked or ignored.
void limit_self() {
  const rlimit no_core_file{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_file);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  std::signal(SIGALRM, SIG_DFL);
  std::signal(SIGCHLD, SIG_DFL);
  const char* chosen = std::getenv(kTimeoutVariable);
  const int seconds = chosen != nullptr ? std::atoi(chosen) : 0;
  alarm(seconds > 0 ? seconds : kDefaultTimeout);
}

}  // namespace
}  // namespace pp::hip

int main(int argc, char** argv) {
  using namespace pp::hip;
  if (argc < 2 || lseek(STDOUT_FILENO, 0, SEEK_CUR) != 0) {
    std::fputs("pp-hiprtc is a helper of perfport's hip plugin; run ppcc instead\n", stderr);
    return 2;
  }
  limit_self();
  // Whatever ROCm prints belongs in the log.
  const int output = dup(STDOUT_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);

  char verdict = kAnswered;
  std::string answer;
  try {
    answer = serve(argv[1], {argv + 2, argv + argc});
  } catch (const pp::sdk::Error& error) {
    verdict = static_cast<char>(kAnswered + error.status());
    answer = error.what();
  }
  const bool sent = pwrite(output, answer.data(), answer.size(), 1) == std::ssize(answer) &&
                    pwrite(output, &verdict, 1, 0) == 1;
  _exit(sent ? 0 : 1);  // ROCm's exit handlers can crash or hang too
}
