// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * allreduce ROUNDS: an MPI program that sums arrays over all ranks and checks every element.
 * It tries sizes from one element up, then times ROUNDS sums of 1 MiB. MPI's default error
 * handler ends the job if a call fails.
 */
#include <inttypes.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define ELEMENTS (1 << 18)

static uint32_t input[ELEMENTS], output[ELEMENTS];
static int rank, ranks;

/* Differs by position and by call, so that a misplaced or stale packet changes the sum. */
static uint32_t pattern(uint32_t call, uint32_t index)
{
	return (call * ELEMENTS + index) * 2654435761U;
}

/* Returns, on rank 0, the seconds that the slowest rank took. */
static double checked_sum(int count)
{
	static uint32_t call;
	uint32_t weights = ranks * (ranks + 1) / 2;
	double seconds, longest = 0;

	call++;
	for (int i = 0; i < count; i++)
		input[i] = pattern(call, i) * (rank + 1);

	MPI_Barrier(MPI_COMM_WORLD);
	seconds = MPI_Wtime();
	MPI_Allreduce(input, output, count, MPI_UINT32_T, MPI_SUM, MPI_COMM_WORLD);
	seconds = MPI_Wtime() - seconds;

	for (int i = 0; i < count; i++) {
		uint32_t expected = pattern(call, i) * weights;

		if (output[i] == expected)
			continue;
		fprintf(stderr, "rank %d: element %d of %d is %#" PRIx32 ", not %#" PRIx32 "\n",
			rank, i, count, output[i], expected);
		MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
	}
	MPI_Reduce(&seconds, &longest, 1, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
	return longest;
}

int main(int argc, char **argv)
{
	char *end = NULL;
	long rounds = argc == 2 ? strtol(argv[1], &end, 10) : 0;

	if (rounds < 1 || *end) {
		fputs("usage: allreduce ROUNDS\n", stderr);
		return 2;
	}
	setlinebuf(stdout);
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);

	for (int count = 1; count <= ELEMENTS; count *= 8)
		checked_sum(count);
	for (long round = 1; round <= rounds; round++) {
		double seconds = checked_sum(ELEMENTS);

		if (rank == 0)
			printf("round %ld: %.1f ms\n", round, seconds * 1e3);
	}
	if (rank == 0)
		printf("%d ranks verified %ld sums of 1 MiB\n", ranks, rounds);
	MPI_Finalize();
	return 0;
}
