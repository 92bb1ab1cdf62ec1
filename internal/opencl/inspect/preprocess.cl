// Hands the host a program's text as the preprocessor leaves it. The host puts the
// program's directives after this file, and each stretch of code between them inside
// CLKIT_TEXT(( )), which makes them the parts of one string. One work-item copies it.

#define CLKIT_QUOTE(code) #code
#define CLKIT_TEXT(code) CLKIT_QUOTE(code) "\n"

__kernel void clkit_inspect(__global uchar *clkit_out)
{
    __constant char *clkit_text = ""
// The program.
    ;
    for (int clkit_i = 0; clkit_text[clkit_i] && clkit_i < CLKIT_OUTPUT_BYTES; clkit_i++)
        clkit_out[clkit_i] = clkit_text[clkit_i];
}
