/* The luma of an RGB (3 channels) or RGBA (4 channels) picture, with the weights of ITU-R BT.601.
 *
 *   pprun greyscale.c greyscale height=480 width=640 channels=3 in=photo.jpg out=zeros:480x640 \
 *     --out out=grey.png
 */
void greyscale(int height, int width, int channels, const unsigned char* in, unsigned char* out) {
#pragma omp parallel for
  for (int i = 0; i < height * width; i++) {
    const int red = in[i * channels];
    const int green = in[i * channels + 1];
    const int blue = in[i * channels + 2];
    out[i] = (unsigned char)((299 * red + 587 * green + 114 * blue + 500) / 1000);
  }
}
