// Doubles the number on its input. With "zygote" it forks a process that renames itself, as a browser does.
#include <cstdio>
#include <cstring>
#include <sys/wait.h>
#include <unistd.h>

static void serve() {
  for (;;)
    usleep(1000);  // @serve
}

int main(int argc, char **argv) {
  if (argc > 1 && !strncmp(argv[1], "zygote", 6)) {
    if (fork() != 0) return wait(nullptr) < 0;
    strcpy(argv[1], "--type=gpu");
    serve();
  }
  int number = 0;  // @first
  if (scanf("%d", &number) != 1) return 9;
  printf("%d\n", 2 * number);  // @double
  return argc - 1;
}
