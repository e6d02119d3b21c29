#include "stencil/chain.hpp"

#include <algorithm>

#include "stencil/index.hpp"

namespace pp::compiler::stencil {
namespace {

constexpr int64_t kVectorBytes = 16;
constexpr int64_t kLargestPlane = int64_t{1} << 30;  // elements, so that offsets fit in 32 bits

Extents widened(const Offset& offset) {
  return {offset[kZ], offset[kY], offset[kX]};
}

Extents negated(const Extents& by) {
  return {-by[kZ], -by[kY], -by[kX]};
}

Interval bytes_of(const Place& place, const Box& box) {
  const int64_t size = size_of(place.pointer->type);
  const Extents last = {box.high[kZ] - 1, box.high[kY] - 1, box.high[kX] - 1};
  return {place.origin + size * elements_between(box.low, place.strides),
          place.origin + size * elements_between(last, place.strides) + size - 1};
}

bool is_within_bounds(const Place& place, const Box& box) {
  return Interval{place.low, place.high - 1}.contains(bytes_of(place, box));
}

// Whether no two cells share an element.
bool is_separate(const Place& place, const Box& box) {
  int64_t length = 1;
  for (const int d : {kX, kY, kZ}) {
    if (const int64_t count = box.high[d] - box.low[d]; count > 1) {
      if (place.strides[d] < length) {
        return false;
      }
      length += (count - 1) * place.strides[d];
    }
  }
  return true;
}

bool covers(const Field& field, const Box& box) {
  return !field.is_table && is_within_bounds(field, box) &&
         (field.written.is_empty() || is_separate(field, box));
}

// Makes what was cell `cell` the place's cell 0.
void move_origin(Place& place, const Extents& cell) {
  place.origin += elements_between(cell, place.strides) * size_of(place.pointer->type);
  place.touched = moved(place.touched, negated(cell));
}

// Whether it only copies runs of elements, as memcpy does.
bool is_copy(const Sweep& sweep) {
  const auto copies = [&](const Store& store) {
    const Term& value = sweep.terms[store.value];
    return value.kind == TermKind::Tap && value.offset == Offset() &&
           store.box == Box{{}, sweep.counts};
  };
  return sweep.rank == 1 && sweep.periods == Extents() && std::ranges::all_of(sweep.stores, copies);
}

// After a swap, one array has two names.
std::string explain_overlap(const Field& a, const Field& b) {
  const std::string& name = b.pointer->name;
  if (a.pointer != b.pointer && (a.low != b.low || a.high != b.high)) {
    return cat('\'', a.pointer->name, "' and '", name, "' overlap");
  }
  return a.strides == b.strides && a.type() == b.type()
             ? cat("it uses '", name, "' at places over ", kMaxReach, " cells apart")
             : cat("it uses '", name, "' in more than one layout");
}

class Composer {
 public:
  explicit Composer(const std::vector<Member>& members)
      : members_(members), shifts_(members.size()), links_(members.size()) {}

  Chain run(std::vector<Type> inputs) {
    chain_.inputs = std::move(inputs);
    for (const Member& member : members_) {
      chain_.grid.rank = std::max(chain_.grid.rank, member.sweep->rank);
    }
    for (const auto step : {&Composer::place_stores, &Composer::place_loads}) {
      for (size_t i = 0; i < members_.size(); i++) {
        if (!is_flat_copy(i)) {
          (this->*step)(i);
        }
      }
    }
    if (chain_.fields.empty()) {
      throw Obstacle("its loops only copy");
    }
    settle_grid();
    for (size_t i = 0; i < members_.size(); i++) {
      chain_.sweeps.push_back(is_flat_copy(i) ? translate_copy(i) : translate(i));
    }
    check_fields();
    check_scalars();
    return std::move(chain_);
  }

 private:
  // The field that a sweep's array is, and what to add to the offsets of its taps.
  struct Link {
    int field = -1;
    Offset offset{};
  };

  bool is_flat_copy(size_t member) const {
    const Sweep& sweep = *members_[member].sweep;
    if (sweep.rank != chain_.grid.rank && !is_copy(sweep)) {
      refuse(member, "has fewer dimensions than the others");
    }
    return sweep.rank != chain_.grid.rank ||
           (is_copy(sweep) && members_.size() > 1 && sweep.arrays[0].pointer->viewed);
  }

  [[noreturn]] void refuse(size_t member, const std::string& what) const {
    throw Obstacle(cat("the loop at line ", members_[member].sweep->position.line, ' ', what));
  }

  Place place_of(size_t member, int array) const {
    Place place = members_[member].sweep->arrays[array];
    place.binding = members_[member].bindings[place.binding];
    return place;
  }

  // The offset is from the field's cell 0 to the place's.
  Link find_field(const Place& place) const {
    for (int number = 0; number < std::ssize(chain_.fields); number++) {
      const Field& field = chain_.fields[number];
      if (field.binding != place.binding || field.type() != place.pointer->type ||
          field.strides != place.strides || field.is_table != place.is_table) {
        continue;
      }
      const std::optional<Offset> offset =
          find_offset((place.origin - field.origin) / size_of(field.type()), place.strides);
      if (offset && (!place.is_table || *offset == Offset())) {
        return {number, *offset};
      }
    }
    return {};
  }

