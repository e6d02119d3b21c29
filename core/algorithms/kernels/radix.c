/* One pass of a radix sort, from the lowest digit up. Each group counts the digits in its chunk;
 * scan.c sums those counts, digit by digit; and each group then moves its keys to their places.
 *
 *   DIGIT_BITS, DESCENDING
 *   Place               holds any index
 *   Value, HAS_VALUES
 *   IN_ONE_TILE         one tile holds all the keys, so it can sort them where they are
 *
 * An item here is two counts of 16 bits, of digits d and d + WORDS.
 */
#define DIGITS (1 << DIGIT_BITS)
#define TILE (LANES * ITEMS)

extern const int64_t length, chunk, groups;
extern const int shift;
#if IN_ONE_TILE
#define from_keys keys
#define to_keys keys
#define from_values values
#define to_values values
#else
extern const Key *from_keys;
extern const Value *from_values;
#endif
extern Key *to_keys;
extern Value *to_values;
extern Place *partial_counts;

static int digit_of(Key key, int lowest_bit) {
  const Key rank = DESCENDING ? ~rank_of(key) : rank_of(key);
  return (int)(rank >> lowest_bit) & (DIGITS - 1);
}

static int64_t end_of_chunk(void) {
  return (group + 1) * chunk < length ? (group + 1) * chunk : length;
}

static uint32_t tallies[DIGITS * LANES];

void tally(void) {
  const int64_t begin = group * chunk;
  const int64_t end = end_of_chunk();
  for (int digit = 0; digit < DIGITS; digit++) {
    tallies[digit * LANES + lane] = 0;
  }
  const int64_t tiles = (end - begin) / TILE;
  for (int64_t tile = 0; tile < tiles; tile++) {
    Key loaded[ITEMS];
    for (int k = 0; k < ITEMS; k++) {
      loaded[k] = from_keys[begin + tile * TILE + lane + k * LANES];
    }
    for (int k = 0; k < ITEMS; k++) {
      tallies[digit_of(loaded[k], shift) * LANES + lane]++;
    }
  }
  for (int64_t i = begin + tiles * TILE + lane; i < end; i += LANES) {
    tallies[digit_of(from_keys[i], shift) * LANES + lane]++;
  }
  barrier();
  for (int digit = lane; digit < DIGITS; digit += LANES) {
    uint32_t sum = 0;
    for (int k = 0; k < LANES; k++) {
      sum += tallies[digit * LANES + (k + lane) % LANES];
    }
    partial_counts[digit * groups + group] = sum;
  }
}

static Place next_places[DIGITS];

static void find_first_places(void) {
  for (int digit = lane; digit < DIGITS; digit += LANES) {
    const int64_t own = digit * groups + group;
    next_places[digit] = own > 0 ? partial_counts[own - 1] : 0;
  }
}

#if LANES > 1

#define WORDS (DIGITS / 2)
#define PADDED(place) ((place) + (place) / 32) /* so that lanes' runs start in different banks */

static Key tile_keys[TILE];
static Value tile_values[TILE];
static uint32_t counters[PADDED(WORDS * LANES)];
static Place origins[DIGITS]; /* where the tile would start, for each digit to land in its place */

static int counter_of(int digit, int owner) {
  return PADDED((unsigned)(digit & (WORDS - 1)) * LANES + owner);
}

static int half_of(uint32_t word, int digit) {
  return (word >> (digit & WORDS ? 16 : 0)) & 0xffff;
}

/* Each counter becomes the number of keys with a lower digit, or its own in an earlier lane. */
static void sum_counters(void) {
  uint32_t earlier[WORDS];
  Item own = {0, 0};
  for (int k = 0; k < WORDS; k++) {
    earlier[k] = own.count;
    own.count += counters[PADDED((unsigned)lane * WORDS + k)];
  }
  const Item zero = {0, 0};
  const uint32_t before = scan_lanes(own, zero, 1).count + (shared(ALL_LANES).count << 16);
  for (int k = 0; k < WORDS; k++) {
    counters[PADDED((unsigned)lane * WORDS + k)] = before + earlier[k];
  }
}

/* Sorts the tile in shared memory first, so that lanes store side by side. What a short tile lacks
 * has the last digit, and so stays at its end. */
static void move_tile(int64_t start, int size, int lowest_bit) {
  for (int k = 0; k < ITEMS; k++) {
    const int place = k * LANES + lane;
    const int64_t i = start + (place < size ? place : size - 1);
    tile_keys[place] = from_keys[i];
    if (HAS_VALUES) {
      tile_values[place] = from_values[i];
    }
  }
  for (int word = 0; word < WORDS; word++) {
    counters[counter_of(word, lane)] = 0;
  }
  barrier();

  Key own_keys[ITEMS];
  Value own_values[ITEMS];
  int digits[ITEMS];
  int ranks[ITEMS];
  for (int k = 0; k < ITEMS; k++) {
    own_keys[k] = tile_keys[lane * ITEMS + k];
    own_values[k] = HAS_VALUES ? tile_values[lane * ITEMS + k] : 0;
    digits[k] = lane * ITEMS + k < size ? digit_of(own_keys[k], lowest_bit) : DIGITS - 1;
  }
  for (int k = 0; k < ITEMS; k++) {
    const uint32_t word = counters[counter_of(digits[k], lane)];
    counters[counter_of(digits[k], lane)] = word + (digits[k] & WORDS ? 1u << 16 : 1u);
    ranks[k] = half_of(word, digits[k]);
  }
  barrier();
  sum_counters();
  barrier();

  for (int k = 0; k < ITEMS; k++) {
    const int rank = ranks[k] + half_of(counters[counter_of(digits[k], lane)], digits[k]);
    tile_keys[rank] = own_keys[k];
    if (HAS_VALUES) {
      tile_values[rank] = own_values[k];
    }
  }
  if (!IN_ONE_TILE && lane < DIGITS) {
    const int first = half_of(counters[counter_of(lane, 0)], lane);
    const int end = lane + 1 < DIGITS ? half_of(counters[counter_of(lane + 1, 0)], lane + 1) : TILE;
    origins[lane] = next_places[lane] - first;
    next_places[lane] += end - first;
  }
  barrier();

  for (int k = 0; k < ITEMS; k++) {
    const int place = k * LANES + lane;
    if (place < size) {
      const Key key = tile_keys[place];
      const Place to = IN_ONE_TILE ? place : origins[digit_of(key, lowest_bit)] + place;
      to_keys[to] = key;
      if (HAS_VALUES) {
        to_values[to] = tile_values[place];
      }
    }
  }
  barrier();
}

/* The whole sort, in one dispatch. */
void sort_tile(void) {
  for (int lowest_bit = 0; lowest_bit < 8 * (int)sizeof(Key); lowest_bit += DIGIT_BITS) {
    move_tile(0, length, lowest_bit);
  }
}

void move(void) {
  const int64_t end = end_of_chunk();
  find_first_places();
  for (int64_t start = group * chunk; start < end; start += TILE) {
    move_tile(start, end - start < TILE ? end - start : TILE, shift);
  }
}

#else

void move(void) {
  const int64_t end = end_of_chunk();
  find_first_places();
  for (int64_t i = group * chunk; i < end; i++) {
    const Key key = from_keys[i];
    const Place to = next_places[digit_of(key, shift)]++;
    to_keys[to] = key;
    if (HAS_VALUES) {
      to_values[to] = from_values[i];
    }
  }
}

#endif
