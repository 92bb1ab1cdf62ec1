// One phase of an odd-even transposition sort; n phases sort n elements.
//
// A work-item owns one pair of neighbours: (0 1) (2 3) … in even phases, and
// (1 2) (3 4) … in odd ones. No two pairs of a phase overlap, so it works in place.
// Each phase is a launch, since only that makes every group wait for the others.
//
//   clkit run odd_even.cl --global 3 --arg a=5,2,6,1,4,3 --arg n=6
//       --steps 6 --arg phase=@step --out a=-
__kernel void odd_even(__global int* a, int n, int phase) {
  const int i = 2 * get_global_id(0) + phase % 2;
  if (i + 1 < n && a[i] > a[i + 1]) {
    const int larger = a[i];
    a[i] = a[i + 1];
    a[i + 1] = larger;
  }
}
