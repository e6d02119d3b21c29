#include "printing.hpp"

#include <cstdio>

namespace pp::apps {

Printing::~Printing() {
  for (const int32_t stream : {1, 2}) {
    if (is_line_open_[stream - 1]) {
      progress_.write(stream == 1 ? stdout : stderr, "\n");
    }
  }
  std::fflush(stdout);
}

void Printing::attach(pp_call_desc& call) {
  call.output = [](void* user, int32_t stream, const char* text, size_t size) {
    static_cast<Printing*>(user)->take(stream, {text, size});
  };
  call.output_user = this;
}

void Printing::begin_call(bool may_show) {
  is_shown_ = may_show && !has_shown_;
  has_shown_ = has_shown_ || is_shown_;
  text_.clear();
}

void Printing::take(int32_t stream, std::string_view text) {
  if (keeps_text_) {
    text_ += text;
  }
  if (is_shown_ && !text.empty()) {
    is_line_open_[stream == 2 ? 1 : 0] = text.back() != '\n';
    progress_.write(stream == 2 ? stderr : stdout, text);
  }
}

}  // namespace pp::apps
