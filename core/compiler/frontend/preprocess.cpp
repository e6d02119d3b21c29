// The only user of Boost.Wave, which is slow to compile. Wave sees cleaned text, under names that
// are just the files' numbers, so neither odd bytes nor odd paths ever reach it.
#include "frontend/preprocess.hpp"

#include <boost/wave.hpp>
#include <boost/wave/cpplexer/cpp_lex_iterator.hpp>
#include <boost/wave/cpplexer/cpp_lex_token.hpp>
#include <map>
#include <mutex>

#include "frontend/condition.hpp"
#include "frontend/limits.hpp"
#include "frontend/macro_trace.hpp"
#include "frontend/source_set.hpp"

namespace pp::compiler::frontend {
namespace {

namespace wave = boost::wave;

using WaveToken = wave::cpplexer::lex_token<>;
using WavePosition = WaveToken::position_type;
using Lexer = wave::cpplexer::lex_iterator<WaveToken>;

constexpr int kOptions = wave::support_option_prefer_pp_numbers |
                         wave::support_option_no_character_validation |
                         wave::support_option_single_line;
constexpr auto kLanguage = static_cast<wave::language_support>(wave::support_c99 | kOptions);
// Like gcc's C, and unlike C99, this lets a macro's variable arguments be left out.
constexpr auto kMacroRules = static_cast<wave::language_support>(wave::support_cpp2a | kOptions);

std::string wave_name(size_t file) {
  return cat('/', file);
}

size_t file_number(const char* name) {
  return name[0] == '/' ? std::strtoul(name + 1, nullptr, 10) : SourceSet::kPrelude;
}

// A position is all that Wave's tokens can carry, so the upper half of a column holds a trace.
constexpr int kTraceShift = 32;

TextPlace place_of(const WavePosition& at) {
  return {file_number(at.get_file().c_str()), at.get_line(),
          static_cast<uint32_t>(at.get_column())};
}

TokenKind kind_of(const std::string& text) {
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  if (is_digit(text[0]) || (text[0] == '.' && is_digit(text[1]))) {
    return TokenKind::Number;
  }
  if (text.size() > 1 && (text.back() == '"' || text.back() == '\'')) {
    return text.back() == '"' ? TokenKind::String : TokenKind::Character;
  }
  const char lower = static_cast<char>(text[0] | ' ');
  const bool is_word = (lower >= 'a' && lower <= 'z') || text[0] == '_' || text[0] == '$';
  return is_word ? TokenKind::Word : TokenKind::Punctuator;
}

bool is_blank(const std::string& text) {
  return text.empty() || text[0] == ' ' || text[0] == '\n';
}

const char* advice_for(const wave::cpp_exception& error) {
  switch (error.get_errorcode()) {
  case wave::preprocess_exception::too_few_macroarguments:
  case wave::preprocess_exception::too_many_macroarguments:
    return "give one for each parameter, and put parentheses around any that holds a comma";
  case wave::preprocess_exception::improperly_terminated_macro:
    return "close the macro's parentheses";
  case wave::preprocess_exception::missing_matching_if:
    return "add the #if, or remove this line";
  case wave::preprocess_exception::missing_matching_endif:
    return "add the #endif";
  case wave::preprocess_exception::invalid_concat:
    return "remove the ##";
  default:
    return "correct the directive, or remove it";
  }
}

const char* advice_for(const wave::cpplexer::lexing_exception&) {
  return "type the line again";
}

// Wave calls these by name.
class Hooks : public wave::context_policies::default_preprocessing_hooks {
 public:
  explicit Hooks(SourceSet& sources) : sources_(&sources), trace_(sources) {}

  Position locate(const WavePosition& at) const {
    return trace_.position(place_of(at), at.get_column() >> kTraceShift);
  }

  Position directive() const { return locate(directive_); }

  const std::string& open(size_t file) {
    sources_->charge(file, locate(directive_));
    return (*sources_)[file].text();
  }

