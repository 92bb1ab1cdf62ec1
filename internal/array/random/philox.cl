// Random float32 numbers from a counter: Philox4x32-10 (Salmon and others, "Parallel random
// numbers: as easy as 1, 2, 3", 2011). It scrambles a block's number and a stream's into four
// words, under a seed. No state passes between work-items, so any of them can make any element.
//
// These functions are part of a fused kernel, and give a work-item its LANES values: one block on
// a GPU, and four on a CPU. A block takes two lanes of two vectors: words 0 and 2 in `even`,
// and words 1 and 3 in `odd`. A round then does the same to every lane.
#ifndef PHILOX_BLOCKS
#define PHILOX_BLOCKS (LANES / 4)

#if LANES == 4
#define PHILOX(type) type##2
#define PHILOX_PAIRS(type, x, y) (type##2)(x, y)
#define PHILOX_SWAP(v) (v).s10
#define PHILOX_ZIP(a, b) ((float4)(a, b)).s0213
#define PHILOX_BLOCK_OF_LANE (long2)(0)
#else
#define PHILOX(type) type##8
#define PHILOX_PAIRS(type, x, y) (type##8)(x, y, x, y, x, y, x, y)
#define PHILOX_SWAP(v) (v).s10325476
#define PHILOX_ZIP(a, b) ((float16)(a, b)).s08192a3b4c5d6e7f
#define PHILOX_BLOCK_OF_LANE (long8)(0, 0, 1, 1, 2, 2, 3, 3)
#endif
#define PHILOX_AS(type, v) JOIN(as_, PHILOX(type))(v)
#if CLANG_FOR_CPU
#define PHILOX_CONVERT(type, v) __builtin_convertvector(v, PHILOX(type))
#else
#define PHILOX_CONVERT(type, v) JOIN(convert_, PHILOX(type))(v)
#endif

typedef struct { PHILOX(uint) even, odd; } philox_words;

// The counter is the block's low word, its high word, the stream's low word and its high word.
INLINE philox_words philox(PHILOX(long) block, ulong seed, ulong stream) {
    const PHILOX(ulong) first = PHILOX_PAIRS(ulong, ~0ul, 0), counter = (PHILOX_AS(ulong, block) & first) | (stream & ~first);
#if CLANG_FOR_CPU
    // A CPU's vectors multiply the low halves of 64-bit lanes, so the words stay in such lanes.
    PHILOX(ulong) even = counter, odd = counter >> 32, key = PHILOX_PAIRS(ulong, seed, seed >> 32);
    UNROLLED(i, 10) {
        const PHILOX(ulong) product = PHILOX_SWAP((even & 0xfffffffful) * PHILOX_PAIRS(ulong, 0xd2511f53, 0xcd9e8d57));
        even = product >> 32 ^ (odd ^ key), odd = product;
        key += PHILOX_PAIRS(ulong, 0x9e3779b9, 0xbb67ae85);
    }
    const philox_words words = {PHILOX_CONVERT(uint, even), PHILOX_CONVERT(uint, odd)};
#else
    const PHILOX(uint) factors = PHILOX_PAIRS(uint, 0xd2511f53, 0xcd9e8d57);
    PHILOX(uint) key = PHILOX_PAIRS(uint, (uint)seed, (uint)(seed >> 32));
    philox_words words = {PHILOX_CONVERT(uint, counter), PHILOX_CONVERT(uint, counter >> 32)};
    UNROLLED(i, 10) {
        const PHILOX(uint) high = mul_hi(words.even, factors), low = words.even * factors;
        words.even = PHILOX_SWAP(high) ^ words.odd ^ key, words.odd = PHILOX_SWAP(low);
        key += PHILOX_PAIRS(uint, 0x9e3779b9, 0xbb67ae85);
    }
#endif
    return words;
}

// A word's top 24 bits, as a fraction. Nothing is rounded, so every device agrees to the bit.
INLINE JOIN(float, LANES) philox_uniform(philox_words w) {
    return PHILOX_ZIP(PHILOX_CONVERT(float, PHILOX_AS(int, w.even >> 8)), PHILOX_CONVERT(float, PHILOX_AS(int, w.odd >> 8))) * 0x1p-24f;
}

