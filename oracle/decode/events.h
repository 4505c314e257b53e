/* How an instruction makes an event. */
#ifndef ASSAY_INTERP_EVENTS_H
#define ASSAY_INTERP_EVENTS_H

#include "decoder.h"

/* An event in the making. Its first word, which OP_EVENT writes, is the opcode. */
typedef struct event {
    uint64_t space;
    uint32_t words, reply_words;
} event;

event interp_begin_event(decoder *d, uint32_t opcode, bool is_print);
void interp_send(decoder *d, event *e, interp_value value);
/* What the pointer points at goes out, and may come back changed. */
void interp_exchange(decoder *d, event *e, assay_id id);
/* Keeps only the low bits, which are all that the instruction reads. */
interp_value interp_low_bits(decoder *d, interp_value value, uint32_t mask);

interp_handler *interp_event_handler(uint32_t opcode);
interp_handler *interp_query_handler(uint32_t opcode);

#endif