  template <typename Context>
  bool locate_include_file(Context& context, std::string& name, bool is_angled, const char*,
                           std::string& folder, std::string& found) {
    if (context.get_iteration_depth() > kMaxIncludeDepth) {
      throw SourceError(locate(directive_),
                        cat("#include is nested deeper than the limit of ", kMaxIncludeDepth,
                            " files; give the header an include guard"));
    }
    const size_t includer = file_number(directive_.get_file().c_str());
    name = (*sources_)[includer].as_written(directive_.get_line(), name);
    const std::optional<size_t> file =
        sources_->find(name, is_angled, includer, locate(directive_));
    if (!file && !in_condition_) {  // There, it is __has_include that asks.
      throw SourceError(locate(directive_), cat("cannot find the header '", name,
                                                "'; name the folder that holds it with -I"));
    }
    found = wave_name(file.value_or(0));
    folder = found;
    return file.has_value();
  }

  template <typename Context>
  bool found_directive(const Context&, const WaveToken& directive) {
    directive_ = directive.get_position();
    const wave::token_id id = directive;
    in_condition_ = id == wave::T_PP_IF || id == wave::T_PP_ELIF;
    return false;
  }

  template <typename Context, typename Tokens>
  bool evaluated_conditional_expression(const Context&, const WaveToken&, const Tokens&, bool) {
    in_condition_ = false;
    return false;
  }

  template <typename Context, typename Tokens, typename Iterator>
  bool expanding_function_like_macro(const Context&, const WaveToken& name,
                                     const std::vector<WaveToken>&, const Tokens& definition,
                                     const WaveToken& call, const std::vector<Tokens>& arguments,
                                     const Iterator&, const Iterator&) {
    std::map<unsigned, size_t> uses;
    size_t copies = 1;
    for (const WaveToken& token : definition) {
      const unsigned id = static_cast<wave::token_id>(token);
      if ((id & wave::TokenTypeMask) ==
          (unsigned{wave::ParameterTokenType} & wave::TokenTypeMask)) {
        copies = std::max(copies, ++uses[id]);
      }
    }
    size_t count = definition.size();
    for (const Tokens& argument : arguments) {
      count += copies * argument.size();
    }
    enter_macro(name, call, count, copies);
    return false;
  }

  template <typename Context, typename Tokens>
  bool expanding_object_like_macro(const Context&, const WaveToken& name, const Tokens& definition,
                                   const WaveToken& call) {
    enter_macro(name, call, definition.size(), 1);
    return false;
  }

  template <typename Context, typename Tokens>
  void expanded_macro(const Context&, const Tokens& result) {
    copies_.back() = 1;
    for (const WaveToken& token : result) {
      charge(token.get_value().size() / 8);  // Pasting can double a token's length.
    }
  }

  template <typename Context, typename Tokens>
  void rescanned_macro(const Context& context, const Tokens& result) {
    // Wave recurses when a macro gives just the name of another, as in A(1)(2)(3).
    if (result.size() == 1 && context.is_defined_macro(result.front().get_value())) {
      NestingGuard::check(++handovers_, kMaxMacroHandovers, locate(use_));
    }
    copies_.pop_back();
    if (!copies_.empty()) {
      charge(result.size() * copies_.back());
      return;
    }
    // Wave offers no other moment at which the tokens of one use are known. They are not const.
    const TextPlace use = place_of(use_);
    for (WaveToken& token : const_cast<Tokens&>(result)) {
      const TextPlace at = place_of(token.get_position());
      const bool is_argument =
          at.file == use.file && std::pair(at.line, at.column) > std::pair(use.line, use.column);
      if (!is_argument) {
        const bool is_space = IS_CATEGORY(token, wave::WhiteSpaceTokenType);
        const size_t trace = is_space ? MacroTrace::kUntraced : trace_.trace(at);
        token.set_position(
            WavePosition(use_.get_file(), use.line, use.column | (trace << kTraceShift)));
      }
    }
  }

  template <typename Context, typename Tokens>
  bool found_error_directive(const Context&, const Tokens&) {
    const SourceText& file = (*sources_)[file_number(directive_.get_file().c_str())];
    throw SourceError(locate(directive_), file.error_at(directive_.get_line()));
  }

  void note_output() { handovers_ = 0; }

  // Where to report an error that Wave places at `at`.
  Position blame(const WavePosition& at) const { return locate(copies_.empty() ? at : use_); }