// Box and Muller's method: a point at a uniform angle and the radius √(-2 ln u) has two normal
// coordinates. The arguments' ranges are known, so short series do for log, sin and cos.
INLINE JOIN(float, LANES) philox_normal(philox_words w) {
    // u = m × 2^exponent with m in √½…√2, and ln m = 2 artanh s.
    const PHILOX(float) u = (PHILOX_CONVERT(float, PHILOX_AS(int, w.even >> 1)) + 0.5f) * 0x1p-31f;
    const PHILOX(int) exponent = (PHILOX_AS(int, u) - 0x3f3504f3) >> 23;
    const PHILOX(float) m = PHILOX_AS(float, PHILOX_AS(int, u) - exponent * (1 << 23)), s = (m - 1.0f) / (m + 1.0f), ss = s * s;
    const PHILOX(float) artanh = s * (1.0f + ss * (1.0f / 3 + ss * (1.0f / 5 + ss * (1.0f / 7 + ss * (1.0f / 9)))));
    const PHILOX(float) length = sqrt(PHILOX_CONVERT(float, exponent) * -1.38629436112f - 4.0f * artanh);

    // The low 30 bits give an angle within ±π/4. The next exchanges x and y, and the top one negates both.
    const PHILOX(float) a = PHILOX_CONVERT(float, PHILOX_AS(int, w.odd << 2)) * (0.78539816340f * 0x1p-31f), aa = a * a;
    const PHILOX(float) radius = PHILOX_AS(float, PHILOX_AS(uint, length) ^ (w.odd & 0x80000000u));
    const PHILOX(float) x = radius * (1.0f + aa * (-1.0f / 2 + aa * (1.0f / 24 + aa * (-1.0f / 720 + aa * (1.0f / 40320)))));
    const PHILOX(float) y = radius * a * (1.0f + aa * (-1.0f / 6 + aa * (1.0f / 120 + aa * (-1.0f / 5040 + aa * (1.0f / 362880)))));
    const PHILOX(int) exchanged = PHILOX_AS(int, w.odd << 1) < 0;
    return PHILOX_ZIP(exchanged ? y : x, exchanged ? x : y);
}

// Adjacent places use all the values of their blocks. Any others get a block each, and pick one value.
#define PHILOX_GENERATOR(name, type, vector, per_block, values_of)                                   \
    INLINE void name(type *out, long first, long step, ulong seed, ulong stream) {                   \
        union { vector all; type at[PHILOX_BLOCKS * per_block]; } whole, some; \
        if (step == 1 && first % per_block == 0) {                                                   \
            UNROLLED(part, 4 / per_block) {                                                          \
                whole.all = values_of(philox((long)((ulong)first / per_block) + part * PHILOX_BLOCKS + PHILOX_BLOCK_OF_LANE, seed, stream)); \
                UNROLLED(i, PHILOX_BLOCKS * per_block) out[part * PHILOX_BLOCKS * per_block + i] = whole.at[i]; \
            }                                                                                        \
            return;                                                                                  \
        }                                                                                            \
        type picked[LANES];                                                                          \
        _Pragma("unroll 1") for (int lane = 0; lane < LANES; lane += PHILOX_BLOCKS) {                \
            some.all = values_of(philox((first + (lane + PHILOX_BLOCK_OF_LANE) * step) >> (per_block / 2), seed, stream)); \
            UNROLLED(i, PHILOX_BLOCKS) picked[lane + i] = some.at[i * per_block + ((first + (lane + i) * step) & (per_block - 1))]; \
        }                                                                                            \
        UNROLLED(i, LANES) out[i] = picked[i];                                                       \
    }

PHILOX_GENERATOR(uniform32, float, JOIN(float, LANES), 4, philox_uniform)
PHILOX_GENERATOR(normal32, float, JOIN(float, LANES), 4, philox_normal)
#endif
