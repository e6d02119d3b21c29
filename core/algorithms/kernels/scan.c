/* Reduce, then scan. Each group has a chunk of the items. One dispatch totals the chunks, a second
 * scans or totals those totals, and a third scans each chunk. So no group ever waits for another.
 *
 *   ITEMS    that a lane has in a tile. Odd, so that lanes' runs start in different banks
 */
#define TILE (LANES * ITEMS)

extern const int64_t chunk;

static int64_t least(int64_t left, int64_t right) {
  return left < right ? left : right;
}

static T tile_values[TILE];
static Count tile_counts[TILE];

static void put(int place, Item item) {
  if (OPERATOR) {
    tile_values[place] = item.value;
  }
  if (HAS_COUNT) {
    tile_counts[place] = item.count;
  }
}

static Item get(int place) {
  const Item item = {OPERATOR ? tile_values[place] : 0, HAS_COUNT ? tile_counts[place] : 0};
  return item;
}

#if LANES > 1

/* Lanes touch memory side by side, but join runs of items, so the tile is transposed twice. A short
 * tile repeats its last item, which needs no identity and changes nothing before it. */
static Item scan_tile(int64_t start, int size, Item carry, int has_carry, int emits) {
  for (int k = 0; k < ITEMS; k++) {
    const int place = k * LANES + lane;
    put(place, fetch(start + (place < size ? place : size - 1)));
  }
  barrier();
  Item own[ITEMS];
  own[0] = get(lane * ITEMS);
  for (int k = 1; k < ITEMS; k++) {
    own[k] = join(own[k - 1], get(lane * ITEMS + k));
  }
  const Item before = scan_lanes(own[ITEMS - 1], carry, has_carry);
  if (lane > 0 || has_carry) {
    for (int k = 0; k < ITEMS; k++) {
      own[k] = join(before, own[k]);
    }
  }
  for (int k = 0; k < ITEMS; k++) {
    put(lane * ITEMS + k, own[k]);
  }
  barrier();
  for (int k = 0; emits && k < ITEMS; k++) {
    const int place = k * LANES + lane;
    if (place < size) {
      emit(start + place, k > 0 || lane > 0 ? get(place - 1) : carry, get(place));
    }
  }
  const Item last = get(size - 1);
  barrier();
  return last;
}

static Item scan_range(int64_t begin, int64_t end, Item carry, int has_carry, int emits) {
  for (int64_t start = begin; start < end; start += TILE) {
    carry = scan_tile(start, least(end - start, TILE), carry, has_carry || start > begin, emits);
  }
  return carry;
}

/* Of whole tiles, and of `rest`. */
static Item total_tiles(int64_t begin, int64_t tiles, Item nothing, Item rest) {
  Item own = nothing;
  for (int64_t tile = 0; tile < tiles; tile++) {
    Item items[ITEMS];
    for (int k = 0; k < ITEMS; k++) {
      items[k] = fetch(begin + tile * TILE + lane + k * LANES);
    }
    for (int k = 1; k < ITEMS; k++) {
      items[0] = join_later(items[0], items[k]);
    }
    own = join(own, items[0]);
  }
  scan_lanes(join(own, rest), own, 0);
  return shared(ALL_LANES);
}

#else

/* Notes which items of a tile count before it emits them, so that no branch depends on the data. */
static Item compact_range(int64_t begin, int64_t end, Item through) {
  for (int64_t start = begin; start < end; start += ITEMS) {
    const int size = least(end - start, ITEMS);
    int kept = 0;
    for (int k = 0; k < size; k++) {
      tile_counts[kept] = k;
      kept += fetch(start + k).count;
    }
    for (int k = 0; k < kept; k++) {
      const Item before = through;
      through.count++;
      emit(start + tile_counts[k], before, through);
    }
  }
  return through;
}

/* The carry joins last, since a large one would swallow small floats one at a time. */
static Item scan_range(int64_t begin, int64_t end, Item carry, int has_carry, int emits) {
  if (!OPERATOR && !ON_PARTIALS) {
    return compact_range(begin, end, carry);
  }
  Item running = fetch(begin);
  Item through = has_carry ? join(carry, running) : running;
  if (emits) {
    emit(begin, carry, through);
  }
  for (int64_t i = begin + 1; i < end; i++) {
    const Item before = through;
    if (IS_FLOAT && OPERATOR == SUM) {
      running = join(running, fetch(i));
      through = has_carry ? join(carry, running) : running;
    } else {
      through = join(through, fetch(i));
    }
    if (emits) {
      emit(i, before, through);
    }
  }
  return through;
}

/* Each place of a tile has a total of its own, so that the C compiler can use vectors. */
static Item total_tiles(int64_t begin, int64_t tiles, Item nothing, Item rest) {
  for (int k = 0; k < ITEMS; k++) {
    put(k, nothing);
  }
  for (int64_t tile = 0; tile < tiles; tile++) {
    for (int k = 0; k < ITEMS; k++) {
      put(k, join_later(get(k), fetch(begin + tile * ITEMS + k)));
    }
  }
  for (int k = 0; k < ITEMS; k++) {
    rest = join(rest, get(k));
  }
  return rest;
}

#endif

/* An item that changes no total of a range that holds `member`. */
static Item neutral(int64_t member) {
  if (OPERATOR == MIN || OPERATOR == MAX || OPERATOR == AND) {
    return fetch(member);
  }
  const Item item = {OPERATOR == PRODUCT ? 1 : IS_FLOAT ? -(T)0 : 0, 0};
  return item;
}

static Item total_in_any_order(int64_t begin, int64_t end) {
  const Item nothing = neutral(begin);
  const int64_t tiles = (end - begin) / TILE;
  Item rest = nothing;
  for (int64_t i = begin + tiles * TILE + lane; i < end; i += LANES) {
    rest = join(rest, fetch(i));
  }
  return total_tiles(begin, tiles, nothing, rest);
}

void total(void) {
  const int64_t begin = group * chunk;
  const int64_t end = least(begin + chunk, length);
  const Item none = {0, 0};
  Item all;
  if (COMMUTES) {
    all = total_in_any_order(begin, end);
  } else {
    all = scan_range(begin, end, none, 0, 0);
  }
  if (lane == 0 && ON_PARTIALS) {
    conclude(all);
  } else if (lane == 0) {
    put_partial(group, all);
  }
}

void sweep(void) {
  const int64_t begin = group * chunk;
  const int64_t end = least(begin + chunk, length);
  const int has_carry = !ON_PARTIALS && group > 0;
  Item carry = {0, 0};
  if (has_carry) {
    carry = get_partial(group - 1);
  }
  const Item all = scan_range(begin, end, carry, has_carry, 1);
  if (!ON_PARTIALS && lane == 0 && end == length) {
    conclude(all);
  }
}
