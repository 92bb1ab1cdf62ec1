// A gather chooses by a pixel's place in the whole image, of which a launch
// may see only a part. Only under the wrap rule can that part pass an edge.
#if BORDER == BORDER_WRAP
#define WHOLE_X(x) border_index((x) + part_x, whole_width)
#define WHOLE_Y(y) border_index((y) + part_y, whole_height)
#else
#define WHOLE_X(x) ((x) + part_x)
#define WHOLE_Y(y) ((y) + part_y)
#endif

// The place that pixel `at` reads. A pixel in a border of zeros stays there.
#define GATHER(at, offset) (BORDER == BORDER_ZERO && (at.x | at.y) < 0 ? at : at + (offset))
