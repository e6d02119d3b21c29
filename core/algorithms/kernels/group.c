/* The start of every kernel that is written for a group of lanes. Its entry points take nothing,
 * and every lane runs them. A static array is the group's shared memory. Other extern names are
 * the arrays and numbers that the plan binds. On a CPU a group has one lane. */
extern const int64_t group;
extern const int lane;

/* The lanes meet, and then see each other's stores. */
void barrier(void);
