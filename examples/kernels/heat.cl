// One step of heat flowing in an insulated plate: each cell moves towards its four
// neighbours. It is stable for alpha up to 0.25.
//
// A work-item owns one cell, and x runs along a row, as memory does. It writes to
// a second buffer because its neighbours still need the old value, and groups can
// wait for each other only between launches.
//
//   clkit run heat.cl --global 640x480 --arg now=plate.png --arg alpha=0.2
//       --steps 500 --swap now,next --out next=later.png
__kernel void heat(__global const float* now, __global float* next, float alpha) {
  const int width = get_global_size(0), height = get_global_size(1);
  const int x = get_global_id(0), y = get_global_id(1);

  // Past the rim a cell sees itself, so no heat leaves.
  const float here = now[y * width + x];
  const float left = now[y * width + max(x - 1, 0)];
  const float right = now[y * width + min(x + 1, width - 1)];
  const float above = now[max(y - 1, 0) * width + x];
  const float below = now[min(y + 1, height - 1) * width + x];
  next[y * width + x] = here + alpha * (left + right + above + below - 4 * here);
}
