// Host code only. The first argument picks what it does.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <unistd.h>

int total = 0;

int square(int x) {
  int result = x * x;  // @square
  return result;
}

double square(double x) { return x * x; }

template <class T> T twice(T x) { return x + x; }

int sum() {
  for (int i = 1; i <= 6; i++) {
    int term = square(i);  // @term
    total += term;  // @add
  }
  // A line with no code. @blank
  printf("total %d\n", total);  // @print
  return square(2.0) + twice(1) + twice(0.5f);
}

int echo(int argc, char **argv) {
  for (int i = 2; i < argc; i++) printf("[%s]", argv[i]);
  for (const char *name : {"FIRST", "SECOND", "THIRD", "EMPTY", "HOME"})
    printf("{%s}", getenv(name) ? getenv(name) : "unset");
  char text[4096];
  printf("(%s)", getcwd(text, sizeof text));
  printf("<%s>\n", fgets(text, sizeof text, stdin) ? text : "no input");
  return 10;
}

int spin() {
  puts("spinning");
  fflush(stdout);
  for (volatile bool going = true; going;)
    usleep(1000);  // @spin
  return 0;
}

int main(int argc, char **argv) {
  const char *mode = argc > 1 ? argv[1] : "sum";  // @entry
  if (!strcmp(mode, "echo")) return echo(argc, argv);
  if (!strcmp(mode, "spin")) return spin();
  while (!strcmp(mode, "flood")) puts("more than any pipe can hold");
  if (!strcmp(mode, "crash")) *(volatile int *)nullptr = 1;  // @crash
  return sum();
}
