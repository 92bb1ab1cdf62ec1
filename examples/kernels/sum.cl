// Adds the elements of a to total[0], for work-groups of any size.
//
// A work-item brings one element to local memory, and its group halves the tile
// until one sum is left. So global memory sees one atomic addition a group, where
// it would otherwise see one an element.
//
//   clkit run sum.cl --global 4096 --arg a=range --arg tile=@group
//       --arg total=zeros:1 --expect total=8386560 --sweep
__kernel void sum(__global const int* a, __local int* tile, __global int* total) {
  const int me = get_local_id(0);
  tile[me] = a[get_global_id(0)];
  for (int count = get_local_size(0); count > 1; count = (count + 1) / 2) {
    barrier(CLK_LOCAL_MEM_FENCE);  // the last round's sums must all be there
    const int partner = me + (count + 1) / 2;
    if (partner < count) {
      tile[me] += tile[partner];
    }
  }
  if (me == 0) {
    atomic_add(total, tile[0]);
  }
}
