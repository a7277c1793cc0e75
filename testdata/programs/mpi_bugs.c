// MPI mistakes for a correctness checker; the argument picks one.
#include <mpi.h>
#include <string.h>

int main(int argc, char **argv) {
  int rank, value = 0;
  float other;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (!strcmp(argv[1], "types")) {
    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);  // @dup
    if (rank == 0) MPI_Send(&value, 1, MPI_INT, 1, 0, copy);  // @send
    if (rank == 1) MPI_Recv(&other, 1, MPI_FLOAT, 0, 0, copy, MPI_STATUS_IGNORE);  // @receive
    MPI_Bcast(&value, 0, MPI_INT, 0, copy);  // @empty
  }
  if (!strcmp(argv[1], "deadlock"))
    MPI_Recv(&value, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);  // @wait
  MPI_Finalize();
}
