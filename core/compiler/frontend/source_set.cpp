#include "frontend/source_set.hpp"

#include <filesystem>

#include "frontend/limits.hpp"
#include "frontend/standard_headers.hpp"

namespace pp::compiler::frontend {
namespace {

namespace fs = std::filesystem;

std::string definition_of(std::string define) {
  if (define.find_first_of("\r\n") != std::string::npos || define.ends_with('\\')) {
    throw Error(PP_ERROR_INVALID_ARGUMENT,
                cat("the definition '", define, "' is not a single line"));
  }
  const size_t equals = define.find('=');
  if (equals == std::string::npos) {
    return cat("#define ", define, " 1\n");
  }
  define[equals] = ' ';
  return cat("#define ", define, '\n');
}

}  // namespace

SourceSet::SourceSet(const SourceOptions& options) : include_dirs_(options.include_dirs) {
  std::string prelude;
  for (const std::string& define : options.defines) {
    prelude += definition_of(define);
  }
  files_.emplace_back("<command line>", cat(prelude, predefined_macros(), "#include <main>\n"));
  files_.emplace_back(options.path, options.text ? *options.text : read_source(options.path));
}

size_t SourceSet::add(const std::string& identity, const std::string& path, std::string_view bytes,
                      const Position& included_at) {
  files_.emplace_back(path, bytes, included_at);
  return numbers_[identity] = files_.size() - 1;
}

std::optional<size_t> SourceSet::find(const std::string& name, bool is_angled, size_t includer,
                                      const Position& position) {
  if (includer == kPrelude) {
    return kMain;
  }
  if (++includes_ > kMaxIncludes) {
    throw SourceError(position, cat("more than the limit of ", kMaxIncludes,
                                    " #includes; remove those that the kernels do not need"));
  }
  // Built-in headers win over -I, which may name the system's own, full of private extensions.
  const std::optional<std::string> built_in = standard_header(name);
  std::vector<fs::path> folders;
  const bool searches = !built_in || (!is_angled && !name.starts_with("perfport/"));
  if (searches && !is_angled) {
    folders.push_back(fs::path(files_[includer].path()).parent_path());
  }
  if (searches) {
    folders.insert(folders.end(), include_dirs_.begin(), include_dirs_.end());
  }
  for (const fs::path& folder : folders) {
    const std::string path = folder / name;
    std::error_code error;
    if (fs::is_regular_file(path, error)) {
      const std::string identity = fs::canonical(path, error);
      const auto known = numbers_.find(identity);
      return known != numbers_.end() ? known->second
                                     : add(identity, path, read_source(path), position);
    }
  }
  if (!built_in) {
    return std::nullopt;
  }
  const std::string identity = cat('<', name, '>');
  const auto known = numbers_.find(identity);
  return known != numbers_.end() ? known->second : add(identity, identity, *built_in, position);
}

std::vector<std::string> SourceSet::headers() const {
  std::vector<std::string> paths;
  for (const auto& [identity, number] : numbers_) {
    if (identity.starts_with('/')) {
      paths.push_back(identity);
    }
  }
  return paths;
}

void SourceSet::charge(size_t number, const Position& position) {
  bytes_read_ += files_[number].size_in_bytes();
  if (bytes_read_ > kMaxSourceBytes) {
    throw SourceError(position,
                      cat("with its headers, the source is larger than the limit of ",
                          kMaxSourceBytes >> 20, " MiB; move the kernels to a file of their own"));
  }
}

}  // namespace pp::compiler::frontend