 private:
  void enter_macro(const WaveToken& name, const WaveToken& call, size_t tokens, size_t copies) {
    if (copies_.empty()) {
      use_ = call.get_position();
      trace_.begin_use();
    }
    trace_.expand(name.get_value().c_str(), place_of(name.get_position()),
                  place_of(call.get_position()));
    copies_.push_back(copies);
    if (copies_.size() > kMaxMacroDepth) {
      throw SourceError(locate(use_), cat("macros are nested deeper than the limit of ",
                                          kMaxMacroDepth, " levels; use functions"));
    }
    charge(tokens + 1);
  }

  void charge(size_t tokens) {
    macro_tokens_ += tokens;
    if (macro_tokens_ > kMaxMacroTokens) {
      throw SourceError(locate(use_), cat("macro expansion exceeds the limit of ", kMaxMacroTokens,
                                          " tokens; use functions and loops"));
    }
  }

  SourceSet* sources_;
  MacroTrace trace_;
  WavePosition directive_;  // the latest
  WavePosition use_;        // of the outermost macro being expanded
  // For each macro being expanded, how often it may repeat what expands inside it. The cost is
  // thus known before Wave pays it.
  std::vector<size_t> copies_;
  size_t macro_tokens_ = 0;
  size_t handovers_ = 0;
  bool in_condition_ = false;
};

struct LoadFromSourceSet {
  template <typename File>
  struct inner {
    template <typename At>
    static void init_iterators(File& file, const At&, wave::language_support) {
      const std::string& text = file.ctx.get_hooks().open(file_number(file.filename.c_str()));
      file.first = Lexer(text.begin(), text.end(), At(file.filename), kLanguage);
      file.last = Lexer();
    }
  };
};

using WaveContext = wave::context<std::string::const_iterator, Lexer, LoadFromSourceSet, Hooks>;

// Those of the Preprocessor that is running, for where Wave passes no context.
const Hooks* running_hooks = nullptr;

}  // namespace
}  // namespace pp::compiler::frontend

// Wave's own evaluator gets types and precedences wrong, and can trap. Wave asks only about
// conditions that count, so its flag, which would hide the errors of an #elif, is ignored.
template <>
bool boost::wave::grammars::expression_grammar_gen<pp::compiler::frontend::WaveToken>::evaluate(
    const token_sequence_type::const_iterator& first,
    const token_sequence_type::const_iterator& last, const token_type::position_type&, bool,
    value_error&) {
  namespace frontend = pp::compiler::frontend;
  std::vector<frontend::Token> tokens;
  for (auto at = first; at != last; ++at) {
    const std::string text = at->get_value().c_str();
    if (!frontend::is_blank(text)) {
      tokens.push_back({frontend::kind_of(text), text, {}});
    }
  }
  return frontend::evaluate_condition(tokens, frontend::running_hooks->directive());
}

// With gcc, the last definition of a macro holds, and real code relies on that. Wave has no hook
// for it, and would keep the first.
template <>
bool pp::compiler::frontend::WaveContext::add_macro_definition(const token_type& name,
                                                               bool has_params,
                                                               std::vector<token_type>& parameters,
                                                               token_sequence_type& definition,
                                                               bool is_predefined) {
  if (is_defined_macro(name.get_value())) {
    macros.remove_macro(name.get_value(), name.get_position());
  }
  return macros.add_macro(name, has_params, parameters, definition, is_predefined);
}

namespace pp::compiler::frontend {
namespace {

class Preprocessor : WaveContext {
 public:
  explicit Preprocessor(SourceSet& sources)
      : WaveContext(sources[SourceSet::kPrelude].text().begin(),
                    sources[SourceSet::kPrelude].text().end(),
                    wave_name(SourceSet::kPrelude).c_str(), Hooks(sources)) {
    set_language(kLanguage);
    set_language(kMacroRules, /*reset_macros=*/false);
    running_hooks = &get_hooks();
    // Growing by steps would touch twice the memory. Few files have more tokens than this.
    tokens_.reserve(sources[SourceSet::kMain].text().size() / 2);
  }
  ~Preprocessor() { running_hooks = nullptr; }

