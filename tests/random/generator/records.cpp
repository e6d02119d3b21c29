// Arrays of structs, which may hold arrays, structs and unions; and copies of whole structs.
#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "random/generator/builder.hpp"

namespace pp::test::random {
namespace {

void prefix_paths(Part& part, const std::string& prefix) {
  for (Leaf& leaf : part.leaves) {
    for (std::string& path : leaf.paths) {
      path.insert(0, prefix);
    }
  }
}

// ".in[$0].x" gives ".in.x".
std::string without_index(std::string path) {
  const std::size_t at = path.find("[$0]");
  return at == std::string::npos ? path : path.erase(at, 4);
}

// The paths take turns, so that what is stored by one is loaded by another.
Spelling spelling_of(const Leaf& leaf) {
  return [leaf, turn = std::size_t{0}](const Texts& indices) mutable {
    return format(leaf.paths[turn++ % leaf.paths.size()], {leaf.is_array ? indices.back() : ""});
  };
}

}  // namespace

// Gives the type's name.
std::string Builder::define_record(const std::string& kind, const std::string& members) {
  const std::string tag = file_name("record");
  const bool has_typedef = dice_.percent(50);
  program_.objects.push_back(
      {.name = tag,
       .declaration =
           format(has_typedef ? "typedef $0 {$2 } $1;" : "$0 $1 {$2 };", {kind, tag, members})});
  return has_typedef ? tag : kind + " " + tag;
}

// Puts a part of one leaf in a union with another name for the same memory.
void Builder::overlay(Part& part) {
  Leaf& leaf = part.leaves[0];
  const std::string other = fresh("same");
  const std::string type = name_of(leaf.type);
  std::string declaration = format(" $0 $1[3];", {type, other});
  std::string path = "." + other + "[$0]";
  if (!leaf.is_array) {
    const bool is_array = dice_.percent(50);
    declaration = format(is_array ? " $0 $1[2];" : " $0 $1;", {type, other});
    path = format(is_array ? ".$0[0]" : ".$0", {other});
  }
  leaf.paths.push_back(path);
  const std::string name = dice_.percent(50) ? fresh("as") : "";
  part.declaration = format(" union {$0$1 } $2;", {part.declaration, declaration, name});
  prefix_paths(part, name.empty() ? "" : "." + name);
}

// Moves some neighbours into a struct of their own.
void Builder::enclose(std::vector<Part>& parts) {
  const int first = dice_.between(0, static_cast<int>(parts.size()) - 1);
  const int end = dice_.between(first + 1, static_cast<int>(parts.size()));
  Part& inner = parts[first];
  for (int i = first + 1; i < end; ++i) {
    inner.declaration += parts[i].declaration;
    inner.leaves.insert(inner.leaves.end(), parts[i].leaves.begin(), parts[i].leaves.end());
  }
  parts.erase(parts.begin() + first + 1, parts.begin() + end);
  const std::string name = fresh("in");
  if (dice_.percent(40)) {
    const bool is_anonymous = dice_.percent(50);
    inner.declaration = format(" struct {$0 } $1;", {inner.declaration, is_anonymous ? "" : name});
    prefix_paths(inner, is_anonymous ? "" : "." + name);
    return;
  }
  const bool is_array =
      std::none_of(inner.leaves.begin(), inner.leaves.end(),
                   [](const Leaf& leaf) { return leaf.is_array || leaf.is_wanted; });
  inner.declaration = format(
      " $0 $1$2;", {define_record("struct", inner.declaration), name, is_array ? "[3]" : ""});
  prefix_paths(inner, "." + name + (is_array ? "[$0]" : ""));
  for (Leaf& leaf : inner.leaves) {
    leaf.is_array = leaf.is_array || is_array;
  }
}

// Each leaf is a storage of its own. Gives the one that was asked for.
Storage& Builder::add_members(Type type, const std::vector<Axis>& axes, const Range& range) {
  const int count = dice_.between(1, 4);
  const int wanted = dice_.between(0, count - 1);
  std::vector<Part> parts;
  for (int i = 0; i < count; ++i) {
    const std::string name(1, "xyzw"[i]);
    Leaf leaf{.type = i == wanted ? type : any_type(), .is_wanted = i == wanted};
    leaf.range = leaf.is_wanted ? range : any_range(leaf.type);
    leaf.is_array = !leaf.is_wanted && dice_.percent(25);
    leaf.paths = {"." + name + (leaf.is_array ? "[$0]" : "")};
    parts.push_back(
        {format(" $0 $1$2;", {name_of(leaf.type), name, leaf.is_array ? "[3]" : ""}), {leaf}});
    if (has("unions") && dice_.percent(15)) {
      overlay(parts.back());
    }
  }
  for (int levels = has("nested") ? dice_.between(0, 2) : 0; levels > 0; --levels) {
    enclose(parts);
  }
  std::string members;
  std::vector<Leaf> leaves;
  for (const Part& part : parts) {
    members += part.declaration;
    leaves.insert(leaves.end(), part.leaves.begin(), part.leaves.end());
  }

  const std::string record = define_record("struct", members);
  const std::string name = fresh("a");
  Object array{.name = name,
               .place = Object::Place::Parameter,
               .declaration = format("$0 *$1", {record, name}),
               .values = format("$0=poison:$1", {name, count_of(axes, true)})};
  const Spelling element = [name, axes](const Texts& indices) {
    return format("$0[$1]", {name, flat_index(axes, indices)});
  };
  const std::size_t first = storage_.size();
  for (const Leaf& leaf : leaves) {
    Storage& member = storage_.emplace_back(
        Storage{.name = name,
                .type = leaf.type,
                .form = Form::Member,
                .axes = axes,
                .spell = [element, path = spelling_of(leaf)](
                             const Texts& indices) { return element(indices) + path(indices); },
                .range = leaf.range,
                .stored = leaf.range,
                .object = static_cast<int>(program_.objects.size()),
                .record = record,
                .spell_element = element,
                .spell_member = spelling_of(leaf)});
    if (leaf.is_array) {
      member.axes.push_back({constants_[0]});
    }
    array.values +=
        format(" $0$1=$2", {name, without_index(leaf.paths[0]), fill_for(leaf.type, leaf.range)});
  }
  program_.objects.push_back(array);
  return storage_[first + wanted];
}

// Declares `name`, from all or some of `element`.
std::string Builder::copy_of(const std::string& name, const std::string& element,
                             const std::vector<Access>& members) {
  const Storage& one = *dice_.pick(members).storage;
  const std::string path = one.spell_member({number(dice_.between(0, 2))});
  const int way = dice_.between(0, has("library") ? 6 : 5);
  if (way < 2) {
    return format("$0 $1 = $2;", {one.record, name, element});
  }
  if (way < 4) {
    return format(way == 2 ? "$0 $1 = {$3 = $2$3};" : "$0 $1;\n$1 = ($0){$3 = $2$3};",
                  {one.record, name, element, path});
  }
  if (way == 6) {
    return format("$0 $1;\nmemcpy(&$1, &$2, sizeof $1);", {one.record, name, element});
  }
  const std::string helper = file_name("changed");
  const std::string header = format(way == 4 ? "$0$1 $2($1 v, $3 x)" : "$0$1 $2(const $1 *p, $3 x)",
                                    {linkage(), one.record, helper, name_of(one.type)});
  add_linked({.name = helper,
              .declaration = format("$0 {\n$1v$2 = x;\nreturn v;\n}",
                                    {header, way == 4 ? "" : one.record + " v = *p;\n", path})},
             header + ";");
  return format("$0 $1 = $2($3$4, $5);", {one.record, name, helper, way == 4 ? "" : "&", element,
                                          arithmetic_.fitted(leaf(), one.type, one.range).bare()});
}

// Copies a struct out of its array, works on it, and maybe copies it back.
void Builder::struct_copy() {
  const std::vector<Storage*> candidates =
      visible([](const Storage& storage) { return storage.form == Form::Member; });
  std::optional<Access> first;
  if (!candidates.empty()) {
    first = reach_anywhere(*dice_.pick(candidates), false);
  } else if (has("structs") && dice_.percent(50)) {
    const Depths loops = some_loops(true);
    first = reach(add_usual_array(axes_for(loops), Form::Member), loops, true);
  }
  if (!first) {
    plain_store();
    return;
  }
  std::vector<Access> members;
  std::size_t rank = first->indices.size();
  bool is_plain_data = true;
  for (Storage& storage : storage_) {
    if (storage.object == first->storage->object) {
      members.push_back({&storage, first->indices});
      members.back().indices.resize(storage.axes.size());
      rank = std::min(rank, storage.axes.size());
      is_plain_data = is_plain_data && storage.is_readable && storage.range == storage.stored;
    }
  }
  if (!is_plain_data || rank < first->indices.size() || !admit(members)) {
    return;
  }
  const std::string name = fresh("e");
  const std::string element = first->storage->spell_element(first->texts());
  emit(copy_of(name, element, members));
  for (Access& member : members) {
    const Storage& original = *member.storage;
    Storage& copy = add_local(name, original.type, original.range);
    copy.axes.assign(original.axes.begin() + static_cast<std::ptrdiff_t>(rank),
                     original.axes.end());
    copy.spell = [name, path = original.spell_member](const Texts& indices) {
      return name + path(indices);
    };
    member.is_write = true;
  }
  update();
  if (admit(members)) {
    emit_piece(format("$0 = $1;", {element, name}));
  }
  plain_store();
}

}  // namespace pp::test::random
