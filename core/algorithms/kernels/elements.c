/* The algorithms that are one parallel loop over elements, which the compiler schedules as it does
 * a user's. Each takes its arrays and scalars by their names in the interface. */

void fill(int64_t length, T *output, T value) {
#pragma omp parallel for
  for (int64_t i = 0; i < length; i++) {
    output[i] = value;
  }
}

/* Philox4x32-10, of Salmon, Moraes, Dror and Shaw (2011). */
static void philox(uint64_t seed, uint32_t low, uint32_t high, uint32_t words[4]) {
  uint32_t key[2] = {(uint32_t)seed, (uint32_t)(seed >> 32)};
  words[0] = low;
  words[1] = high;
  words[2] = 0;
  words[3] = 0;
#define ROUND                                                  \
  {                                                            \
    const uint64_t first = (uint64_t)words[0] * 0xd2511f53u;   \
    const uint64_t second = (uint64_t)words[2] * 0xcd9e8d57u;  \
    words[0] = (uint32_t)(second >> 32) ^ words[1] ^ key[0];   \
    words[1] = (uint32_t)second;                               \
    words[2] = (uint32_t)(first >> 32) ^ words[3] ^ key[1];    \
    words[3] = (uint32_t)first;                                \
    key[0] += 0x9e3779b9u;                                     \
    key[1] += 0xbb67ae85u;                                     \
  }
  ROUND ROUND ROUND ROUND ROUND ROUND ROUND ROUND ROUND ROUND
}

#define PER_BLOCK (int)(16 / sizeof(T))

static T element_of(const uint32_t words[4], int k) {
  if (sizeof(T) == 4) {
    return IS_FLOAT ? (T)(int32_t)(words[k] >> 8) * (T)0x1p-24 : (T)words[k];
  }
  const uint64_t bits = words[2 * k] | (uint64_t)words[2 * k + 1] << 32;
  return IS_FLOAT ? (T)(int64_t)(bits >> 11) * (T)0x1p-53 : (T)bits;
}

/* The output starts PHASE elements into its first block. IS_RAGGED: it does not fill its blocks.
 * Unless the counter CARRIES into its high word, all blocks share two of their multiplications. */
void draw(int64_t length, T *output, uint64_t seed, uint64_t first) {
  const int64_t blocks = (length + PHASE + PER_BLOCK - 1) / PER_BLOCK;
#pragma omp parallel for
  for (int64_t block = 0; block < blocks; block++) {
    uint32_t words[4];
    const uint32_t high = (uint32_t)((first / PER_BLOCK + (CARRIES ? block : 0)) >> 32);
    philox(seed, (uint32_t)(first / PER_BLOCK) + (uint32_t)block, high, words);
    for (int k = 0; k < PER_BLOCK; k++) {
      const int64_t i = block * PER_BLOCK + k - PHASE;
      if (!IS_RAGGED || (i >= 0 && i < length)) {
        output[i] = element_of(words, k);
      }
    }
  }
}

/* `counts` starts as zeros. An integer width that is a power of two comes as WIDTH_SHIFT. */
void histogram(int64_t length, int64_t bins, const T *input, Count *counts, T lower, T width) {
#pragma omp parallel for
  for (int64_t i = 0; i < length; i++) {
#if IS_FLOAT
    const T place = (input[i] - lower) / width;
    const uint32_t bin = place >= 0 && place < (T)0x1p31 ? (uint32_t)(int32_t)place : UINT32_MAX;
    const int is_inside = bin < bins;
#else
    const Key distance = (Key)input[i] - (Key)lower;
    const Key bin = WIDTH_SHIFT >= 0 ? distance >> WIDTH_SHIFT : distance / (Key)width;
    const int is_inside = input[i] >= lower && bin < (Key)bins;
#endif
    if (is_inside) {
#pragma omp atomic
      counts[bin]++;
    }
  }
}

static int precedes(Key element, Key rank) {
  return UPPER_BOUND ? rank_of(element) <= rank : rank_of(element) < rank;
}

/* Every needle takes as many steps, so lanes stay together. */
void search(int64_t length, int64_t extent, const Key *sorted, const Key *needles, Count *indices) {
#pragma omp parallel for
  for (int64_t i = 0; i < length; i++) {
    const Key rank = rank_of(needles[i]);
    Count low = 0;
    Count size = extent;
    while (size > 1) {
      const Count half = size / 2;
      low += precedes(sorted[low + half - 1], rank) ? half : 0;
      size -= half;
    }
    indices[i] = low + precedes(sorted[low], rank);
  }
}

void gather(int64_t length, int64_t extent, const T *input, const Index *indices, T *output,
            int *fault) {
#pragma omp parallel for
  for (int64_t i = 0; i < length; i++) {
    const int is_outside = CHECKED && (uint64_t)indices[i] >= (uint64_t)extent;
    output[i] = input[is_outside ? 0 : indices[i]];
    if (is_outside) {
      fault[0] = 1;
    }
  }
}

void scatter(int64_t length, int64_t extent, const T *input, const Index *indices, T *output,
             int *fault) {
#pragma omp parallel for
  for (int64_t i = 0; i < length; i++) {
    const T element = input[i];
    if (CHECKED && (uint64_t)indices[i] >= (uint64_t)extent) {
      fault[0] = 1;
    } else {
      output[indices[i]] = element;
    }
  }
}
