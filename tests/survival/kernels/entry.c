/* A kernel in the "c" dialect. */
void number(void *const *bindings, const void *scalars, long first, long end) {
  for (long i = first; i < end; i++) ((char *)bindings[0])[i] = (char)(i + 1);
}
