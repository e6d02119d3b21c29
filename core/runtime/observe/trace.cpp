#include "observe/trace.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <map>

#include "device/device.hpp"
#include "observe/trace_file.hpp"

namespace pp::runtime {
namespace {

// In the order of their bits.
constexpr std::array kCategories{"launch",  "upload", "download", "eviction", "compile",
                                 "startup", "range",  "",         "",         "peer copy"};

// A queue's track poses as a thread, with an id that Linux gives to none.
uint64_t new_queue_track() {
  static std::atomic<uint64_t> next{1U << 23U};
  return next++;
}

// The bytes of the UTF-8 character that starts the text, or 0 if it is not well formed.
size_t character_size(std::string_view text) {
  constexpr std::array<uint32_t, 5> kLeast{0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<uint8_t>(text[0]);
  const auto size = static_cast<size_t>(std::countl_one(lead));
  if (size < 2 || size > 4 || size > text.size()) {
    return size == 0 ? 1 : 0;
  }
  uint32_t code = lead & (0x7FU >> size);
  for (const char next : text.substr(1, size - 1)) {
    if (std::countl_one(static_cast<uint8_t>(next)) != 1) {
      return 0;
    }
    code = code << 6U | (static_cast<uint8_t>(next) & 0x3FU);
  }
  const bool is_surrogate = code >= 0xD800 && code < 0xE000;
  return code >= kLeast.at(size) && code <= 0x10FFFF && !is_surrogate ? size : 0;
}

// A JSON library's printer would add 10 kB to this one.
void append_quoted(std::string& out, std::string_view text) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  out += '"';
  while (!text.empty()) {
    const size_t size = character_size(text);
    const auto lead = static_cast<uint8_t>(text[0]);
    if (size == 0) {
      out += "\\ufffd";
    } else if (lead < ' ' || lead == '"' || lead == '\\') {
      out.append("\\u00").append({kDigits[lead / 16], kDigits[lead % 16]});
    } else {
      out += text.substr(0, size);
    }
    text.remove_prefix(std::max<size_t>(size, 1));
  }
  out += '"';
}

// One line of the trace: members, and then those of its "args". Nothing depends on the locale.
class Record {
 public:
  void begin(const char* phase, uint64_t process, uint64_t track) {
    out_ = "{";
    text("ph", phase);
    count("pid", process);
    count("tid", track);
  }
  void begin_args() {
    start("args");
    out_ += '{';
  }
  std::string_view end() { return out_ += "}}"; }

  void text(const char* key, std::string_view value) {
    start(key);
    append_quoted(out_, value);
  }
  void count(const char* key, uint64_t value) { write(key, value); }
  // Left out if zero, which stands for unknown.
  void amount(const char* key, double value) {
    if (value != 0 && std::isfinite(value)) {
      write(key, value);
    }
  }
  void microseconds(const char* key, int64_t ns) {
    write(key, static_cast<double>(ns) / 1000, std::chars_format::fixed, 3);
  }

 private:
  void start(const char* key) {
    out_.append(out_.back() == '{' ? "\"" : ",\"").append(key).append("\":");
  }
  void write(const char* key, auto value, auto... format) {
    start(key);
    std::array<char, 32> digits{};
    out_.append(digits.begin(), std::to_chars(digits.begin(), digits.end(), value, format...).ptr);
  }

  std::string out_;
};

void add_details(Record& args, const pp_event& event) {
  if (event.device != nullptr) {
    args.text("device", static_cast<const Device*>(event.device)->id());
  }
  if (event.kind != PP_EVENT_LAUNCH) {
    args.amount("bytes", static_cast<double>(event.bytes));
    return;
  }
  args.text("variant", event.variant);
  args.amount("trial", event.is_trial);
  args.count("thread", event.thread);
  args.microseconds("queued_us", event.start_ns - event.enqueued_ns);
  args.amount("bytes", event.work.bytes);
  args.amount("operations", event.work.operations);
  args.amount("fp64_operations", event.work.fp64_operations);
  args.amount("bytes_moved", static_cast<double>(event.bytes));
  args.amount("registers", event.resources->registers);
  args.amount("shared_bytes", static_cast<double>(event.resources->shared_bytes));
  args.amount("spilled_bytes", static_cast<double>(event.resources->spilled_bytes));
  args.amount("occupancy", event.resources->occupancy);
}

class Trace {
 public:
  explicit Trace(const std::string& path) : path_(path), file_(TraceFile::open(path)) {}

  void add(const pp_event& event) {
    if (file_->is_inherited()) {
      *this = Trace(path_);
    }
    record_.begin("X", process_, track_of(event));
    record_.text("cat", kCategories.at(static_cast<size_t>(std::countr_zero(event.kind))));
    const char* verb = event.kind == PP_EVENT_COMPILE     ? "compile for "
                       : event.kind == PP_EVENT_PEER_COPY ? "copy from "
                                                          : "";
    record_.text("name", concat(verb, event.name));
    record_.microseconds("ts", event.start_ns - TraceFile::origin_ns());
    record_.microseconds("dur", event.duration_ns);
    record_.begin_args();
    add_details(record_, event);
    file_->append(record_.end());
  }

 private:
  uint64_t track_of(const pp_event& event) {
    const bool is_queued = (event.kind & (PP_EVENT_LAUNCH | PP_EVENT_PEER_COPY)) != 0;
    const auto* device = is_queued ? static_cast<Device*>(event.device) : nullptr;
    uint64_t& track = tracks_[{device, device != nullptr ? event.queue : event.thread}];
    if (track != 0) {
      return track;
    }
    std::string name;
    if (device != nullptr) {
      track = new_queue_track();
      name = concat(device->id(), " queue ", event.queue, " (", device->record().name, ")");
    } else {
      track = event.thread;
      std::array<char, 16> own{};
      pthread_getname_np(pthread_self(), own.data(), own.size());
      name = concat("host (", own.data(), ")");
    }
    record_.begin("M", process_, track);
    record_.text("name", "thread_name");
    record_.begin_args();
    record_.text("name", name);
    file_->append(record_.end());
    return track;
  }

  std::string path_;
  std::shared_ptr<TraceFile> file_;
  uint64_t process_ = static_cast<uint64_t>(getpid());
  std::map<std::pair<const Device*, uint64_t>, uint64_t> tracks_;  // by queue, or by thread
  Record record_;
};

}  // namespace

void subscribe_trace(Subscribers& subscribers, const std::string& path) {
  subscribers.add(kLastingEvents, [trace = Trace(std::filesystem::absolute(path))](
                                      const pp_event& event) mutable { trace.add(event); });
}

}  // namespace pp::runtime
