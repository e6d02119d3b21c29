#include "common/tool.hpp"

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <new>
#include <system_error>

#include "common/handles.hpp"

namespace pp::apps {
namespace {

void print_error(const char* tool, const char* message) {
  std::fprintf(stderr, "%s: error: ", tool);
  print_diagnostics(message);
}

}  // namespace

bool is_located(std::string_view message) {
  const std::string_view line = message.substr(0, message.find('\n'));
  const size_t end = line.find(": error: ");
  if (end == std::string_view::npos) {
    return false;
  }
  std::string_view position = line.substr(0, end);
  for (int numbers = 0; numbers < 2; ++numbers) {
    const size_t colon = position.find_last_not_of("0123456789");
    if (colon == std::string_view::npos || position[colon] != ':' || position.ends_with(':')) {
      return false;
    }
    position = position.substr(0, colon);
  }
  return true;
}

int run_tool(const char* name, const std::function<int()>& body) {
  // A closed pipe and a limit on file size become failed writes, which unwind and clean up.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return body();
  } catch (const UsageError& error) {
    print_error(name, error.what());
    return kExitUsage;
  } catch (const Error& error) {
    if (error.status() == PP_ERROR_SOURCE || is_located(error.what())) {
      print_diagnostics(error.what());
    } else {
      print_error(name, error.what());
    }
  } catch (const std::bad_alloc&) {
    print_error(name, "out of memory");
  } catch (const std::exception& error) {
    print_error(name, error.what());
  }
  return kExitFailed;
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
}

void print_diagnostics(std::string_view text) {
  if (text.empty()) {
    return;
  }
  std::fwrite(text.data(), 1, text.size(), stderr);
  if (!text.ends_with('\n')) {
    std::fputc('\n', stderr);
  }
}

std::string quote(std::string_view text) {
  return std::string("'").append(text).append("'");
}

}  // namespace pp::apps
