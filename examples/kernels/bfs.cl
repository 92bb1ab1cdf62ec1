// Breadth-first search: each step finds the nodes that are one edge further from the start.
//
// A work-item owns one node, whose edges are a run of the array targets. expand marks
// the neighbours of the frontier, and commit makes those the next frontier. They are two
// kernels, since every group must finish marking before any reads the marks. Work-items
// that mark the same node all write the same value.
//
//   clkit run bfs.cl expand,commit --global 4 --steps 3 --arg level=@step --arg nodes=0,2,2,1,3,1,4,0
//       --arg targets=1,2,3,3 --arg marked=zeros --arg depth=0,-1,-1,-1 --out depth=-
typedef struct { int first_edge, edges; } Node;

__kernel void expand(__global const Node* nodes, __global const int* targets, __global const int* depth,
                     __global int* marked, int level) {
  const int me = get_global_id(0);
  if (depth[me] != level) return;
  for (int e = 0; e < nodes[me].edges; e++) marked[targets[nodes[me].first_edge + e]] = 1;
}

__kernel void commit(__global int* depth, __global const int* marked, int level) {
  const int me = get_global_id(0);
  if (marked[me] && depth[me] < 0) depth[me] = level + 1;
}
