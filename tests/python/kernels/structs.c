typedef struct {
  float x, y, z;
} Point;

struct particle {
  char tag[3];
  double mass;
  Point path[2];
  short hits;
};

typedef union {
  int whole;
  float real;
} Word;

void shift(int n, Point by, Point* points) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    points[i].x += by.x;
    points[i].y += by.y;
    points[i].z += by.z;
  }
}

void advance(int n, struct particle* particles) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    particles[i].path[1].z = particles[i].path[0].y * (float)particles[i].mass;
    particles[i].hits += particles[i].tag[2];
  }
}

double weigh(struct particle particle) {
  particle.mass += particle.path[1].y + particle.hits;
  return particle.mass;
}

int bits(const Word* words) { return words[0].whole; }

int bits_of(Word word) { return word.whole; }
