#include "bundle/bundle.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <charconv>
#include <nlohmann/json.hpp>

namespace pp::compiler {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Recipe::Dispatch, entry, group_size, groups)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Recipe, name, description, values, constants, scratch_bytes,
                                   dispatches)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Guards, independent_loops, nonempty_loops, checks_indices)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StoredVariant, choice, is_general, guards, recipe)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StoredNest, interface, variants)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Binary, function, plugin, dialect, target, shuffle_width, nests)

namespace {

using frontend::Token;
using frontend::TokenKind;
using Json = nlohmann::json;

// No C file starts with this byte.
constexpr std::string_view kMagic = "\x89perfport bundle ";
constexpr uint64_t kVersion = 1;

constexpr std::pair<TokenKind, char> kTokenLetters[] = {
    {TokenKind::Word, 'w'},      {TokenKind::Number, 'n'},     {TokenKind::Character, 'c'},
    {TokenKind::String, 's'},    {TokenKind::Punctuator, 'p'}, {TokenKind::PragmaBegin, '['},
    {TokenKind::PragmaEnd, ']'}, {TokenKind::End, '.'}};

uint64_t checksum(std::string_view bytes) {
  return XXH64(bytes.data(), bytes.size(), 0);
}

// Paths and literals need not be UTF-8, so they stand outside the JSON, like the binaries.
void add_string(std::string& strings, std::string_view text) {
  strings += cat(text.size(), ' ', text);
}

Json encode_tokens(const std::vector<Token>& tokens, std::string& strings) {
  std::vector<std::string> files;
  std::string kinds;
  std::vector<size_t> positions;
  for (const auto& [kind, text, position] : tokens) {
    const auto file = static_cast<size_t>(std::ranges::find(files, *position.file) - files.begin());
    if (file == files.size()) {
      files.push_back(*position.file);
    }
    kinds += std::ranges::find(kTokenLetters, kind, &std::pair<TokenKind, char>::first)->second;
    positions.insert(positions.end(), {file, position.line, position.column});
  }
  for (const std::string& file : files) {
    add_string(strings, file);
  }
  for (const Token& token : tokens) {
    add_string(strings, token.text);
  }
  return {{"files", files.size()}, {"kinds", kinds}, {"positions", positions}};
}

class Reader {
 public:
  Reader(std::string_view bytes, const std::string& name) : rest_(bytes), name_(name) {}

  Bundle read() {
    read_header();
    try {
      const Json manifest = Json::parse(take_string());
      Bundle bundle{.path = std::string(take_string()), .fp = manifest.at("fp")};
      require(bundle.fp >= PP_FP_EXACT && bundle.fp <= PP_FP_REORDER, "its mode is unknown");
      bundle.tokens = read_tokens(manifest.at("source"));
      manifest.at("binaries").get_to(bundle.binaries);
      for (Binary& binary : bundle.binaries) {
        binary.code = take_string();
        require(!binary.code.empty(), "a binary is empty");
      }
      return bundle;
    } catch (const Json::exception& error) {
      refuse(error.what());
    }
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    throw Error(PP_ERROR_INVALID_ARGUMENT,
                cat("the bundle '", name_, "' is damaged: ", cause,
                    "; copy it again as a binary file, or make it again with ppcc"));
  }

  void require(bool condition, std::string_view cause) const {
    if (!condition) {
      refuse(cause);
    }
  }

  uint64_t take_number() {
    uint64_t number = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), number);
    require(end != rest_.end(), "it is cut short");
    require(error == std::errc() && *end == ' ', "a number is missing");
    rest_.remove_prefix(end + 1 - rest_.begin());
    return number;
  }

  std::string_view take_string() {
    const uint64_t size = take_number();
    require(size <= rest_.size(), "it is cut short");
    const std::string_view text = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return text;
  }

  void read_header() {
    if (rest_.size() > kMaxBundleBytes) {
      throw Error(PP_ERROR_UNSUPPORTED, cat("the bundle '", name_, "' is larger than the limit of ",
                                            kMaxBundleBytes >> 20, " MiB"));
    }
    require(rest_.starts_with(kMagic), "its first bytes are wrong");
    rest_.remove_prefix(kMagic.size());
    const uint64_t version = take_number();
    if (version > kVersion) {
      throw Error(PP_ERROR_UNSUPPORTED,
                  cat("the bundle '", name_, "' has format version ", version, ", but perfport ",
                      PP_VERSION, " reads versions up to ", kVersion,
                      "; upgrade perfport, or make the bundle again with this release's ppcc"));
    }
    require(version != 0, "its version is 0");
    const uint64_t expected = take_number();
    const std::string_view content = take_string();
    require(rest_.empty(), "it is longer than it should be");
    require(checksum(content) == expected, "its checksum does not match");
    rest_ = content;
  }

  std::vector<Token> read_tokens(const Json& source) {
    std::vector<std::shared_ptr<const std::string>> files;
    for (size_t left = source.at("files"); left > 0; left--) {
      files.push_back(std::make_shared<const std::string>(take_string()));
    }
    const std::string kinds = source.at("kinds");
    const std::vector<uint32_t> positions = source.at("positions");
    require(kinds.ends_with('.') && positions.size() == 3 * kinds.size(), "its source is cut");
    std::vector<Token> tokens;
    for (const char letter : kinds) {
      const auto* kind =
          std::ranges::find(kTokenLetters, letter, &std::pair<TokenKind, char>::second);
      const uint32_t* position = &positions[3 * tokens.size()];
      const std::string_view text = take_string();
      require(kind != std::end(kTokenLetters) && position[0] < files.size() &&
                  (!text.empty() || letter == ']' || letter == '.'),
              "a token of its source is wrong");
      tokens.push_back(
          {kind->first, std::string(text), {files[position[0]], position[1], position[2]}});
    }
    return tokens;
  }

  std::string_view rest_;
  const std::string& name_;
};

}  // namespace

bool is_bundle(std::string_view bytes) {
  return bytes.starts_with(kMagic.substr(0, 2));
}

std::string encode_bundle(const Bundle& bundle) {
  std::string strings;
  add_string(strings, bundle.path);
  const Json manifest = {{"generator", "perfport " PP_VERSION},
                         {"fp", bundle.fp},
                         {"source", encode_tokens(bundle.tokens, strings)},
                         {"binaries", bundle.binaries}};
  for (const Binary& binary : bundle.binaries) {
    add_string(strings, binary.code);
  }
  std::string content;
  add_string(content, manifest.dump());
  content += strings;
  std::string bytes = cat(kMagic, kVersion, ' ', checksum(content), ' ');
  add_string(bytes, content);
  return bytes;
}

Bundle decode_bundle(std::string_view bytes, const std::string& name) {
  return Reader(bytes, name).read();
}

}  // namespace pp::compiler
