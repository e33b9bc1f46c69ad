/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM rdma_mrc

#if !defined(MRC_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define MRC_TRACE_H

#include <linux/tracepoint.h>

TRACE_EVENT(mrc_resend,
	    TP_PROTO(u32 qpn, u32 psn, u16 ev),
	    TP_ARGS(qpn, psn, ev),
	    TP_STRUCT__entry(__field(u32, qpn)
			     __field(u32, psn)
			     __field(u16, ev)),
	    TP_fast_assign(__entry->qpn = qpn;
			   __entry->psn = psn;
			   __entry->ev = ev;),
	    TP_printk("qpn=%u psn=%u ev=%u", __entry->qpn, __entry->psn, __entry->ev)
);

TRACE_EVENT(mrc_drop,
	    TP_PROTO(u32 device, u8 port, const char *reason),
	    TP_ARGS(device, port, reason),
	    TP_STRUCT__entry(__field(u32, device)
			     __field(u8, port)
			     __array(char, reason, 32)),
	    TP_fast_assign(__entry->device = device;
			   __entry->port = port;
			   strscpy_pad(__entry->reason, reason, 32);),
	    TP_printk("dev=%u port=%u reason=%s", __entry->device, __entry->port, __entry->reason)
);

TRACE_EVENT(mrc_ev_state,
	    TP_PROTO(u32 qpn, u16 ev, bool bad),
	    TP_ARGS(qpn, ev, bad),
	    TP_STRUCT__entry(__field(u32, qpn)
			     __field(u16, ev)
			     __field(bool, bad)),
	    TP_fast_assign(__entry->qpn = qpn;
			   __entry->ev = ev;
			   __entry->bad = bad;),
	    TP_printk("qpn=%u ev=%u state=%s", __entry->qpn, __entry->ev,
		      __entry->bad ? "ASSUMED_BAD" : "GOOD")
);

TRACE_EVENT(mrc_window,
	    TP_PROTO(u32 qpn, u32 window, u32 in_flight, u64 rtt),
	    TP_ARGS(qpn, window, in_flight, rtt),
	    TP_STRUCT__entry(__field(u32, qpn)
			     __field(u32, window)
			     __field(u32, in_flight)
			     __field(u64, rtt)),
	    TP_fast_assign(__entry->qpn = qpn;
			   __entry->window = window;
			   __entry->in_flight = in_flight;
			   __entry->rtt = rtt;),
	    TP_printk("qpn=%u window=%u in_flight=%u rtt_ns=%llu", __entry->qpn, __entry->window,
		      __entry->in_flight, __entry->rtt)
);

#endif /* MRC_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
