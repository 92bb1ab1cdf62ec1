// The codec's inner loops in AVX2. vector_amd64.go has their tables and checks their bounds.
//
// A transform is two products of 8 x 8 matrices. A row of a product is a vector of eight
// 32-bit sums. VPMADDWD adds two terms to each: it takes two 16-bit entries of the left
// matrix, in all lanes, and two rows of the right one, interleaved. Y12 to Y15 hold those rows.

#include "go_asm.h"
#include "textflag.h"

#define SPLAT(value, x, y) MOVL value, AX; VMOVD AX, x; VPBROADCASTD x, y
#define WORDS(low, high) $((low) + (high)*65536)

#define LOAD_RIGHT(at, base) \
	VMOVDQU (at)(base), Y12; VMOVDQU (at+32)(base), Y13; VMOVDQU (at+64)(base), Y14; VMOVDQU (at+96)(base), Y15

// Four terms, whose left entries lie at an address.
#define TERMS(at, base, first, second, sum) \
	VPBROADCASTD (at)(base), sum; VPMADDWD first, sum, sum; \
	VPBROADCASTD (at+4)(base), Y8; VPMADDWD second, Y8, Y8; VPADDD Y8, sum, sum

// Row y of the product whose left matrix is on the stack, plus Y11, shifted.
#define ROW(y, shift, sum) \
	TERMS(16*y, SP, Y12, Y13, sum); TERMS(16*y+8, SP, Y14, Y15, Y9); \
	VPADDD Y11, sum, sum; VPADDD Y9, sum, sum; VPSRAD $(shift), sum, sum

#define ROWS(shift) \
	ROW(0, shift, Y0); ROW(1, shift, Y1); ROW(2, shift, Y2); ROW(3, shift, Y3); \
	ROW(4, shift, Y4); ROW(5, shift, Y5); ROW(6, shift, Y6); ROW(7, shift, Y7)

#define DROPPED (const_fractionBits-const_keptBits)

// Samples y and 7 - y have the same even terms, and opposite odd ones.
#define MIRRORED_ROWS(y, upper, lower) \
	TERMS(vectorTables_inverseDown+16*y, BX, Y12, Y13, upper); TERMS(vectorTables_inverseDown+16*y+8, BX, Y14, Y15, Y9); \
	VPADDD Y11, upper, upper; VPSUBD Y9, upper, lower; VPADDD Y9, upper, upper; \
	VPSRAD $DROPPED, upper, upper; VPSRAD $DROPPED, lower, lower

#define KEEP_ROWS(y, a, b) VPACKSSDW b, a, a; VPERMQ $0xd8, a, a; VMOVDQU a, (16*y)(SP)

// Clamps four rows to bytes, and stores them from DI on. xa is a's lower half.
#define STORE_ROWS(a, xa, b, c, d) \
	VPACKSSDW b, a, a; VPACKSSDW d, c, c; VPACKUSWB c, a, a; \
	VEXTRACTI128 $1, a, X8; VPUNPCKHDQ X8, xa, X9; VPUNPCKLDQ X8, xa, X8; \
	VMOVQ X8, (DI); VMOVHPS X8, (DI)(DX*1); LEAQ (DI)(DX*2), DI; \
	VMOVQ X9, (DI); VMOVHPS X9, (DI)(DX*1); LEAQ (DI)(DX*2), DI

// Adds the words of a vector, which has the same in both halves, to four others as a table of shuffles says.
#define SHUFFLE_INTO(table, v, a, b, c, d) \
	VPSHUFB (table)(BX), v, Y8; VPOR Y8, a, a; VPSHUFB (table+32)(BX), v, Y8; VPOR Y8, b, b; \
	VPSHUFB (table+64)(BX), v, Y8; VPOR Y8, c, c; VPSHUFB (table+96)(BX), v, Y8; VPOR Y8, d, d

#define CLEAR(a, b, c, d) VPXOR a, a, a; VPXOR b, b, b; VPXOR c, c, c; VPXOR d, d, d

