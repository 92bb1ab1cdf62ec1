// Raises or lowers the finished land to the pins' heights, with a smooth radial falloff,
// as blend in pins.go does. It is one more launch, over the area that the pins reach.
//
// A work-item owns one point of the rectangle that the pins reach, and a
// work-group a piece of a row, so neighbours touch neighbouring addresses and
// all read the same pin at the same time.

#pragma OPENCL FP_CONTRACT OFF

// A pin is six words: x, y, reach, and the bits of its height, lift and scale.
#define PIN_WORDS 6

// Rounded before anything is added to it, even by a compiler that overlooks the pragma.
static float product(float a, float b) { return fma(a, b, 0.0f); }

static float reciprocal(float x) {
    float r = as_float(0x7ef311c7 - as_int(x));
    for (int i = 0; i < 3; i++) r = r * (2.0f - product(x, r));
    return r;
}

kernel void pin(global float *map, int width, int left, int top, int right, global const int *pins, int count, GROUP_RANGE) {
    const int x = left + (int)(GROUP_ID(0) * get_local_size(0) + get_local_id(0)), y = top + (int)GROUP_ID(1);
    if (x >= right) return;
    global float *point = map + (long)y * width + x;
    float lift = 0.0f, total = 1.0f;
    for (; count > 0; count--, pins += PIN_WORDS) {
        const int dx = x - pins[0], dy = y - pins[1];
        if (max(abs(dx), abs(dy)) >= (uint)pins[2]) continue;
        if (dx == 0 && dy == 0) {
            *point = as_float(pins[3]);
            return;
        }
        const float t2 = product(product(dx, dx) + product(dy, dy), as_float(pins[5]));
        if (t2 >= 1.0f) continue;
        const float weight = product((1.0f - t2) * (1.0f - t2), reciprocal(t2 * (2.0f - t2)));
        total += weight;
        lift += product(as_float(pins[4]) - lift, weight * reciprocal(total));
        lift = (lift + 0x1p-64f) - 0x1p-64f;
    }
    *point += lift;
}