  // Any shift is right, since taps make up for it. One that keeps the sweeps' indices in line makes
  // the grid small.
  void place_stores(size_t member) {
    const Sweep& sweep = *members_[member].sweep;
    const Place first = place_of(member, sweep.stores[0].array);
    if (const Link link = find_field(first); link.field >= 0) {
      shifts_[member] = widened(link.offset);
    } else if (!chain_.fields.empty()) {
      shifts_[member] = widened(
          find_offset(first.index - chain_.fields[0].index, first.strides).value_or(Offset()));
    }
    links_[member].resize(sweep.arrays.size());
    for (const Store& store : sweep.stores) {
      const Link link = link_array(member, store.array);
      if (link.offset != Offset()) {
        refuse(member, "stores into its arrays at other offsets than an earlier one");
      }
      Field& field = chain_.fields[link.field];
      field.written = hull(field.written, moved(store.box, shifts_[member]));
    }
  }

  void place_loads(size_t member) {
    for (int array = 0; array < std::ssize(links_[member]); array++) {
      if (!members_[member].sweep->arrays[array].touched.is_empty()) {
        link_array(member, array);
      }
    }
  }

  // An array with no natural centre gets the middle of its taps.
  Link link_array(size_t member, int array) {
    Place place = place_of(member, array);
    const Extents shift = place.is_table ? Extents() : shifts_[member];
    move_origin(place, negated(shift));
    Link link = find_field(place);
    if (link.field < 0) {
      Field field{place};
      for (const int d : kDimensions) {
        const int64_t excess = place.touched.low[d] + place.touched.high[d] - 2 * shift[d] -
                               members_[member].sweep->counts[d];
        const bool is_loose = !place.is_centred && !place.is_table && place.strides[d] != 0;
        link.offset[d] = is_loose && std::abs(excess) <= 2 * int64_t{kMaxReach}
                             ? static_cast<int>(-excess / 2)
                             : 0;
      }
      move_origin(field, negated(widened(link.offset)));
      link.field = static_cast<int>(chain_.fields.size());
      chain_.fields.push_back(field);
    }
    Field& field = chain_.fields[link.field];
    field.touched = hull(field.touched, moved(place.touched, widened(link.offset)));
    return links_[member][array] = link;
  }

  // Whole vectors are faster, so rows take in the padding that completes them.
  Box align_rows(const Box& box) const {
    const Field& first = chain_.fields[0];
    const int64_t size = size_of(first.type());
    const int64_t width = std::min<int64_t>(kVectorBytes / size, 4);
    Box wider = box;
    wider.low[kX] -= static_cast<int64_t>(bytes_of(first, box).low / size) & (width - 1);
    wider.high[kX] += (wider.low[kX] - wider.high[kX]) & (width - 1);
    const auto allows = [&](const Field& field) {
      const bool is_alone = std::ranges::count(chain_.fields, field.binding, &Field::binding) == 1;
      return field.is_table || (is_alone && covers(field, wider));
    };
    return !chain_.grid.wraps[kX] && std::ranges::all_of(chain_.fields, allows) ? wider : box;
  }

  void settle_grid() {
    Box box;
    for (const Field& field : chain_.fields) {
      box = field.is_table ? box : hull(box, field.touched);
    }
    for (size_t i = 0; i < members_.size(); i++) {
      for (const int d : kDimensions) {
        const int64_t period = members_[i].sweep->periods[d];
        if (period != 0 && period != box.high[d] - box.low[d]) {
          refuse(i, "wraps around with another period than the grid's");
        }
        chain_.grid.wraps[d] = chain_.grid.wraps[d] || period != 0;
      }
    }
    box = align_rows(box);
    for (Field& field : chain_.fields) {
      if (!field.is_table) {
        move_origin(field, box.low);
        field.written = moved(field.written, negated(box.low));
      }
    }
    for (const int d : kDimensions) {
      chain_.grid.extents[d] = box.high[d] - box.low[d];
      for (Extents& shift : shifts_) {
        shift[d] -= box.low[d];
      }
    }
  }

  int translate_leaf(size_t member, Term term) {
    const Extents& shift = shifts_[member];
    if (term.kind == TermKind::Input) {
      term.subject = members_[member].inputs[term.subject];
    } else if (term.kind == TermKind::Tap || term.kind == TermKind::Weight) {
      const Link& link = links_[member][term.subject];
      term.subject = link.field;
      term.offset = term.offset + link.offset;
      chain_.fields[link.field].is_read = true;
    } else if (term.kind == TermKind::Coordinate) {
      term.amount -= shift[term.subject];
    } else if (term.kind == TermKind::Edge) {
      const int d = term.subject;
      const int64_t beyond = chain_.grid.extents[d] - members_[member].sweep->counts[d] - shift[d];
      const int64_t depth = std::abs(term.amount) + (term.amount > 0 ? shift[d] : beyond);
      if (depth > 2 * int64_t{kMaxReach}) {
        refuse(member, "covers only a part of the grid");
      }
      return chain_.terms.edge(d, std::max<int64_t>(depth, 0) * (term.amount > 0 ? 1 : -1));
    }
    return chain_.terms.add(term);
  }