// Keeps the i-th 16 coefficients, times their steps. Y4 sums their magnitudes, and Y5 collects what overflows.
#define SCALE(i, bits) \
	VPBROADCASTW (block_nonzero+2*i)(SI), Y0; VPAND bits, Y0, Y0; VPCMPEQW bits, Y0, Y0; \
	VPAND (block_coefficients+32*i)(SI), Y0, Y0; VMOVDQU (32*i)(CX), Y1; \
	VPABSW Y0, Y2; VPMULHUW Y1, Y2, Y3; VPOR Y3, Y5, Y5; VPMULLW Y1, Y2, Y2; VPADDUSW Y2, Y4, Y4; \
	VPSIGNW Y0, Y2, Y0; VMOVDQU Y0, (32*i)(SP)

#define TO_ROWS(i) VBROADCASTI128 (16*i)(SP), Y0; SHUFFLE_INTO(vectorTables_toRows+128*i, Y0, Y12, Y13, Y14, Y15)

// func inverseAVX2(dst *byte, stride int, b *block, steps *quantizer, t *vectorTables) (done bool)
TEXT ·inverseAVX2(SB), NOSPLIT, $128-41
	MOVQ dst+0(FP), DI
	MOVQ stride+8(FP), DX
	MOVQ b+16(FP), SI
	MOVQ steps+24(FP), CX
	MOVQ t+32(FP), BX

	VMOVDQU (vectorTables_laneBits+0)(BX), Y10
	VMOVDQU (vectorTables_laneBits+32)(BX), Y11
	CLEAR(Y4, Y5, Y6, Y7)
	SCALE(0, Y10)
	SCALE(1, Y11)
	SCALE(2, Y11)
	SCALE(3, Y11)
	VEXTRACTI128 $1, Y4, X0
	VPADDUSW     X0, X4, X4
	VPSRLDQ      $8, X4, X0
	VPADDUSW     X0, X4, X4
	VPSRLDQ      $4, X4, X0
	VPADDUSW     X0, X4, X4
	VPSRLDQ      $2, X4, X0
	VPADDUSW     X0, X4, X4
	VPEXTRW      $0, X4, AX
	VPTEST       Y5, Y5
	JNE          large
	CMPL         AX, $const_safeSum
	JA           large

	// Down the columns.
	CLEAR(Y12, Y13, Y14, Y15)
	TO_ROWS(0)
	TO_ROWS(1)
	TO_ROWS(2)
	TO_ROWS(3)
	TO_ROWS(4)
	TO_ROWS(5)
	TO_ROWS(6)
	TO_ROWS(7)
	SPLAT($(1<<(DROPPED-1)), X11, Y11)
	MIRRORED_ROWS(0, Y0, Y7)
	MIRRORED_ROWS(1, Y1, Y6)
	MIRRORED_ROWS(2, Y2, Y5)
	MIRRORED_ROWS(3, Y3, Y4)
	KEEP_ROWS(0, Y0, Y1)
	KEEP_ROWS(2, Y2, Y3)
	KEEP_ROWS(4, Y4, Y5)
	KEEP_ROWS(6, Y6, Y7)

	// Along the rows, adding 128 and a half.
	LOAD_RIGHT(vectorTables_inverseAcross, BX)
	SPLAT($(257<<(const_levelShift-1)), X11, Y11)
	ROWS(const_levelShift)
	STORE_ROWS(Y0, X0, Y1, Y2, Y3)
	STORE_ROWS(Y4, X4, Y5, Y6, Y7)
	MOVB $1, done+40(FP)
	VZEROUPPER
	RET

large:
	MOVB $0, done+40(FP)
	VZEROUPPER
	RET

// Keeps two lines from SI on, with levels that count from 128.
#define LOAD_LINES(y) \
	VMOVQ (SI), X0; VMOVHPS (SI)(DX*1), X0, X0; LEAQ (SI)(DX*2), SI; \
	VPMOVZXBW X0, Y0; VPSUBW Y10, Y0, Y0; VMOVDQU Y0, (16*y)(SP)

#define INTERLEAVE(low, high) VPSLLD $16, high, high; VPBLENDW $0xaa, high, low, low

// Interleaves the sums of two pairs of mirrored rows, and their differences.
#define FOLD(a, b, mirror_a, mirror_b, sums, differences) \
	VPADDD mirror_a, a, sums; VPADDD mirror_b, b, Y8; INTERLEAVE(sums, Y8); \
	VPSUBD mirror_a, a, differences; VPSUBD mirror_b, b, Y8; INTERLEAVE(differences, Y8)

