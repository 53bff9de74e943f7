// Copies rows that begin at any byte. A thread loads the five aligned words around its 16 bytes,
// and shifts them into place.

#define THREAD_WORDS 4

KERNEL(32, 8)
void crop(GLOBAL const uchar* RESTRICT in, int in_stride, int first_byte,
          GLOBAL uchar* RESTRICT out, int out_stride, int row_bytes, int rows) {
  const int byte = global_x() * 4 * THREAD_WORDS;
  const int y = global_y();
  if (byte >= row_bytes || y >= rows) return;

  const int start = first_byte + y * in_stride;
  const int last = start + row_bytes - 1;
  uint word[THREAD_WORDS + 1];
  UNROLL for (int i = 0; i <= THREAD_WORDS; ++i) {
    word[i] = load_4_bytes(in + (min(start + byte + 4 * i, last) & ~3));
  }
  const uint shift = 0x3210 + 0x1111 * (start & 3);
  const uint4 shifted =
      make_uint4(pick_bytes(word[0], word[1], shift), pick_bytes(word[1], word[2], shift),
                 pick_bytes(word[2], word[3], shift), pick_bytes(word[3], word[4], shift));
  store_16_bytes(out + y * out_stride + byte, shifted);
}
