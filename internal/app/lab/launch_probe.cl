// Follows a student's source, and reports the macros that shape its launch. The
// compiler reads them, so they may be any constant expression. One work-item
// writes a value for each, or LONG_MIN for one that is not defined.
__kernel void clkit_launch_probe(__global long *clkit_values)
{
    clkit_values[0] = clkit_values[1] = clkit_values[2] = clkit_values[3] = clkit_values[4] = LONG_MIN;
#ifdef GROUP_X
    clkit_values[0] = GROUP_X;
#endif
#ifdef GROUP_Y
    clkit_values[1] = GROUP_Y;
#endif
#ifdef PER_ITEM_X
    clkit_values[2] = PER_ITEM_X;
#endif
#ifdef PER_ITEM_Y
    clkit_values[3] = PER_ITEM_Y;
#endif
#ifdef MAX_GROUPS
    clkit_values[4] = MAX_GROUPS;
#endif
}
