// One mistake for each kind of host checker; the argument picks it.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <pthread.h>

int total;

void *count(void *) {
  total++;  // @worker
  return nullptr;
}

int main(int argc, char **argv) {
  auto is = [&](const char *mode) { return argc > 1 && !strcmp(argv[1], mode); };
  const char *rank = getenv("OMPI_COMM_WORLD_RANK");
  int *data = static_cast<int *>(malloc(8 * sizeof(int)));  // @allocate
  if (is("overrun") || (is("ranks") && atoi(rank) % 2))
    for (int round = 0; round < 3; round++) data[8] = round;  // @overrun
  if (is("unset") && data[1]) puts("set");  // @unset
  if (is("race")) {
    pthread_t worker;
    pthread_create(&worker, nullptr, count, nullptr);
    total++;  // @main
    pthread_join(worker, nullptr);
  }
  if (is("crash")) *static_cast<volatile int *>(nullptr) = 1;  // @crash
  if (is("leak")) data = nullptr;
  free(data);  // @free
  if (is("freed")) total = data[0];  // @freed
  for (int i = 2; i < argc; i++) printf("[%s]\n", argv[i]);
}
