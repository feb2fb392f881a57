/* Round-trip mixed data through Zstandard with each family of match finders, in one call and as a stream. */
#include "common.h"
#include "zstd.h"

enum { SIZE = 1000000, CHUNK = 4093 };

static void unpack_in_chunks(unsigned char *back, const unsigned char *packed, size_t size) {
    ZSTD_DCtx *decoder = ZSTD_createDCtx();
    ZSTD_outBuffer out = {back, SIZE, 0};
    for (size_t at = 0; at < size; at += CHUNK) {
        ZSTD_inBuffer in = {packed + at, size - at < CHUNK ? size - at : CHUNK, 0};
        while (in.pos < in.size) CHECK(!ZSTD_isError(ZSTD_decompressStream(decoder, &out, &in)));
    }
    CHECK(out.pos == SIZE);
    ZSTD_freeDCtx(decoder);
}

int main(void) {
    static const int levels[] = {-5, 1, 3, 5, 7, 12, 14, 16, 19};
    unsigned char *data = sample_data(SIZE), *packed = malloc(2 * SIZE), *back = malloc(SIZE);
    ZSTD_CCtx *encoder = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(encoder, ZSTD_c_checksumFlag, 1);
    for (size_t i = 0; i < sizeof levels / sizeof *levels; i++) {
        ZSTD_CCtx_setParameter(encoder, ZSTD_c_compressionLevel, levels[i]);
        ZSTD_CCtx_setParameter(encoder, ZSTD_c_enableLongDistanceMatching, levels[i] == 7);
        size_t size = ZSTD_compress2(encoder, packed, 2 * SIZE, data, SIZE);
        CHECK(!ZSTD_isError(size));
        CHECK(ZSTD_decompress(back, SIZE, packed, size) == SIZE && !memcmp(data, back, SIZE));
        memset(back, 0, SIZE);
        unpack_in_chunks(back, packed, size);
        CHECK(!memcmp(data, back, SIZE));
        printf("level %d: %zu bytes %08x\n", levels[i], size, checksum(0, packed, size));
        packed[size / 2] ^= 0x10;
        CHECK(ZSTD_isError(ZSTD_decompress(back, SIZE, packed, size)));
    }
    return 0;
}
