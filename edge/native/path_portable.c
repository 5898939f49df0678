/* One lane: the textbook loop, for any processor. */
#include "paths.h"

#define SWEEP gld_sweep_portable
#define TARGET
#define LANES 1
typedef uint8_t vec;

#define v_all(byte) ((vec)(byte))
#define v_load(from) (*(from))
#define v_store(to, a) (*(to) = (a))
#define v_add(a, b) ((vec)((a) + (b)))
#define v_subtract(a, b) ((vec)((a) - (b)))
#define v_subtract_to_zero(a, b) ((vec)(v_max(a, b) - (b)))
#define v_distance(a, b) ((vec)(v_max(a, b) * 2 - (a) - (b)))
#define v_and(a, b) ((vec)((a) & (b)))
#define v_where_nonzero(test, a) ((vec)((test) ? (a) : 0))
#define v_shift_in(a, from) (*(from)) /* move every lane down one; *from enters at the top */

static inline vec v_max(vec a, vec b) { return a > b ? a : b; }

#include "sweep.h"
