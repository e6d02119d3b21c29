// What the function prints. It appears once, however often the function is called.
#pragma once

#include <perfport/compiler.h>

#include <string>

#include "progress.hpp"

namespace pp::apps {

class Printing {
 public:
  explicit Printing(Progress& progress, bool keeps_text)
      : progress_(progress), keeps_text_(keeps_text) {}
  Printing(const Printing&) = delete;
  ~Printing();  // ends a line that the function left open, so that pprun's own start afresh

  void attach(pp_call_desc& call);

  // Before each call. The first for which `may_show` is set is the one that is shown.
  void begin_call(bool may_show);

  // Of the latest call, if text is kept.
  const std::string& text() const { return text_; }

 private:
  void take(int32_t stream, std::string_view text);

  Progress& progress_;
  bool keeps_text_;
  bool is_shown_ = false;
  bool has_shown_ = false;
  bool is_line_open_[2] = {};  // of standard output and standard error
  std::string text_;
};

}  // namespace pp::apps