// Row u of the coefficients. An odd column lends 1 to a negative neighbour, as in a pair. Products with
// the reciprocals take 64 bits, so even and odd columns go apart. Y4 to Y7 collect the zigzag order.
#define QUANTISED_ROW(u, first, second) \
	TERMS(vectorTables_forwardDown+16*u, BX, first, second, Y0); \
	VPSRAD $31, Y0, Y1; VPSLLQ $32, Y1, Y1; VPADDD Y0, Y1, Y1; VPSRLQ $32, Y1, Y1; \
	VPMULDQ (32*u)(CX), Y0, Y0; VPMULDQ (32*u+4)(CX), Y1, Y1; \
	VPSRLQ $32, Y0, Y0; VPBLENDD $0xaa, Y1, Y0, Y0; VPADDD Y11, Y0, Y0; VPSRAD $QUOTIENT_SHIFT, Y0, Y0; \
	VPACKSSDW Y0, Y0, Y0; VPERMQ $0x88, Y0, Y0; \
	SHUFFLE_INTO(vectorTables_toZigzag+128*u, Y0, Y4, Y5, Y6, Y7)

#define QUOTIENT_SHIFT (const_reciprocalBits+const_levelShift-32)

// Stores 32 coefficients, and sets a bit of zeros for each that is 0. Y10 is 0.
#define STORE_HALF(at, a, b, zeros) \
	VMOVDQU a, (at)(DI); VMOVDQU b, (at+32)(DI); \
	VPACKSSWB b, a, a; VPERMQ $0xd8, a, a; VPCMPEQB Y10, a, a; VPMOVMSKB a, zeros

// func forwardAVX2(q *quantized, src *byte, stride int, reciprocals *[65]uint32, t *vectorTables) (nonzero uint64)
TEXT ·forwardAVX2(SB), NOSPLIT, $128-48
	MOVQ q+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ stride+16(FP), DX
	MOVQ reciprocals+24(FP), CX
	MOVQ t+32(FP), BX

	// Along the rows.
	SPLAT(WORDS(128, 128), X10, Y10)
	LOAD_LINES(0)
	LOAD_LINES(2)
	LOAD_LINES(4)
	LOAD_LINES(6)
	LOAD_RIGHT(vectorTables_forwardAcross, BX)
	SPLAT($(1<<(DROPPED-1)), X11, Y11)
	ROWS(DROPPED)

	// Down the columns.
	FOLD(Y0, Y1, Y7, Y6, Y12, Y14)
	FOLD(Y2, Y3, Y5, Y4, Y13, Y15)
	SPLAT($(1<<(QUOTIENT_SHIFT-1)), X11, Y11)
	CLEAR(Y4, Y5, Y6, Y7)
	QUANTISED_ROW(0, Y12, Y13)
	QUANTISED_ROW(1, Y14, Y15)
	QUANTISED_ROW(2, Y12, Y13)
	QUANTISED_ROW(3, Y14, Y15)
	QUANTISED_ROW(4, Y12, Y13)
	QUANTISED_ROW(5, Y14, Y15)
	QUANTISED_ROW(6, Y12, Y13)
	QUANTISED_ROW(7, Y14, Y15)

	VPXOR Y10, Y10, Y10
	STORE_HALF(0, Y4, Y5, AX)
	STORE_HALF(64, Y6, Y7, DX)
	SHLQ  $32, DX
	ORQ   DX, AX
	NOTQ  AX
	MOVQ  AX, nonzero+40(FP)
	VZEROUPPER
	RET

#define THRICE_PLUS(v, other, out) VPADDW v, other, out; VPADDW v, out, out; VPADDW v, out, out

// 3 x near + far, for 16 samples.
#define WEIGH(at, out) VPMOVZXBW at(SI), Y8; VPMOVZXBW at(DX), out; THRICE_PLUS(Y8, out, out)

// func doubleAVX2(dst, near, far *byte, count int, roundLeft, roundRight uint32)
TEXT ·doubleAVX2(SB), NOSPLIT, $0-40
	MOVQ dst+0(FP), DI
	MOVQ near+8(FP), SI
	MOVQ far+16(FP), DX
	MOVQ count+24(FP), CX
	SPLAT(roundLeft+32(FP), X10, Y10)
	SPLAT(roundRight+36(FP), X11, Y11)

