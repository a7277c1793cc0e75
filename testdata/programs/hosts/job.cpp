// An MPI program with no device code. Its argument makes rank 2 "hang", "crash" or "fail".
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mpi.h>
#include <unistd.h>

struct Share { int rank; double weight; };

static void wander() {
  puts("wandering");
  fflush(stdout);
  for (;;) pause();  // @wander
}

int main(int argc, char **argv) {
  int rank, total = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  Share share{rank, rank / 2.0};
  int mine = 10 * rank;
  const char *trouble = argc > 1 && rank == 2 ? argv[1] : "";  // @ready
  if (!strcmp(trouble, "hang")) wander();
  if (!strcmp(trouble, "crash")) *(volatile int *)nullptr = 1;  // @crash
  if (!strcmp(trouble, "fail")) exit(7);
  MPI_Allreduce(&mine, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);  // @sum
  printf("rank %d: total %d%s\n", share.rank, total, getenv("JOB_NOTE") ?: "");
  MPI_Finalize();
}
