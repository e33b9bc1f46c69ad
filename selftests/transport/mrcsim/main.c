// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Runs the module's transport on simulated fabrics. See Documentation/simulator.md. */
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <stdio.h>

#include "sim/chaos.h"
#include "sim/scenario.h"
#include "speed.h"

#define EXIT_USAGE 2
#define EXIT_MISSED 3
#define SPEED_LIMIT 150
/* From 128 packets to 4096, doubling. */
#define SPEED_WINDOWS 6
#define SPEED_TURNS 10

static const char usage[] =
	"usage: mrcsim [OPTIONS] bench [NAME]   run the fixed cases, or those with NAME in theirs\n"
	"       mrcsim [OPTIONS] seeds COUNT    run random fabrics, faults and QPs\n"
	"       mrcsim [OPTIONS] speed          measure CPU time for each packet\n"
	"  -s, --seed N   the first seed (default 1)\n"
	"  -r, --runs N   bench: run each case with N seeds and give the worst (default 1)\n"
	"  -b, --bursts   bench: every QP sends bursts\n"
	"  -j, --json     bench, speed: print JSON instead of text\n"
	"  -o, --output F bench, speed: write JSON to the file F as well\n"
	"Exit status: 1 on a violation, 2 on bad usage, 3 if only a limit was missed.\n";

static u64 first_seed = 1, runs = 1;
static unsigned int rows;
static bool failed, missed, bursts;
static FILE *json;

static u64 parse_number(const char *text, u64 least)
{
	u64 number;

	errno = 0;
	number = strtoull(text, NULL, 10);
	if (errno || !text[0] || text[strspn(text, "0123456789")] || number < least)
		errx(EXIT_USAGE, "'%s' is not a whole number of %llu or more", text, least);
	return number;
}

/* No name or unit needs escaping. */
static void print_row(const char *name, const struct figure *figure, double value)
{
	bool met = figure_met(figure, value), at_most = figure->bound == AT_MOST;

	if (json)
		fprintf(json,
			"%s\n{\"case\": \"%s\", \"value\": %.5g, \"unit\": \"%s\", "
			"\"%s\": %g, \"met\": %s}",
			rows ? "," : "[", name, value, figure->unit,
			at_most ? "at_most" : "at_least", figure->limit, met ? "true" : "false");
	if (json != stdout)
		printf("%-32s %9.5g %-31s %s %g%s\n", name, value, figure->unit,
		       at_most ? "<=" : ">=", figure->limit, met ? "" : " MISSED");
	rows++;
	missed |= !met;
}

static void finish_run(struct sim *sim, const char *name, u64 seed)
{
	if (sim->violation[0]) {
		warnx("%s, seed %llu, at %llu ns: %s", name, seed, sim->now, sim->violation);
		failed = true;
	}
	sim_destroy(sim);
}

static void run_scenario(const struct scenario *scenario)
{
	const struct figure *figures = scenario->figures;
	double worst[MAX_FIGURES] = { 0 };

	for (u64 run = 0; run < runs; run++) {
		double values[MAX_FIGURES] = { 0 };
		struct sim sim;

		sim_init(&sim, first_seed + run);
		sim.always_bursts = bursts;
		scenario->run(&sim, scenario->variant, values);
		finish_run(&sim, scenario->name, first_seed + run);
		for (int i = 0; i < MAX_FIGURES; i++)
			if (!run || (values[i] > worst[i]) == (figures[i].bound == AT_MOST))
				worst[i] = values[i];
	}
	for (int i = 0; i < MAX_FIGURES && figures[i].unit; i++)
		print_row(scenario->name, &figures[i], worst[i]);
}

static void bench(const char *wanted)
{
	const struct scenario *const sets[] = { datacentre_scenarios, software_scenarios,
						ordinary_scenarios };

	for (size_t i = 0; i < ARRAY_SIZE(sets); i++)
		for (const struct scenario *scenario = sets[i]; scenario->name; scenario++)
			if (strstr(scenario->name, wanted))
				run_scenario(scenario);
	if (!rows)
		errx(EXIT_USAGE, "no case has '%s' in its name", wanted);
}

static void seeds(u64 count)
{
	u64 violations = 0;

	for (u64 run = 0; run < count; run++) {
		struct sim sim;

		sim_init(&sim, first_seed + run);
		chaos_run(&sim);
		violations += !!sim.violation[0];
		finish_run(&sim, "random run", first_seed + run);
	}
	printf("%llu seeds from %llu, %llu failed\n", count, first_seed, violations);
}

/* The windows take turns, so that a slow spell of the machine spoils none of them. */
static void speed(bool reordered)
{
	static const struct figure figure = { "ns a packet", AT_MOST, SPEED_LIMIT };
	double best[SPEED_WINDOWS];
	char name[40];

	for (int turn = 0; turn < SPEED_TURNS; turn++) {
		for (int i = 0; i < SPEED_WINDOWS; i++) {
			double time = speed_measure(MRC_PSNS_PER_MPR << i, reordered);

			if (!turn || time < best[i])
				best[i] = time;
		}
	}
	for (int i = 0; i < SPEED_WINDOWS; i++) {
		snprintf(name, sizeof(name), "window of %d%s", MRC_PSNS_PER_MPR << i,
			 reordered ? ", reordered" : "");
		print_row(name, &figure, best[i]);
	}
}

static void speeds(void)
{
	speed(false);
	speed(true);
}

static bool run_command(const char *command, const char *argument)
{
	if (!strcmp(command, "bench"))
		bench(argument ?: "");
	else if (!strcmp(command, "seeds") && argument && !json)
		seeds(parse_number(argument, 1));
	else if (!strcmp(command, "speed") && !argument)
		speeds();
	else
		return false;
	return true;
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "seed", required_argument, NULL, 's' },
		{ "runs", required_argument, NULL, 'r' },
		{ "bursts", no_argument, NULL, 'b' },
		{ "json", no_argument, NULL, 'j' },
		{ "output", required_argument, NULL, 'o' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	int option;

	while ((option = getopt_long(argc, argv, "s:r:bjo:h", options, NULL)) != -1) {
		if (option == 's') {
			first_seed = parse_number(optarg, 0);
		} else if (option == 'r') {
			runs = parse_number(optarg, 1);
		} else if (option == 'b') {
			bursts = true;
		} else if (option == 'j') {
			json = stdout;
		} else if (option == 'o') {
			json = fopen(optarg, "w");
			if (!json)
				err(EXIT_USAGE, "%s", optarg);
		} else {
			fputs(usage, option == 'h' ? stdout : stderr);
			return option == 'h' ? EXIT_SUCCESS : EXIT_USAGE;
		}
	}

	if (optind == argc || argc - optind > 2 || !run_command(argv[optind], argv[optind + 1])) {
		fputs(usage, stderr);
		return EXIT_USAGE;
	}
	if (json && (fputs("\n]\n", json) == EOF || fclose(json)))
		err(EXIT_FAILURE, "cannot write the JSON");
	if (failed)
		return EXIT_FAILURE;
	return missed ? EXIT_MISSED : EXIT_SUCCESS;
}
