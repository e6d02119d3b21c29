#define WIDTH 29

struct window { int reach; long bias; };

extern int passes;
extern const int taps[];

void smooth(int, const int *, int *, struct window);
