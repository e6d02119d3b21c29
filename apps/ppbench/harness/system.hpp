// What the benchmarks need from the operating system. Failures are exceptions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "harness/sources.hpp"

namespace pp::bench {

// The cores that this process may run on, so that `taskset` sets the count for every side.
int core_count();

// Keeps the calling thread to the n-th of those cores, or lets it use them all again.
void bind_thread(int n);
void unbind_thread();

std::uint64_t peak_resident_bytes();

// Waits, for a bounded time, until every other thread of this process is asleep.
void wait_for_idle_threads();

// Runs a command with some NAME=VALUE settings added to the environment, and returns its output.
std::string run_process(std::vector<std::string> command, std::vector<std::string> settings = {});

// A child process that answers over a socket, which is its descriptor 3. What it prints goes to
// stderr. It must end when the socket is closed.
class Server {
 public:
  Server(std::vector<std::string> command, std::vector<std::string> settings);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  void send(std::span<const std::byte> bytes) const;
  void receive(std::span<std::byte> bytes) const;
  void send_line(const std::string& line) const;
  std::string receive_line() const;

 private:
  std::string program_;
  int socket_ = -1;
  int child_ = 0;
};

class TemporaryDirectory {
 public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  const std::filesystem::path& path() const { return path_; }
  // Puts a file there, and gives its path.
  std::string write(Source source) const;

 private:
  std::filesystem::path path_;
};

// A shared library. It is never unloaded, since it may have started threads.
class Library {
 public:
  // Opens the first candidate that loads.
  Library(std::initializer_list<std::string> candidates);

  // Converts to a pointer to any function.
  struct Symbol {
    void* address;

    template <typename Result, typename... Parameters>
    using Pointer = Result (*)(Parameters...);

    template <typename Result, typename... Parameters>
    operator Pointer<Result, Parameters...>() const {
      return reinterpret_cast<Pointer<Result, Parameters...>>(address);
    }
  };

  bool has(const std::string& name) const;
  Symbol operator[](const std::string& name) const;

 private:
  void* handle_ = nullptr;
};

}  // namespace pp::bench