  std::vector<Token> run() {
    try {
      for (auto at = begin(), stop = end(); at != stop; ++at) {
        add(*at, get_hooks().locate(at->get_position()));
        get_hooks().note_output();
        expand_pragma_operator();
      }
    } catch (const wave::cpp_exception& error) {
      if (error.get_errorcode() == wave::preprocess_exception::unbalanced_if_endif) {
        throw SourceError(get_hooks().directive(), "an #if in this file has no #endif; add one");
      }
      fail(error);
    } catch (const wave::cpplexer::lexing_exception& error) {
      fail(error);
    }
    return std::move(tokens_);
  }

 private:
  template <typename Exception>
  [[noreturn]] void fail(const Exception& error) {
    std::string_view message = error.description();
    message.remove_prefix(message.find(": ") + 2);  // Wave's idea of the severity
    const WavePosition at(error.file_name(), error.line_no(), error.column_no());
    throw SourceError(get_hooks().blame(at),
                      cat(message.substr(0, message.find('\n')), "; ", advice_for(error)));
  }

  void add(const WaveToken& token, const Position& position) {
    const std::string text = token.get_value().c_str();
    if (is_blank(text)) {
      return;
    }
    if (text == kOmpMark || text == kAccMark || text == kPackMark) {
      tokens_.push_back({TokenKind::PragmaBegin, text.substr(kMarkPrefix.size()), position});
    } else if (text == kEndMark) {
      tokens_.push_back({TokenKind::PragmaEnd, "", position});
    } else if (is_among(text, "<: :> <% %>")) {
      const char* bracket = text == "<:" ? "[" : text == ":>" ? "]" : text == "<%" ? "{" : "}";
      tokens_.push_back({TokenKind::Punctuator, bracket, position});
    } else if (continues_hex_float(text)) {
      tokens_.back().text += text;
    } else {
      tokens_.push_back({kind_of(text), text, position});
    }
  }

  // Wave ends a number such as 0x1p-3 at the sign.
  bool continues_hex_float(const std::string& text) const {
    if (tokens_.empty() || tokens_.back().kind != TokenKind::Number) {
      return false;
    }
    const char tail = tokens_.back().text.back();
    return tail == '+' || tail == '-' ? kind_of(text) == TokenKind::Number
                                      : (tail == 'p' || tail == 'P') && is_among(text, "+ -");
  }

  // Carries out a `_Pragma("...")` that the tokens end with.
  void expand_pragma_operator() {
    const size_t count = tokens_.size();
    if (count < 4 || tokens_[count - 4].text != kPragmaOperator) {
      return;
    }
    const Position position = tokens_[count - 4].position;
    const Token literal = tokens_[count - 2];
    if (tokens_[count - 3].text != "(" || literal.kind != TokenKind::String ||
        tokens_[count - 1].text != ")") {
      throw SourceError(
          position, "_Pragma takes one string literal in parentheses; write _Pragma(\"omp simd\")");
    }
    tokens_.resize(count - 4);
    std::string line = "#pragma ";
    for (size_t at = literal.text.find('"') + 1; at + 1 < literal.text.size(); at++) {
      at += literal.text[at] == '\\' ? 1 : 0;
      line += literal.text[at];
    }
    const SourceText pragma(*position.file, line);
    if (pragma.text().starts_with("#error")) {
      throw SourceError(position, "this _Pragma is not supported; remove it");
    }
    if (pragma.text().starts_with('#')) {
      return;
    }
    const Lexer lexer(pragma.text().begin(), pragma.text().end(), get_main_pos(), kLanguage);
    token_sequence_type written(lexer, Lexer());
    token_sequence_type expanded;
    auto start = written.begin();
    expand_whole_tokensequence(start, written.end(), expanded, false);
    for (const WaveToken& token : expanded) {
      add(token, position);
    }
  }

  std::vector<Token> tokens_;
};

}  // namespace

std::vector<Token> preprocess(SourceSet& sources) {
  // Wave's grammars and token pools are static.
  static std::mutex wave_mutex;
  const std::lock_guard lock(wave_mutex);
  std::vector<Token> tokens = Preprocessor(sources).run();
  tokens.push_back({TokenKind::End, "", sources[SourceSet::kMain].position(SIZE_MAX, 1)});
  return tokens;
}

}  // namespace pp::compiler::frontend
