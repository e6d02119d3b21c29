/* The types that swarm.c shares with its callers. */
#ifndef SWARM_H
#define SWARM_H

struct bird {
  char kind;
  struct {
    double x, y;
  } place[2];
};

typedef struct {
  float x;
  int kind;
} wind;

#endif
