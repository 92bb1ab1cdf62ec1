// Least-significant-digit (LSD) radix sort: what both schedules share. A pass orders the
// keys by one digit of eight bits and keeps equal digits in their order, so passes from
// the lowest digit to the highest sort the keys. Each pass is a counting sort. It first
// counts the digits in each part of the array. From the counts follows where each part's
// keys go, and the parts then scatter their keys without waiting for one another.
//
// A pass thus reads the keys twice. A single read would need work-groups that wait for
// one another, and OpenCL does not promise that the one waited for ever runs.
//
//   KEY     an unsigned integer as large as a key; keys are only moved, as bits
//   SIGNED  1 if those bits are a signed integer
//   FLOAT   1 if they are a floating-point number
//   VALUE   an unsigned integer as large as a value; undefined for keys alone

// A statement, or two entries of a list, that only pairs need.
#ifdef VALUE
#define IF_PAIRS(statement) statement
#define BOTH_IF_PAIRS(first, second) first, second,
#else
#define IF_PAIRS(statement)
#define BOTH_IF_PAIRS(first, second)
#endif

#define DIGITS 256
#define ALL_ONES ((KEY)~(KEY)0)
#define SIGN_BIT ((KEY)(ALL_ONES ^ ALL_ONES >> 1))
#define INFINITE_KEY ((KEY)(sizeof(KEY) == 4 ? 0x7f800000UL : 0x7ff0000000000000UL))

// The largest integer, or a NaN. Each of its digits is the highest.
#define LAST_KEY ((KEY)(SIGNED || FLOAT ? SIGN_BIT - 1 : ALL_ONES))

// An unsigned integer that ascends as the keys do. A float becomes the middle
// of the range plus or minus its magnitude, which makes the two zeros equal.
INLINE KEY ordinal_of(KEY key)
{
#if FLOAT
    KEY ordinal = key >= SIGN_BIT ? -key : key + SIGN_BIT;
    return (KEY)(key << 1) > INFINITE_KEY << 1 ? ALL_ONES : ordinal;
#else
    return SIGNED ? key ^ SIGN_BIT : key;
#endif
}

INLINE uint digit_of(KEY key, int shift)
{
    return (uint)(ordinal_of(key) >> shift) % DIGITS;
}
