#include "common/format/scan.h"

#include "common/base/util.h"

#include <stdbool.h>

static size_t scan_portable(const char *text, size_t from, size_t to, uint16_t *ends)
{
    /* Lines average eight bytes, so a branch on each byte would mostly be mispredicted. */
    size_t count = 0;
    for (size_t at = from; at < to; at++) {
        ends[count] = (uint16_t)at;
        count += text[at] == '\n';
    }
    return count;
}

#ifdef __x86_64__
#include <immintrin.h>

/* Keeps the bits that stand for the first `left` bytes. */
static inline uint64_t within(uint64_t newlines, size_t left)
{
    return left < 64 ? newlines & (bit(left) - 1) : newlines;
}

__attribute__((target("avx2,bmi,popcnt"))) static size_t scan_avx2(const char *text, size_t from,
                                                                   size_t to, uint16_t *ends)
{
    const __m256i newline = _mm256_set1_epi8('\n');
    uint16_t *out = ends;
    for (size_t at = from; at < to; at += 64) {
        const __m256i *bytes = (const void *)(text + at);
        uint64_t low =
            (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256(bytes), newline));
        uint64_t high = (uint32_t)_mm256_movemask_epi8(
            _mm256_cmpeq_epi8(_mm256_loadu_si256(bytes + 1), newline));
        uint64_t newlines = within(low | high << 32, to - at);

        /* Twelve entries are written whether they are needed or not: 64 bytes of a map rarely hold
         * more lines, and the surplus costs less than a loop of unpredictable length. */
        uint16_t *next = out + _mm_popcnt_u64(newlines);
        do {
#pragma GCC unroll 12
            for (int i = 0; i < 12; i++, newlines = _blsr_u64(newlines))
                *out++ = (uint16_t)(at + _tzcnt_u64(newlines));
        } while (newlines);
        out = next;
    }
    return (size_t)(out - ends);
}

__attribute__((target("avx512bw,avx512vbmi2,popcnt"))) static size_t
scan_avx512(const char *text, size_t from, size_t to, uint16_t *ends)
{
    const __m512i positions = _mm512_set_epi64(
        0x3f3e3d3c3b3a3938, 0x3736353433323130, 0x2f2e2d2c2b2a2928, 0x2726252423222120,
        0x1f1e1d1c1b1a1918, 0x1716151413121110, 0x0f0e0d0c0b0a0908, 0x0706050403020100);
    const __m512i newline = _mm512_set1_epi8('\n');
    uint16_t *out = ends;
    for (size_t at = from; at < to; at += 64) {
        uint64_t newlines =
            within(_mm512_cmpeq_epi8_mask(_mm512_loadu_si512(text + at), newline), to - at);
        __m512i found = _mm512_maskz_compress_epi8(newlines, positions);
        __m512i base = _mm512_set1_epi16((short)at);
        size_t count = (size_t)_mm_popcnt_u64(newlines);

        __m512i first = _mm512_cvtepu8_epi16(_mm512_castsi512_si256(found));
        _mm512_storeu_si512(out, _mm512_add_epi16(first, base));
        if (UNLIKELY(count > 32)) {
            __m512i rest = _mm512_cvtepu8_epi16(_mm512_extracti64x4_epi64(found, 1));
            _mm512_storeu_si512(out + 32, _mm512_add_epi16(rest, base));
        }
        out += count;
    }
    return (size_t)(out - ends);
}
#endif

const struct scanner *fbi_scanner_at(size_t index)
{
#ifdef __x86_64__
    static const struct scanner avx512 = {"avx512", scan_avx512}, avx2 = {"avx2", scan_avx2};
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vbmi2") && index-- == 0)
        return &avx512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && index-- == 0)
        return &avx2;
#endif
    static const struct scanner portable = {"portable", scan_portable};
    return index == 0 ? &portable : NULL;
}
