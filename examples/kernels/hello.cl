// Each work-item says who it is. It owns no memory, and the order of the lines is
// the device's choice.
//
//   clkit run hello.cl --global 4 --group 2
__kernel void hello(void) {
  printf("Hello from work-item %d of group %d\n", (int)get_global_id(0), (int)get_group_id(0));
}
