#include "frontend/initializer.hpp"

#include "frontend/limits.hpp"

namespace pp::compiler::frontend {
namespace {

struct Place {
  CType type;
  int64_t offset = 0;
};

// An aggregate that is being filled, and the number of its element or field that comes next.
struct Cursor {
  Place place;
  int64_t next = 0;
};

bool takes_string(const CType& type, const Node& node) {
  return node.kind == NodeKind::String && type.is_array() && type.element->is_integral() &&
         size_of(type.scalar) == 1;
}

int64_t fixed_size(const CType& type, const Position& position) {
  const Expr size = byte_size(type, position);
  if (!is_constant(size)) {
    throw SourceError(position,
                      "an array of variable length cannot have an initialiser; set it in a loop");
  }
  return size->value.i;
}

int64_t capacity(const CType& type, const Position& position) {
  if (type.is_record()) {
    return std::ssize(type.record->fields);
  }
  return type.length ? type.length->value.i
                     : kMaxObjectBytes / std::max<int64_t>(fixed_size(*type.element, position), 1);
}

[[noreturn]] void refuse_excess(const CType& type, const Position& position) {
  throw SourceError(position, cat("the initialiser goes past the end of '", describe(type),
                                  "'; remove this, or make room for it"));
}

Place current(const Cursor& cursor, const Position& position) {
  const auto& [type, offset] = cursor.place;
  if (cursor.next < 0 || cursor.next >= capacity(type, position)) {
    refuse_excess(type, position);
  }
  if (type.is_array()) {
    return {*type.element, offset + cursor.next * fixed_size(*type.element, position)};
  }
  const Field& field = type.record->fields[cursor.next];
  return {field.type, offset + field.offset};
}

void advance(Cursor& cursor) {
  const CType& type = cursor.place.type;
  const bool is_union = type.is_record() && type.record->is_union;
  cursor.next = is_union ? std::ssize(type.record->fields) : cursor.next + 1;
}

class Arranger {
 public:
  explicit Arranger(const InitializerScope& scope) : scope_(scope) {}

  Initializer run(const CType& type, const Node& node) {
    const bool lacks_length = type.is_array() && !type.length;
    fixed_size(lacks_length ? *type.element : type, node.position);
    const int64_t length = set({type, 0}, node);
    result_.type = type;
    result_.type.length = lacks_length ? integer(length) : type.length;
    result_.leaves_gaps |= type.is_aggregate() && covered_ != payload_of(result_.type);
    return std::move(result_);
  }

 private:
  // Gives how many of an array's elements the node reaches.
  int64_t set(const Place& place, const Node& node) {
    if (takes_string(place.type, node)) {
      return set_string(place, node);
    }
    if (node.kind != NodeKind::Braces) {
      const Value value = scope_.evaluate(node);
      if (place.type.is_array()) {
        throw SourceError(node.position, "an array's initialiser needs braces; write '{...}'");
      }
      add(place, value, node.position);
      return 0;
    }
    const std::vector<const Node*>& items = node.operands;
    if (place.type.is_aggregate() && (items.size() != 1 || !takes_string(place.type, *items[0]))) {
      return set_list(place, node);
    }
    if (items.empty()) {
      add(place, scalar_value(integer(0, Type::I32)), node.position);
      return 0;
    }
    if (items.size() > 1 || items[0]->kind == NodeKind::Designated) {
      refuse_excess(place.type, items.back()->position);
    }
    return set(place, *items[0]);
  }

  int64_t set_string(const Place& place, const Node& node) {
    const int64_t size = std::ssize(node.text);
    const int64_t length = place.type.length ? place.type.length->value.i : size + 1;
    if (size > length) {
      refuse_excess(place.type, node.position);
    }
    forget(place, node.position);
    for (int64_t i = 0; i < size; i++) {
      add({*place.type.element, place.offset + i}, scalar_value(integer(node.text[i], Type::I32)),
          node.position);
    }
    return length;
  }

  int64_t set_list(const Place& place, const Node& list) {
    forget(place, list.position);
    std::vector<Cursor> path = {{place}};
    int64_t reached = 0;
    for (const Node* item : list.operands) {
      if (item->kind == NodeKind::Designated) {
        path.resize(1);
        designate(path, *item);
        item = item->operands.back();
      }
      while (path.size() > 1 &&
             path.back().next >= capacity(path.back().place.type, item->position)) {
        path.pop_back();
        advance(path.back());
      }
      set_next(path, *item);
      reached = std::max(reached, path[0].next + 1);
      advance(path.back());
    }
    return reached;
  }

  void designate(std::vector<Cursor>& path, const Node& item) {
    for (size_t i = 0; i + 1 < item.operands.size(); i++) {
      const Node& designator = *item.operands[i];
      const Position& position = designator.position;
      if (i > 0) {
        path.push_back({current(path.back(), position)});
      }
      const CType type = path.back().place.type;
      if (!designator.operands.empty()) {
        if (!type.is_array()) {
          throw SourceError(position,
                            cat('\'', describe(type), "' is not an array; remove the index"));
        }
        path.back().next = scope_.index(*designator.operands[0]);
        current(path.back(), position);
        continue;
      }
      const std::vector<size_t> fields = path_to_member(type, designator.text, position);
      for (size_t depth = 0; depth < fields.size(); depth++) {
        if (depth > 0) {
          path.push_back({current(path.back(), position)});
        }
        path.back().next = static_cast<int64_t>(fields[depth]);
      }
    }
  }

  // Without braces of its own, an item sets the first part that it fits.
  void set_next(std::vector<Cursor>& path, const Node& item) {
    Value value;
    for (;;) {
      const Place place = current(path.back(), item.position);
      if (item.kind == NodeKind::Braces || takes_string(place.type, item)) {
        set(place, item);
        return;
      }
      if (!value.expr && (item.kind != NodeKind::String || !place.type.is_aggregate())) {
        value = scope_.evaluate(item);
      }
      if (!place.type.is_aggregate() ||
          (place.type.is_record() && have_one_shape(place.type, value.type))) {
        add(place, value, item.position);
        return;
      }
      path.push_back({place});
    }
  }

  // A list for a part that is set already starts it again from zeros.
  void forget(const Place& place, const Position& position) {
    if (place.offset < end_) {
      result_.parts.push_back({place.offset, {place.type}, position});
    }
  }

  void add(const Place& place, const Value& value, const Position& position) {
    result_.parts.push_back({place.offset, scope_.convert(value, place.type, position), position});
    result_.leaves_gaps |= place.offset < end_;  // What is covered can no longer be counted.
    covered_ += payload_of(place.type);
    end_ = std::max(end_, place.offset + fixed_size(place.type, position));
  }

  const InitializerScope& scope_;
  Initializer result_;
  int64_t covered_ = 0;
  int64_t end_ = 0;  // of the furthest part so far
};

}  // namespace

Initializer arrange_initializer(const CType& type, const Node& node,
                                const InitializerScope& scope) {
  return Arranger(scope).run(type, node);
}

}  // namespace pp::compiler::frontend
