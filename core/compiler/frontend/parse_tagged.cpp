// Structs, unions and enums, and the attributes that bear on their layout.
#include <utility>

#include "frontend/parser.hpp"

namespace pp::compiler::frontend {
namespace {

constexpr std::string_view kSignificantAttributes =
    "vector_size ext_vector_type mode cleanup packed scalar_storage_order transparent_union "
    "ms_struct alias constructor";
constexpr std::string_view kDefaultAlignment = "16";

std::string_view without_underscores(std::string_view word) {
  const bool is_wrapped = word.size() > 4 && word.starts_with("__") && word.ends_with("__");
  return is_wrapped ? word.substr(2, word.size() - 4) : word;
}

}  // namespace

void Parser::parse_attributes(Attributes& attributes) {
  while (at_any(kAttributeWords)) {
    if (next().text == "_Alignas") {
      attributes.alignments.push_back(parse_alignment());
      continue;
    }
    const size_t first = next_;
    skip_brackets();
    const size_t end = std::exchange(next_, first + 2);
    while (next_ < end) {
      const Token& token = next();
      const std::string_view word = without_underscores(token.text);
      if (word == "aligned") {
        attributes.alignments.push_back(
            at("(") ? parse_alignment()
                    : add(NodeKind::Number,
                          {.text = std::string(kDefaultAlignment), .position = token.position}));
      } else if (is_among(word, kSignificantAttributes)) {
        attributes.refusal = cat("the attribute '", token.text, "' is not supported; remove it");
      } else if (token.kind == TokenKind::Word && at("(")) {
        skip_brackets();
      }
    }
    next_ = end;
  }
}

const Node* Parser::parse_alignment() {
  const Token& open = peek();
  expect("(");
  const Node* alignment =
      at_type_name(0) ? add(NodeKind::Alignof, open, {}, parse_type_name()) : parse_conditional();
  expect(")");
  return alignment;
}

TypeSyntax Parser::parse_tagged_type(Specifiers& specifiers) {
  const Token& keyword = next();
  Attributes attributes;
  parse_attributes(attributes);
  const std::string tag = at("{") ? "" : expect_identifier().text;
  if (keyword.text == "enum") {
    return parse_enum(keyword, tag, std::move(attributes));
  }
  RecordSyntax& record = find_record(keyword, tag);
  TypeSyntax type{.form = TypeForm::Record, .position = keyword.position, .record = &record};
  if (!at("{")) {
    return type;
  }
  if (record.is_complete) {
    throw SourceError(keyword.position,
                      cat('\'', record.name, "' is defined twice; rename or remove one"));
  }
  record.position = keyword.position;
  record.error = attempt([&] { parse_members(record); });
  if (record.error) {
    skip_brackets();
  }
  record.is_complete = true;
  record.packing = packing_.at(next_ - 1);
  parse_attributes(attributes);
  record.alignments = std::move(attributes.alignments);
  if (attributes.refusal) {
    record.error = std::make_shared<const SourceError>(keyword.position, *attributes.refusal);
  }
  if (!record.is_file_scope) {  // The names in it mean what they mean here.
    embedded_.push_back(
        {.position = keyword.position, .type = add(type), .storage = Storage::Typedef});
  }
  specifiers.untagged = tag.empty() ? &record : nullptr;
  return type;
}

RecordSyntax& Parser::find_record(const Token& keyword, const std::string& tag) {
  for (auto scope = scopes_.rbegin(); !tag.empty() && scope != scopes_.rend(); ++scope) {
    if (const auto found = scope->records.find(tag); found != scope->records.end()) {
      return *found->second;
    }
    if (at("{")) {
      break;  // A definition hides those of outer scopes.
    }
  }
  RecordSyntax& record = records_.emplace_back(
      RecordSyntax{.name = cat(keyword.text, ' ', tag.empty() ? "{...}" : tag),
                   .position = keyword.position,
                   .is_union = keyword.text == "union",
                   .is_file_scope = function_ == nullptr});
  scopes_.back().records[tag] = &record;
  return record;
}

void Parser::parse_members(RecordSyntax& record) {
  expect("{");
  while (!accept("}")) {
    if (accept(";")) {
      continue;
    }
    if (at("_Static_assert")) {
      parse_static_assert();
      continue;
    }
    const Position position = peek().position;
    const Specifiers specifiers = parse_specifiers(true);
    if (at(";") && specifiers.untagged != nullptr) {
      record.members.push_back(
          {.position = position, .type = specifiers.type, .alignments = specifiers.alignments});
    }
    for (bool has_more = !at(";"); has_more; has_more = accept(",")) {
      Declaration& member = record.members.emplace_back(parse_declarator(specifiers));
      if (accept(":")) {
        parse_conditional();
        member.type = add(unsupported_type(
            member.position, "a bit-field is not supported; use a whole integer, with masks"));
      } else if (member.name.empty()) {
        expected("a name");
      }
    }
    if (!at("}")) {
      expect(";");
    }
  }
}

TypeSyntax Parser::parse_enum(const Token& keyword, const std::string& tag, Attributes attributes) {
  if (at("{")) {
    TypeSyntax type{.form = TypeForm::Enum, .position = keyword.position};
    type.members = parse_enumerators();
    parse_attributes(attributes);
    if (attributes.refusal) {
      type = unsupported_type(keyword.position, *attributes.refusal);
    }
    scopes_.back().enums[tag] = add(std::move(type));
  }
  for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
    if (const auto found = scope->enums.find(tag); found != scope->enums.end()) {
      return {.form = TypeForm::Typeof, .position = keyword.position, .inner = found->second};
    }
  }
  return unsupported_type(keyword.position,
                          cat("unknown type 'enum ", tag, "'; include the header that defines it"));
}

std::vector<Declaration> Parser::parse_enumerators() {
  expect("{");
  std::vector<Declaration> enumerators;
  Declaration enumerator{.storage = Storage::Enumerator};
  do {
    enumerator.position = peek().position;
    enumerator.name = expect_identifier().text;
    Attributes ignored;
    parse_attributes(ignored);
    if (accept("=")) {
      enumerator.initializer = parse_conditional();
      enumerator.increment = 0;
    }
    scopes_.back().is_typedef[enumerator.name] = false;
    enumerators.push_back(enumerator);
    embedded_.push_back(enumerator);
    enumerator.increment++;
  } while (accept(",") && !at("}"));
  expect("}");
  return enumerators;
}

}  // namespace pp::compiler::frontend
