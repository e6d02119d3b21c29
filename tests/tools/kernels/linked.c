// What module.c leaves to another file.
int offset = 21;

int twice(int x) {
  return 2 * x;
}
