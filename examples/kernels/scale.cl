// b = a × by. A work-item owns one element, so neighbouring work-items touch
// neighbouring addresses, which a GPU serves together. Groups share nothing.
//
//   clkit run scale.cl --global 4 --arg a=1,2,3,4 --arg by=2.5 --out b=-
__kernel void scale(__global const float* a, __global float* b, float by) {
  const size_t i = get_global_id(0);
  b[i] = a[i] * by;
}
