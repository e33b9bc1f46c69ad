// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "commands.h"
#include "connect.h"
#include "sender.h"
#include "tcp.h"
#include "util.h"

static void interrupt(int signal)
{
	(void)signal;
	sender_interrupted = 1;
}

/* The first signal ends the run cleanly; a second kills. */
static void catch_interrupts(void)
{
	const struct sigaction action = { .sa_handler = interrupt,
					  .sa_flags = SA_RESETHAND | SA_RESTART };

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
}

static int set_up(struct session *session)
{
	struct oob *oob = &session->oob;
	int err;

	session->plan.seed = now_ns();
	if (session_open(session))
		return -1;
	connect_probe_mtu(session);
	if (oob_send(oob, OOB_PLAN, &session->plan, sizeof(session->plan)) ||
	    connect_send_offer(session) || connect_receive_offer(session) || connect_qps(session) ||
	    oob_send(oob, OOB_READY, NULL, 0))
		return -1;

	/* Wait without limit for the other clients, which may be started by hand. */
	if (session->remote.clients > 1)
		oob->wait_ns = NO_DEADLINE;
	err = oob_receive(oob, OOB_START, NULL, 0);
	oob->wait_ns = session->options->wait_ns;
	return err;
}

static int run(struct session *session, struct report *report)
{
	if (set_up(session))
		return -1;
	catch_interrupts();
	report_session(report, session);
	for (unsigned int step = 0; step < session->plan.steps && !sender_interrupted; step++)
		if (sender_run_step(session, step, report))
			return -1;
	sender_finish(session);
	return 0;
}

int client_run(const struct options *options)
{
	struct session session;
	struct report report;
	int fd, err = -1;

	report_begin(&report, options);
	fd = tcp_connect(options);
	if (fd >= 0) {
		session_init(&session, options, fd);
		err = run(&session, &report);
		if (err)
			oob_send_failure(&session.oob);
		session_close(&session);
	}
	report_end(&report, err, sender_interrupted);
	return err;
}
