application: main.c answer.pp.c
	$(CC) $^ -o $@ $(LDFLAGS) $(shell pkg-config --cflags --libs perfport-compiler)

answer.pp.c: src/answer.c
	ppcc $< -D OFFSET=2 -I "my include" --header -o answer.pp.h --embed $@ --depfile answer.pp.d

-include answer.pp.d
