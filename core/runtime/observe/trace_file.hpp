// The file behind PP_TRACE. Every write ends with the closing brackets, which the next overwrites,
// so the file is valid JSON however the process ends.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "observe/span.hpp"
#include "support/descriptor.hpp"

namespace pp::runtime {

class TraceFile {
 public:
  // All of a process's contexts that name one file add to it, together or one after another. A
  // forked child, or a process that finds the file in use, writes to `path`.PID instead.
  static std::shared_ptr<TraceFile> open(const std::string& path);
  // The time from which all of them count.
  static int64_t origin_ns();

  TraceFile(std::string path, Descriptor file);
  TraceFile(const TraceFile&) = delete;
  TraceFile& operator=(const TraceFile&) = delete;
  ~TraceFile();

  // By a fork, so that it is the parent's to write.
  bool is_inherited() const { return is_inherited_; }

  void append(std::string_view record);

 private:
  struct Registry;
  static Registry& registry();
  static std::shared_ptr<TraceFile> try_open(const std::string& path);

  bool write_pending();
  void flush();

  const std::string path_;
  const Descriptor file_;
  std::string pending_;
  off_t end_ = 0;  // of the last record written
  Clock::time_point flushed_ = Clock::now();
  bool is_inherited_ = false;
  bool has_failed_ = false;
};

}  // namespace pp::runtime
