// Copies an NV12 picture, whose rows may begin at any byte, into a padded I420 image. The grid has
// the rows of luma, and below them the rows of chroma.

#define THREAD_BYTES 8

// nv12_splitter.cpp declares the same struct. Offsets and strides are in bytes.
typedef struct {
  int offset;
  int stride;
} Plane;

// Four samples that lie `step` apart. Nothing beyond `last` is read.
DEVICE uint gather(GLOBAL const uchar* row, int first, int step, int last) {
  return pack_low_bytes(row[min(first, last)], row[min(first + step, last)],
                        row[min(first + 2 * step, last)], row[min(first + 3 * step, last)]);
}

KERNEL(32, 8)
void split_nv12(GLOBAL const uchar* RESTRICT luma, Plane in_y, GLOBAL const uchar* RESTRICT chroma,
                Plane in_uv, GLOBAL uchar* RESTRICT out, Plane out_y, Plane out_u, Plane out_v,
                int width, int height) {
  const int x = global_x() * THREAD_BYTES;
  const int y = global_y();
  const int chroma_y = y - height;
  if (x >= width || chroma_y >= (height + 1) / 2) return;

  if (y < height) {
    GLOBAL const uchar* row = luma + in_y.offset + y * in_y.stride;
    store_8_bytes(out + out_y.offset + y * out_y.stride + x,
                  make_uint2(gather(row, x, 1, width - 1), gather(row, x + 4, 1, width - 1)));
  } else {
    GLOBAL const uchar* row = chroma + in_uv.offset + chroma_y * in_uv.stride;
    const int last = (width - 1) | 1;
    store_4_bytes(out + out_u.offset + chroma_y * out_u.stride + x / 2, gather(row, x, 2, last));
    store_4_bytes(out + out_v.offset + chroma_y * out_v.stride + x / 2,
                  gather(row, x + 1, 2, last));
  }
}