  std::vector<Update> translate(size_t member) {
    const Sweep& sweep = *members_[member].sweep;
    std::vector<Update> updates;
    for (const Store& store : sweep.stores) {
      Update update{links_[member][store.array].field,
                    chain_.terms.import(sweep.terms, store.value, [&](const Term& leaf) {
                      return translate_leaf(member, leaf);
                    })};
      const Box box = moved(store.box, shifts_[member]);
      for (const int d : kDimensions) {
        const int64_t high = chain_.grid.extents[d] - box.high[d];
        if (box.is_empty() || std::max(box.low[d], high) > 2 * int64_t{kMaxReach}) {
          refuse(member, "covers only a part of the grid");
        }
        update.margins.low[d] = static_cast<int>(box.low[d]);
        update.margins.high[d] = static_cast<int>(high);
      }
      updates.push_back(update);
    }
    return updates;
  }

  std::vector<Update> translate_copy(size_t member) {
    const Sweep& sweep = *members_[member].sweep;
    const auto find_whole = [&](int array) {
      const Place place = place_of(member, array);
      const Interval bytes = bytes_of(place, place.touched);
      const auto field = std::ranges::find_if(chain_.fields, [&](const Field& each) {
        const Interval own = bytes_of(each, chain_.grid.box());
        return each.binding == place.binding && !each.is_table && own.contains(bytes) &&
               bytes.contains(own) && is_separate(each, chain_.grid.box()) &&
               static_cast<double>(own.size()) ==
                   chain_.grid.cells() * static_cast<double>(size_of(each.type()));
      });
      if (field == chain_.fields.end()) {
        refuse(member, "copies more or less than the whole of a grid");
      }
      field->touched = chain_.grid.box();
      return static_cast<int>(field - chain_.fields.begin());
    };
    std::vector<Update> updates;
    for (const Store& store : sweep.stores) {
      const int from = find_whole(sweep.terms[store.value].subject);
      const int to = find_whole(store.array);
      if (chain_.fields[from].type() != chain_.fields[to].type()) {
        refuse(member, "copies between arrays of different types");
      }
      chain_.fields[from].is_read = true;
      chain_.fields[to].written = chain_.grid.box();
      updates.push_back({to, chain_.terms.tap(chain_.fields[from].type(), from)});
    }
    return updates;
  }

  void check_fields() {
    for (Field& field : chain_.fields) {
      field.covers = covers(field, chain_.grid.box());
      field.touched = field.covers ? chain_.grid.box() : field.touched;
      if (!is_within_bounds(field, field.touched) ||
          (!field.written.is_empty() && !is_separate(field, field.touched))) {
        throw Obstacle(cat("its accesses run past the rows of '", field.pointer->name, '\''));
      }
      if (field.strides[kY] * chain_.grid.extents[kY] > kLargestPlane) {
        throw Obstacle(cat("a plane of '", field.pointer->name, "' has over 2^30 elements"));
      }
    }
    for (const Field& field : chain_.fields) {
      for (const Field& other : chain_.fields) {
        if (&field != &other && !field.written.is_empty() && field.binding == other.binding &&
            field.bytes().overlaps(other.bytes())) {
          throw Obstacle(explain_overlap(field, other));
        }
      }
    }
  }

  // A dispatch passes the grid's numbers, and for each field two origins and two strides at most.
  void check_scalars() const {
    size_t weights = 0;
    for (int number = 0; number < chain_.terms.size() && members_.size() > 1; number++) {
      weights += chain_.terms[number].kind == TermKind::Weight ? 1 : 0;
    }
    if (4 + 4 * chain_.fields.size() + chain_.inputs.size() + weights >
        PP_MAX_SCALAR_BYTES / sizeof(int64_t)) {
      throw Obstacle("it has more weights, scalars and arrays than a kernel can take");
    }
  }

  const std::vector<Member>& members_;
  std::vector<Extents> shifts_;  // where each member has its cell 0
  std::vector<std::vector<Link>> links_;
  Chain chain_;
};

}  // namespace

Interval Field::bytes() const {
  return bytes_of(*this, touched);
}

bool Chain::reads(size_t sweep, int field) const {
  return std::ranges::any_of(sweeps[sweep], [&](const Update& update) {
    return std::ranges::count(terms.leaves(update.value, TermKind::Tap), field, &Term::subject) > 0;
  });
}

const Update* Chain::find_update(size_t sweep, int field) const {
  const auto found = std::ranges::find(sweeps[sweep], field, &Update::field);
  return found == sweeps[sweep].end() ? nullptr : &*found;
}

bool Chain::has_neighbours() const {
  for (int number = 0; number < terms.size(); number++) {
    if (terms[number].offset != Offset()) {
      return true;
    }
  }
  return false;
}

Chain make_chain(const std::vector<Member>& members, std::vector<Type> inputs) {
  return Composer(members).run(std::move(inputs));
}

}  // namespace pp::compiler::stencil
