/* Where each algorithm of the scan family gets its items, and what it does with their scan.
 *
 *   ALGORITHM     REDUCE, SCAN and so on
 *   EXCLUSIVE, Flag
 *   ON_PARTIALS   the items are the groups' totals instead, and are scanned in place
 */
#if ALGORITHM == REDUCE_BY_KEY
#define input values
#endif

extern const int64_t length;
extern const T initial, parameter;
extern const T *input;
extern const Key *keys;
extern const Flag *flags;
extern T *output, *output_values, *result, *partial_values;
extern Key *output_keys;
extern int64_t *count, *index;
extern Count *partial_counts;

int user_predicate(T element, T parameter);

static Item get_partial(int64_t i) {
  const Item item = {OPERATOR ? partial_values[i] : 0, HAS_COUNT ? partial_counts[i] : 0};
  return item;
}

static void put_partial(int64_t i, Item item) {
  if (OPERATOR) {
    partial_values[i] = item.value;
  }
  if (HAS_COUNT) {
    partial_counts[i] = item.count;
  }
}

static Item fetch(int64_t i) {
  if (ON_PARTIALS) {
    return get_partial(i);
  }
  Item item = {OPERATOR ? input[i] : 0, 0};
  const int64_t previous = i > 0 ? i - 1 : 0;
  if (ALGORITHM == ARG_EXTREME) {
    item.count = i;
  } else if (ALGORITHM == SELECT) {
    item.count = flags[i] != 0;
  } else if (ALGORITHM == SELECT_IF) {
    item.count = user_predicate(input[i], parameter);
  } else if (ALGORITHM == UNIQUE) {
    item.count = (i == 0) | differ(input[previous], input[i]);
  } else if (ALGORITHM == SEGMENTED_SCAN || ALGORITHM == REDUCE_BY_KEY) {
    item.count = (i == 0) | differ(keys[previous], keys[i]);
  }
  return item;
}

/* `through` joins the items up to i, and `before` those up to i - 1; at 0 it has a count of 0. */
static void emit(int64_t i, Item before, Item through) {
  const int is_counted = HAS_COUNT && through.count != before.count;
  if (ON_PARTIALS) {
    put_partial(i, through);
  } else if (ALGORITHM == SCAN || ALGORITHM == SEGMENTED_SCAN) {
    if (!EXCLUSIVE) {
      output[i] = through.value;
    } else if (HAS_COUNT ? is_counted : i == 0) {
      output[i] = initial;
    } else {
      output[i] = combine(initial, before.value);
    }
  } else if (ALGORITHM == REDUCE_BY_KEY) {
    if (is_counted) {
      output_keys[before.count] = keys[i];
    }
    if (is_counted && i > 0) {
      output_values[before.count - 1] = before.value;
    }
  } else if (is_counted) {
    output[before.count] = input[i];
  }
}

/* One lane calls this, with the join of every item. */
static void conclude(Item all) {
  if (ALGORITHM == REDUCE) {
    result[0] = combine(initial, all.value);
  } else if (ALGORITHM == ARG_EXTREME) {
    index[0] = all.count;
  } else if (ALGORITHM != SCAN && ALGORITHM != SEGMENTED_SCAN) {
    count[0] = all.count;
  }
  if (ALGORITHM == REDUCE_BY_KEY) {
    output_values[all.count - 1] = all.value;
  }
}