loop:
	WEIGH(0, Y0)
	WEIGH(1, Y1)
	WEIGH(2, Y2)
	VPADDW  Y1, Y1, Y3
	VPADDW  Y3, Y1, Y1
	VPADDW  Y10, Y0, Y0
	VPADDW  Y11, Y2, Y2
	VPADDW  Y1, Y0, Y0
	VPADDW  Y1, Y2, Y2
	VPSRLW  $4, Y0, Y0  // the left pixels
	VPSRLW  $4, Y2, Y2  // the right ones
	VPSLLW  $8, Y2, Y2
	VPOR    Y2, Y0, Y0
	VMOVDQU Y0, (DI)
	ADDQ    $16, SI
	ADDQ    $16, DX
	ADDQ    $32, DI
	SUBQ    $16, CX
	JG      loop
	VZEROUPPER
	RET

// What green takes from four pixels of each half, whose Cb and Cr are interleaved.
#define GREEN(v) VPMADDWD Y10, v, v; VPADDD Y11, v, v; VPSRAD $15, v, v

// Picks the bytes of pixels from Y4, which has red and green, and Y3, which has blue.
#define PIXELS(pick, pick_blue, out) VPSHUFB pick, Y4, out; VPSHUFB pick_blue, Y3, Y2; VPOR Y2, out, out

// The factors of jfifTerms are cut down to 16 bits, by halving them or by taking whole numbers off.
//
// func colorsAVX2(pixels *[3]byte, luma, cb, cr *byte, count int, t *vectorTables)
TEXT ·colorsAVX2(SB), NOSPLIT, $0-48
	MOVQ pixels+0(FP), DI
	MOVQ luma+8(FP), SI
	MOVQ cb+16(FP), R8
	MOVQ cr+24(FP), R9
	MOVQ count+32(FP), CX
	MOVQ t+40(FP), BX
	SPLAT(WORDS(1, 1), X6, Y6)
	SPLAT(WORDS(128, 128), X7, Y7)
	SPLAT(WORDS(58065, 58065), X8, Y8)                     // 116130 / 2, which as a signed word is 65536 less
	SPLAT(WORDS(91881-65536, 91881-65536), X9, Y9)
	SPLAT(WORDS(65536-22554/2, 65536-46802/2), X10, Y10)
	SPLAT($(1<<14), X11, Y11)
	VBROADCASTI128 (vectorTables_toPixels+0)(BX), Y12
	VBROADCASTI128 (vectorTables_toPixels+16)(BX), Y13
	VBROADCASTI128 (vectorTables_toPixels+32)(BX), Y14
	VBROADCASTI128 (vectorTables_toPixels+48)(BX), Y15
	XORQ DX, DX

loop:
	VPMOVZXBW (SI)(DX*1), Y0
	VPMOVZXBW (R8)(DX*1), Y1
	VPMOVZXBW (R9)(DX*1), Y2
	VPSUBW    Y7, Y1, Y1
	VPSUBW    Y7, Y2, Y2

	// Green, in Y5.
	VPUNPCKLWD Y2, Y1, Y4
	VPUNPCKHWD Y2, Y1, Y5
	GREEN(Y4)
	GREEN(Y5)
	VPACKSSDW  Y5, Y4, Y5
	VPADDW     Y0, Y5, Y5

	// Blue, in Y3.
	VPMULHRSW Y8, Y1, Y3
	VPADDW    Y1, Y3, Y3
	VPADDW    Y1, Y3, Y3
	VPADDW    Y0, Y3, Y3

	// Red, in Y4. Its factor is odd, so the product is doubled, and then rounded to a half.
	VPADDW  Y2, Y2, Y4
	VPMULHW Y9, Y4, Y4
	VPADDW  Y6, Y4, Y4
	VPSRAW  $1, Y4, Y4
	VPADDW  Y2, Y4, Y4
	VPADDW  Y0, Y4, Y4

	// Each half of a vector gives eight pixels, as 16 bytes and 8.
	VPACKUSWB    Y5, Y4, Y4
	VPACKUSWB    Y3, Y3, Y3
	PIXELS(Y12, Y14, Y0)
	PIXELS(Y13, Y15, Y1)
	VMOVDQU      X0, (DI)
	VMOVQ        X1, 16(DI)
	VEXTRACTI128 $1, Y0, 24(DI)
	VEXTRACTI128 $1, Y1, X1
	VMOVQ        X1, 40(DI)
	ADDQ         $48, DI
	ADDQ         $16, DX
	CMPQ         DX, CX
	JL           loop
	VZEROUPPER
	RET
